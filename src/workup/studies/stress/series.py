"""From the options to the damage that is tried: which kinds, on which rows, at which levels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from workup.core.errors import OptionError, nearest
from workup.core.options import Options
from workup.core.options.stress import SIDES
from workup.core.outcome import Outcome
from workup.core.schema import Schema
from workup.corruptions import (
    KINDS,
    OF_PREDICTORS,
    ColumnCorruption,
    Corruption,
    check_suits,
    resolve,
)

MOST_STEPS = 10
"""Up to this many named columns are damaged strictly one after another."""


@dataclass(frozen=True, eq=False)
class Series:
    """One curve: a kind of damage on one side, from the mildest level to the worst."""

    side: str
    damages: tuple[Corruption, ...]

    @property
    def kind(self) -> str:
        return self.damages[0].kind


def series_of(options: Options, schema: Schema) -> list[Series]:
    """Refuses an unknown kind, column, side or level."""
    columns = tuple(schema.names[schema.index(name)] for name in options.stress_columns)
    templates = list(_templates(options, schema.outcome))
    levels = options.levels_by_kind()
    kinds = [template.kind for template in templates]
    for kind in levels.keys() - {"", *kinds}:
        raise OptionError(
            f"--stress-levels names {kind!r}, which is not among the tests.",
            "Add it to --stress-kinds." if kind in KINDS else nearest(kind, kinds),
        )

    found: dict[object, Series] = {}
    for template in templates:
        if not (template.changes_outcome or template.columns):
            template = replace(template, columns=columns)
        template.positions(schema)
        asked = levels.get(template.kind) or levels.get("")
        damages = _damages(template, asked or _usual_levels(template, options, schema), schema)
        for side in _sides(template, options):
            key = (template.kind, template.columns, side)
            if found.setdefault(key, Series(side, damages)).damages != damages:
                raise OptionError(
                    f"--stress-kinds has {template.kind} twice on the same columns.",
                    hint="Give it once, with its levels in --stress-levels.",
                )
    return sorted(found.values(), key=lambda series: SIDES.index(series.side))


def _templates(options: Options, outcome: Outcome) -> Iterator[Corruption]:
    for given in options.stress_kinds or ["all"]:
        if given == "all":
            yield from (*outcome.corruptions, *OF_PREDICTORS)
        else:
            check_suits(template := resolve(given), outcome)
            yield template


def _sides(template: Corruption, options: Options) -> tuple[str, ...]:
    usual = {each.kind: on for each, on in OF_PREDICTORS.items()}.get(template.kind, ("train",))
    sides = options.stress_sides or (SIDES if options.stress_kinds else usual)
    if not template.changes_outcome:
        return sides
    if set(sides) != {"test"}:
        return ("train",)
    if options.stress_kinds and "all" not in options.stress_kinds:
        raise OptionError(
            f"{template.kind} changes outcomes, and held-out outcomes are never damaged.",
            hint="Add train to --stress-sides.",
        )
    return ()


def _usual_levels(template: Corruption, options: Options, schema: Schema) -> list[float]:
    if template.level:
        return [template.level]
    steps = len(template.positions(schema))
    if isinstance(template, ColumnCorruption) and template.columns and steps <= MOST_STEPS:
        return [(step + 1) / steps for step in range(steps)]
    skipped = max(len(template.levels) - options.work.levels, 0) // 2
    return list(template.levels[skipped : skipped + options.work.levels])


def _damages(template: Corruption, levels: list[float], schema: Schema) -> tuple[Corruption, ...]:
    """Levels that come to the same damage, such as the same count of columns, are tried once."""
    damages: dict[str, Corruption] = {}
    for level in sorted(levels, key=abs):
        damage = replace(template, level=level)
        damages.setdefault(damage.amount(schema), damage)
    return tuple(damages.values())
