"""Progress bars on standard error, where a person is watching."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from workup.engine import Listener, WorkAdded, WorkDone


@contextmanager
def progress_bars() -> Iterator[list[Listener]]:
    """A listener that draws one bar a label in a terminal or a notebook. Elsewhere, none."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bars = Progress(
        *columns, console=console, refresh_per_second=4, transient=True, redirect_stdout=False
    )

    def draw(event: WorkAdded | WorkDone) -> None:
        bars.start()
        bar = next((task for task in bars.tasks if task.description == event.label), None)
        if bar is None:
            bars.add_task(event.label, total=event.amount)
        elif isinstance(event, WorkAdded):
            bars.update(bar.id, total=(bar.total or 0) + event.amount)
        else:
            bars.advance(bar.id, event.amount)

    try:
        yield [draw] if console.is_terminal or console.is_jupyter else []
    finally:
        bars.live.stop()
