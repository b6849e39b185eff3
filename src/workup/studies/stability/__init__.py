"""Whether more patients, or other ones, would change the model."""

from dataclasses import dataclass

from workup.core.experiment import Experiment
from workup.engine import Engine
from workup.studies.comparison.result import Comparison
from workup.studies.setup import Choice
from workup.studies.stability import instability, learning
from workup.studies.stability.instability import Instability
from workup.studies.stability.learning import LearningCurve


@dataclass(frozen=True)
class Stability:
    """Each is None where it was not asked for, or the patients are too few."""

    learning: LearningCurve | None
    instability: Instability | None


def plan(choice: Choice) -> list[Experiment]:
    is_asked = "stability" in choice.options.studies
    return [*learning.plan(choice), *instability.plan(choice)] if is_asked else []


def study(comparison: Comparison, engine: Engine) -> Stability:
    choice = comparison.choice
    if "stability" not in choice.options.studies:
        return Stability(None, None)
    curve = learning.study(choice, engine, comparison.headline)
    return Stability(curve, instability.study(choice, engine, comparison.threshold))
