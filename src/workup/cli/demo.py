"""`workup demo`."""

from pathlib import Path
from typing import Literal

from workup.cli.run import run_and_tell
from workup.core.options import Options
from workup.core.shell import join


def demo(
    outcome_kind: Literal["classes", "time", "number", "ordered"] = "classes",
    *,
    out: Path = Path("workup-demo"),
    effort: Literal["quick", "standard", "thorough"] = "standard",
    jobs: int | None = None,
) -> None:
    """The full run on an example table.

    Parameters
    ----------
    outcome_kind
        For classes (the default) and number, a table that scikit-learn ships. For time and
        ordered, simulated patients.
    out
        The folder for the results. Default: workup-demo.
    effort
        How many repeats and levels. Default: standard.
    jobs
        How many fits run at once. Default: the usable cores.
    """
    from workup.api.examples import EXAMPLES
    from workup.api.folder import claim
    from workup.files import write
    from workup.reading.writing import csv_bytes

    example = EXAMPLES[outcome_kind]
    options = Options(**example.options, out=out, effort=effort, jobs=jobs)
    table = out / "private" / "input" / f"{example.name}.csv"
    with claim(out):
        write(table, csv_bytes(example.table()), private=True)
    print(example.source)
    run_and_tell(table, options)
    print(f"\nTry next: workup predict {join([out / 'model.workup', table])}")
