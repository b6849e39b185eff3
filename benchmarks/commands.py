"""Wall time and peak memory of each command and of its Python call, on tables of three shapes.

Arguments: names of tables, or from CHECKS (default: all of both) or LONG. It needs a quiet machine,
and Linux. Memory is the proportional set size, summed over the command and its workers.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import data_folder

import workup

TABLES = {
    "pima": ("pima.csv", {"target": "Outcome"}),
    "cardio": ("cardio_train.csv", {"target": "cardio"}),
    "colon": ("colon_genes.csv", {"target": "column2001", "positive": "0"}),
}
SIMULATED = {"target": "outcome"}
SCRATCH = tempfile.TemporaryDirectory()
WORK = Path(SCRATCH.name)


def measure(*arguments, cores=None):
    """Seconds and megabytes of one Python process with these arguments, on so many cores."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    process.cpu_affinity(process.cpu_affinity()[:cores])
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
            process.wait(1 if time.perf_counter() - start > 1 else 0.25)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return seconds, peak / 1e6


def command(*arguments, cores=None, **options):
    flags = (f"--{name}={value}" for name, value in options.items())
    return measure("-m", "workup", *arguments, *flags, cores=cores)


def fresh():
    """A folder that holds no finished fits."""
    return Path(tempfile.mkdtemp(dir=WORK))


def show(job, seconds, megabytes, call=None):
    in_python = ""
    if call:
        start = time.perf_counter()
        call()
        in_python = f"; in Python {time.perf_counter() - start:.2f} s"
    print(f"{job}: {seconds:.2f} s, {megabytes:.0f} MB{in_python}", flush=True)


def every_command(name, table, read):
    out = fresh()
    print(f"{name} plan: {repr(workup.run(table, **read, dry_run=True)).splitlines()[-1]}")
    ran = command("run", table, **read, out=out)
    show(f"{name} run", *ran, lambda: workup.run(table, **read, out=fresh()))
    show(f"{name} check", *command("check", table, **read), lambda: workup.check(table, **read))
    path = out / "model.workup"
    model = workup.load(path)
    show(f"{name} predict", *command("predict", path, table), lambda: model.predict(table))
    show(f"{name} explain", *command("explain", path, table), lambda: model.explain(table).frame())
    validated = command("validate", path, table, out=WORK / f"{name}-validation")
    show(f"{name} validate", *validated, lambda: workup.validate(model, table).frame())
    for verb, more in (("corrupt", {"kind": "noise", "level": 0.5}), ("synthesize", {})):
        done = command(verb, table, **read, **more, out=WORK / f"{name}-{verb}.csv")
        show(f"{name} {verb}", *done, lambda: getattr(workup, verb)(table, **read, **more))  # noqa: B023


def simulated(rows):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 12))
    score = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) - 1.5
    table = pd.DataFrame(x.round(2), columns=list("abcdefghijkl"))
    table = table.mask(rng.random(x.shape) < 0.03).assign(ward=rng.choice(list("WXYZ"), rows))
    table.assign(outcome=(rng.logistic(size=rows) < score) * 1).to_csv(
        WORK / f"{rows}.csv", index=False
    )
    return WORK / f"{rows}.csv"


def cores():
    """Medians of three runs, taken in turn."""
    ways = ({"cores": 1}, {"cores": 2}, {"effort": "quick"}, {"cores": 1, "studies": "compare"})
    pima = partial(command, "run", data_folder() / "pima.csv", target="Outcome")
    runs = [[pima(**way, out=fresh()) for way in ways] for _ in range(3)]
    (one, _), (two, _), quick, compared = np.median(runs, axis=0)
    print(f"Pima: one core {one:.1f} s, two {two:.1f} s: {one / two:.2f} times (target 1.7)")
    show("Pima, quick (target 10 s)", *quick)
    show("Pima, the comparison and its report on one core", *compared)


def scaling():
    small, large = (command("run", simulated(n), **SIMULATED, out=fresh()) for n in (7000, 70_000))
    show("Simulated, 7,000 rows", *small)
    show(f"Simulated, 70,000 rows ({large[0] / small[0]:.1f} times; target 12)", *large)


def huge():
    show("Simulated, 700,000 rows", *command("run", simulated(700_000), **SIMULATED, out=fresh()))


def predicting():
    model = WORK / "vote.workup"
    options = {"models": "vote", "studies": "compare", "effort": "quick"}
    workup.run(simulated(1000), "outcome", **options).model.save(model)
    ours = min(command("predict", model, simulated(1))[0] for _ in range(5))
    bare = min(measure("-c", "import pandas, lightgbm, sklearn.tree")[0] for _ in range(5))
    print(f"One patient: {ours:.2f} s, imports {bare:.2f} s: {ours / bare:.2f} times (target 1.3)")
    show("A million patients", *command("predict", model, simulated(10**6), out=WORK / "risks.csv"))


def papers():
    done = command("reproduce", "all", data=data_folder(), effort="thorough", out=WORK / "papers")
    show("All four papers in full (target: an hour and 4 GB)", *done)


CHECKS = {
    "simulated": lambda: every_command("simulated", simulated(1500), SIMULATED),
    "cores": cores,
    "scaling": scaling,
    "predicting": predicting,
}
LONG = {"huge": huge, "papers": papers}

if __name__ == "__main__":
    for name in sys.argv[1:] or [*TABLES, *CHECKS]:
        if name in TABLES:
            every_command(name, data_folder() / TABLES[name][0], TABLES[name][1])
        else:
            (CHECKS | LONG)[name]()
