"""Dates, as text or as the numbers that spreadsheets and databases keep."""

import re

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.errors import DataError
from workup.reading.cells import Cells
from workup.reading.names import names_a_date, names_a_measure

_MONTH = r"(?:jan|feb|mar|mär|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d:?\d\d)?"
_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([-/.])(\d{1,2})\2(?:\d{4}|\d\d)(?!\d)")
_DATE = re.compile(
    rf"(?:{_DAY_AND_MONTH.pattern}|\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}|(?:19|20)\d\d[-/][01]\d"
    rf"|[01]?\d/(?:19|20)\d\d|\d{{4}}年\d+月\d+日"
    r"|(?:\w+day,? )?(?:\d{1,2}(?:st|nd|rd|th|\.)?[ -]?)?"
    rf"{_MONTH}[ -]?(?:\d{{1,2}}(?:st|nd|rd|th)?,? )?\d{{2,4}})(?:[ t:]{_CLOCK})?|{_CLOCK}",
    re.IGNORECASE,
)
_LAST_CONTACT = re.compile(r"(?i)last.*(seen|contact|visit|follow.?up|fu|alive)\W*$")
"""A spreadsheet's day numbers under such a name are too large to be a time since the start."""
_EPOCH = pd.Timestamp("1970-01-01")
_SPREADSHEET_EPOCH = 25569


def text_is_dates(cells: Cells) -> bool:
    sample = cells.sample()
    return sum(bool(_DATE.fullmatch(cell)) for cell in sample) > 0.6 * len(sample)


def numbers_are_dates(name: str, distinct: Floats) -> bool:
    """20240131, or large numbers under a name such as `visit_date`."""
    if not len(distinct) or distinct[-1] < 5000:
        return False
    if _LAST_CONTACT.search(name) and 20_000 < distinct[0] <= distinct[-1] < 60_000:
        return True
    return names_a_date(name) or (not names_a_measure(name) and _are_packed(distinct))


def day_first(cells: Cells) -> bool | None:
    """Whether the day comes before the month; None if no cell shows it."""
    found = [f for f in map(_DAY_AND_MONTH.match, cells.distinct if cells.is_text else ()) if f]
    if any(int(f[1]) > 12 for f in found):
        return True
    if any(int(f[3]) > 12 for f in found):
        return False
    return True if found and found[0][2] == "." else None


def days(name: str, cells: Cells, mark: str, assumed: bool | None = None) -> Floats:
    """Days since 1970. `assumed` says whether the day comes first, where the cells do not."""
    if not text_is_dates(cells):
        return _from_numbers(cells.numbers(mark).values)
    text = pd.Series([cell.strip() for cell in cells.distinct], dtype=object)
    text = text.str.replace("[年月]", "-", regex=True).str.removesuffix("日")
    first = assumed if (shown := day_first(cells)) is None else shown
    either = [f for f in map(_DAY_AND_MONTH.match, text) if f and f[1] != f[3]]
    if first is None and either:
        raise DataError(
            f"In {name!r}, {either[0][0]!r} could have the day or the month first.",
            "Write the dates as 2024-01-31.",
        )
    stamps = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    rest = stamps.isna() & text.map(lambda cell: bool(_DATE.fullmatch(cell)))
    others = pd.to_datetime(
        text[rest], format="mixed", dayfirst=bool(first), errors="coerce", utc=True
    )
    values = np.array(_since_epoch(stamps))
    values[rest.to_numpy()] = _since_epoch(others)
    return values[cells.codes]


def as_dates(values: Floats) -> pd.Series:
    return pd.Series(pd.to_datetime(np.round(values * 86400), unit="s", errors="coerce"))


def _since_epoch(stamps: pd.Series) -> Floats:
    return np.asarray((stamps.dt.tz_localize(None) - _EPOCH) / pd.Timedelta(days=1), dtype=float)


def _are_packed(values: Floats) -> bool:
    if not 19000101 <= values.min() <= values.max() <= 21001231:
        return False
    month, day = values // 100 % 100, values % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _from_numbers(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    if not len(known) or np.median(known) < 1e6:
        return values - _SPREADSHEET_EPOCH
    if np.median(known) < 1e8:
        text = pd.Series(Cells(values).text())
        return _since_epoch(pd.to_datetime(text, format="%Y%m%d", errors="coerce", utc=True))
    return values / (86400 if np.median(known) < 1e11 else 86400_000)
