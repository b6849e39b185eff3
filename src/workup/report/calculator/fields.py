"""Each predictor as a field of the form: what it shows, and how the script reads it."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from workup.checks import ranges
from workup.core.arrays import Floats, Ints
from workup.core.schema import Column, Schema
from workup.predictor.cautions import only_for
from workup.predictor.model import SavedModel
from workup.predictor.other_units import Measurement
from workup.reading import criteria, units
from workup.reading.cells import RANGE, Cells
from workup.reading.numerals import numeral
from workup.reading.profile import Criterion, Rule
from workup.reading.spelling import as_text
from workup.reading.table import RawTable
from workup.report.calculator.asking import Asker, Caution
from workup.report.calculator.zones import Zone, changes, zones


@dataclass(frozen=True, eq=False)
class FormField:
    column: Column
    place: int
    """Among the equation's predictors."""
    share: float
    """Of what the model relies on."""
    script: dict[str, Any]
    """What calculator.js needs of it."""
    unit: str = ""
    other_units: tuple[str, ...] = ()
    hint: str = ""
    options: dict[str, str] = field(default_factory=dict)
    """Of a category: each value, and what is shown for it."""


class FormFields:
    """The fields for these predictors of a model. `cautions` holds what their zones point to."""

    def __init__(self, model: SavedModel, names: list[str]) -> None:
        self._model = model
        self.cautions = {Caution("", False): 0}
        self.fields = [self._field(place, name) for place, name in enumerate(names)]

    def _field(self, place: int, name: str) -> FormField:
        model, j = self._model, self._model.schema.index(name)
        column, rule, share = model.schema.columns[j], model.profile.rules[j], model.reliance[j]
        script: dict[str, Any] = {"name": model.schema.labels[name], "share": float(share)}
        if barred := [_barred(c, model.schema) for c in model.profile.criteria if c.column == name]:
            script["barred"] = barred
        made = partial(FormField, column, place, float(share), script)
        if rule.range is None:
            # A tick box that is left empty is its first level, and no gap.
            script["tick"] = is_tick = "" in rule.spellings
            options = {"": column.levels[0] if is_tick else "not measured"}
            return made(options=options | {level: level for level in column.levels[is_tick:]})
        measurement = Measurement(column, rule.range, rule.unit, len(model.schema.columns))
        ask, others = Asker(measurement, rule, model.schema.outcome), _other_units(measurement)
        forms = ["bare", *(["stated"] if others else []), *(rule.sides or ())]
        script |= {"usual": ask.usual, "zones": self._zones(ask, forms)}
        script |= {} if column.is_date else _reading(measurement, rule, others)
        hint = f"usually {column.show(column.low)} to {column.show(column.high)}"
        if measurement.unit and not measurement.stated:
            hint += "; unit inferred"
        if script.get("gaps") and rule.codes:
            hint += f"; {' or '.join(map(as_text, rule.codes))} means not measured"
        return made(_own_unit(measurement), tuple(others), hint)

    def _zones(self, ask: Asker, forms: list[str]) -> dict[str, list[Zone[int]]]:
        measurement = ask.measurement
        limits, column = measurement.range, measurement.column
        breaks = [limits.least, limits.most, limits.low, limits.high]
        breaks += ranges.reach(column.low, column.high)

        def unit_at(values: Floats) -> Ints:
            return 2 * measurement.likeliest(values) + measurement.impossible(values)

        def verdicts(form: str, values: Floats) -> list[int]:
            return [self.cautions.setdefault(c, len(self.cautions)) for c in ask(values, form)]

        if measurement.conversions:
            breaks += changes(unit_at, limits.bulk[1])
        for side in ask.rule.sides or ():
            breaks += changes(partial(ask.refused, side=side), limits.bulk[1])
        return {form: zones(breaks, partial(verdicts, form)) for form in forms}


def _barred(criterion: Criterion, schema: Schema) -> list[Zone[str]]:
    """What is said of each value of a predictor that is also a criterion of inclusion."""
    column, said = schema.columns[schema.index(criterion.column)], only_for(schema, [criterion])

    def verdicts(values: Floats) -> list[str]:
        cells = Cells(values)
        if column.is_category or column.is_date:
            ends = (0, len(column.levels) - 1) if column.is_category else (-1e5, 1e5)
            cells = Cells.of([column.show(value) for value in values.clip(*ends)])
        _, fails = criteria.judge(criterion, RawTable({column.name: cells}))
        return [said if failed else "" for failed in fails]

    return zones(range(len(column.levels)) or criterion.numbers, verdicts)


def _reading(measurement: Measurement, rule: Rule, others: dict[str, Any]) -> dict[str, Any]:
    """How what is typed becomes a number. Whatever is empty is left out."""
    spans = [tuple(map(float, m.groups())) for m in map(RANGE.fullmatch, rule.missing) if m]
    codes = [*rule.codes, *(found.point for found in map(numeral, rule.missing) if found)]
    reading = {
        "seen": (measurement.range.low, measurement.range.high),
        "comma": rule.mark == ",",
        "gaps": [*spans, *((code, code) for code in codes)],
        "zeros": [word for word, level in rule.spellings.items() if level == 0],
        "limits": {
            side: found.point for side in rule.sides or () if (found := numeral(f"{side}1"))
        },
        "unit": _own_unit(measurement),
        "units": list(others.items()),
    }
    return {name: value for name, value in reading.items() if value}


def _own_unit(measurement: Measurement) -> str:
    """As a reader writes it, where a column's name gave it in small letters."""
    known = measurement.analyte.units if measurement.analyte else ()
    alike = (unit for unit in known if units.spelled(unit) == units.spelled(measurement.unit))
    return next(alike, measurement.column.unit or measurement.unit)


def _other_units(measurement: Measurement) -> dict[str, dict[str, float]]:
    """For each: the line to the model's unit, and how `units.converted` rounds."""
    analyte, own = measurement.analyte, _own_unit(measurement)
    if not (analyte and own and (wanted := analyte.own(own))):
        return {}
    found = {}
    for unit in (unit for unit in analyte.units if unit != own):
        zero, one = (analyte.convert(value, unit, wanted[0]) / wanted[1] for value in (0.0, 1.0))
        rounding = {"decimals": 1} if unit.startswith("°") else {"digits": 4}
        found[unit] = {"zero": zero, "step": one - zero, **rounding}
    return found
