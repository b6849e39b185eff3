"""Three models and their vote, on 72 women's answers about behaviour and attitudes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workup.core.association import with_outcome
from workup.core.protocols import Learner
from workup.core.resampling import k_fold
from workup.core.words import listing
from workup.models.screening import Screen
from workup.models.vote import Vote, each
from workup.models.wrappers import Transformed
from workup.studies.papers import exhibits
from workup.studies.papers.declaration import Arm, Bench, Claim, Exhibit, Paper, Run
from workup.studies.papers.learners import as_shipped
from workup.studies.papers.protocols import changed_first, once
from workup.studies.papers.results import Results, Row, fact

ALL, SCREENED = "all columns", "associated columns"
ASSOCIATED = Screen(0, banded=False)
MEMBERS = ("lr", "dt", "mlp")
ALSO = ("training_accuracy", "sensitivity", "specificity", "ppv", "npv", "f1")


def models() -> dict[str, Learner]:
    members = tuple(map(as_shipped, MEMBERS))
    return {
        **dict(zip(MEMBERS, members, strict=True)),
        "vote": Vote(members, (1, 1, 1)),
        "hard vote": Vote(members, (1, 1, 1), hard=True),
    }


def arms(bench: Bench) -> Iterator[Arm]:
    table, depth = bench.tables["cervical"], bench.depth
    real = k_fold(table, 5, 3 * depth.repeats, bench.seed)
    screened = table.select(ASSOCIATED.fit(table).schema.names)
    for condition, columns in ((ALL, table), (SCREENED, screened)):
        splits = changed_first(columns, None, once(0.25), 3 * depth.splits, bench.seed)
        for model, learner in models().items():
            inside = (
                learner
                if condition == ALL
                else each(learner, partial(Transformed, step=ASSOCIATED))
            )
            yield Arm(
                "cervical", condition, model, Run(splits, learner), Run(real, inside), also=ALSO
            )


def facts(results: Results) -> Iterator[Row]:
    table = results.bench.tables["cervical"]
    yield fact("cervical", "whole table", "", "cases", table.y.sum())
    for name, v in zip(table.schema.names, with_outcome(table, banded=False), strict=True):
        yield fact("cervical", "whole table", "", f"V of {name} with the outcome", v)


def show(results: Results) -> Iterator[Exhibit]:
    table = results.bench.tables["cervical"]
    topics = ("behavior", "intention", "empowerment")
    yield exhibits.histograms(table.select([n for n in table.schema.names if n.startswith(topics)]))
    yield exhibits.associations("whole table", table, banded=False)
    yield from exhibits.confusion(results, results.outcomes["cervical", ALL, "vote"])
    yield from exhibits.explained(results.portrait("vote", models()["vote"], table))


def verdict(results: Results) -> Iterator[Claim]:
    def row(model: str, metric: str = "accuracy", condition: str = ALL) -> Row:
        return results["cervical", condition, model, metric]

    accuracy, auc = row("vote"), row("vote", "auc")
    yield Claim(
        auc.stands,
        "The vote tells the women with cancer from those without.",
        f"Accuracy: {accuracy}. AUC: {auc}. We infer that the paper scored one split of 18 "
        "women, in which one woman is 0.056 of accuracy.",
    )
    yield Claim(
        all(row(model).stands for model in MEMBERS),
        "The vote's members have about the printed accuracies.",
        " ".join(f"For {model}: {row(model)}." for model in MEMBERS),
    )
    best = max(MEMBERS, key=lambda model: np.nan_to_num(row(model).leak_free.value))
    lead = accuracy.leak_free - row(best).leak_free
    yield Claim(
        lead.low > 0,
        "The vote is better than its members.",
        f"Its accuracy differs from that of the best member, {best}, by {lead:+.3f}.",
    )
    gaps = {
        m: row(m, "training_accuracy").as_published - row(m).as_published
        for m in (*MEMBERS, "vote")
    }
    yield Claim(
        gaps["vote"] < min(gaps["lr"], gaps["dt"]) / 2,
        "The vote overfits far less than logistic regression and the tree.",
        "Training accuracy exceeds test accuracy by "
        + listing(f"{gap:.3f} for {model}" for model, gap in gaps.items())
        + ". These depend on the models' settings, and ours may not be the paper's.",
    )
    fewer = row("vote", "auc", SCREENED)
    change = fewer.leak_free - auc.leak_free
    yield Claim(
        change.high < 0,
        "Dropping the columns whose V with the outcome is 0 lowers the AUC.",
        f"AUC without them: {fewer}. The change is {change:+.3f}.",
    )


PAPER = Paper(
    "cervical-ensemble",
    "Cervical cancer risk prediction with robust ensemble and explainable black boxes method",
    ("cervical",),
    inferred=(
        "The published values are those of the paper's text; we did not have its tables, which "
        "also give the models' settings. The models have scikit-learn's defaults.",
        "The split is not stated. The accuracies imply 18 test patients, so we use 75/25.",
        "Cramér's V is the form corrected for bias, which gives the published values. The "
        "protocol screens the columns on the whole table; the leak-free run, within each fold.",
        "The paper counts 22 cases; the public table has 21.",
        "Its two explained patients cannot be identified, so two made-up ones stand in.",
    ),
    headline=(
        *(("cervical", ALL, model, "accuracy") for model in (*MEMBERS, "vote")),
        ("cervical", ALL, "vote", "auc"),
        ("cervical", SCREENED, "vote", "accuracy"),
        ("cervical", SCREENED, "vote", "auc"),
    ),
    arms=arms,
    facts=facts,
    exhibits=show,
    verdict=verdict,
)
