"""What runs the engine's calls, and the simplest way: in this process."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from workup.core.protocols import Failure

POLL_SECONDS = 0.2


class Cancelled(Exception):
    """Not a `WorkupError`, which a study may catch and report as one part's failure."""

    def __str__(self) -> str:
        return "The run was cancelled. With the same `out`, it goes on from the finished fits."


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout: float


@dataclass(frozen=True)
class WorkerLost(Failure):
    """The call gave no result: its worker died or hung, or it could not be pickled."""

    @classmethod
    def timed_out(cls, seconds: float) -> "WorkerLost":
        return cls(f"It was stopped after {seconds:.0f} seconds.")


class Backend(Protocol):
    @property
    def workers(self) -> int: ...

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Starts the calls in order, and yields (position, result or `WorkerLost`) as each ends."""

    def close(self) -> None: ...


class Inline:
    workers = 1

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        load_learners()  # The limit reaches only libraries that are already loaded.
        with threadpool_limits(1):
            for position, call in enumerate(calls):
                yield position, call.function(*call.arguments)

    def close(self) -> None:
        pass


def load_learners() -> None:
    import_module("sklearn.linear_model")
