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

    @classmethod
    def after(cls, seconds: float) -> "Lost":
        return cls(f"It was stopped after {seconds:.0f} seconds.")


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

        load_learners()  # The limit reaches only libraries that are already loaded.
        with threadpool_limits(1):
            for position, call in enumerate(calls):
                yield position, call.function(*call.arguments)

    def close(self) -> None:
        pass


class _Worker:
    """A joblib (loky) executor of one process, so that a death is known to be one call's."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self._executor = ProcessPoolExecutor(
            1, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD
        )
        self._ready = self._executor.submit(load_learners)

    def begin(self, call: Call) -> Future[Any]:
        self._timeout, self._began = call.timeout, time.monotonic()
        try:
            self._future: Future[Any] = self._executor.submit(call.function, *call.arguments)
        except BrokenExecutor:  # It died while idle.
            self._restart()
            self._future = self._executor.submit(call.function, *call.arguments)
        return self._future

    def is_over(self) -> bool:
        if not self._ready.done():  # Starting up is not the call's time.
            self._began = time.monotonic()
        return self._future.done() or time.monotonic() - self._began > self._timeout

    def result(self) -> Any:
        if not self._future.done():
            self._restart()
            return Lost.after(self._timeout)
        if isinstance(self._future.exception(), BrokenExecutor):
            self._restart()
            return Lost("Its worker died, perhaps for lack of memory.")
        return self._future.result()

    def _restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


class Processes:
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._all = [_Worker() for _ in range(workers)]

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        waiting = deque(enumerate(calls))
        running: dict[Future[Any], tuple[int, _Worker]] = {}

        def feed(worker: _Worker) -> None:
            if waiting:
                position, call = waiting.popleft()
                running[worker.begin(call)] = position, worker

        for worker in self._all:
            feed(worker)
        while running:
            wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            finished = []
            for future, (position, worker) in list(running.items()):
                if worker.is_over():
                    del running[future]
                    finished.append((position, worker.result()))
                    feed(worker)
            yield from finished

    def close(self) -> None:
        for worker in self._all:
            worker.close()


def load_learners() -> None:
    import_module("sklearn.linear_model")


def _serve(coordinator: int) -> None:
    """Leave Ctrl-C to the coordinator, and never outlive it."""
    import psutil
    from joblib.externals.loky import process_executor

    # loky takes a worker that loads PyTorch for one that leaks, and retires it.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    parent = psutil.Process(coordinator)

    def watch() -> None:
        while parent.is_running() and os.getppid() == born_to:
            time.sleep(0.3)
        os._exit(1)

    born_to = os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
