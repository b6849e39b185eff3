"""The copula beside SDV's: time to fit and sample, what a forest learns from it, and memory.

SDV_PYTHON is the Python of an environment that holds SDV (`make bench` makes one).
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, ratio, timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from workup.core.cohort import Cohort
from workup.core.options.reading import ReadOptions
from workup.core.resampling import k_fold
from workup.dataset import prepare
from workup.synthesis.augmenters import Only
from workup.synthesis.copula import Copula

TABLES = {"pima": ("Outcome", "1"), "wdbc": ("diagnosis", "M")}
REPEATS = 3

SDV = """
import json, sys, time, warnings
import pandas as pd
warnings.simplefilter("ignore")
from sdv.metadata import Metadata
from sdv.single_table import GaussianCopulaSynthesizer

seconds = []
for path in sys.argv[1:]:
    real = pd.read_csv(path)
    columns = {name: {"sdtype": "categorical" if name == "y" else "numerical"} for name in real}
    metadata = Metadata.load_from_dict({"tables": {"table": {"columns": columns}}})
    start = time.process_time()
    synthesizer = GaussianCopulaSynthesizer(metadata)
    synthesizer.fit({"table": real})
    made = synthesizer.sample(len(real))["table"]
    seconds.append(time.process_time() - start)
    made.to_csv(path, index=False)
print(json.dumps(seconds))
"""

MILLION = """
import resource, sys, time
from workup.api.synthesize import synthesize
made = synthesize(sys.argv[1], target="diagnosis", rows=1_000_000, out=sys.argv[2])
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print(f"{len(made.table):,} rows of wdbc made and written in {time.process_time():.0f} s,", end=" ")
print(f"peak memory {peak / 1e9:.2f} GB (target 2: {'met' if peak < 2e9 else 'MISSED'})")
"""


def python(interpreter: str, code: str, *arguments: object) -> str:
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [interpreter, "-c", code, *map(str, arguments)]
    return subprocess.check_output(command, env=one_thread, text=True).strip()


def by_sdv(trains: list[Cohort], folder: Path) -> tuple[float, list[Cohort]]:
    paths = [folder / f"{k}.csv" for k in range(len(trains))]
    for train, path in zip(trains, paths, strict=True):
        train.schema.frame(train.x).assign(y=train.y).to_csv(path, index=False)
    seconds = json.loads(python(os.environ["SDV_PYTHON"], SDV, *paths).splitlines()[-1])
    made = [
        replace(train, x=frame.drop(columns="y").to_numpy(float), y=frame["y"].to_numpy())
        for train, frame in zip(trains, map(pd.read_csv, paths), strict=True)
    ]
    return float(np.median(seconds)), made


def by_workup(trains: list[Cohort]) -> tuple[float, list[Cohort]]:
    rng = np.random.default_rng(0)
    runs = [timed(lambda train=train: Only(Copula())(train, rng)) for train in trains]
    return float(np.median([seconds for seconds, _ in runs])), [made for _, made in runs]


def forest_auc(trains: list[Cohort], tests: list[Cohort]) -> float:
    forest = RandomForestClassifier(random_state=0)
    return np.mean(
        [
            roc_auc_score(test.y, forest.fit(train.x, train.y).predict_proba(test.x)[:, 1])
            for train, test in zip(trains, tests, strict=True)
        ]
    )


def main(folder: Path) -> None:
    if "SDV_PYTHON" not in os.environ:
        raise SystemExit(__doc__)
    for name, (target, positive) in TABLES.items():
        options = ReadOptions(target=target, positive=positive)
        cohort = prepare(data_folder() / f"{name}.csv", options).cohort
        folds = k_fold(cohort, 5, REPEATS).folds
        trains, tests = [cohort.take(f.train) for f in folds], [cohort.take(f.test) for f in folds]
        (ours, our_rows), (theirs, their_rows) = by_workup(trains), by_sdv(trains, folder)
        real, copula, sdv = (forest_auc(rows, tests) for rows in (trains, our_rows, their_rows))
        note = (
            f"A forest's AUC on real patients: {real:.3f} from real rows, {copula:.3f} from ours "
            f"(target within 0.015: {'met' if real - copula <= 0.015 else 'MISSED'}), "
            f"{sdv:.3f} from SDV's."
        )
        ratio(f"copula on {name}", ours, "SDV", theirs, 20, note)
    print(python(sys.executable, MILLION, data_folder() / "wdbc.csv", folder / "million.csv"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
