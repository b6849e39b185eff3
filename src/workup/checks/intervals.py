"""Follow-up that is written as periods, each from a start to a stop."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from workup.checks.timing_names import TIME, Name, vocabulary
from workup.core.arrays import Floats
from workup.reading.variables import Variable

_STARTS, _STOPS = vocabulary("start begin enter entry"), vocabulary("stop end exit")


def intervals(variables: Mapping[str, Variable], names: Mapping[str, Name]) -> dict[str, str]:
    """Each `start` with its `stop`, where many begin at 0 or where the row above ended.

    R's survival package calls them `time` and `time2`.
    """
    numbers = {n: names[n] for n, v in variables.items() if v.kind == "number"}
    starts, stops = (
        [n for n, name in numbers.items() if name.only(ends, TIME) or name.phrases[0] in as_in_r]
        for ends, as_in_r in ((_STARTS, [("time",), ("time", "1")]), (_STOPS, [("time", "2")]))
    )
    pairs = ((a, b, variables[a].values, variables[b].values) for a, b in product(starts, stops))
    return {
        start: stop
        for start, stop, first, last in pairs
        if np.mean(first < last) >= 0.9 and (np.mean(first == 0) >= 0.05 or run_on(first, last))
    }


def run_on(start: Floats, stop: Floats) -> bool:
    """Far more rows than by chance begin where the row above ended."""
    above, by_chance = (np.sum(start == np.roll(stop, by)) for by in (1, len(stop) // 2))
    return bool(above >= 10 + 3 * by_chance)
