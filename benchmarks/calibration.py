"""What the calibration line and each choice of voters give on patients that no fit or line saw.

Each table is split three ways by patient. Within two thirds, one five-fold cross-validation gives
the held-out predictions for the line, and the models trained on those two thirds score the rest.
Name a file as the argument to keep the members' predictions, so that they are fitted once.
"""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder

from workup.core.experiment import Experiment, FoldResult
from workup.core.options import Options
from workup.core.resampling import k_fold
from workup.dataset import prepare
from workup.engine import Engine
from workup.outcomes.classes.catalogue import VOTERS, by_name
from workup.stats.scorer import Scorer
from workup.studies.calibration import CalibrationLines

# file: target, positive outcome, columns left out
TABLES = {
    "pima.csv": ("Outcome", "1", ""),
    "wdbc.csv": ("diagnosis", "M", ""),
    "sobar72.csv": ("ca_cervix", "1", ""),
    "heart_four_sites.csv": ("HeartDisease", "1,2,3,4", "dataset"),
    "heart_failure.csv": ("DEATH_EVENT", "1", "time"),
    "ilpd.csv": ("Selector", "1", ""),
    "coimbra.xlsx": ("Classification", "2", ""),
    "cervical_risk_factors.csv": ("Biopsy", "1", ""),
    "parkinsons.csv": ("status", "1", ""),
    "early_diabetes.csv": ("class", "Positive", ""),
    "indo_rct.dta": ("outcome", "yes", ""),
    "fetal_health.csv": ("fetal_health", "", ""),
    "stroke.csv": ("stroke", "1", ""),
    "framingham_heart.sas7bdat": ("Status", "Dead", ""),
}
MEMBERS = ("lr", "spline", "rf", "et", "gbc")
MODELS = {
    "lr,rf,et,gbc": ("lr", "rf", "et", "gbc"),
    "lr,spline,rf,et,gbc": MEMBERS,
    "spline,rf,et,gbc": MEMBERS[1:],
    "spline": ("spline",),
    "lr": ("lr",),
}


def cohort_of(file):
    target, positive, drop = TABLES[file]
    given = {"positive": positive, "drop": drop}
    named = {name: tuple(value.split(",")) for name, value in given.items() if value}
    options = Options(target=target, outcome_kind="classes", **named)
    return prepare(data_folder() / file, options).cohort


def fitted(cohort):
    """By member: its predictions for the unseen thirds, and those held out within each split."""
    outer, learners = k_fold(cohort, 3, seed=7), list(map(by_name, MEMBERS))
    inner = [k_fold(cohort.take(fold.train), 5) for fold in outer.folds]
    ran = [Engine().run([Experiment(own, each) for each in learners]) for own in (outer, *inner)]
    return dict(zip(MEMBERS, zip(*ran, strict=True), strict=True))


def voted(members):
    by_fold = zip(*(member.records for member in members), strict=True)
    records = (FoldResult(np.mean([r.predicted for r in own], axis=0)) for own in by_fold)
    return replace(members[0], records=tuple(records))


def log_slope(scores):
    slopes = [scores.on(view)["slope"].value for view in scores.views]
    return np.abs(np.log(np.maximum(slopes, 0.05))).mean()


def scored(unseen):
    """The slope is of all three thirds together, as a run pools its folds, and of each alone."""
    cohort = unseen.resampling.cohort
    scores = Scorer(cohort, draws=1)(unseen)
    thirds = (scores.among(np.isin(range(len(cohort)), f.test)) for f in unseen.resampling.folds)
    return {
        "auc": scores["auc"].value,
        "brier": scores["brier"].value,
        "log_slope": log_slope(scores),
        "in_a_third": np.nanmean([log_slope(third) for third in thirds]),
    }


def as_if_true(unseen, rng):
    """With outcomes drawn from the risks themselves: what chance alone leaves of each slope."""
    cohort = unseen.resampling.cohort
    drawn = (unseen.mean().cumsum(axis=1)[:, :-1] < rng.random((len(cohort), 1))).sum(axis=1)
    return replace(unseen, resampling=replace(unseen.resampling, cohort=replace(cohort, y=drawn)))


def rows(members):
    rng = np.random.default_rng(0)
    for model, names in MODELS.items():
        unseen, *held_out = map(voted, zip(*(members[name] for name in names), strict=True))
        pairs = zip(held_out, unseen.records, strict=True)
        records = (
            FoldResult(CalibrationLines(own).saved(record.predicted)) for own, record in pairs
        )
        calibrated = replace(unseen, records=tuple(records))
        yield {"model": model, "risks": "without a line", **scored(unseen)}
        yield {"model": model, "risks": "with it", **scored(calibrated)}
        for _ in range(20 if names == VOTERS else 0):
            chance = scored(as_if_true(calibrated, rng)) | {"auc": np.nan, "brier": np.nan}
            yield {"model": model, "risks": "if they were true", **chance}


if __name__ == "__main__":
    cache = Path(sys.argv[1]) if sys.argv[1:] else None
    found = pickle.loads(cache.read_bytes()) if cache and cache.exists() else {}
    for file in (file for file in TABLES if file not in found):
        found[file] = fitted(cohort_of(file))
        if cache:
            cache.write_bytes(pickle.dumps(found))
    frame = pd.DataFrame([row for file in TABLES for row in rows(found[file])])
    print(frame.groupby(["model", "risks"], sort=False).mean(numeric_only=True).round(4))
