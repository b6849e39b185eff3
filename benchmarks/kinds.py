"""Each kind of outcome on each shape of table, through the command line, Python and the app.

Wall seconds of single runs, so it needs a quiet machine, and Linux. The tables are simulated, with
gaps and a category. Python's libraries are loaded already; the app's time starts at the upload.
"""

import argparse
import time
from itertools import product

import numpy as np
import pandas as pd
from commands import WORK, command, fresh
from starlette.testclient import TestClient

import workup
from workup.app.desk import Desk
from workup.app.folders import Workspace
from workup.app.server import create_app

SHAPES = {"small": (600, 12), "middle": (6000, 12), "large": (60_000, 12), "wide": (200, 2000)}
READ = {
    "classes": {},
    "time": {"followup": ["years"], "horizon": ["5"]},
    "number": {},
    "ordered": {"outcome_kind": "ordered"},
}


def simulated(kind, rows, columns, seed=0):
    """`kind` may also be a number of classes."""
    rng = np.random.default_rng([rows, seed])
    x = rng.normal(size=(rows, columns))
    score = x[:, 0] + x[:, 1] * x[:, 2] / 2 + np.sin(2 * x[:, 3])
    table = pd.DataFrame(x.round(2)).add_prefix("marker_").mask(rng.random(x.shape) < 0.02)
    table["ward"] = rng.choice(list("WXYZ"), rows)
    latent = score + rng.logistic(size=rows)
    if kind == "time":
        event, left = rng.exponential(12 * np.exp(-score)), rng.uniform(1, 12, rows)
        table["years"], outcome = np.minimum(event, left).round(3) + 0.001, (event < left) * 1
    elif isinstance(kind, int):
        pulls = x[:, :8] @ np.random.default_rng(0).normal(size=(8, kind)) / 2
        drawn = (pulls + rng.gumbel(size=pulls.shape)).argmax(axis=1)
        outcome = [f"group {chr(97 + k // 10)}{chr(97 + k % 10)}" for k in drawn]
    else:
        cuts = {"classes": [1], "ordered": [-1.5, 0, 1.5]}.get(kind)
        outcome = np.digitize(latent, cuts) if cuts else (50 + 5 * latent).round(1)
    path = WORK / f"{kind}-{rows}-{seed}.csv"
    table.assign(outcome=outcome).to_csv(path, index=False)
    return path


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_the_app(table, **options):
    app = create_app(Desk(Workspace(fresh())), "secret")
    client = TestClient(app, "http://127.0.0.1/secret/")
    made = client.post(f"analyses/table?name={table.name}", content=table.read_bytes())
    at = f"analyses/{made.json()['id']}"
    client.patch(at, json={"options": options}).raise_for_status()
    columns = client.get(f"{at}/steps/columns").raise_for_status().json()["columns"]
    client.patch(at, json={"columns": {c["name"]: {"role": c["role"]} for c in columns}})
    client.post(f"{at}/jobs/run").raise_for_status()
    while (job := client.get(at).json()["jobs"]["run"])["status"] in ("waiting", "running"):
        time.sleep(0.2)
    if job["status"] != "done":
        raise SystemExit(f"The app's run ended as {job}")


def flags(options):
    """The app takes lists, which here hold one value each."""
    return {name.replace("_", "-"): np.ravel(value)[0] for name, value in options.items()}


def measure(kind, shape, effort):
    table, new = (simulated(kind, *SHAPES[shape], seed) for seed in (0, 1))
    read, out = {"target": "outcome", **READ[kind]}, fresh()
    ran, megabytes = command("run", table, **flags(read), effort=effort, out=out)
    python = seconds(lambda: workup.run(table, **read, effort=effort, out=fresh()))
    app = seconds(lambda: in_the_app(table, **read, effort=effort))
    line = f"{kind}, {shape}: run {ran:.1f} ({python:.1f}, app {app:.1f}), {megabytes:.0f} MB"
    path, scored = out / "model.workup", WORK / "scored.csv"
    model = workup.load(path)
    predicted = model.predict(new).select_dtypes(float)
    risks = list(predicted.columns[: 4 if kind == "ordered" else 1])
    pd.read_csv(new).join(predicted[risks]).to_csv(scored, index=False)
    jobs = {
        "check": ([table], flags(read), lambda: workup.check(table, **read)),
        "predict": ([path, new], {}, lambda: model.predict(new)),
        "explain": ([path, new], {}, lambda: model.explain(new).frame()),
        "validate": (
            [path, new],
            {"out": fresh()},
            lambda: workup.validate(model, new, out=fresh()),
        ),
        "assess": (
            [scored, *(f"--risk={name}" for name in risks)],
            flags(read) | {"out": fresh()},
            lambda: workup.assess(scored, risk=risks, **read, out=fresh()),
        ),
    }
    for verb, (arguments, options, call) in jobs.items():
        line += f"; {verb} {command(verb, *arguments, **options)[0]:.1f} ({seconds(call):.2f})"
    print(line, flush=True)


def many_classes(effort):
    for count in (5, 50):
        table = simulated(count, 2000, 12)
        ran, megabytes = command("run", table, target="outcome", effort=effort, out=fresh())
        print(f"{count} classes, 2,000 rows: run {ran:.1f}, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="*", default=[*READ, "many"], choices=[*READ, "many"])
    parser.add_argument("--shapes", nargs="*", default=SHAPES, choices=SHAPES)
    parser.add_argument("--effort", default="quick")
    given = parser.parse_args()
    for kind, shape in product(given.kinds, given.shapes):
        if kind in READ:
            measure(kind, shape, given.effort)
    if "many" in given.kinds:
        many_classes(given.effort)
