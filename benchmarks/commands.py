"""Wall time and peak memory of each command and of its Python call, on tables of three shapes.

Arguments: names of tables, or of the checks in CHECKS (default: all). It needs a quiet machine.
Memory is the proportional set size, summed over the command and its workers.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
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
SCRATCH = tempfile.TemporaryDirectory()
WORK = Path(SCRATCH.name)


def measure(*arguments):
    """Seconds and megabytes of one Python process with these arguments."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
            process.wait(1 if time.perf_counter() - start > 3 else 0.25)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return seconds, peak / 1e6


def command(*arguments, **options):
    return measure("-m", "workup", *arguments, *(f"--{k}={v}" for k, v in options.items()))


def show(job, seconds, megabytes, call=None):
    in_python = ""
    if call:
        start = time.perf_counter()
        call()
        in_python = f"; in Python {time.perf_counter() - start:.2f} s"
    print(f"{job}: {seconds:.2f} s, {megabytes:.0f} MB{in_python}", flush=True)


def every_command(name, table, read):
    out = WORK / name
    show(f"{name} run", *command("run", table, **read, out=out))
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
    pima = data_folder() / "pima.csv"
    one, two = (
        command("run", pima, target="Outcome", jobs=n, out=WORK / f"{n}")[0] for n in (1, 2)
    )
    print(f"Pima: one core {one:.1f} s, two {two:.1f} s: {one / two:.2f} times (target 1.7)")
    show("Pima, quick", *command("run", pima, target="Outcome", effort="quick", out=WORK / "quick"))
    compared = command("run", pima, target="Outcome", studies="compare", jobs=1, out=WORK / "alone")
    show("Pima, the comparison and its report on one core", *compared)


def scaling():
    small, large = (
        command("run", simulated(n), target="outcome", out=WORK / f"{n}") for n in (7000, 70_000)
    )
    show("Simulated, 7,000 rows", *small)
    show(f"Simulated, 70,000 rows ({large[0] / small[0]:.1f} times; target 12)", *large)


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


CHECKS = {"cores": cores, "scaling": scaling, "predicting": predicting, "papers": papers}

if __name__ == "__main__":
    for name in sys.argv[1:] or [*TABLES, *CHECKS]:
        if name in TABLES:
            every_command(name, data_folder() / TABLES[name][0], TABLES[name][1])
        else:
            CHECKS[name]()
