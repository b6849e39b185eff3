"""What a saved model of ordered classes may hold, by tag: see `workup.predictor.parts`."""

from workup.outcomes.ordered.calibration import ParallelLines
from workup.outcomes.ordered.catalogue import AtEachCut, Unordered
from workup.outcomes.ordered.outcome import Ordered
from workup.outcomes.ordered.regression import CumulativeLogit

PARTS: dict[str, type] = {
    "ordered": Ordered,
    "cumulative-logit": CumulativeLogit,
    "parallel-lines": ParallelLines,
    "at-each-cut": AtEachCut,
    "unordered": Unordered,
}
