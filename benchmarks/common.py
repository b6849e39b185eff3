"""What the benchmarks share: where the tables are, and how time is taken and shown."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")


def data_folder() -> Path:
    """The public tables that docs/performance.md lists."""
    if "WORKUP_DATA" not in os.environ:
        raise SystemExit("Set WORKUP_DATA to the folder of tables that docs/performance.md lists.")
    return Path(os.environ["WORKUP_DATA"])


def timed(work: Callable[[], T], runs: int = 1) -> tuple[float, T]:
    """The least CPU time of `runs` runs on one thread, and the last result."""
    least = float("inf")
    with threadpool_limits(1):
        for _ in range(runs):
            start = time.process_time()
            result = work()
            least = min(least, time.process_time() - start)
    return least, result


def ratio(job: str, ours: float, peer: str, theirs: float, target: float, note: str = "") -> None:
    times = theirs / ours
    verdict = "met" if times >= target else "MISSED"
    print(
        f"{job}: workup {ours:.3g} s, {peer} {theirs:.3g} s, "
        f"{times:.1f} times as fast (target {target:g}: {verdict}). {note}".strip(),
        flush=True,
    )
