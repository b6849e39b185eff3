"""`workup run`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from cyclopts import Parameter

from workup.cli.headings import headed
from workup.cli.results import folder_for, show_paths
from workup.core.options import Options


class Flags(Options):
    """Remembers which options were typed, since only those win over a config file."""

    typed: dict[str, Any]

    def __new__(cls, **typed: Any) -> Self:
        flags = super().__new__(cls)
        object.__setattr__(flags, "typed", typed)
        return flags


Flags.__annotations__.update(headed())


def run(
    table: Path | None = None,
    /,
    *,
    flags: Annotated[Flags | None, Parameter(name="*", json_list=False)] = None,
) -> None:
    """Compare models on a table, and write a report and a saved model.

    For example: workup run patients.csv --target outcome

    Parameters
    ----------
    table
        A row for each patient: CSV, Excel, Parquet, SPSS, Stata, SAS or ARFF.
    """
    from workup.api.config import resolve

    source, options = resolve(table, flags.typed if flags else {})
    run_and_tell(source, replace(options, out=options.out or folder_for("workup", Path(source))))


def run_and_tell(table: Any, options: Options) -> None:
    from rich.console import Console
    from rich.padding import Padding

    from workup.api.run import execute
    from workup.report.cover import Cover
    from workup.report.run import Plan

    def tell_early(verdict: Cover) -> None:
        """Above the progress bars, where a person is watching."""
        if sys.stderr.isatty():
            print(f"So far: {verdict.sentences[0]}", file=sys.stderr)

    result = execute(table, options, own_process=True, on_verdict=tell_early)
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, 100)
    console.soft_wrap = not console.is_terminal
    if isinstance(result, Plan):
        console.print(repr(result))
        return
    question, headline, *rest = result.sentences
    console.print(f"\n{question}\n")
    holds = result.model.card.signal and not result.model.card.drop
    console.print(headline, style="bold" if holds else "bold yellow")
    console.print("", *rest, sep="\n")
    for level, heading in (("warning", "To worry about:"), ("note", "Also:")):
        if found := [finding for finding in result.findings if finding.level == level]:
            console.print(f"\n{heading}", style="bold")
        for finding in found:
            text = f"- {finding.message} {finding.advice}".strip()
            console.print(Padding.indent(text, 2) if console.is_terminal else f"  {text}")
    show_paths(Path(options.out or "."), "model.workup")
