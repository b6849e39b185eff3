"""What a paper declares, and what comes of running it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from workup.engine import Engine
from workup.studies.papers.arms import Arm, PaperSetup
from workup.studies.papers.claims import Claim
from workup.studies.papers.figure_data import FigureData
from workup.studies.papers.results import Results, Row


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    paper: "Paper"
    effort: str
    rows: pd.DataFrame
    headline: pd.DataFrame
    claims: tuple[Claim, ...]
    figures: tuple[FigureData, ...]


@dataclass(frozen=True)
class Paper:
    """Its published values are in published/NAME.csv."""

    name: str
    datasets: tuple[str, ...]
    headline: tuple[tuple[str, str, str, str], ...]
    arms: Callable[[PaperSetup], Iterable[Arm]]
    facts: Callable[[Results], Iterable[Row]]
    """Rows that no single arm gives."""
    figures: Callable[[Results], Iterable[FigureData]]
    claims: Callable[[Results], Iterable[Claim]]
    """Its main finding first."""

    def reproduce(self, setup: PaperSetup, engine: Engine) -> Reproduction:
        results = Results(self.name, list(self.arms(setup)), setup, engine)
        results.add(self.facts(results))
        rows, headline = results.frame(), results.frame(self.headline)
        claims, figures = tuple(self.claims(results)), tuple(self.figures(results))
        return Reproduction(self, setup.effort.name, rows, headline, claims, figures)
