"""The comparison beside PyCaret's: the same 14 families, rows and ten folds.

Each side runs in a new process of its own, on one thread. It imports its libraries, compares the
families on 200 rows with two folds, and reads the table; the CPU time of the rest is counted:

  workup   `workup.run(studies="compare")`: checks, folds, fits, every interval, the final fit.
  PyCaret  `setup` and `compare_models`: folds (ours), fits, seven measures, the best one's refit.

The sides take turns, and medians are given. Each table has two rows:

  defaults  Each tool as it comes. Our forests and boosters are set differently from PyCaret's.
  matched   PyCaret standardises, and is given the estimators and settings that ours use at that
            size (matched.py). What is left is the cost of everything around the fits.

PYCARET_PYTHON is the Python of an environment that holds PyCaret; `make bench` makes one.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import matched
import numpy as np
import pandas as pd
from common import fresh, interleaved, options, python_of, ratio, timed
from tables import table

import workup
from workup.api.analysis import Analysis
from workup.core.options import Options

FAMILIES = "dummy lr ridge lda qda nb knn svm dt rf et ada gbc lightgbm".split()  # noqa: SIM905
OPTIONS = {"models": tuple(FAMILIES), "studies": ("compare",), "repeats": 1, "jobs": 1}
FOLDS, TARGET = 10, 7


def _scores(frame, folds):
    """Intervals are computed when they are asked for, so the table of them is timed too."""
    return workup.run(frame, "outcome", folds=folds, **OPTIONS).comparison.frame()


def compare(path, warm_up):
    """Seconds, and each family's AUC."""
    few, frame = pd.read_csv(warm_up), pd.read_csv(path)
    _scores(few, 2)
    seconds, scores = timed(lambda: _scores(frame, FOLDS))
    return seconds, scores.set_index("model").auc[FAMILIES].to_dict()


def _folds_and_settings(frame):
    analysis = Analysis(frame, Options(target="outcome", folds=FOLDS, **OPTIONS))
    resampling = analysis.setup.resampling
    assert len(resampling.cohort) == len(frame), "Both sides must have the same rows."
    fold_of = np.empty(len(frame), dtype=int)
    for fold in resampling.folds:
        fold_of[fold.test] = fold.index
    train = resampling.cohort.take(resampling.folds[0].train)
    return fold_of, {family: matched.settings(family, train) for family in FAMILIES}


def _aucs(ours, theirs):
    both = pd.DataFrame({"workup": ours, "PyCaret": theirs})
    gaps = (both.workup - both.PyCaret).drop("dummy")
    lines = both.assign(difference=gaps).T.to_string(float_format="{:.3f}".format, na_rep="")
    worst = f"worst {gaps.min():+.3f} ({gaps.idxmin()})"
    return f"Our AUC less theirs: mean {gaps.mean():+.3f}, {worst}.\n{lines}"


def measure(name, folder, runs, rows):
    path, warm_up = str(Path(folder, "table.csv")), str(Path(folder, "warm-up.csv"))
    frame = table(name)
    frame.to_csv(path, index=False)
    frame.groupby("outcome").sample(100, random_state=0).to_csv(warm_up, index=False)
    fold_of, settings = _folds_and_settings(pd.read_csv(path))
    folds = Path(folder, "folds.csv")
    pd.Series(fold_of, name="fold").to_csv(folds, index=False)
    peer = partial(fresh, python_of("pycaret"), "peers.pycaret_side", "compare", path, warm_up)
    ours, *theirs = interleaved(
        partial(fresh, sys.executable, "comparison", "compare", path, warm_up),
        *(
            partial(peer, str(folds), FAMILIES, settings if row == "matched" else {})
            for row in rows
        ),
        runs=runs,
    )
    for row, other in zip(rows, theirs, strict=True):
        note, target = _aucs(ours.result, other.result), TARGET if row == "defaults" else None
        ratio(f"{name}, {len(frame):,} rows, {row}", ours, "PyCaret", other, target, note)
    if "matched" in rows and (own := [f for f in FAMILIES if f != "dummy" and not settings[f]]):
        print(f"  Left at PyCaret's defaults, since ours call no library: {', '.join(own)}.")


if __name__ == "__main__":
    parser = options(__doc__, "wdbc", "fetal", "nmes", "crashes", "cardio")
    parser.add_argument("--only", choices=("defaults", "matched"), help="one of the two rows")
    given = parser.parse_args()
    for name in given.tables:
        with tempfile.TemporaryDirectory() as folder:
            measure(
                name, folder, given.runs, [given.only] if given.only else ["defaults", "matched"]
            )
