"""The training sets that are compared with the real rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from workup.core.protocols import Augmenter, Learner, Step
from workup.models.vote import each
from workup.models.wrappers import Augmented, Transformed
from workup.synthesis.augmenters import Added, Balanced, ClassWeights, Only
from workup.synthesis.bands import Generator
from workup.synthesis.catalogue import AUGMENTERS, augmenter_for, name_of
from workup.synthesis.oversampling import Oversample, Undersample

AMOUNTS = {1: (1.0,), 3: (0.5, 1.0, 2.0), 5: (0.25, 0.5, 1.0, 2.0, 4.0)}
"""Synthetic rows added for each real one, by the number of levels."""
LABELS = {
    AUGMENTERS["oversample"]: "random oversampling",
    AUGMENTERS["undersample"]: "random undersampling",
    AUGMENTERS["weights"]: "class weights",
    AUGMENTERS["bins"]: "real + binned columns",
}


@dataclass(frozen=True)
class Condition:
    generator: str
    label: str
    change: Augmenter | Step | None
    """None leaves the model as it is, and moves its threshold as far as rebalancing would."""

    @property
    def use(self) -> Literal["only", "added"]:
        return "only" if isinstance(self.change, Only) else "added"

    @property
    def amount(self) -> float | None:
        return self.change.amount if isinstance(self.change, Added) else None

    @property
    def rebalances(self) -> bool:
        return isinstance(self.change, Balanced | Oversample | Undersample | ClassWeights | None)

    def applied(self, learner: Learner) -> Learner:
        change = self.change
        if change is None:
            return learner
        if callable(change):
            return each(learner, lambda member: Augmented(member, change))
        return each(learner, lambda member: Transformed(member, change))


MOVED_THRESHOLD = Condition("threshold", "threshold moved", None)


def named(given: Sequence[Any]) -> dict[str, Augmenter | Step]:
    """From names, "all", objects with `fit_resample`, and pairs of a title and either."""
    chosen: dict[str, Augmenter | Step] = {}
    for item in given:
        title, value = item if isinstance(item, tuple) else (name_of(item), item)
        if title == "all":
            chosen |= AUGMENTERS
            continue
        if title == value == MOVED_THRESHOLD.generator:
            continue
        change, name, number = augmenter_for(value), str(title), 1
        while (AUGMENTERS | chosen).get(name, change) is not change:
            number += 1
            name = f"{title} {number}"
        chosen[name] = change
    return chosen


def whole_table(change: Augmenter | Step) -> Generator | None:
    """The generator behind a name, if it can make rows of every outcome."""
    generator = getattr(change, "generator", None)
    return None if change == AUGMENTERS["adasyn"] else generator


def conditions(
    chosen: Mapping[str, Augmenter | Step], rising: Sequence[str], levels: int
) -> Iterator[Condition]:
    """Each generator alone and in its customary use; those in `rising` at every amount too."""
    for name, customary in chosen.items():
        changes: list[Augmenter | Step] = []
        if generator := whole_table(customary):
            changes.append(Only(generator))
            changes += [Added(generator, amount) for amount in AMOUNTS[levels] if name in rising]
        for change in dict.fromkeys([*changes, customary]):
            yield Condition(name, _label(name, change), change)


def _label(name: str, change: Augmenter | Step) -> str:
    if isinstance(change, Only):
        return f"{name} only"
    if isinstance(change, Added):
        return f"real + {change.amount:.0%} {name}"
    if isinstance(change, Balanced):
        return f"real + {name} to balance"
    return LABELS.get(change, name)
