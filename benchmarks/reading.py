"""Reading and checking a table, beside `pandas.read_csv`.

Both sides run in a fresh process, so both pay for their imports.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, ratio, timed

from workup.api.check import check

PEER = "import pandas, pyarrow, sys; pandas.read_csv(sys.argv[1], sep=sys.argv[2])"
OURS = "import sys; from workup.api.check import check; check(sys.argv[1], target=sys.argv[2])"


def process_time(code: str, *arguments: object) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-c", code, *map(str, arguments)], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def enlarged(path: Path, times: int, out: Path) -> Path:
    """New patients, not copies: each column is drawn by itself."""
    table, rng = pd.read_csv(path, sep=";"), np.random.default_rng(0)
    drawn = pd.DataFrame({name: rng.choice(table[name], times * len(table)) for name in table})
    drawn.assign(id=drawn.index).to_csv(out, sep=";", index=False)
    return out


def false_removals(tables: int, columns: int) -> int:
    """In how many tables of noise and honest predictors a column is set aside."""
    removed = 0
    for seed in range(tables):
        rng = np.random.default_rng([columns, seed])
        rows = rng.choice([20, 40, 100, 300])
        ill = rng.permutation(rows) < max(6, rows * rng.choice([0.1, 0.3, 0.5]))
        shift = np.where(np.arange(columns) < 3, rng.uniform(0, 1.5, columns), 0)
        x = rng.normal(size=(rows, columns)) + ill[:, None] * shift
        x[:, 1::4] = x[:, 1::4] > np.median(x[:, 1::4], axis=0)
        x[:, 2::4] = np.round(x[:, 2::4] * rng.choice([2, 10, 1000], x[:, 2::4].shape[1]) + 5000)
        x[:, 3::4][rng.random(x[:, 3::4].shape) < 0.3] = np.nan
        removed += bool(check(pd.DataFrame(x).assign(ill=ill), target="ill").excluded)
    return removed


def main() -> None:
    cardio, pima = data_folder() / "cardio_train.csv", data_folder() / "pima.csv"
    print(f"Pima, with imports: {process_time(OURS, pima, 'Outcome'):.2f} s")
    ours, theirs = process_time(OURS, cardio, "cardio"), process_time(PEER, cardio, ";")
    ratio("70,000 rows, with imports", ours, "pandas.read_csv", theirs, 1 / 3)
    with tempfile.TemporaryDirectory() as folder:
        paths = [enlarged(cardio, times, Path(folder, f"{times}.csv")) for times in (1, 10)]
        small, large = (timed(lambda p=path: check(p, target="cardio"), 3)[0] for path in paths)
    verdict = "met" if large <= 12 * small else "MISSED"
    print(f"700,000 rows: {large:.2f} s, {large / small:.1f} times 70,000 (target 12: {verdict}).")
    for tables, columns in ((1000, 12), (100, 500)):
        removed = false_removals(tables, columns)
        print(f"{columns} columns: one was set aside in {removed} of {tables} tables (target 1%).")


if __name__ == "__main__":
    main()
