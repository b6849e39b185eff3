"""Ways in which clinical data go wrong. Each is called as `corruption(rows, train, rng)`."""

from workup.core.corruption import Corruption
from workup.core.errors import OptionError, nearest
from workup.core.outcome import Outcome
from workup.core.words import listing
from workup.corruptions.base import CellCorruption, ColumnCorruption
from workup.corruptions.custom import Custom
from workup.corruptions.gaps import DropColumns, Missing, MissingHigh, MissingLow
from workup.corruptions.values import (
    Drift,
    FalseColumns,
    FalseValues,
    Gain,
    Noise,
    Rounding,
    UnitError,
)
from workup.outcomes import kinds
from workup.outcomes.classes.labels import BorderlineLabels, FlipLabels, MissedDiagnoses

__all__ = [
    "KINDS",
    "OF_PREDICTORS",
    "BorderlineLabels",
    "CellCorruption",
    "ColumnCorruption",
    "Corruption",
    "Custom",
    "Drift",
    "DropColumns",
    "FalseColumns",
    "FalseValues",
    "FlipLabels",
    "Gain",
    "MissedDiagnoses",
    "Missing",
    "MissingHigh",
    "MissingLow",
    "Noise",
    "Rounding",
    "UnitError",
    "check_suits",
    "resolve",
]

OF_PREDICTORS: dict[Corruption, tuple[str, ...]] = {
    FalseValues(): ("test",),
    FalseColumns(): ("both",),
    Noise(): ("test", "both"),
    **dict.fromkeys((Missing(), MissingHigh(), MissingLow(), DropColumns()), ("test",)),
    **dict.fromkeys((Drift(), Gain(), UnitError(), Rounding()), ("test",)),
}
"""With the rows on which each is tried by default. Damage to training rows costs a fit a level."""
KINDS: dict[str, Corruption] = {
    corruption.kind: corruption
    for corruption in (*(c for kind in kinds.KINDS for c in kind.corruptions), *OF_PREDICTORS)
}
"""Each at level 0, on all columns."""


def resolve(given: object) -> Corruption:
    """From a kind, a corruption or its class, a function, or a (name, function) pair."""
    match given:
        case Corruption():
            return given
        case str() if given in KINDS:
            return KINDS[given]
        case str():
            raise OptionError(f"There is no corruption {given!r}.", hint=nearest(given, KINDS))
        case type() if issubclass(given, Corruption):
            return given()
        case (str(name), function) if callable(function) and not isinstance(function, Corruption):
            return Custom(name=name, function=function)
        case _ if callable(given):
            return Custom(name=getattr(given, "__name__", "custom"), function=given)
    raise OptionError(
        f"{given!r} is not a corruption.",
        hint="Give the name of a kind, a Corruption, or a function(rows, level, rng).",
    )


def check_suits(corruption: Corruption, outcome: Outcome) -> None:
    """Refuses one that damages another kind of outcome."""
    own = [each.kind for each in outcome.corruptions]
    if corruption.changes_outcome and corruption.kind in KINDS.keys() - own:
        raise OptionError(
            f"{corruption.kind} cannot damage an outcome such as {outcome.target!r}.",
            hint=f"Those that can are {listing(own)}." if own else "Damage the predictors instead.",
        )
