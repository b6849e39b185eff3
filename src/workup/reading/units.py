"""Units of measurement, and the laboratory tests and vital signs that have more than one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from workup.core.arrays import Floats
from workup.reading.names import words
from workup.reading.numerals import UNIT
from workup.reading.spelling import fold

Amount = TypeVar("Amount", float, Floats)

_SIZES = (
    {"kg": 1, "g": 1e-3, "mg": 1e-6, "μg": 1e-9, "lb": 0.45359237},
    {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048},
    {"l": 1, "ml": 0.001, "cc": 0.001},
    {"g/l": 1, "g/dl": 10, "mg/dl": 0.01, "mg/l": 1e-3, "μg/ml": 1e-3, "μg/dl": 1e-5}
    | {"μg/l": 1e-6, "ng/ml": 1e-6, "ng/dl": 1e-8, "ng/l": 1e-9, "pg/ml": 1e-9},
    {"mmol/l": 1, "μmol/l": 1e-3, "nmol/l": 1e-6, "pmol/l": 1e-9},
    {"u/l": 1, "μkat/l": 60},
    {"/μl": 1, "109/l": 1e3, "103/μl": 1e3, "/nl": 1e3, "1012/l": 1e6, "106/μl": 1e6},
    {"mmhg": 1, "kpa": 7.50062},
    {"years": 365.25, "months": 30.4375, "weeks": 7, "days": 1},
)
"""Units of one quantity, each with its size, as `spelled` gives them."""
_RESPELLINGS = (
    (r"\s|\^|^[x×*]|(?<=10)[*e]|^cells", ""),
    (r"(?:^|(?<=/))(?:u|mc)(?=mol|g|l|kat|iu)", "μ"),
    (r"/mm3$", "/μl"),
    (r"iu/", "u/"),
    (r"^(?:y|yrs?|year|yo)$", "years"),
    (r"^(month|week|day)$", r"\1s"),
    (r"^(?:lbs|pounds?)$", "lb"),
    (r"^inch(?:es)?$", "in"),
    (r"^(?:percent|pct)$", "%"),
    (r"^(?:°|deg)?(c|f)(?:elsius|ahrenheit)?$", r"°\1"),
)
_DERIVED = re.compile(
    r"ratio|index|score|change|delta|diff\w*|gain|loss|log\d*|ln|z|sd|dose|clearance|\w*kinase"
    r"|urin\w*|csf|time|duration|days|percentile"
)
"""Beside an analyte's name, a word for something other than its level."""


@dataclass(frozen=True, eq=False)
class Analyte:
    """A laboratory test or a vital sign. Its figures are in the first of its `units`."""

    title: str
    names: str
    """A pattern for one word of a column's name."""
    units: Mapping[str, float]
    """What one of the first unit comes to in each."""
    medians: tuple[float, float, float]
    """The lowest, an ordinary and the highest median of a cohort."""
    limits: tuple[float, float]
    """Hardly a living patient is beyond these."""
    zeros: Mapping[str, float] = field(default_factory=dict)
    """What zero comes to, where that is not zero."""

    @property
    def unit(self) -> str:
        return next(iter(self.units))

    def convert(self, value: Amount, unit: str, to: str) -> Amount:
        """Between two of its `units`."""
        own = (value - self.zeros.get(unit, 0)) / self.units[unit]
        return own * self.units[to] + self.zeros.get(to, 0)

    def own(self, unit: str) -> tuple[str, float] | None:
        """The nearest of its `units` to this one in any spelling, and this one's size in it."""
        sizes = ((known, _size(spelled(unit), spelled(known))) for known in self.units)
        found = [(known, size) for known, size in sizes if size]
        return min(found, key=lambda each: max(each[1], 1 / each[1]), default=None)


_CHOLESTEROL = {"mg/dL": 1, "mmol/L": 1 / 38.67}
_COUNT = {"×10^9/L": 1, "/µL": 1000}
_LENGTH = {"cm": 1, "in": 1 / 2.54, "m": 0.01}
_PRESSURE = {"mmHg": 1, "kPa": 1 / 7.50062}
# fmt: off
ANALYTES = (
    Analyte("HbA1c", r"(hb|hgb)?a1c|glycated|glycoha?emoglobin", {"%": 1, "mmol/mol": 10.929},
            (4.5, 6, 12), (2.5, 22), {"mmol/mol": -23.5}),
    Analyte("haemoglobin", r"h(a?e|ä|é)moglobin[ae]?|ha?emo|hg?b",
            {"g/dL": 1, "g/L": 10, "mmol/L": 0.6206}, (6, 13, 19), (1.5, 27)),
    Analyte("creatinine", r"\w*[ck]r[eé]atinin[ae]?|s?[ck]reat?|s?cr|sc|cre",
            {"mg/dL": 1, "µmol/L": 88.42}, (0.3, 1, 12), (0.05, 35)),
    Analyte("bilirubin", r"\w*bilirr?ubin[ae]?|[td]?bili?|tb|db",
            {"mg/dL": 1, "µmol/L": 17.1}, (0.15, 0.8, 2.5), (0, 90)),
    Analyte("glucose", r"\w*glu[ck]os[ae]|gluc?|glyc[aeé]+mi[ae]|fb[gs]|fpg|rbs|bgr?|sugar",
            {"mg/dL": 1, "mmol/L": 1 / 18.016}, (50, 110, 600), (20, 2700)),
    Analyte("HDL cholesterol", r"hdlc?", _CHOLESTEROL, (25, 50, 90), (4, 250)),
    Analyte("LDL cholesterol", r"ldlc?", _CHOLESTEROL, (40, 120, 300), (8, 1200)),
    Analyte("cholesterol", r"\w*ch?olest[eé]r(ol|in)|(t|tot|s)?chol|tc",
            _CHOLESTEROL, (100, 200, 400), (25, 2000)),
    Analyte("triglycerides", r"trigl[yi]\w*|trigs?|tg",
            {"mg/dL": 1, "mmol/L": 1 / 88.57}, (50, 130, 900), (12, 20000)),
    Analyte("urea nitrogen", r"bun|nitrogen", {"mg/dL": 1, "mmol/L": 0.357},
            (8, 16, 90), (0.5, 350)),
    Analyte("uric acid", r"uric|urate|uricacid", {"mg/dL": 1, "µmol/L": 59.48},
            (3, 5.5, 12), (0.2, 50)),
    Analyte("urea", r"urea|ur[eé]e|harnstoff|bu", {"mg/dL": 1, "mmol/L": 0.1665},
            (15, 35, 200), (1, 750)),
    Analyte("CRP", r"(hs)?crp|reactive", {"mg/L": 1, "mg/dL": 0.1}, (0.5, 10, 250), (0, 700)),
    Analyte("albumin", r"\w*albumin[ae]?|alb", {"g/dL": 1, "g/L": 10}, (1.8, 4, 5.2), (0.4, 8)),
    Analyte("protein", r"proteins?|tp", {"g/dL": 1, "g/L": 10}, (4.5, 7, 9.5), (1.5, 18)),
    Analyte("calcium", r"[ck]al[cz]i(um|o)|ca", {"mg/dL": 1, "mmol/L": 0.2495},
            (7, 9.4, 13), (3, 25)),
    Analyte("phosphate", r"phosph(ate|orus)|phos", {"mg/dL": 1, "mmol/L": 0.3229},
            (2.4, 3.5, 7), (0.2, 30)),
    Analyte("magnesium", r"magnesium", {"mg/dL": 1, "mmol/L": 0.4114}, (1.5, 2, 3), (0.2, 20)),
    Analyte("sodium", r"sodium|natrium|sod|na", {"mmol/L": 1, "mEq/L": 1},
            (120, 139, 155), (90, 210)),
    Analyte("potassium", r"potassium|kalium|pot|k", {"mmol/L": 1, "mEq/L": 1},
            (3, 4.2, 6), (1, 12)),
    Analyte("lactate", r"la[ck]tat[eo]?|lact?", {"mmol/L": 1, "mg/dL": 9.008},
            (0.7, 1.6, 6), (0, 40)),
    Analyte("iron", r"iron|fe", {"µg/dL": 1, "µmol/L": 0.179}, (30, 90, 160), (0, 1500)),
    Analyte("vitamin D", r"vitd|vitamind|25ohd?|calcidiol", {"ng/mL": 1, "nmol/L": 2.496},
            (10, 24, 50), (0, 400)),
    Analyte("insulin", r"insulin[ae]?", {"µU/mL": 1, "pmol/L": 6}, (3, 10, 200), (0, 3000)),
    Analyte("fibrinogen", r"fibrinogen", {"mg/dL": 1, "g/L": 0.01}, (150, 330, 800), (15, 2000)),
    Analyte("haematocrit", r"h(a?e|ä)mato[ck]rito?|hct|pcv", {"%": 1, "L/L": 0.01},
            (20, 40, 58), (5, 80)),
    Analyte("platelets", r"platelets?|plt|thrombo[cz]yte[sn]", _COUNT, (20, 250, 900), (0, 4000)),
    Analyte("white cells", r"wbcc?|leu[ck]o[cz]yte[sn]?", _COUNT, (2, 7.5, 60), (0, 1000)),
    Analyte("PaO2", r"pa?o2", _PRESSURE, (45, 90, 300), (15, 700)),
    Analyte("PaCO2", r"pa?co2", _PRESSURE, (25, 40, 75), (7, 250)),
    Analyte("blood pressure", r"[sdm]?bp|(syst?|dia|diast?|mean)bp|systolic|diastolic|trestbps",
            _PRESSURE, (55, 120, 180), (15, 350)),
    Analyte("BMI", r"bmi|imc", {"kg/m²": 1}, (14, 27, 55), (6, 200)),
    Analyte("temperature", r"temp(erature?|eratura)?|bodytemp", {"°C": 1, "°F": 1.8},
            (35, 37, 40.5), (13, 47), {"°F": 32}),
    Analyte("birth weight", r"birthweight|bwt|bw|weight", {"g": 1, "kg": 1e-3, "lb": 1 / 453.59237},
            (2300, 3300, 4000), (200, 8000)),
    Analyte("weight", r"(body)?weight|wg?t|bw|gewicht|peso|poids", {"kg": 1, "lb": 1 / 0.45359237},
            (42, 75, 130), (0.2, 650)),
    Analyte("height", r"height|hg?t|stature|gr[oö]sse|talla|altura|taille", _LENGTH,
            (135, 168, 190), (20, 275)),
    Analyte("waist", r"waist|hip", _LENGTH, (65, 92, 130), (20, 300)),
)
# fmt: on
_COMMON = (
    "haemoglobin creatinine bilirubin glucose cholesterol CRP albumin temperature weight height"
)
COMMON = tuple(analyte for analyte in ANALYTES if analyte.title in _COMMON.split())
"""Those that are looked for under a name that says nothing."""
_ANY_ANALYTE = re.compile(rf"(?:{'|'.join(a.names for a in ANALYTES)})\d*")


def named(*names: str) -> list[Analyte]:
    """Those that a column's name or label may stand for, the more specific first."""
    said = [word for name in names for word in words(name)]
    if any(map(_DERIVED.fullmatch, said)):
        return []
    said += [re.sub(r"[\W_]", "", fold(name)) for name in names]
    said = list(filter(_ANY_ANALYTE.fullmatch, said))
    return [a for a in ANALYTES if any(re.fullmatch(rf"(?:{a.names})\d*", w) for w in said)]


def is_derived(name: str) -> bool:
    """Such as a ratio, a change or a score."""
    return any(map(_DERIVED.fullmatch, words(name)))


@lru_cache(maxsize=1024)
def spelled(unit: str) -> str:
    """The same for all ways of writing one unit."""
    unit = fold(unit)
    for pattern, replacement in _RESPELLINGS:
        unit = re.sub(pattern, replacement, unit)
    return unit


def _size(unit: str, to: str) -> float | None:
    if unit == to:
        return 1.0
    return next((s[unit] / s[to] for s in _SIZES if unit in s and to in s), None)


def converted(value: float, unit: str, to: str, analyte: Analyte | None = None) -> float | None:
    """In another unit, to four digits; None if there is no telling.

    Between mass and moles, the factor depends on the `analyte`.
    """
    unit, to = spelled(unit), spelled(to)
    if unit == to:
        return value
    if {unit, to} == {"°c", "°f"}:
        return round(value * 1.8 + 32 if to == "°f" else (value - 32) / 1.8, 1)
    if size := _size(unit, to):
        return float(f"{value * size:.4g}")
    if analyte and (given := analyte.own(unit)) and (wanted := analyte.own(to)):
        return float(f"{analyte.convert(value * given[1], given[0], wanted[0]) / wanted[1]:.4g}")
    return None


_KNOWN = {
    re.sub(r"[/°]", "", unit): unit
    for unit in chain(*_SIZES, *(map(spelled, analyte.units) for analyte in ANALYTES))
}
"""By their letters, since a column's name may have no room for a slash."""


def split(name: str) -> tuple[str, str]:
    """A name such as `weight_kg`, `glucose_mmol_l` or `Hb (g/dL)`, as its stem and its unit."""
    text = fold(name)
    for gap in re.finditer(r"(?<=\w)[\s_,.(\[]+", text):
        stem, rest = text[: gap.start()], text[gap.end() :].rstrip(")]")
        unit = spelled(re.sub(r"_(per_)?", "/", rest))
        known = _KNOWN.get(re.sub(r"[/°]", "", unit), "")
        # The C of LDL-C is no degree.
        if known and (known[0] != "°" or any(a.unit == "°C" for a in named(stem))):
            return stem, known
        if re.fullmatch(UNIT, rest):
            return stem, rest
    return text, ""
