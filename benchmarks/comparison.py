"""The comparison beside PyCaret's `compare_models`: the same 14 families, rows, folds and one core.

PYCARET_PYTHON is the Python of an environment that holds PyCaret (`make bench` makes one).
Arguments: names of tables. Our time includes the checks, every interval and the final fit;
PyCaret's leaves out its `setup`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import ratio, timed
from tables import table

import workup

FAMILIES = "dummy,lr,ridge,lda,qda,nb,knn,svm,dt,rf,et,ada,gbc,lightgbm"


def ours(frame):
    options = {"models": FAMILIES, "studies": "compare", "folds": 10, "repeats": 1, "jobs": 1}
    comparison = workup.run(frame, "outcome", **options).comparison
    return comparison.choice.resampling, comparison.frame().set_index("model").auc


def theirs(frame, resampling):
    fold_of = np.empty(len(frame), dtype=int)
    for fold in resampling.folds:
        fold_of[fold.test] = fold.index
    with tempfile.TemporaryDirectory() as folder:
        frame.assign(fold=fold_of).to_csv(Path(folder, "table.csv"), index=False)
        peer = Path(__file__).resolve().parent / "peers" / "pycaret_compare.py"
        command = [os.path.abspath(os.environ["PYCARET_PYTHON"]), peer, FAMILIES]  # noqa: PTH100
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return json.loads(Path(folder, "result.json").read_text())


if __name__ == "__main__":
    ours(table("pima")[:100])  # Neither side is charged for its imports.
    for name in sys.argv[1:] or ("pima", "wdbc", "stroke", "cardio"):
        frame = table(name)
        seconds, (resampling, aucs) = timed(
            lambda frame=frame: ours(frame), 3 if len(frame) < 1000 else 1
        )
        peer = theirs(frame, resampling)
        gaps = {family: aucs[family] - auc for family, auc in peer["auc"].items()}
        worst = min(gaps, key=gaps.get)
        note = (
            f"AUC gain: mean {np.mean([*gaps.values()]):+.3f}, least {gaps[worst]:+.3f} ({worst})."
        )
        ratio(f"compare {name}", seconds, "PyCaret", peer["seconds"], 5, note)
