"""The generators by name."""

from typing import Any

from workup.core.errors import OptionError, nearest
from workup.core.protocols import Augmenter, Step
from workup.core.words import listing
from workup.synthesis.augmenters import Added, Balanced, ClassWeights, Generator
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


def name_of(given: Any) -> str:
    """What to call a generator that was given by name or as an object."""
    if isinstance(given, str):
        return given.strip().casefold()
    return given.__name__ if isinstance(given, type) else type(given).__name__
