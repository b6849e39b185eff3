"""The models of a time to an event beside scikit-survival's, on the tables of SurvSet.

SKSURV_PYTHON is the Python of an environment that holds both (`make bench` makes one). Its fits
take minutes, so they are kept in the folder SURVIVAL_CACHE, if that is set. Arguments: names of
tables. Neither side is charged for encoding the predictors, which our models of a fold share.
"""

import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from common import ratio, timed
from sklearn.metrics import roc_auc_score

from workup.core.cohort import Cohort
from workup.core.protocols import Job
from workup.core.resampling import inner_folds
from workup.core.schema import Column, Schema
from workup.models.family import FamilyLearner
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time.calibration import HazardLine
from workup.outcomes.time.catalogue import FAMILIES, VOTERS
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.incidence import incidence
from workup.outcomes.time.outcome import TimeToEvent

CHOOSING = "whas500 prostate cost GBSG2 LeukSurv actg TRACE Pbc3 rott2 smarto"
"""The defaults were chosen on these, and nothing on the others."""
OTHERS = (
    "e1684 phpl04K8a cancer Melanoma zinc rdata vlbw grace uis colon follic mgus ova pbc "
    "hepatoCellular dataDIVAT2 nwtco flchain Framingham support2"
)
SIMULATED = {
    "heavy censoring": {"leaving": 0.6},
    "competing events": {"competing": 0.2},
    "both": {"competing": 0.1, "leaving": 0.9},
    "the sickest leave first": {"leaving": 0.4, "selective": 0.7},
}


def theirs(name, folder):
    if not (result := Path(folder, f"{name}.json")).exists():
        peer = Path(__file__).resolve().parent / "peers" / "sksurv_fit.py"
        python = os.path.abspath(os.environ["SKSURV_PYTHON"])  # noqa: PTH100
        subprocess.run([python, peer, name], cwd=folder, check=True)
    return pd.read_csv(result.with_suffix(".csv")), json.loads(result.read_text())


def cohort(frame, horizon):
    x, columns = frame.filter(regex="^(num|fac)_").copy(), []
    for name in x:
        if name.startswith("fac_"):
            x[name], levels = pd.factorize(x[name].fillna("missing").astype(str), sort=True)
            columns.append(Column(name, "category", tuple(levels)))
        else:
            columns.append(Column(name))
    status, grid = Classes("event", ("no", "yes")), np.arange(1, 12) * horizon / 12
    outcome = TimeToEvent(status, FollowUp(Column("time")), (horizon,), tuple(grid))
    y = frame[["time", "event"]].to_numpy(float)
    return Cohort(Schema(tuple(columns), outcome), x.to_numpy(float), y, np.arange(len(y)))


def scores(risk, y, horizon):
    """AUC and Brier score, weighted by one over the chance of being uncensored."""
    time, event = y[:, 0], y[:, 1] == 1
    case = event & (time <= horizon)
    leaving = np.column_stack([np.where(event, time, np.nextafter(time, np.inf)), ~event])
    until = np.where(case, time, np.nextafter(horizon, np.inf))
    weights = (case | (time > horizon)) / (1 - incidence(leaving, until))
    auc = roc_auc_score(case, risk, sample_weight=weights)
    return {"auc": auc, "brier": np.mean(weights * (case - risk) ** 2)}


def fit(family, rows, runs=1):
    learner, everyone = FamilyLearner(family, FAMILIES[family]), np.arange(len(rows))
    jobs = [Job(rows.take(everyone), 0) for _ in range(runs)]
    for job in jobs:
        FamilyLearner("dummy", FAMILIES["dummy"]).fit(job)
    return timed(lambda: learner.fit(jobs.pop()), runs)


def vote(train, x):
    return np.mean([fit(family, train)[1].predict(x) for family in VOTERS], axis=0)


def compare(name, folder):
    frame, peer = theirs(name, folder)
    whole, is_training = cohort(frame, peer["horizon"]), frame.train.to_numpy()
    train, test = whole.take(is_training), whole.take(~is_training)
    risks = {f"scikit-survival {family}": risk for family, risk in peer["risks"].items()}
    for family in FAMILIES:
        seconds, model = fit(family, train, 3 if family in peer["seconds"] else 1)
        risks[family] = model.predict(test.x)[:, 0]
        if family in peer["seconds"]:
            job, target = f"{family} on {name} ({len(train)})", 10 if len(train) >= 2000 else 1
            ratio(job, seconds, "scikit-survival", peer["seconds"][family], target)
    held_out = np.empty((len(train), len(whole.schema.outcome.times)))
    for fold in inner_folds(train, 5, 0):
        held_out[fold.test] = vote(train.take(fold.train), train.x[fold.test])
    voted, line = vote(train, test.x), HazardLine.of(held_out, train.y, whole.schema.outcome)
    risks |= {"vote": voted[:, 0], "calibrated vote": line(voted)[:, 0]}
    return pd.DataFrame({m: scores(risk, test.y, peer["horizon"]) for m, risk in risks.items()}).T


def large(rows=100_000, columns=20):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("num_")
    event = rng.exponential(np.exp(-frame.iloc[:, :5].sum(axis=1) / 2))
    left = rng.uniform(0, 2, rows)
    whole = cohort(frame.assign(time=np.minimum(event, left), event=event < left), 1.0)
    for family in FAMILIES:
        tracemalloc.start()
        seconds, _ = fit(family, whole)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{family} on {rows:,} rows: {seconds:.2g} s, {peak:.0f} MB of arrays.", flush=True)


def mean_risks(rows=500, repeats=60):
    """How far each family's mean risk for new patients lies from the truth, in points."""
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    from tests.outcomes.time.hazards import followed

    found = {}
    for title, setting in SIMULATED.items():
        errors = np.zeros((repeats, len(FAMILIES)))
        for seed in range(repeats):
            train, _ = followed(rows, **setting, seed=seed)
            new, truth = followed(rows, **setting, seed=repeats + seed)
            models = (fit(family, train)[1] for family in FAMILIES)
            errors[seed] = [(model.predict(new.x) - truth)[:, 0].mean() for model in models]
        found[title] = 100 * np.append(np.mean(train.y[:, 1] == 0), errors.mean(axis=0))
    print(pd.DataFrame(found, index=["censored", *FAMILIES]).T.round(1).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = os.environ.get("SURVIVAL_CACHE", temporary)
        for names in [sys.argv[1:]] if sys.argv[1:] else [CHOOSING.split(), OTHERS.split()]:
            found = pd.concat({name: compare(name, folder) for name in names})
            beaten = found.xs("vote", level=1).sub(found, level=0) * [1, -1] > 0
            means = found.groupby(level=1, sort=False).mean().round(4)
            wins = beaten.groupby(level=1).sum().add_prefix("tables won by the vote: ")
            print(means.join(wins).to_string())
    if not sys.argv[1:]:
        large()
        mean_risks()
