"""Progress bars on standard error, where a person is watching."""

from collections.abc import Callable
from functools import partial


class Bars:
    """One bar a label. More work under the same label lengthens its bar."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        self._progress = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console,
            disable=not (console.is_terminal or console.is_jupyter),
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
        )

    def add(self, label: str, amount: float) -> Callable[[float], None]:
        """The function that advances the bar. An empty label shows nothing."""
        if not (label and amount) or self._progress.disable:
            return lambda _: None
        self._progress.start()
        for task in self._progress.tasks:
            if task.description == label:
                self._progress.update(task.id, total=(task.total or 0) + amount)
                return partial(self._progress.advance, task.id)
        return partial(self._progress.advance, self._progress.add_task(label, total=amount))

    def close(self) -> None:
        if not self._progress.disable:
            self._progress.disable = True  # First, or a study's thread could start it again.
            self._progress.live.stop()
