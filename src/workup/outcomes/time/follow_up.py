"""Where a table says how long each patient was followed."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from workup.checks.codes import sentinels
from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import DataError, OptionError, nearest
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.core.shell import quote
from workup.core.words import listing, percent
from workup.outcomes.time import units
from workup.outcomes.time.incidence import CENSORED, EVENT, incidence
from workup.reading import dates
from workup.reading.choices import Choices
from workup.reading.profile import Rule
from workup.reading.table import RawTable
from workup.reading.variables import variable

OTHER_SCALE = 6
"""Follow-up that is this many times as long as in training is taken to be in another unit."""
BETTER_FIT = 0.6
"""A nearer unit is suspected if it leaves at most this share of the distance from training."""

Source = tuple[str, Rule]
"""A column of times or dates, and how it is read. The rule has the unit of its numbers."""


@dataclass(frozen=True)
class FollowUp:
    column: Column
    """Its `unit` is a plural such as "years", where that is known. If several columns of the
    table make it up, its name lists them as `--followup` does."""
    ends: tuple[Source, ...] = ()
    """The last is the last contact, which counts where none of the others, the events, is given."""
    start: Source | None = None
    horizon: float = 0.0
    """What another table's follow-up must reach."""
    usual: float = np.inf
    """The time that a tenth of the patients in training passed, to one digit."""

    @classmethod
    def of(cls, table: RawTable, choices: Choices, state: Ints, unit: str = "") -> "FollowUp":
        """From the columns under `--followup`, in any order. Dates count in `unit`, or in days."""
        sources = [_source(table, name, choices) for name in choices.followup]
        if len({rule.is_date for _, rule in sources}) > 1:
            raise OptionError(
                f"--followup mixes dates and numbers: {listing(choices.followup)}.",
                "Give one column of times, or the dates of the start and the end.",
            )
        table = replace(table, declared={})
        values = {source[0]: _values(table, source, sources[0][1].unit) for source in sources}
        first = _start(values)
        if first is None and sources[0][1].is_date:
            raise OptionError(
                f"--followup has no date on which follow-up starts: {listing(choices.followup)}.",
                "Give it too, as in --followup START,END. It comes before the end in each row.",
            )
        start = next((source for source in sources if source[0] == first), None)
        filled = {name: _share(~np.isnan(v[state == CENSORED])) for name, v in values.items()}
        ends = sorted((s for s in sources if s is not start), key=lambda s: filled[s[0]])
        if len(ends) > 1 and filled[ends[-2][0]] > 0.1:
            raise OptionError(
                f"Both {ends[-2][0]} and {ends[-1][0]} are filled in for patients without an "
                "event, so nothing says when their follow-up ended.",
                "Under --followup, keep one of the two. A column for the time of an event is "
                "empty for those who did not have it.",
            )
        last, rule = ends[-1]
        unit = (unit or "days") if rule.is_date else rule.unit
        if len(sources) == 1:
            return cls(Column(last, label=choices.labels.get(last, ""), unit=unit), tuple(ends))
        name = ",".join(name for name, _ in ([start, *ends] if start else ends))
        return cls(Column(name, label="follow-up", unit=unit), tuple(ends), start)

    @property
    def origin(self) -> str:
        """Such as "the time from entered to died_on or last_seen"."""
        ends = " or ".join(name for name, _ in self.ends) or self.column.name
        return f"the time from {self.start[0]} to {ends}" if self.start else ends

    def span(self, time: float) -> str:
        """Such as "5 years", "1 year" or "100 time units"."""
        unit = self.column.unit or "time units"
        if unit == "days" and time % 1 and (years := time / units.DAYS["years"]) in range(1, 100):
            time, unit = years, "years"
        return f"{time:g} {unit.removesuffix('s') if time == 1 else unit}"

    def times(self, table: RawTable) -> Floats:
        """As the table has them, negative ones too."""
        sources = self.ends or ((self.column.name, Rule(unit=self.column.unit)),)
        *events, last = (_values(table, source, self.column.unit) for source in sources)
        first = reduce(np.fmin, events, np.full(len(table), np.nan))
        end = np.where(np.isnan(first), last, first)
        return (
            np.round(end - _values(table, self.start, self.column.unit), 9) if self.start else end
        )

    def end_times(self, table: RawTable) -> list[Floats]:
        """What each of `ends` holds, in its unit."""
        return [_values(table, source, self.column.unit) for source in self.ends]

    def read(self, table: RawTable, state: Ints | None = None) -> Floats:
        """Of other patients, in the unit of training. NaN where it is not known, or negative."""
        times = self.times(table)
        times = np.where(times < 0, np.nan, times)
        if state is not None:
            self.require_recorded(times, state)
        known = times[~np.isnan(times)]
        cure = (
            f"If {self.origin} is in another unit than in training, convert it, or name its unit "
            "in the heading or the cells."
        )
        if len(known) and np.quantile(known, 0.9) > OTHER_SCALE * self.usual:
            raise DataError(
                f"The follow-up times are over {OTHER_SCALE} times as long as in training, where "
                f"few passed {self.span(self.usual)}.",
                f"{cure} If not, censor them at {self.span(2 * max(self.usual, self.horizon))}.",
            )
        if self.horizon and np.count_nonzero(known >= self.horizon) < SMALLEST_GROUP:
            raise DataError(
                f"Fewer than {SMALLEST_GROUP} patients were followed until "
                f"{self.span(self.horizon)}, so the risks by then cannot be judged.",
                f"{cure} If not, fit the model with an earlier --horizon.",
            )
        return times

    def require_same_unit(self, y: Floats, risk: float) -> None:
        """Another unit stretches the follow-up and the times of the events by one factor.

        A longer study leaves the `risk` by the horizon as it was in training, and a healthier
        cohort is seldom followed longer by just that factor.
        """
        if not (self.horizon and np.isfinite(self.usual)) or any(r.is_date for _, r in self.ends):
            return
        factors = np.array([1, *units.factors(self.column.unit)])
        risks = np.append(incidence(y, self.horizon * factors), risk)
        *hazards, usual = -np.log1p(-risks.clip(0.5 / len(y), 1 - 0.5 / len(y)))
        longer = max(np.quantile(y[:, 0], 0.9), 1e-300) / self.usual
        in_length, in_risk = np.log(longer / factors), np.log(np.array(hazards) / usual)
        misfit = np.hypot(in_length, in_risk)
        best = int(misfit.argmin())
        is_better = misfit[best] < BETTER_FIT * misfit[0] and abs(in_risk[best]) < abs(in_risk[0])
        if is_better and abs(in_risk[0]) * np.sqrt(len(y) * max(risks[0], risk)) > 3:
            factor = factors[best]
            how = f"divided by {factor:.3g}" if factor > 1 else f"multiplied by {1 / factor:.3g}"
            raise DataError(
                f"The follow-up, {self.origin}, seems to be in another unit than in training. The "
                f"risk by {self.span(self.horizon)} is {percent(risks[0])} here and was "
                f"{percent(risk)} there; with the times {how}, both the risk and the length of "
                "follow-up are nearer to training's.",
                "Convert it, or name its unit in the heading or the cells. If the unit is the "
                f"same, add --differs {quote(self.column.name)}.",
            )

    def require_recorded(self, times: Floats, state: Ints) -> None:
        """Leaving out rows without a time must not change the share of events."""
        lost = np.isnan(times) | (times < 0)
        cases, others = lost[state == EVENT], lost[(state >= 0) & (state != EVENT)]
        is_uneven = len(cases) and len(others) and abs(cases.mean() - others.mean()) > 0.2
        if _share(lost[state >= 0]) > 0.5 or (is_uneven and lost.sum() >= SMALLEST_GROUP):
            raise DataError(
                f"The follow-up, {self.origin}, is missing or negative for {_share(cases):.0%} of "
                f"the patients with the event and {_share(others):.0%} of the others. Leaving "
                "them out would distort every risk.",
                "Everyone needs a time: to the event, or else to last contact. If those are in two "
                "columns, name both under --followup. To ignore the time, give --outcome-kind "
                "classes.",
            )


def _share(rows: Bools) -> float:
    return float(np.mean(rows)) if len(rows) else 0.0


def _source(table: RawTable, name: str, choices: Choices) -> Source:
    v = variable(table, name, choices.missing_in(name), choices.types.get(name, ""))
    if v.kind == "date":
        return name, replace(v.rule, is_date=True, day_first=dates.day_first(v.cells))
    if v.kind == "category":
        v = variable(table, name, choices.missing_in(name), "number")
    if v.numbers and v.numbers.unreadable.sum() > v.filled:
        raise OptionError(
            f"{name!r} cannot be the follow-up: it holds neither times nor dates.",
            "Name another column under --followup.",
        )
    if name not in choices.as_written:
        v = v.without(tuple(code for code in sentinels(v) if code > 0))
    stated = choices.units.get(name, "")
    unit = units.spelled(stated) or stated or units.spelled(v.rule.unit)
    unit = unit or units.unit_in(name) or units.unit_in(choices.labels.get(name, ""))
    return name, replace(v.rule, unit=unit)


def _start(values: dict[str, Floats]) -> str | None:
    """The column that most rows have, and that comes before each of the others."""

    def is_before(one: Floats, other: Floats) -> bool:
        both = ~np.isnan(one + other)
        return _share((one < other)[both]) > 0.7 or not both.any()

    for name, own in values.items() if len(values) > 1 else ():
        others = [v for other, v in values.items() if other != name]
        is_filled = _share(~np.isnan(own[~np.isnan(others).all(axis=0)])) > 0.7
        if is_filled and all(is_before(own, other) for other in others):
            return name
    return None


def _values(table: RawTable, source: Source, to: str) -> Floats:
    """In the unit `to`; dates since 1970."""
    known, rule = source
    name = _find(table, known, rule)
    cells = table.columns[name].without(rule.missing)
    if rule.is_date:
        return dates.days(name, cells, table.mark, rule.day_first) * units.factor("days", to)
    numbers = cells.numbers(table.mark, fallback=rule.mark)
    if not numbers.unit and numbers.unreadable.any():
        numbers = cells.numbers(table.mark, unit=rule.unit, fallback=rule.mark)
    unit = units.spelled(numbers.unit) or (units.unit_in(name) if name != known else "")
    if entry := table.declared.get(name):
        unit = unit or units.spelled(entry.unit) or units.unit_in(entry.label)
    values = np.where(np.isin(numbers.values, rule.codes), np.nan, numbers.values)
    return values * units.factor(unit or rule.unit, to)


def _find(table: RawTable, name: str, rule: Rule) -> str:
    """`os_days` will do for `os_months`."""
    if found := table.match(name):
        return found
    stem = units.without_unit(name)
    alike = [n for n in table.columns if units.unit_in(n) and units.without_unit(n) == stem]
    if len(alike) == 1 and rule.unit in units.DAYS:
        return alike[0]
    raise DataError(f"The table lacks the follow-up column {name!r}.", nearest(name, table.columns))
