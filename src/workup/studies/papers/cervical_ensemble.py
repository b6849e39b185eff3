"""Three models and their vote, on 72 women's answers about behaviour and attitudes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workup.core.arrays import Floats
from workup.core.association import with_outcome
from workup.core.estimate import Estimate
from workup.core.protocols import Learner
from workup.core.resampling import k_fold
from workup.models.screening import Screen
from workup.models.vote import Vote, each
from workup.models.wrappers import Transformed
from workup.studies.papers import figure_data
from workup.studies.papers.arms import Arm, PaperSetup, Run
from workup.studies.papers.claims import Claim, above, gains
from workup.studies.papers.figure_data import FigureData
from workup.studies.papers.learners import with_defaults
from workup.studies.papers.paper import Paper
from workup.studies.papers.protocols import changed_first, once
from workup.studies.papers.results import Results, Row, fact

ALL, SCREENED = "all columns", "associated columns"
ASSOCIATED = Screen(0, banded=False)
MEMBERS = ("lr", "dt", "mlp")
EXTRA = ("training_accuracy", "sensitivity", "specificity", "ppv", "npv", "f1")


def models() -> dict[str, Learner]:
    members = tuple(map(with_defaults, MEMBERS))
    return {
        **dict(zip(MEMBERS, members, strict=True)),
        "vote": Vote(members, (1, 1, 1)),
        "hard vote": Vote(members, (1, 1, 1), hard=True),
    }


def arms(setup: PaperSetup) -> Iterator[Arm]:
    table, effort = setup.tables["cervical"], setup.effort
    real = k_fold(table, 5, 3 * effort.repeats, setup.seed)
    screened = table.select(ASSOCIATED.fit(table).schema.names)
    screen = partial(Transformed, step=ASSOCIATED)
    for condition, columns in ((ALL, table), (SCREENED, screened)):
        splits = changed_first(columns, None, once(0.25), 3 * effort.splits, setup.seed)
        for model, learner in models().items():
            inside = learner if condition == ALL else each(learner, screen)
            runs = Run(splits, learner), Run(real, inside)
            yield Arm("cervical", condition, model, *runs, extra_metrics=EXTRA)


def facts(results: Results) -> Iterator[Row]:
    table = results.setup.tables["cervical"]
    yield fact("cervical", "whole table", "", "cases", table.y.sum())
    for name, v in zip(table.schema.names, with_outcome(table, banded=False), strict=True):
        yield fact("cervical", "whole table", "", f"V of {name} with the outcome", v)


def figures(results: Results) -> Iterator[FigureData]:
    table = results.setup.tables["cervical"]
    topics = ("behavior", "intention", "empowerment")
    names = [name for name in table.schema.names if name.startswith(topics)]
    yield figure_data.histograms(table.select(names))
    yield figure_data.associations("whole table", table, banded=False)
    if held_out := results.arms["cervical", ALL, "vote"].leak_free:
        yield figure_data.confusion(results, held_out)
    yield from figure_data.explained(results.explain("vote", models()["vote"], table))


def claims(results: Results) -> Iterator[Claim]:
    def row(model: str, metric: str = "accuracy", condition: str = ALL) -> Row:
        return results["cervical", condition, model, metric]

    def overfitting(model: str) -> Floats:
        """On the patients as they are, and then on each draw."""
        held_out = row(model).leak_free
        trained = row(model, "training_accuracy").as_published
        return np.asarray(trained - np.r_[held_out.value, held_out.draws], dtype=np.float64)

    accuracy, auc = row("vote"), row("vote", "auc")
    yield Claim("separates", auc.reached, accuracy=accuracy, auc=auc)
    members = {model: row(model) for model in MEMBERS}
    yield Claim("members", min(each.reached for each in members.values()), **members)
    best = max(MEMBERS, key=lambda model: np.nan_to_num(row(model).leak_free.value))
    lead = accuracy.leak_free - row(best).leak_free
    yield Claim("vote leads", gains(lead), best=best, lead=lead)
    gaps = {model: overfitting(model) for model in (*MEMBERS, "vote")}
    halved = min(above(Estimate.of(gaps[m] / 2 - gaps["vote"]), 0) for m in ("lr", "dt"))
    yield Claim("overfitting", halved, **{model: gap[0] for model, gap in gaps.items()})
    screened = row("vote", "auc", SCREENED)
    change = screened.leak_free - auc.leak_free
    yield Claim("screening", gains(auc.leak_free - screened.leak_free), auc=screened, change=change)


HEADLINE = (
    *(("cervical", ALL, model, "accuracy") for model in (*MEMBERS, "vote")),
    ("cervical", ALL, "vote", "auc"),
    ("cervical", SCREENED, "vote", "accuracy"),
    ("cervical", SCREENED, "vote", "auc"),
)
PAPER = Paper("cervical-ensemble", ("cervical",), HEADLINE, arms, facts, figures, claims)
