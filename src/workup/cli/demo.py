"""`workup demo`."""

from pathlib import Path
from typing import Literal

from workup.cli.run import run_and_tell
from workup.core.options import Options


def demo(
    *,
    out: Path = Path("workup-demo"),
    effort: Literal["quick", "standard", "thorough"] = "standard",
    jobs: int | None = None,
) -> None:
    """The full run on the breast cancer table that scikit-learn ships.

    Parameters
    ----------
    out
        The folder for the results. Default: workup-demo.
    effort
        How many repeats and levels. Default: standard.
    jobs
        How many fits run at once. Default: the usable cores.
    """
    from sklearn.datasets import load_breast_cancer

    from workup.api.folder import claim
    from workup.files import write
    from workup.reading.writing import csv_bytes

    options = Options(
        target="diagnosis", positive=("malignant",), out=out, effort=effort, jobs=jobs
    )
    shipped = load_breast_cancer(as_frame=True)
    table = out / "private" / "input" / "breast-cancer.csv"
    with claim(out):
        rows = shipped.data.assign(diagnosis=shipped.target_names[shipped.target])
        write(table, csv_bytes(rows), private=True)
    run_and_tell(table, options)
    print(f"\nTry next: workup predict {out / 'model.workup'} {table}")
