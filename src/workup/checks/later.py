"""Columns known only later by name and values: other outcomes, stays, costs and later visits.

A name that can mean nothing else needs only values of the right shape. One that could also mean
something earlier needs values that go with the outcome. But honest predictors go with it too, so a
name that means something earlier just as often, such as `post_mi` or `antibiotics_90d`, stays.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from workup.checks import repeats
from workup.checks import timing_names as said
from workup.checks.crosstable import CrossTable, TwoByTwo
from workup.checks.timing_names import Name, TimePoint, Words, vocabulary
from workup.reading.spelling import YES, key
from workup.reading.variables import Variable

OTHER_OUTCOME = "another outcome"
STAY = "a length of stay"
VISIT = "from a later visit"
AFTERWARDS = "measured afterwards"
AT_DISCHARGE = "known at discharge"
REPEATS = (VISIT, AFTERWARDS, AT_DISCHARGE)
"""These may repeat a first measurement exactly, which is then no copy of theirs."""

_OF_DEATH = (said.TIME | said.EVENT | said.WARD | said.FOLLOW_UP) | vocabulary(
    "cv cvd cardiac cancer age hospitalization hospitalaria hospitalar hospitaliere"
)
_FORECAST = vocabulary("score risk rate index ratio scale living")
_FLUID = vocabulary(
    "vaginal nipple urethral penile nasal ear eye wound purulent genital watery bloody foul "
    "abnormal cervical epileptiform colour color odour odor"
)
_NOT_A_VISIT = vocabulary(
    "menopausal menopause meno bronchodilator bd prandial meal meals void load glucose exercise "
    "stress contrast dialysis wall code coital nasal traumatic graduate secondary test"
)
_LOOK_BACK = vocabulary(
    "n no num number count admissions admits visits falls loss lost use used drinks alcohol smoked "
    "admission visit refractory urinary excretion holter ambulatory abpm recall "
    "relapses seizures exacerbations attacks episodes "
    "hospitalization per over under than within "
    "walk walking gait age aged old risk urine ed er"
)
_LEADS = vocabulary(
    "ecg ekg lead st qrs r s q t amp amplitude wave mri flair signal weighted vitamin"
)
_INBORN = vocabulary(
    "sex gender male female woman man pregnant test screen positive eligible consent"
)
_CARE = said.WARD | {"hospitalization"}
_OF_CARE = _CARE | vocabulary("mechanical mech invasive mecanica acute index spent en na no da im")
_PAID = vocabulary(
    "payment payments paid expense expenses expenditure expenditures reimbursement spending"
)
_OF_A_BILL = _CARE | vocabulary("amount medical final usd eur gbp")
_MISHAP = vocabulary("complication adverse ae sae clavien withdrawn withdrew dropout autopsy dama")
_OF_A_MISHAP = (
    said.EVENT | _CARE | vocabulary("serious severe major minor surgical grade dindo occurred")
)
_CHANGE = vocabulary("change chg delta diff difference reduction improvement decline rise drop")
_DIED = vocabulary("censor censored cens") | said.DEATH
_ALWAYS_OUTCOME = vocabulary("outcome endpoint pfs dfs rfs efs mace")
_FATE = said.DEATH - {"os", "css", "die"} | {"followup", "censored"}
_AFTER_TREATMENT = vocabulary(
    "op postop pod pacu operative postoperative treatment posttreatment surgery intervention "
    "procedure procedural pci"
)
_KIND_OF_ADMISSION = vocabulary("admission admitted elective emergency status apache")
_TRIAL_EVENTS = vocabulary(
    "stroke mi infarction bleed bleeding aki vte ssi complication event events "
    "revascularization revascularisation response remission failure"
)
_ENSUING = vocabulary("gvhd engraftment rejection complication recovery")
_TUMOUR = vocabulary("tumor tumour cancer neoplasm disease person")
_ANTENATAL = vocabulary("fetal foetal uterine gestation preeclampsia eclampsia gdm stillbirth")
_HOME = vocabulary("home rehab rehabilitation snf hospice transferred")


@dataclass(frozen=True)
class _Study:
    """What the names, taken together, say of the study's timetable."""

    first: Mapping[Words, float]
    """The day on which each thing is first measured."""
    start: float
    """The day of prediction."""
    horizons: set[float]
    """The days at which outcomes are counted."""
    is_discharged: bool
    is_antenatal: bool


def find(
    columns: Mapping[str, CrossTable], names: Mapping[str, Name], target: Name
) -> dict[str, str]:
    """Each such column, and why."""
    first = _first_visits({column: names[column] for column in columns})
    start = _start([names[column] for column in columns], first)
    # Whoever predicts what happens after discharge knows all about the stay.
    is_discharged = target.has(said.READMISSION) or (
        target.has(said.DISCHARGE) and target.has(said.AFTER)
    )
    outcomes = (n for n in (target, *names.values()) if n is target or n.has(said.ENDPOINT))
    horizons = {n.time_point.when for n in outcomes if n.time_point and not n.is_earlier}
    study = _Study(first, start, horizons, is_discharged, target.has(_ANTENATAL))
    found = {}
    for column, crossed in columns.items():
        name = names[column]
        if name.is_earlier or len(crossed.variable.distinct) < 1:
            continue
        reason = (
            (None if is_discharged else _of_the_stay(crossed, name))
            or _other_outcome(crossed, name)
            or _later_visit(crossed, name, study)
        )
        if reason:
            found[column] = reason
    found = _beside_others(columns, names, found) | found
    rest = [n for n in columns if n not in found and not names[n].is_earlier]
    repeated = {_measured(names[n]): n for n, why in found.items() if why in REPEATS}
    for column in rest:
        stem = _measured(names[column])
        if stem & _CHANGE and (repeat := repeated.get(stem - _CHANGE - {"pct", "percent"})):
            found[column] = f"a change that needs {repeat}"
    return _had_by_every_case([columns[n] for n in rest], names) | found


def _beside_others(
    columns: Mapping[str, CrossTable], names: Mapping[str, Name], known: Mapping[str, str]
) -> dict[str, str]:
    """Columns that are later by what else the table holds."""
    variables = {n: c.variable for n, c in columns.items() if not names[n].is_earlier}
    with_earlier = {n: c.variable for n, c in columns.items() if is_amount(c.variable)}
    amounts = {n: v for n, v in with_earlier.items() if n in variables}
    dated = (n for n in repeats.of_a_later_year(names) if n in variables)
    found = dict.fromkeys([*repeats.after_zero(amounts), *dated], VISIT)
    ages = repeats.ages_after_entry(with_earlier, names)
    found |= dict.fromkeys((n for n in ages if n in amounts), "an age after that at entry")
    visits = [n for n, why in (found | dict(known)).items() if why in REPEATS]
    for visit in [n for n in visits if (variables[n].codes < 0).any()][:20]:
        marks = (
            n for n, v in variables.items() if repeats.marks_gaps(v, names[n], variables[visit])
        )
        found |= dict.fromkeys(marks, f"says whether {visit} was measured")
    return found | dict.fromkeys(_watched_for(amounts, variables, names), OTHER_OUTCOME)


def _watched_for(
    times: Iterable[str], variables: Mapping[str, Variable], names: Mapping[str, Name]
) -> Iterator[str]:
    """A study that times engraftment or a rejection is watching for it."""
    for time in times:
        watched = names[time].words & (_ENSUING if "to" in names[time].words else {"engraftment"})
        for column, variable in variables.items() if watched else ():
            if column == time or (names[column].has(watched) and len(variable.distinct) <= 5):
                yield column


def is_amount(variable: Variable) -> bool:
    """Could be a length of time or a sum of money: not a code, a chance or a calendar year."""
    values = variable.distinct
    if variable.kind != "number" or len(values) < 5 or variable.rule.is_date:
        return False
    is_negative = variable.counts[values < 0].sum() > 0.05 * variable.filled
    return not (is_negative or values[-1] <= 1 or 1900 <= values[0] <= values[-1] <= 2100)


def _is_chance(variable: Variable) -> bool:
    values = variable.distinct
    return variable.kind == "number" and len(values) > 5 and 0 <= values[0] <= values[-1] <= 1


def _levels(variable: Variable) -> list[Name]:
    return [Name.of(level) for level in variable.levels[:30]]


def _of_the_stay(column: CrossTable, name: Name) -> str | None:
    variable = column.variable
    in_ward = name.has(_CARE) and name.only(said.TIME - {"times"}, _OF_CARE)
    # `hospital_day` is when, and `time_to_hospital` is how soon. Neither is how long.
    is_when = name.has(vocabulary("day month year to until"))
    is_length = name.has(vocabulary("length duration")) or not is_when
    if name.has(said.STAY):
        is_stay = is_amount(variable) or name.only(said.STAY, frozenset({"long", "prolonged"}))
        if is_stay or (name.has(said.WARD | said.TIME | {"los"}) and column.is_associated):
            return STAY
    if is_amount(variable) and in_ward and is_length and not name.time_point:
        return STAY
    is_cost = name.has(said.COST - {"bill", "charge"}) or name.only(said.COST, _OF_A_BILL)
    is_cost |= name.only(_PAID, _OF_A_BILL) and column.is_associated
    if is_cost and not name.has(_FORECAST) and is_amount(variable) and variable.distinct[-1] > 20:
        return "a cost"
    if name.has(said.DISCHARGE) and not name.has(_FLUID):
        is_symptom = name.words == {"discharge"} and not is_amount(variable)
        if not is_symptom or any(level.has(_HOME) for level in _levels(variable)):
            return AT_DISCHARGE
    if name.only(_MISHAP, _OF_A_MISHAP) and column.is_associated:
        return OTHER_OUTCOME
    return None


def _other_outcome(column: CrossTable, name: Name) -> str | None:
    variable = column.variable
    if _is_chance(variable) or (name.has(_FORECAST) and is_amount(variable)):
        return None
    is_status = name.has(said.EVENT) and name.only(said.FOLLOW_UP | {"vital"}, said.EVENT)
    if is_status or name.only(_DIED, _OF_DEATH):
        return OTHER_OUTCOME
    if not is_amount(variable):
        has_horizon = name.time_point is not None and name.time_point.when > 1
        if name.only(_ALWAYS_OUTCOME, _OF_DEATH) or (
            has_horizon and name.has(said.ENDPOINT | {"outcome"})
        ):
            return OTHER_OUTCOME
        is_named = name.has(said.ENDPOINT - {"os"} | {"outcome"}) or name.words == {"event"}
        if is_named and not name.has(_FORECAST | _LOOK_BACK) and column.is_associated:
            return OTHER_OUTCOME
    is_told = any(level.has(_FATE) and not level.is_earlier for level in _levels(variable))
    if name.has(said.EVENT) and name.only(_TUMOUR, said.EVENT):
        is_told |= any(level.has(vocabulary("free ned")) for level in _levels(variable))
    if is_told and column.is_associated:
        return "its values tell what became of the patient"
    return None


def _first_visits(names: Mapping[str, Name]) -> dict[Words, float]:
    """For each thing measured, the earliest time at which the table has it."""
    first = defaultdict[Words, float](lambda: np.inf)
    for name in names.values():
        if point := name.time_point:
            first[point.stem] = min(first[point.stem], point.when)
        elif not name.has(said.AFTER | said.FOLLOW_UP | said.DISCHARGE):
            stem = frozenset(name.phrases[0]) - said.EARLIER - said.FILLER
            first[stem - vocabulary("0 base adm admission")] = -1
    return dict(first)


def _measured(name: Name) -> Words:
    """What was measured, without when."""
    if name.time_point:
        return name.time_point.stem
    when = said.AFTER | said.DISCHARGE | said.FOLLOW_UP | _AFTER_TREATMENT
    return frozenset(name.phrases[0]) - when - said.FILLER


def _start(names: list[Name], first: Mapping[Words, float]) -> float:
    """The day of prediction: day 1, unless many things are first measured on a day soon after."""
    points = (name.time_point for name in names)
    days = Counter(p.when for p in points if p and 1 < p.when < 7 and first[p.stem] == p.when)
    return min((day for day, count in days.items() if count >= 5), default=1)


def _later_visit(column: CrossTable, name: Name, study: _Study) -> str | None:
    if _is_chance(column.variable) and (name.has(said.DEATH) or name.has(vocabulary("p prg prog"))):
        return None
    is_a_drug = name.words == {"fu"} or name.has(vocabulary("5 chemo dose"))  # Fluorouracil.
    if name.has(vocabulary("followup fup")) or ("fu" in name.words and not is_a_drug):
        return VISIT
    if name.has(said.AFTER) and not study.is_discharged and _is_after(column, name, study.first):
        return AFTERWARDS
    point = name.time_point
    if point and _is_later(point, column, study):
        return VISIT
    return None


def _is_after(column: CrossTable, name: Name, first: Mapping[Words, float]) -> bool:
    """After the study's own treatment, and not after something in the past, as `post_mi` is."""
    stem = _measured(name)
    if name.has(_AFTER_TREATMENT):
        is_a_state = len(column.variable.distinct) <= 2 and stem <= _KIND_OF_ADMISSION
        return not is_a_state and not name.has(_NOT_A_VISIT - {"glucose", "test"})
    if name.has(_NOT_A_VISIT):
        return False
    if stem and any(measured in first for measured in (stem, stem | {"op"}, stem | {"treatment"})):
        return True
    # `pain_post` and `final_score` name nothing else that they could come after.
    words = name.phrases[0]
    is_bare = words[-1] in said.AFTER or (words[0] in said.AFTER and len(words) == 2)
    is_measured = is_amount(column.variable) and not name.has(said.TIME)
    return ((is_bare and is_measured) or name.has(_CHANGE)) and column.is_associated


def _is_later(point: TimePoint, column: CrossTable, study: _Study) -> bool:
    first, start = study.first, study.start
    if point.when < 1 or not point.stem:
        return point.when >= 7 and point.is_explicit
    if point.stem & (said.DISABILITY | said.ENDPOINT):
        return point.when > 1 or not point.is_code
    is_repeat = first.get(point.stem, np.inf) < point.when
    is_antenatal = study.is_antenatal or point.stem & _ANTENATAL
    if is_antenatal and not is_repeat and point.when in range(8 * 7, 37 * 7, 7):
        return False  # Weeks of pregnancy, and not of the study.
    if point.is_explicit:
        return (is_repeat or point.when > start) and not point.stem & vocabulary("age aged old")
    if point.stem & (_LOOK_BACK | _LEADS):
        return False
    # `falls_12m` beside `falls_1m` may both look back; beside a first measurement it does not.
    if is_repeat and (point.is_code or first[point.stem] <= 1):
        return point.when > 1 or not point.is_code
    if point.is_code or point.when <= start or not column.is_associated:
        return False
    if not (point.is_period and _is_tally(column.variable)):
        return True
    is_a_horizon = point.when <= 90 or point.when in study.horizons
    return is_a_horizon and bool(point.stem & _TRIAL_EVENTS)


def _is_tally(variable: Variable) -> bool:
    """A yes or a count covers a period, which may be past. A measurement is of a moment."""
    if variable.kind != "number" or len(variable.distinct) <= 2:
        return len(variable.distinct) <= 3
    is_count = variable.is_whole and variable.distinct[0] == 0
    return bool(is_count and variable.counts[0] >= 0.25 * variable.filled)


def _had_by_every_case(columns: list[CrossTable], names: Mapping[str, Name]) -> dict[str, str]:
    """No sign is in every case, as death at any time is in every death in hospital."""
    named, unnamed = [], []
    for column in columns:
        counts, name = column.measured, names[column.variable.name]
        if not 2 <= len(counts) <= 10 or name.has(_INBORN):
            continue
        for stratum in np.flatnonzero((counts > 0).sum(axis=0) == 1):
            value = int(counts[:, stratum].argmax())
            cases, others = counts[:, stratum], counts.sum(axis=1) - counts[:, stratum]
            table = TwoByTwo(*map(int, (cases[value], cases.sum(), others[value], others.sum())))
            if table.false_alarm_rate > 0.8 or table.log_p > np.log(1e-4):
                continue
            has_it = is_yes(column.variable, value)
            is_worst = name.has(said.DISABILITY | said.EVENT) and len(counts) > 2
            if is_worst or name.only(said.EVENT) or (has_it and name.has(said.COURSE | said.EVENT)):
                named.append(column.variable.name)
            elif has_it and table.cases >= 100 and stratum == 1 == counts.shape[1] - 1:
                unnamed.append(column.variable.name)
    # Where many columns are so, the classes are simply far apart.
    found = named + (unnamed if len(unnamed) <= 2 else [])
    return dict.fromkeys(found, "every patient of one class has the same value")


def is_yes(variable: Variable, value: int) -> bool:
    """The column is a yes or a no, and this is the code of its yes."""
    if len(variable.distinct) != 2:
        return False
    if not variable.levels:
        return variable.kind == "number" and variable.distinct.tolist()[: value + 1] == [0, 1]
    label = key(variable.levels[int(variable.distinct[value])])
    return label in YES | {"1"} and "2" not in variable.levels
