"""Where calls run: in this process, or in worker processes that can be lost one at a time."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from workup.core.protocols import Failure

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout: float


@dataclass(frozen=True)
class Lost(Failure):
    """The call's worker died or hung."""


class Backend(Protocol):
    @property
    def workers(self) -> int: ...

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Each call's position with its result or `Lost`, as they finish; started in order."""

    def close(self) -> None: ...


class Inline:
    workers = 1

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        from threadpoolctl import threadpool_limits

        _load_learners()  # The limit reaches only libraries that are already loaded.
        with threadpool_limits(1):
            for position, call in enumerate(calls):
                yield position, call.function(*call.arguments)

    def close(self) -> None:
        pass


class Processes:
    """A joblib (loky) executor for each worker, so that a death is known to be one call's."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._executors = [self._start() for _ in range(workers)]

    @staticmethod
    def _start() -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        executor = ProcessPoolExecutor(
            1, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD
        )
        executor.submit(_load_learners)
        return executor

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        waiting = deque(enumerate(calls))
        running: dict[Future[Any], tuple[int, int, float]] = {}

        def feed(worker: int) -> None:
            if not waiting:
                return
            position, call = waiting.popleft()
            try:
                future = self._executors[worker].submit(call.function, *call.arguments)
            except BrokenExecutor:
                future = self._replace(worker).submit(call.function, *call.arguments)
            running[future] = (position, worker, time.monotonic() + call.timeout)

        for worker in range(self.workers):
            feed(worker)
        while running:
            wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            finished = []
            for future, (position, worker, deadline) in list(running.items()):
                if future.done() or time.monotonic() > deadline:
                    del running[future]
                    finished.append((position, self._result(future, worker, calls[position])))
                    feed(worker)
            yield from finished

    def _result(self, future: Future[Any], worker: int, call: Call) -> Any:
        if not future.done():
            self._replace(worker)
            return Lost(f"It was stopped after {call.timeout:.0f} seconds.")
        if isinstance(future.exception(), BrokenExecutor):
            self._replace(worker)
            return Lost("Its worker died, perhaps for lack of memory.")
        return future.result()

    def _replace(self, worker: int) -> Any:
        self._executors[worker].shutdown(kill_workers=True)
        self._executors[worker] = self._start()
        return self._executors[worker]

    def close(self) -> None:
        for executor in self._executors:
            executor.shutdown(kill_workers=True)


def _load_learners() -> None:
    import_module("sklearn.linear_model")


def _serve(coordinator: int) -> None:
    """Leave Ctrl-C to the coordinator, and never outlive it."""
    import psutil

    parent = psutil.Process(coordinator)

    def watch() -> None:
        while parent.is_running() and os.getppid() == born_to:
            time.sleep(0.3)
        os._exit(1)

    born_to = os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
