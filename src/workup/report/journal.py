"""What a kind of outcome gives to the figures of a manuscript."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from workup.core.measure import Scores
from workup.core.outcome import Outcome
from workup.core.words import paragraph
from workup.report.blocks import Figure
from workup.report.plots.sheet import letter

BRACKETS = "Brackets hold 95% confidence intervals."


@dataclass(frozen=True, eq=False)
class Judged:
    """A model or an existing score, on some patients."""

    name: str
    scores: Scores
    headline: str
    """Its primary measure as it is quoted, with its name and its interval."""
    remark: str = ""
    """Of an existing score: how its predictions came about."""


@dataclass(frozen=True, eq=False)
class Setting:
    """One validation. The first of its `models` is the one that the paper is about."""

    title: str
    whom: str
    """Such as "768 patients, by 5-fold cross-validation"."""
    models: Sequence[Judged]
    is_subset: bool = False
    """Whether it takes again those patients of another who have an existing score."""
    allowance: str = ""
    """What its primary measure was corrected for. It goes with a figure that quotes that."""


@dataclass(frozen=True, eq=False)
class Risk:
    """The risk of one outcome, against all else."""

    label: str
    measures: Scores
    as_classes: tuple[Scores, int]
    """Scores and their output, from which its curves are drawn."""
    benefit: Callable[[], pd.DataFrame] | None = None
    """Its decision curve."""
    is_rare: bool = False
    """Whether a panel of its model's many risks leaves it out."""


@dataclass(frozen=True)
class JournalParts:
    subject: Callable[[Outcome], str]
    """What is predicted, such as "the risk of death = yes by 5 years"."""
    terms: Mapping[str, str]
    """The abbreviations of its measures, spelled out."""
    risks: Callable[[Scores], Sequence[Risk]] = lambda _: []
    """Those that have ROC and calibration curves."""
    note: Callable[[Outcome], str] = lambda _: ""
    """How those curves come about."""
    further: Callable[[Sequence[Setting]], list[Figure]] = lambda _: []


def remarks(settings: Sequence[Setting]) -> str:
    return paragraph(*dict.fromkeys(m.remark for setting in settings for m in setting.models))


def allowances(settings: Sequence[Setting]) -> str:
    return paragraph(*(setting.allowance for setting in settings))


def glossary(terms: Mapping[str, str], *texts: str) -> str:
    """Of the abbreviations in them."""
    used = [f"{term}, {meaning}" for term, meaning in terms.items() if term in " ".join(texts)]
    return f"{'; '.join(used)}." if used else ""


def caption(
    terms: Mapping[str, str], what: str, panels: Sequence[str], *sentences: str, legend: str = ""
) -> str:
    """`panels` say in whom each is, and `legend` names the measures that the figure quotes."""
    where = f"{what}, in {panels[0]}."
    if panels[1:]:
        letters: dict[str, list[str]] = {}
        for position, whom in enumerate(panels):
            letters.setdefault(whom, []).append(letter(position))
        said = (f"({', '.join(own)}) In {whom}." for whom, own in letters.items())
        where = paragraph(f"{what}.", *said)
    return paragraph(where, *sentences, BRACKETS if legend else "", glossary(terms, where, legend))
