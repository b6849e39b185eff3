"""How much is tried: which training sets, models and rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from workup.core.protocols import Augmenter, Blend, Step
from workup.core.resampling import Resampling, holdout
from workup.studies.paired import enough_folds
from workup.studies.setup import Choice
from workup.studies.synthetic.conditions import MOVED_THRESHOLD, Condition, conditions, named
from workup.synthesis.catalogue import AUGMENTERS, suits
from workup.synthesis.oversampling import neighbours

DEFAULTS = {
    "quick": ("copula", "smote"),
    "standard": (
        *("copula", "cart", "smote", "copula-pooled"),
        *("adasyn", "oversample", "undersample", "bins"),
    ),
    "thorough": tuple(AUGMENTERS),
}
MOST_ROWS = {"quick": 2500, "standard": 6000, "thorough": 20_000}
FOR_EVERY_MODEL = ("copula only", "real + 100% copula", "real + smote to balance")
UNUSUAL = (("copula-pooled", "added"), ("smote", "only"))
"""Tried only when asked for. SMOTE is never used alone, and one use compares the two copulas."""
WIDE = 200
SLOW_WHEN_WIDE = ("cart", "bins")
EVEN = 0.9
"""Outcomes are even when the rarest is at least this frequent, as a share of the commonest."""
FEW_MODELS = 5
SLOW_SECONDS = 5.0


@dataclass(frozen=True)
class Scope:
    resampling: Resampling
    generators: Mapping[str, Augmenter | Step]
    exhaustive: bool
    """Whether each generator is tried in every way: it was asked for, or the effort is thorough."""
    conditions: list[Condition]
    broad: list[Condition]
    """Those that the `others` meet too."""
    is_even: bool
    """Whether rebalancing was left out for having nothing to do."""
    leading: list[str]
    """The models that meet every condition, the chosen one first."""
    others: list[str]
    slow: list[str]
    """Those that meet none."""

    @property
    def pairs(self) -> list[tuple[Condition, str]]:
        every = self.leading + self.others
        return [
            (c, m) for c in self.conditions for m in (every if c in self.broad else self.leading)
        ]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for _, model in self.pairs))

    @property
    def neighbours(self) -> int:
        """The fewest that SMOTE has in any fold."""
        strata = self.resampling.cohort.row_strata
        return min(neighbours(np.bincount(strata[fold.train])) for fold in self.resampling.folds)


def scope_of(choice: Choice) -> Scope:
    options, generators = choice.options, _generators(choice)
    resampling = enough_folds(_resampling(choice), options.work)
    exhaustive = bool(options.generators) or options.effort == "thorough"
    counts, outcome = resampling.cohort.counts, choice.outcome
    generators = {name: each for name, each in generators.items() if suits(each, outcome)}
    is_even = not outcome.has_amount and bool(counts.min() >= EVEN * counts.max())
    rising = list(generators) if exhaustive else ["copula", "smote"] if is_even else ["copula"]
    tried = list(conditions(generators, rising, options.work.levels))
    if not exhaustive:
        tried = [c for c in tried if (c.generator, c.use) not in UNUSUAL]
    if outcome.event and not outcome.has_amount:
        tried.append(MOVED_THRESHOLD)
    if is_even := is_even and not all(condition.rebalances for condition in tried):
        tried = [condition for condition in tried if not condition.rebalances]
    broad = [
        c for c in tried if options.effort != "quick" and (exhaustive or c.label in FOR_EVERY_MODEL)
    ]
    return Scope(
        resampling, generators, exhaustive, tried, broad, is_even, *_models(choice, resampling)
    )


def _resampling(choice: Choice) -> Resampling:
    """The comparison's own folds; those of a large table are cut down to a sample of patients."""
    resampling = choice.resampling.first(choice.options.work.study_repeats)
    cohort, most = resampling.cohort, MOST_ROWS[choice.options.effort]
    if len(cohort) <= most:
        return resampling
    kept = holdout(cohort, most / len(cohort), seed=resampling.seed).folds[0].test
    place = np.full(len(cohort), -1)
    place[kept] = np.arange(len(kept))
    sides = ((place[fold.train], place[fold.test]) for fold in resampling.folds)
    folds = (
        replace(fold, train=train[train >= 0], test=test[test >= 0])
        for fold, (train, test) in zip(resampling.folds, sides, strict=True)
    )
    return Resampling(cohort.take(kept), tuple(folds), resampling.seed)


def _generators(choice: Choice) -> dict[str, Augmenter | Step]:
    """Class weights take part wherever they suit: they are the baseline for any rebalancing."""
    options = choice.options
    if options.generators:
        return named([*options.generators, "weights"])
    wide = len(choice.cohort.schema.columns) > WIDE
    names = [name for name in DEFAULTS[options.effort] if not (wide and name in SLOW_WHEN_WIDE)]
    return named([*names, "weights", *([] if options.augment is None else [options.augment])])


def _models(choice: Choice, resampling: Resampling) -> tuple[list[str], list[str], list[str]]:
    """The leading models, the others and the slow ones. A vote's members come at no cost."""
    ranked, plain = [name for name in choice.ranking if name != "dummy"], choice.candidates.plain
    size = (len(resampling.folds[0].train), len(resampling.cohort.schema.columns))
    most = np.inf if choice.options.effort == "thorough" else SLOW_SECONDS
    slow = [name for name in ranked if name != choice.chosen and plain[name].seconds(*size) > most]
    ranked = [name for name in ranked if name not in slow]
    votes = {name: r for name in ranked if isinstance(r := plain[name], Blend)}
    first = [*votes, *(member.name for vote in votes.values() for member in vote.members)]
    if len(ranked) <= FEW_MODELS or not votes:
        first = ranked[:FEW_MODELS]
    leading = list(dict.fromkeys([choice.chosen, *(name for name in first if name in ranked)]))
    return leading, [name for name in ranked if name not in leading], slow
