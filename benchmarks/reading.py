"""Reading and checking a table, beside `pandas.read_csv`.

Both sides run in a fresh process, so both pay for their imports. `reading.py memory [SRC]` measures
only the peak memory of `workup check`; with SRC, also that of the source of another release.
"""

import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, ratio, timed

from workup.api.check import check

PEER = "import pandas, pyarrow, sys; pandas.read_csv(sys.argv[1], sep=sys.argv[2])"
OURS = "import sys; from workup.api.check import check; check(sys.argv[1], target=sys.argv[2])"

LARGE = {
    "Whole numbers": ("cardio_train.csv", "cardio", 1_560_000, 1),
    "Text and numbers": ("stroke.csv", "stroke", 1_010_000, 1),
    "Three decimals": ("wdbc.csv", "diagnosis", 345_000, 3),
    "Every digit": ("wdbc.csv", "diagnosis", 117_000, 17),
}
"""Files of about 69 MB: the table that each is made from, its outcome, rows and decimals."""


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


def write_large(source: str, target: str, rows: int, decimals: int, out: Path) -> None:
    """Real rows, drawn again with new identifiers and noise in their measurements."""
    table = pd.read_csv(data_folder() / source, sep=None, engine="python").dropna(axis=1, how="all")
    rng = np.random.default_rng(0)
    drawn = table.iloc[rng.integers(len(table), size=rows)].reset_index(drop=True)
    for name, column in table.select_dtypes("number").items():
        if column.nunique() > 50:
            noisy = drawn[name] + rng.normal(0, column.std() / (1 if decimals > 1 else 10), rows)
            is_whole = column.dtype.kind == "i"
            drawn[name] = noisy.round().astype(int) if is_whole else noisy.round(decimals)
    has_text = len(table.drop(columns=target).select_dtypes(exclude="number").columns)
    drawn["id"] = [f"P{k:07}" for k in range(rows)] if has_text else range(rows)
    drawn.to_csv(out, index=False)


def peak_memory(path: Path, target: str, source: str | None = None) -> float:
    """Of `workup check`, in MB."""
    command = [sys.executable, "-m", "workup", "check", str(path), "--target", target]
    environment = os.environ | ({"PYTHONPATH": source} if source else {})
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def memory(other: str | None = None) -> None:
    """A child's peak counts from its parent's, so another process writes the files."""
    for title, (source, target, rows, decimals) in LARGE.items():
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
            path = Path(folder, "large.csv")
            pool.submit(write_large, source, target, rows, decimals, path).result()
            line = f"{title}, {rows:,} rows, {path.stat().st_size / 1e6:.0f} MB: "
            line += f"peak {(ours := peak_memory(path, target)):.0f} MB"
            if other:
                theirs = peak_memory(path, target, other)
                verdict = "met" if ours <= theirs / 2 else "MISSED"
                line += f", {ours / theirs:.0%} of the other's {theirs:.0f} (target 50%: {verdict})"
            print(line)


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
    memory()
    cardio, pima = data_folder() / "cardio_train.csv", data_folder() / "pima.csv"
    print(f"Pima, with imports: {process_time(OURS, pima, 'Outcome'):.2f} s")
    ours, theirs = process_time(OURS, cardio, "cardio"), process_time(PEER, cardio, ";")
    ratio("70,000 rows, with imports", ours, "pandas.read_csv", theirs, 1 / 3)
    for rows in (600, 4000):
        frame = pd.read_csv(cardio, sep=";", nrows=rows)
        print(f"{rows:,} rows: {timed(lambda f=frame: check(f, target='cardio'), 3)[0]:.3f} s")
    genes = data_folder() / "colon_genes.csv"
    print(f"2,000 columns: {timed(lambda: check(genes, target='column2001'), 3)[0]:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        paths = [enlarged(cardio, times, Path(folder, f"{times}.csv")) for times in (1, 10)]
        small, large = (timed(lambda p=path: check(p, target="cardio"), 3)[0] for path in paths)
    verdict = "met" if large <= 12 * small else "MISSED"
    print(f"700,000 rows: {large:.2f} s, {large / small:.1f} times 70,000 (target 12: {verdict}).")
    for tables, columns in ((1000, 12), (100, 500)):
        removed = false_removals(tables, columns)
        print(f"{columns} columns: one was set aside in {removed} of {tables} tables (target 1%).")


if __name__ == "__main__":
    if sys.argv[1:2] == ["memory"]:
        memory(*sys.argv[2:])
    else:
        main()
