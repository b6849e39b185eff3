"""Worker processes on this machine, which can be lost one at a time."""

import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.util import register_after_fork
from typing import Any, NoReturn

import psutil
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.backend.utils import kill_process_tree
from threadpoolctl import threadpool_limits

from workup.core import GC_THRESHOLD
from workup.engine.backends import Call, WorkerLost, load_learners
from workup.engine.messages import handle_request, read_reply, serialize

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
CAN_FORK = sys.platform == "linux"
START_SECONDS = 120
"""The least that a new worker is given to load its libraries."""
WATCH_SECONDS = 0.3
DIED = WorkerLost("Its worker died, perhaps for lack of memory.")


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
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        running = {self._threads.submit(self._dispatch, call): n for n, call in enumerate(calls)}
        for future in as_completed(running):
            yield running.pop(future), future.result()

    def _dispatch(self, call: Call) -> Any:
        worker = self._idle.pop()
        try:
            return worker.call(call)
        finally:
            self._idle.append(worker)

    def _watch(self) -> None:
        """Keeps time, since a stopped worker can block its own thread halfway through a message."""
        while not self._closed.wait(WATCH_SECONDS):
            for worker in self._all:
                worker.kill_if_late()

    def close(self) -> None:
        self._closed.set()
        for worker in self._all:
            worker.close()
        self._threads.shutdown(wait=False)  # Ctrl-C may have left a future's lock held.


class _Worker:
    """One process with a pipe of its own, so that a death is known to be one call's."""

    def __init__(self, fork: bool) -> None:
        self._lock = threading.Lock()
        self._closed = False
        self._deadline = math.inf
        self._start(fork)

    def _start(self, fork: bool) -> None:
        """joblib's loky starts a fresh Python that does not run the user's script again."""
        context: Any = multiprocessing.get_context("fork") if fork else get_context("loky")
        self._pipe, theirs = context.Pipe()
        # Both ends stay open here, so that closing one still tells after the worker has died.
        self._their_lifeline, self._lifeline = context.Pipe(duplex=False)
        register_after_fork(self._lifeline, lambda inherited: inherited.close())
        self._process = context.Process(
            target=_serve,
            args=(theirs, self._their_lifeline, os.getpid()),
            daemon=True,
            **({} if fork else {"env": ONE_THREAD}),
        )
        with _interrupt_deferred(fork):
            self._process.start()
        theirs.close()
        self._ready = False

    def call(self, call: Call) -> Any:
        if self._closed:
            raise CancelledError
        message = serialize((call.function, call.arguments))
        if not self._process.is_alive():  # It died while idle, which is no call's fault.
            self._replace()
        try:
            if not self._ready:  # Starting up is not the call's time.
                self._deadline = time.monotonic() + max(START_SECONDS, call.timeout)
                self._receive()
                self._ready = True
            self._deadline = time.monotonic() + call.timeout
            self._pipe.send_bytes(message)
            reply = self._receive()
        except (EOFError, OSError):
            late = time.monotonic() > self._deadline
            self._replace()
            return WorkerLost.timed_out(call.timeout) if late else DIED
        with self._lock:
            self._deadline = math.inf
        return read_reply(reply)

    def _receive(self) -> bytes:
        while not self._pipe.poll(WATCH_SECONDS):
            if not self._process.is_alive():  # A process that it started may hold the pipe open.
                raise EOFError
        return bytes(self._pipe.recv_bytes())

    def _replace(self) -> None:
        with self._lock:
            if self._closed:
                raise CancelledError
            self._kill()
            self._deadline = math.inf
            self._start(fork=False)

    def kill_if_late(self) -> None:
        with self._lock:
            if time.monotonic() > self._deadline:
                self._kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._kill()

    def _kill(self) -> None:
        if self._process.is_alive():
            kill_process_tree(self._process)
        self._lifeline.close()


@contextmanager
def _interrupt_deferred(fork: bool) -> Iterator[None]:
    """Ctrl-C within a fork can leave logging's lock held. The new process inherits the mask."""
    if sys.platform == "win32":
        yield
        return
    if not fork:
        resource_tracker.ensure_running()  # loky would start it, and that lifts the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, lifeline: Connection, coordinator: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle.
    multiprocessing.current_process().daemon = False  # A user's model may start processes.
    _die_with(lifeline)
    threading.Thread(target=_end_with, args=(coordinator,), daemon=True).start()
    gc.set_threshold(GC_THRESHOLD)
    os.environ.update(ONE_THREAD)
    load_learners()
    threadpool_limits(1)
    with suppress(EOFError, OSError):
        pipe.send_bytes(b"ready")
        while True:
            pipe.send_bytes(handle_request(pipe.recv_bytes()))
    _end()


def _die_with(lifeline: Connection) -> None:
    """Linux kills this worker and what it started when the line closes, whoever holds the GIL."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # A sandbox may refuse, which leaves it to `_end_with`.
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # Its group may still use the terminal.
            os.setpgid(0, 0)
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _end_with(coordinator: int) -> None:
    """It may have ended before this worker woke, and it counts as running until it is reaped."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(coordinator)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(WATCH_SECONDS)
    _end()


def _end() -> NoReturn:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)
