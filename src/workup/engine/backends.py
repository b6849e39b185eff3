"""Where calls run: in this process, or in worker processes that can be lost one at a time."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from dataclasses import dataclass
from importlib import import_module
from pickle import PicklingError
from typing import Any, Protocol

from workup.core import GC_THRESHOLD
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
        self._lock = threading.Lock()
        self._closed = False
        self._start()

    def _start(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self._executor = ProcessPoolExecutor(
            1, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD
        )
        self._ready = self._executor.submit(load_learners)

    def call(self, call: Call) -> Any:
        try:
            self._ready.result()  # Starting up is not the call's time.
            future = self._executor.submit(call.function, *call.arguments)
            if wait([future], min(call.timeout, threading.TIMEOUT_MAX)).done:
                return future.result()
            loss = Lost.after(call.timeout)
        except PicklingError:
            return Lost("It could not be sent to a worker process; --jobs 1 needs none.")
        except BrokenExecutor:
            loss = Lost("Its worker died, perhaps for lack of memory.")
        with self._lock:
            if self._closed:
                raise CancelledError
            self._executor.shutdown(kill_workers=True)
            self._start()
        return loss

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._executor.shutdown(kill_workers=True)


class Processes:
    """A thread attends each worker, and takes the next call from one queue."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._all = [_Worker() for _ in range(workers)]
        self._idle = list(self._all)
        self._threads = ThreadPoolExecutor(workers)

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        running = {self._threads.submit(self._attend, call): n for n, call in enumerate(calls)}
        for future in as_completed(running):
            yield running.pop(future), future.result()

    def _attend(self, call: Call) -> Any:
        worker = self._idle.pop()
        try:
            return worker.call(call)
        finally:
            self._idle.append(worker)

    def close(self) -> None:
        for worker in self._all:
            worker.close()
        self._threads.shutdown()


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

    gc.set_threshold(GC_THRESHOLD)
    born_to = os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
