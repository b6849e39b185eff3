"""A default run of this version beside an earlier commit's, with both headline AUCs.

Each side is the whole command, `workup run TABLE --target outcome --out FOLDER`, as a user meets
it: a new process, with its imports, workers, report and files. Both use this environment's
libraries. The sides take turns, after one quick run each that leaves their bytecode compiled.
Medians are given of the wall time, and of the CPU time of all their processes.
"""

import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from common import HERE, Timing, interleaved, options, ratio, run
from tables import table

SMALL, TARGET = 2000, 2
"""Below so many rows the run need only be no slower."""


def _cpu():
    times = os.times()
    return times.children_user + times.children_system


def command(source, path, *more):
    """Wall seconds; then CPU seconds and the headline AUC."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "workup", "run", path, "--target", "outcome", "--out", "out"]
        wall, cpu = time.perf_counter(), _cpu()
        run([*line, *more], cwd=folder, env=os.environ | {"PYTHONPATH": str(source)})
        wall, cpu = time.perf_counter() - wall, _cpu() - cpu
        summary = json.loads(Path(folder, "out", "summary.json").read_text(encoding="utf-8"))
    return wall, (cpu, summary["headline"]["auc"])


def measure(name, path, sources, given):
    frame = table(name)
    frame.to_csv(path, index=False)
    jobs = ["--jobs", given.jobs] if given.jobs else []
    walls = interleaved(*(partial(command, s, path, *jobs) for s in sources), runs=given.runs)
    ours, theirs = (Timing(tuple(cpu for cpu, _ in side.results), ()) for side in walls)
    job, target = f"{name}, {len(frame):,} rows", TARGET if len(frame) >= SMALL else 1
    note = "Headline AUC {:.4f} and {:.4f}.".format(*(side.result[1] for side in walls))
    ratio(f"{job}, wall", walls[0], given.revision, walls[1], target, note)
    ratio(f"{job}, CPU", ours, given.revision, theirs, target)


if __name__ == "__main__":
    parser = options(__doc__, "pima", "fetal", "nmes", "crashes")
    parser.add_argument("--revision", default="345aaa3", help="the earlier commit")
    parser.add_argument("--jobs", help="as for `workup run`")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive, path = Path(folder, "earlier.tar"), Path(folder, "table.csv")
        run(["git", "archive", "--output", archive, given.revision, "src"], cwd=HERE.parent)
        run(["tar", "xf", archive], cwd=folder)
        sources = HERE.parent / "src", Path(folder, "src")
        table("pima")[:100].to_csv(path, index=False)
        for source in sources:
            command(source, path, "--effort", "quick", "--models", "lr")
        for name in given.tables:
            measure(name, path, sources, given)
