"""How often real held-out patients are stopped, and how often other units are.

    python benchmarks/new_patients.py FOLDER

FOLDER holds the public tables. Each is cut into five folds of patients; the rules that four give
are applied to the fifth, as a whole, as files of 3, 5, 10 and 20 patients, and row by row.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from workup.core.errors import DataError
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.explain.background import summarise
from workup.predictor.patients import read_patients

TARGETS = {
    "pima.csv": "Outcome",
    "wdbc.csv": "diagnosis",
    "sobar72.csv": "ca_cervix",
    "fertility.csv": "diagnosis",
    "heart_four_sites.csv": "HeartDisease",
    "heart_failure.csv": "DEATH_EVENT",
    "ilpd.csv": "Selector",
    "stroke.csv": "stroke",
    "coimbra.xlsx": "Classification",
    "cervical_risk_factors.csv": "Biopsy",
    "ckd.csv": "class",
    "parkinsons.csv": "status",
    "early_diabetes.csv": "class",
    "fetal_health.csv": "fetal_health",
    "indo_rct.dta": "outcome",
    "framingham_heart.sas7bdat": "Status",
    "breast_rotterdam.csv": "rfs",
    "breast_germany.csv": "rfs",
    "mgus.csv": "status",
}
CONVERSIONS = {
    "pima.csv": {"Glucose": 1 / 18, "Insulin": 6},
    "heart_four_sites.csv": {"chol": 1 / 38.67},
    "heart_failure.csv": {"serum_creatinine": 88.4, "platelets": 1e-3},
    "ilpd.csv": {"TB": 17.1, "DB": 17.1, "ALB": 10},
    "ckd.csv": {"sc": 88.4, "hemo": 0.62, "bgr": 1 / 18, "bu": 0.1665},
    "mgus.csv": {"hgb": 0.62, "creat": 88.4},
    "framingham_heart.sas7bdat": {"Weight": 0.4536, "Height": 2.54},
}
SIZES = (3, 5, 10, 20)


def folds(table, target, patient):
    """Each fold's patients, and a function that reads them by the rules of the others."""
    fold = np.random.default_rng(0).permutation(patient.max() + 1)[patient] % 5
    for k in range(5):
        data = prepare(table[fold != k], ReadOptions(target=target), need_positive=False)
        rules = data.cohort.schema, data.profile, summarise(data.cohort).rows

        def read(rows, rules=rules):
            try:
                return read_patients(rows, *rules)
            except DataError:
                return None

        yield table[fold == k].sample(frac=1, random_state=0), read


def files(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows) - size + 1, size)][:4]


def measure(name, table, target, patient, tally):
    for held, read in folds(table, target, patient):
        whole = read(held)
        stopped = len(held) if whole is None else int((~whole.scorable).sum())
        tally.update({"patients": len(held), "stopped": stopped, f"stopped in {name}": stopped})
        for size in SIZES:
            for rows in files(held, size):
                tally.update({"small files": 1, "small files refused": read(rows) is None})
        for column, factor in CONVERSIONS.get(name, {}).items():
            values = pd.to_numeric(held[column], errors="coerce")
            other = held.assign(**{column: (values * factor).round(3)})[values > 0]
            for size, parts in (("all", [other]), *((n, files(other, n)) for n in (1, 5, 20))):
                for rows in parts:
                    found = read(rows)
                    caught = found is None or not found.scorable.any()
                    tally.update(
                        {f"other units, {size}": 1, f"other units, {size}, caught": caught}
                    )


def main(folder):
    tally = Counter()
    for name, target in TARGETS.items():
        data = prepare(folder / name, ReadOptions(target=target), need_positive=False)
        table = data.written.frame(data.written.columns).iloc[data.rows - 1]
        measure(name, table, target, data.cohort.patient, tally)
    for what, count in sorted(tally.items()):
        print(f"{what}: {count:,}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
