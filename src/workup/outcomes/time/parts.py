"""What a saved model of a time to an event may hold, by tag: see `workup.predictor.parts`."""

from workup.outcomes.time import families, own, trees
from workup.outcomes.time.calibration import HazardLine
from workup.outcomes.time.cox import Breslow
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.outcome import TimeToEvent

PARTS: dict[str, type] = {
    "time-to-event": TimeToEvent,
    "follow-up": FollowUp,
    "breslow": Breslow,
    "hazard-line": HazardLine,
    "incidence": families.Incidence,
    "hazard-trees": trees.HazardTrees,
    "own-columns": own.OnSomeColumns,
    "own-curves": own.OwnCurves,
    "own-score": own.OwnScore,
    "own-scores": own.OwnScores,
}
