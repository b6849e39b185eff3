"""What the benchmarks share: where the tables are, and how time is taken and shown.

The peers' environments import this too, so that both sides are timed by the same lines.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

T = TypeVar("T")
HERE = Path(__file__).resolve().parent
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def data_folder() -> Path:
    """The public tables that docs/performance.md lists."""
    if "WORKUP_DATA" not in os.environ:
        raise SystemExit("Set WORKUP_DATA to the folder of tables that docs/performance.md lists.")
    return Path(os.environ["WORKUP_DATA"]).absolute()


def python_of(peer: str) -> Path:
    """Not resolved: an environment's Python is a link to one that lacks its packages."""
    variable = f"{peer.upper()}_PYTHON"
    if variable not in os.environ:
        raise SystemExit(f"Set {variable} to a Python that has benchmarks/peers/{peer}.txt.")
    return Path(os.environ[variable]).absolute()


def options(about: str, *tables: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if tables:
        parser.add_argument("tables", nargs="*", default=tables, help=", ".join(tables))
    parser.add_argument("--runs", type=int, default=3, help="of each side (default: 3)")
    return parser


@dataclass(frozen=True)
class Timing:
    """One side's seconds and results, run by run."""

    seconds: tuple[float, ...]
    results: tuple[Any, ...]

    @property
    def median(self) -> float:
        return median(self.seconds)

    @property
    def result(self) -> Any:
        return self.results[-1]

    def __str__(self) -> str:
        spread = f" ({min(self.seconds):.3g} to {max(self.seconds):.3g})"
        return f"{self.median:.3g} s{spread if len(self.seconds) > 1 else ''}"


def interleaved(*sides: Callable[[], tuple[float, Any]], runs: int) -> list[Timing]:
    """Each side gives its seconds and a result. They take turns, and each starts a round in turn,
    so that a busy spell of the machine falls on all."""
    found: list[list[tuple[float, Any]]] = [[] for _ in sides]
    for first in range(runs):
        for turn in range(len(sides)):
            side = (first + turn) % len(sides)
            found[side].append(sides[side]())
    return [Timing(*zip(*own, strict=True)) for own in found]


def timed(work: Callable[[], T], runs: int = 1) -> tuple[float, T]:
    """The median CPU time of `runs` runs on one thread, and the last result."""
    seconds = []
    with threadpool_limits(1):
        for _ in range(runs):
            start = time.process_time()
            result = work()
            seconds.append(time.process_time() - start)
    return median(seconds), result


def side_by_side(*works: Callable[[], Any], runs: int = 3) -> list[Timing]:
    """CPU time on one thread of this process, interleaved."""
    return interleaved(*(lambda work=work: timed(work) for work in works), runs=runs)


def fresh(python: str | Path, module: str, function: str, *given: Any) -> Any:
    """Call a function of benchmarks/ in a new process, on one thread, with JSON there and back.

    Its temporary folder is new too, so that no run finds what an earlier one cached.
    """
    call = (
        f"import json, pathlib, sys; from {module} import {function} as work; "
        "found = work(*json.loads(sys.argv[1])); "
        "pathlib.Path('result.json').write_text(json.dumps(found))"
    )
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    paths = os.pathsep.join([str(HERE), *(str(Path(path).absolute()) for path in inherited)])
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": paths, "TMPDIR": folder}
        if "WORKUP_DATA" in environment:
            environment["WORKUP_DATA"] = str(data_folder())
        run([python, "-c", call, json.dumps(given)], cwd=folder, env=environment)
        return json.loads(Path(folder, "result.json").read_text())


def out_of_fold(path: str, predict: Callable[[pd.DataFrame, pd.DataFrame], Any]) -> list[float]:
    """Each row's risk. `predict` gets the other folds, and this one without its outcome."""
    frame = pd.read_csv(path)
    folds, risks = frame.pop("fold"), pd.Series(index=frame.index, dtype=float)
    for fold in sorted(set(folds)):
        train, test = (
            frame[rows].reset_index(drop=True) for rows in (folds != fold, folds == fold)
        )
        risks[folds == fold] = list(map(float, predict(train, test.drop(columns="outcome"))))
    return risks.tolist()


def run(command: list[Any], **options: Any) -> None:
    """Silent, unless it fails."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr[-3000:]}")


def ratio(
    job: str,
    ours: float | Timing,
    peer: str,
    theirs: float | Timing,
    target: float | None,
    note: str = "",
) -> None:
    own, other = (t if isinstance(t, Timing) else Timing((t,), ()) for t in (ours, theirs))
    times = other.median / own.median
    verdict = f" (target {target:g}: {'met' if times >= target else 'MISSED'})" if target else ""
    print(
        f"{job}: workup {own}, {peer} {other}, {times:.1f} times as fast{verdict}. {note}".strip(),
        flush=True,
    )
