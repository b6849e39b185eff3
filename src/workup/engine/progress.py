"""A progress bar on standard error, where a person is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yields the function that advances it. An empty label shows nothing."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    shown = bool(label and total) and (console.is_terminal or console.is_jupyter)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, TimeElapsedColumn(), console=console, disable=not shown, refresh_per_second=4
    ) as progress:
        task = progress.add_task(f"{label:<28}", total=total)
        yield lambda amount: progress.advance(task, amount)
