"""Runs in scikit-survival's environment: splits one table of SurvSet, and fits three models to it.

It writes NAME.csv and NAME.json, with each model's time and its risks for the held-out rows.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from SurvSet.data import SurvLoader
from threadpoolctl import threadpool_limits

MOST_ROWS, TRAINING_SHARE = 3000, 0.7


def fitted(model, x, y):
    start = time.process_time()
    model.fit(x, y)
    return time.process_time() - start, model


def cox(x, y):
    """Its default has no penalty, and fails where a level separates or repeats another."""
    try:
        seconds, model = fitted(CoxPHSurvivalAnalysis(), x, y)
        if np.abs(model.coef_).max() < 20:
            return seconds, model
    except (ValueError, np.linalg.LinAlgError):
        pass
    return fitted(CoxPHSurvivalAnalysis(alpha=1), x, y)


def compare(name):
    frame = SurvLoader().load_dataset(name)["df"].query("time > 0")
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=0)
    train = np.arange(len(frame)) < TRAINING_SHARE * len(frame)
    horizon = float(frame.time[train & (frame.event == 1)].quantile(0.7))
    levels = pd.get_dummies(frame.filter(like="fac_").astype(str), drop_first=True)
    x = pd.concat([frame.filter(like="num_"), levels], axis=1).astype(float)
    x = x.loc[:, x[train].nunique() > 1]
    x = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(x[train]).transform(x)
    rows = x[train], Surv.from_arrays(frame.event[train] == 1, frame.time[train])
    models = {
        "cox": cox(*rows),
        "rf": fitted(RandomSurvivalForest(random_state=0), *rows),
        "gbc": fitted(GradientBoostingSurvivalAnalysis(random_state=0), *rows),
    }
    found = {"horizon": horizon, "seconds": {}, "risks": {}}
    for family, (seconds, model) in models.items():
        curves = model.predict_survival_function(x[~train], return_array=True)
        found["seconds"][family] = seconds
        step = model.unique_times_.searchsorted(horizon, "right") - 1
        found["risks"][family] = (1 - curves[:, step]).tolist()
    frame.assign(train=train).to_csv(f"{name}.csv", index=False)
    Path(f"{name}.json").write_text(json.dumps(found))


warnings.simplefilter("ignore")
with threadpool_limits(1):
    for name in sys.argv[1:]:
        compare(name)
