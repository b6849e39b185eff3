"""The risk by each time, without any model. `y` is rows by time and state."""

import numpy as np

from workup.core.arrays import Floats

CENSORED, EVENT, COMPETING = 0, 1, 2
"""The states in which a patient's follow-up ends."""


def incidence(y: Floats, times: Floats, weights: Floats | None = None) -> Floats:
    """Aalen and Johansen's risk of the event; without competing ones, one minus Kaplan-Meier."""
    at, place = np.unique(y[:, 0], return_inverse=True)
    own = np.ones(len(y)) if weights is None else weights
    at_risk = np.maximum(np.bincount(place, own)[::-1].cumsum()[::-1], 1e-300)
    events, ends = (np.bincount(place, own * rows) for rows in (y[:, 1] == EVENT, y[:, 1] > 0))
    free = np.append(1, np.cumprod(1 - ends / at_risk))[:-1]
    return np.append(0, np.cumsum(free * events / at_risk))[at.searchsorted(times, "right")]
