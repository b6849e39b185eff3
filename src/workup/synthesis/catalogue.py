"""The generators by name."""

from collections.abc import Iterable
from typing import Any

from workup.core.errors import OptionError, nearest
from workup.core.outcome import Outcome
from workup.core.protocols import Augmenter, Step
from workup.core.words import listing
from workup.synthesis.augmenters import Added, Balanced, ClassWeights
from workup.synthesis.bands import Generator
from workup.synthesis.bins import Bins
from workup.synthesis.cart import Cart
from workup.synthesis.copula import Copula, PooledCopula
from workup.synthesis.oversampling import Adasyn, Oversample, Resampler, Smote, Undersample

GENERATORS: dict[str, Generator] = {
    "copula": Copula(),
    "copula-parametric": Copula(parametric=True),
    "copula-pooled": PooledCopula(),
    "cart": Cart(),
    "smote": Smote(),
}
"""Those that can make a whole table."""

AUGMENTERS: dict[str, Augmenter | Step] = {
    **{name: Added(generator) for name, generator in GENERATORS.items()},
    "smote": Balanced(Smote()),
    "adasyn": Balanced(Adasyn()),
    "oversample": Oversample(),
    "undersample": Undersample(),
    "weights": ClassWeights(),
    "bins": Bins(),
}
"""Each name in its customary use."""


def augmenter_for(given: Any) -> Augmenter | Step:
    """For a name, or an object with `fit_resample`. An Augmenter is callable; a Step is not."""
    if isinstance(given, str):
        if (name := given.strip().casefold()) not in AUGMENTERS:
            raise OptionError(f"There is no generator {given!r}.", nearest(name, AUGMENTERS))
        return AUGMENTERS[name]
    if isinstance(given, type) or not hasattr(given, "fit_resample"):
        raise OptionError(
            f"{name_of(given)} cannot be used as a generator.",
            "Give a name such as 'copula', or an object with fit_resample, such as SMOTE().",
        )
    return Resampler(given)


def generator_for(given: Any) -> Generator:
    """For the name of a generator that can make a whole table."""
    augmenter_for(given)
    if not isinstance(given, str) or name_of(given) not in GENERATORS:
        raise OptionError(
            f"{name_of(given)} cannot make a whole table of new rows.",
            f"Those that can are {listing(GENERATORS)}.",
        )
    return GENERATORS[name_of(given)]


def suits(change: Augmenter | Step, outcome: Outcome) -> bool:
    """Whatever rebalances the classes, or makes rows between neighbours of one, needs classes."""
    return not outcome.has_amount or isinstance(change, Added) or not callable(change)


def require_suited(given: Iterable[Any], outcome: Outcome) -> None:
    """Of names, objects with `fit_resample`, and pairs of a title and either."""
    for each in (item[1] if isinstance(item, tuple) else item for item in given):
        if each is None or name_of(each) in ("all", "threshold"):
            continue
        if not suits(augmenter_for(each), outcome):
            suited = (name for name in GENERATORS if suits(AUGMENTERS[name], outcome))
            raise OptionError(
                f"{name_of(each)} needs an outcome of classes alone, without a time or an amount.",
                f"For {outcome.target!r}, use one of {listing(suited)}.",
            )


def name_of(given: Any) -> str:
    """What to call a generator that was given by name or as an object."""
    if isinstance(given, str):
        return given.strip().casefold()
    return given.__name__ if isinstance(given, type) else type(given).__name__
