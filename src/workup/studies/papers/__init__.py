"""Four published papers, each run by its own protocol and again without a leak."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from workup.core.words import counted
from workup.engine import Engine
from workup.studies.papers import (
    cervical_ensemble,
    corrupted_features,
    male_fertility,
    synthetic_data,
)
from workup.studies.papers.declaration import Bench, Claim, Exhibit, Paper
from workup.studies.papers.results import Results

PAPERS = {
    module.PAPER.name: module.PAPER
    for module in (synthetic_data, corrupted_features, cervical_ensemble, male_fertility)
}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    paper: Paper
    effort: str
    rows: pd.DataFrame
    headline: pd.DataFrame
    claims: tuple[Claim, ...]
    exhibits: tuple[Exhibit, ...]

    @property
    def verdict(self) -> str:
        main, *others = self.claims
        return (
            f"Our run {'supports' if main.holds else 'does not support'} the paper's main claim, "
            f"which is that {main.finding[0].lower()}{main.finding[1:]} Of the {len(others)} other "
            f"claims that we checked, it supports {sum(claim.holds for claim in others)}."
        )

    @property
    def judged(self) -> dict[str, list[Claim]]:
        """The claims, under headings that say whose they are and what became of them."""
        groups: dict[str, list[Claim]] = {}
        for claim in sorted(self.claims, key=lambda claim: not claim.holds):
            verb = "supports" if claim.holds else "does not support"
            groups.setdefault(f"The paper's claims that our run {verb}", []).append(claim)
        return groups

    @property
    def omissions(self) -> list[str]:
        """What was not run or could not be fitted, and why."""
        causes = self.rows.not_run[self.rows.not_run != ""].value_counts()
        return [f"{counted(count, 'row')} not run. {cause}" for cause, count in causes.items()]


def reproduce(paper: Paper, bench: Bench, engine: Engine) -> Reproduction:
    results = Results(paper, bench, engine)
    exhibits = (
        replace(exhibit, name=re.sub(r"\W+", "-", f"{paper.name} {exhibit.name}".lower()))
        for exhibit in paper.exhibits(results)
    )
    return Reproduction(
        paper,
        bench.depth.name,
        results.frame(),
        results.frame(paper.headline),
        tuple(paper.verdict(results)),
        tuple(exhibits),
    )
