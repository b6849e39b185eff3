"""The times by which risks are given: a default horizon, and the grid of a curve."""

from collections.abc import Sequence

import numpy as np

from workup.core.arrays import Floats
from workup.core.findings import SMALLEST_GROUP
from workup.outcomes.time.incidence import CENSORED, EVENT

FOLLOWED = 0.15
"""The share of patients who must still be followed at a default horizon."""
MOST_EVENTS = 2 / 3
"""The default is the first round time by which this share of the events have happened."""
_DECIMAL = [float(f"{digit}e{power}") for power in range(-6, 10) for digit in (1, 2, 5)]
_ROUND = {
    "hours": (1, 2, 3, 6, 12, 24, 48, 72, 168, 336, 720),
    "days": (1, 2, 3, 7, 14, 30, 60, 90, 180, 365, 730, 1095, 1825, 3650, 5475, 7300, 10950),
    "weeks": (1, 2, 4, 8, 12, 26, 52, 104, 156, 260, 520, 1040),
    "months": (1, 2, 3, 6, 12, 24, 36, 60, 120, 180, 240, 360),
    "years": (0.25, 0.5, 1, 2, 3, 5, 10, 15, 20, 30),
}
_ANY_UNIT = sorted({*_DECIMAL, *(float(f"3e{power}") for power in range(-6, 10))})


def default_horizon(y: Floats, unit: str) -> float:
    """The last day of a study that nearly all censored patients reached; else a round time."""
    times, events = y[:, 0], np.sort(y[y[:, 1] == EVENT, 0])
    censored = times[y[:, 1] == CENSORED]
    if np.count_nonzero(censored == times.max()) >= max(10, 0.9 * len(censored)):
        return float(times.max())
    finer = [float(f"{digits}e{power}") for power in range(-7, 9) for digits in range(10, 100, 5)]
    followed, fewest = _reached(times, FOLLOWED), _reached(times, 0, SMALLEST_GROUP)
    usual = _ROUND.get(unit, _ANY_UNIT)
    for rounded, limit, share in (
        (usual, followed, 1 / 3),
        (_ANY_UNIT, followed, 1 / 3),
        (finer, followed, 0),
        (finer, fewest, 0),
    ):
        reached = [time for time in rounded if time <= limit]
        seen = events.searchsorted(reached, "right")
        if len(reached) and seen[-1] >= max(SMALLEST_GROUP, share * len(events)):
            enough = min(seen[-1], max(MOST_EVENTS * len(events), 20))
            return float(reached[int(np.argmax(seen >= enough))])
    return float(max((time for time in _ANY_UNIT if time <= fewest), default=1))


def grid(times: Floats, horizons: Sequence[float], unit: str) -> tuple[float, ...]:
    """Up to 12 multiples of a round step, which thin out at the end."""
    end = max(min(1.5 * max(horizons), _reached(times, 0.05)), *horizons)
    usual = [step for step in _ROUND.get(unit, ()) if step not in (36, 156, 1095, 15)]
    beyond = [step for step in _DECIMAL if not (usual and usual[0] <= step <= usual[-1])]
    for step in sorted([*usual, *beyond], reverse=True):
        count = int(min(end / step + 1e-9, 1000))
        found = {k: float(f"{k * step:.6g}") for k in range(1, count + 1)}
        kept = [k for k, time in found.items() if time not in horizons]
        if len(kept) >= 8:
            break
    for stride in (2, 4, 8, 16, 32, 64, 128):
        spare = [k for k in reversed(kept) if k % stride][: max(len(kept) - 12, 0)]
        kept = [k for k in kept if k not in spare]
    return tuple(found[k] for k in kept)


def _reached(times: Floats, share: float, least: int = 10) -> float:
    """The time until which that share of the patients were followed, and at least so many."""
    count = min(max(least, int(np.ceil(share * len(times)))), max(len(times) // 3, SMALLEST_GROUP))
    return float(np.sort(times)[-min(count, len(times))])
