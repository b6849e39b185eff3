"""Runs in PyCaret's environment: times `compare_models` on table.csv and writes result.json."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from pycaret.classification import ClassificationExperiment
from sklearn.model_selection import PredefinedSplit
from threadpoolctl import threadpool_limits

frame = pd.read_csv("table.csv")
folds = PredefinedSplit(frame.pop("fold"))
experiment = ClassificationExperiment()
experiment.setup(
    frame,
    target="outcome",
    test_data=frame.groupby("outcome").head(5),  # It insists on one; the comparison ignores it.
    index=False,
    fold_strategy=folds,
    data_split_shuffle=False,
    data_split_stratify=False,
    n_jobs=1,
    session_id=0,
    verbose=False,
    html=False,
)
with threadpool_limits(1):
    start = time.process_time()
    experiment.compare_models(include=sys.argv[1].split(","), sort="AUC", verbose=False)
    seconds = time.process_time() - start
Path("result.json").write_text(
    json.dumps({"seconds": seconds, "auc": experiment.pull().AUC.to_dict()})
)
