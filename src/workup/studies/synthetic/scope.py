"""How much is tried: which training sets, models and rows. All that is left out gets a note."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from workup.core.protocols import Augmenter, Blend, Learner, Step
from workup.core.resampling import Resampling, holdout
from workup.core.words import counted, listing
from workup.studies.context import Context
from workup.studies.synthetic.conditions import MOVED_THRESHOLD, Condition, conditions, named
from workup.synthesis.catalogue import AUGMENTERS
from workup.synthesis.oversampling import NEIGHBOURS, neighbours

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
    learners: Mapping[str, Learner]
    leading: tuple[str, ...]
    """The models that meet every condition, the chosen one first."""
    pairs: tuple[tuple[Condition, str], ...]
    notes: tuple[str, ...]


def scope_of(context: Context) -> Scope:
    options, notes = context.options, list[str]()
    exhaustive = bool(options.generators) or options.effort == "thorough"
    resampling = _design(context, notes)
    generators = _generators(context, notes)
    counts = resampling.cohort.counts
    even = counts.min() >= EVEN * counts.max()
    rising = list(generators) if exhaustive else ["copula", *["smote"] * int(even)]
    tried = list(conditions(generators, rising, options.work.levels))
    if not exhaustive:
        tried = [c for c in tried if (c.generator, c.use) not in UNUSUAL]
    tried += [MOVED_THRESHOLD] * resampling.cohort.schema.is_binary
    if even and not all(condition.rebalances for condition in tried):
        tried = [condition for condition in tried if not condition.rebalances]
        notes.append("The outcomes are about equally frequent, so nothing was rebalanced.")

    leading, others = _models(context, resampling, notes)
    broad = [c for c in tried if exhaustive or c.label in FOR_EVERY_MODEL]
    if others and options.effort == "quick":
        broad = []
    if others and len(broad) < len(tried):
        met = f"met only {listing(repr(c.label) for c in broad)}" if broad else "were not tried"
        notes.append(f"Models other than {listing(leading)} {met}. --effort thorough tries all.")
    pairs = [(c, model) for c in tried for model in (leading + others if c in broad else leading)]
    notes += _cautions(context, resampling, generators)
    learners = {model: context.plain[model] for _, model in pairs}
    return Scope(
        resampling, generators, exhaustive, learners, tuple(leading), tuple(pairs), tuple(notes)
    )


def _design(context: Context, notes: list[str]) -> Resampling:
    """The comparison's own folds; those of a large table are cut down to a sample of patients."""
    resampling = context.resampling.first(context.options.work.study_repeats)
    cohort, most = resampling.cohort, MOST_ROWS[context.options.effort]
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
    notes.append(
        f"This section uses a random {len(kept):,} of the {len(cohort):,} rows, for the models "
        "of real rows too, so its figures describe a table of that size."
    )
    return Resampling(cohort.take(kept), tuple(folds), resampling.seed)


def _generators(context: Context, notes: list[str]) -> dict[str, Augmenter | Step]:
    """Class weights always take part: they are the baseline for any rebalancing."""
    options = context.options
    if options.generators:
        return named([*options.generators, "weights"])
    wide = len(context.cohort.schema.columns) > WIDE
    names = [name for name in DEFAULTS[options.effort] if not (wide and name in SLOW_WHEN_WIDE)]
    generators = named([*names, "weights", *[options.augment] * (options.augment is not None)])
    if untried := [name for name in AUGMENTERS if name not in generators]:
        why = "at this effort and this many columns" if wide else "at this effort"
        notes.append(f"Not tried {why}: {listing(untried)}. Name them in --generators.")
    return generators


def _models(
    context: Context, resampling: Resampling, notes: list[str]
) -> tuple[list[str], list[str]]:
    """The leading models and the others. A vote's members come at no cost."""
    ranked = [name for name in context.ranking if name != "dummy"]
    size = (len(resampling.folds[0].train), len(resampling.cohort.schema.columns))
    if context.options.effort != "thorough" and (
        slow := [
            name
            for name in ranked
            if name != context.chosen and context.plain[name].seconds(*size) > SLOW_SECONDS
        ]
    ):
        notes.append(f"Too slow to refit here: {listing(slow)}. --effort thorough tries them.")
        ranked = [name for name in ranked if name not in slow]
    votes = {name: r for name in ranked if isinstance(r := context.plain[name], Blend)}
    first = [*votes, *(member.name for vote in votes.values() for member in vote.members)]
    if len(ranked) <= FEW_MODELS or not votes:
        first = ranked[:FEW_MODELS]
    leading = list(dict.fromkeys([context.chosen, *(name for name in first if name in ranked)]))
    return leading, [name for name in ranked if name not in leading]


def _cautions(
    context: Context, resampling: Resampling, generators: Mapping[str, object]
) -> Iterator[str]:
    options, cohort = context.options, resampling.cohort
    near = min(neighbours(np.bincount(cohort.y[fold.train])) for fold in resampling.folds)
    if 0 < near < NEIGHBOURS and (users := [n for n in ("smote", "adasyn") if n in generators]):
        yield (
            f"The rarest outcome has so few training rows that {listing(users)} used as few as "
            f"{counted(near, 'neighbour')} in place of {NEIGHBOURS}."
        )
    if options.prevalence:
        yield "Risks here are for this table’s own share of cases, not for --prevalence."
    if options.tunes or options.recalibrate or options.augment is not None:
        yield "The models here are not tuned or recalibrated, and --augment does not apply to them."
    if options.screen is not None:
        yield "The models here use every predictor: --screen does not apply to them."
