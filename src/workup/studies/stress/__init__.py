"""Stress tests: how much bad data each model can take."""

from workup.core.experiment import Experiment
from workup.studies.context import Context
from workup.studies.stress.ledger import Ledger
from workup.studies.stress.planning import Plan
from workup.studies.stress.result import Stress, conclude

__all__ = ["Stress", "plan", "study"]


def plan(context: Context) -> list[Experiment]:
    """Fits nothing, and refuses an unknown kind, column, side or level."""
    own = Plan(context)
    own.rehearse()
    return [experiment for case in own.cases for experiment in own.experiments(case).values()]


def study(context: Context) -> Stress:
    ledger = Ledger(Plan(context))
    for case, predictions in ledger.plan.run():
        ledger.add(case, predictions)
    return conclude(ledger)
