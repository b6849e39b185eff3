"""Findings in the order of how much they change the conclusion."""

from collections.abc import Iterable

from workup.core.findings import Finding

CONSEQUENCES = {
    "there is no result": "no-signal reversed",
    "it is no validation": "overlap",
    "it does not hold": "external-validation temporal-validation site-validation "
    "worse-than-baseline",
    "it may be too good": "score-without-column dominant-column separable-classes possible-groups "
    "follow-up-unclear overlap-unchecked informative-gaps sorted-rows",
    "it is unsure": "wide-interval too-few-events small-sample too-few-patients rare-outcome "
    "small-validation heavy-censoring short-follow-up fewer-folds",
    "it holds in part": "miscalibrated baseline site-differs subgroup-differs shifted-columns",
    "it rests on a choice of ours": "score-with-column gives-outcome-away known-later oversampled",
}
"""The codes of findings, by what they mean for the result. Any other comes after these."""
_RANKS = {code: rank for rank, code in enumerate(" ".join(CONSEQUENCES.values()).split())}


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Notes keep their order, after the warnings."""

    def rank(finding: Finding) -> int:
        return len(_RANKS) + 1 if finding.level == "note" else _RANKS.get(finding.code, len(_RANKS))

    return tuple(sorted(findings, key=rank))
