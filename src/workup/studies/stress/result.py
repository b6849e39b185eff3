"""What the stress tests found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.experiment import Experiment
from workup.core.schema import Schema
from workup.report.plots import stress as plots
from workup.studies.paired import spread
from workup.studies.stress import verdict
from workup.studies.stress.scores import StressScores
from workup.studies.stress.suspects import suspects
from workup.studies.stress.tolerance import FEWEST, Rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Stress:
    """Beside a `change`, `low` and `high` bound that change. Only `suspects` is about patients."""

    chosen: str
    schema: Schema
    tolerance: float
    curves: pd.DataFrame
    tolerances: pd.DataFrame
    """For each test and model: the level that it `holds_to`, the one that it `fails_at`."""
    ranking: pd.DataFrame
    """The models by their mean change in AUC over all damage."""
    columns: pd.DataFrame
    """The saved model with one column lost or false in new patients."""
    importances: pd.DataFrame
    shown: list[str]
    """The columns of the figures on importances and correlations."""
    correlations: pd.DataFrame
    tuning: pd.DataFrame
    """Empty unless tuned: what damage `cost` the untuned model, and tuning's `gain` over that."""
    suspects: pd.DataFrame
    lead: str
    """The answer in a sentence or two; `verdict` has the figures."""
    findings: dict[str, list[str]]
    """Sentences, by subject."""

    @property
    def verdict(self) -> str:
        subjects = ("overall", "cautions", "columns", "tuning")
        return " ".join(sentence for subject in subjects for sentence in self.findings[subject])

    def __repr__(self) -> str:
        own = self.tolerances[self.tolerances.model == self.chosen]
        lines = [f"  {verdict.capital(statement)}." for statement in own.statement]
        return "\n".join([self.verdict, "", f"The saved model ({self.chosen}):", *lines])

    def frame(self) -> pd.DataFrame:
        """One row for each kind, side, level and model. Level 0 is the clean result."""
        return self.curves.drop(columns=["series", "amount"])

    def plot(self, measure: str = "auc") -> "Figure":
        """Curves of auc, slope, intercept, brier, sensitivity, specificity or accuracy."""
        return plots.curves(self.curves, measure, self.tolerance)

    def summary(self) -> dict[str, Any]:
        points = ["kind", "side", "level", "model", "auc", "change", "low", "high"]
        own = self.tolerances[self.tolerances.model == self.chosen]
        tables = {
            "stress": self.curves[points].round(dict.fromkeys(points[-3:], 5)),
            "tolerances": own.drop(columns=["holds", "fails", "tried"]),
            "robustness": self.ranking,
            "single_columns": self.columns,
            "stress_tuning": self.tuning.drop(columns=["series", "amount"], errors="ignore"),
        }
        return {name: table.to_dict("records") for name, table in tables.items()}


def conclude(ledger: StressScores) -> Stress:
    plan, context = ledger.plan, ledger.plan.context
    cohort, loss = context.cohort, context.options.tolerance
    held_out = np.unique(np.concatenate([fold.test for fold in plan.resampling.folds]))
    patients = np.bincount(cohort.take(held_out).strata, minlength=len(cohort.schema.classes))
    trusted = bool(patients.min() >= FEWEST)
    curves, columns, ranking = ledger.curves(), ledger.columns(), _ranking(ledger)
    tolerances = Rule(loss, cohort.schema, trusted).table(curves, plan.series)
    importances, shown = ledger.movement.importances(), ledger.movement.shown(plan.columns)
    [clean] = context.engine.run([Experiment(context.resampling, context.learners[context.chosen])])
    own = tolerances[tolerances.model == context.chosen]
    findings = {
        "overall": [verdict.overall(own, loss)],
        "cautions": verdict.cautions(ledger, trusted),
        "columns": verdict.critical(ledger, columns),
        "ranking": verdict.robustness(ledger, ranking),
        "importances": verdict.fooled(importances),
        "tuning": verdict.tuning(ledger),
        "limits": plan.notes(),
        "failures": _failures(curves),
    }
    return Stress(
        context.chosen,
        cohort.schema,
        loss,
        curves,
        tolerances,
        ranking,
        columns,
        importances,
        shown,
        ledger.movement.correlations(shown) if plan.followed else pd.DataFrame(),
        ledger.tuning(),
        suspects(clean, context.reading),
        verdict.lead(ledger, own, columns),
        findings,
    )


def _ranking(ledger: StressScores) -> pd.DataFrame:
    """A model that only knows the prevalence has nothing to lose, and is not ranked."""
    rows = []
    for name, mean in ledger.changes.items():
        if name != "dummy":
            clean, change = ledger.clean[name]["auc"].value, mean.estimate
            rows += [{"model": name, "clean": clean, "auc": clean + change.value, **spread(change)}]
    table = pd.DataFrame(rows, columns=["model", "clean", "auc", "change", "low", "high"])
    return table.sort_values("change", ascending=False, kind="stable", ignore_index=True)


def _failures(curves: pd.DataFrame) -> list[str]:
    failed = curves[curves.failure != ""].drop_duplicates(["model", "series"])
    return [
        f"{row.model} has no score for “{row.damage}” at {row.amount}: {row.failure}."
        for row in failed.itertuples()
    ]
