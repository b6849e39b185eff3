"""Worker processes on this machine, which can be lost one at a time."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
import psutil
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.backend.utils import kill_process_tree
from threadpoolctl import threadpool_limits

from workup.core import GC_THRESHOLD
from workup.engine.backends import Call, Lost, load_learners

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
CAN_FORK = sys.platform == "linux"
LONGEST_WAIT = 2_000_000
"""Seconds. A system's poll counts milliseconds in 31 bits."""


class Processes:
    """A thread attends each worker, and takes the next call from one queue.

    Forked workers share the libraries that are loaded here, where others import them again.
    Forking is safe only in a process that has done nothing else yet, as the command's.
    """

    def __init__(self, workers: int, fork: bool = False) -> None:
        self.workers = workers
        if fork:
            load_learners()
            gc.freeze()  # Collecting would copy every page that holds an object.
        self._all = [_Worker(fork) for _ in range(workers)]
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


class _Worker:
    """One process with a pipe of its own, so that a death is known to be one call's."""

    def __init__(self, fork: bool) -> None:
        self._lock = threading.Lock()
        self._closed = False
        self._start(fork)

    def _start(self, fork: bool) -> None:
        """joblib's loky starts a fresh Python that does not run the user's script again."""
        context: Any = multiprocessing.get_context("fork") if fork else get_context("loky")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve,
            args=(theirs, os.getpid()),
            daemon=True,
            **({} if fork else {"env": ONE_THREAD}),
        )
        self._process.start()
        theirs.close()
        self._ready = False

    def call(self, call: Call) -> Any:
        if self._closed:
            raise CancelledError
        try:
            message = cloudpickle.dumps((call.function, call.arguments))
        except (pickle.PicklingError, TypeError):
            return Lost("It could not be sent to a worker process; jobs=1 needs none.")
        try:
            self._ready = self._ready or self._pipe.recv()  # Starting up is not the call's time.
            self._pipe.send_bytes(message)
            if not self._pipe.poll(min(call.timeout, LONGEST_WAIT)):
                return self._replaced(Lost.after(call.timeout))
            reply = self._pipe.recv_bytes()
        except (EOFError, OSError):
            return self._replaced(Lost("Its worker died, perhaps for lack of memory."))
        result, error = pickle.loads(reply)
        if error:
            raise error
        return result

    def _replaced(self, loss: Lost) -> Lost:
        with self._lock:
            if self._closed:
                raise CancelledError
            self._kill()
            self._start(fork=False)
        return loss

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._kill()

    def _kill(self) -> None:
        if self._process.is_alive():
            kill_process_tree(self._process)


def _serve(pipe: Connection, coordinator: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle.
    multiprocessing.current_process().daemon = False  # A user's model may start processes.
    threading.Thread(target=_end_with, args=(coordinator, os.getppid()), daemon=True).start()
    gc.set_threshold(GC_THRESHOLD)
    os.environ.update(ONE_THREAD)
    load_learners()
    threadpool_limits(1)
    with suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))


def _answer(message: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(message)
        return bytes(cloudpickle.dumps((function(*arguments), None)))
    except Exception as error:  # noqa: BLE001 - raised again in the coordinator
        error.add_note(traceback.format_exc())
        return bytes(cloudpickle.dumps((None, error)))


def _end_with(coordinator: int, parent: int) -> None:
    """On Windows a launcher may stand between the two; elsewhere a zombie counts as running."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(coordinator)
        while process.is_running() and os.getppid() == parent:
            time.sleep(0.3)
    os._exit(1)
