"""Stress tests: how much bad data each model can take."""

from workup.core.experiment import Experiment
from workup.studies.context import Context
from workup.studies.stress.planning import StressPlan
from workup.studies.stress.result import Stress, conclude
from workup.studies.stress.scores import StressScores

__all__ = ["Stress", "plan", "study"]


def plan(context: Context) -> list[Experiment]:
    """Fits nothing, and refuses an unknown kind, column, side or level."""
    own = StressPlan(context)
    own.rehearse()
    return [experiment for case in own.cases for experiment in own.experiments(case).values()]


def study(context: Context) -> Stress:
    ledger = StressScores(StressPlan(context))
    for case, predictions in ledger.plan.run():
        ledger.add(case, predictions)
    return conclude(ledger)
