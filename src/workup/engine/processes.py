"""Worker processes on this machine, each of which can die or be killed without the others."""

import gc
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NoReturn

import psutil
from threadpoolctl import threadpool_limits

from workup.core import GC_THRESHOLD
from workup.core.errors import NO_MEMORY, SHORTAGES, ResourceError, shortage
from workup.engine.backends import POLL_SECONDS, Call, Cancelled, WorkerLost, load_learners
from workup.engine.messages import handle_request, read_reply, serialize

if sys.platform == "win32":
    import msvcrt

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
CAN_FORK = sys.platform == "linux"
START_SECONDS = 120
"""The least that a new worker is given to load its libraries."""
DIED = WorkerLost("Its worker died, perhaps for lack of memory.")
_SHORT_OF = {-9: NO_MEMORY} | {status: message for message, status in SHORTAGES.items()}
"""By a worker's exit status. Where memory runs out, the system ends a process with signal 9."""
_BOOTSTRAP = """
from workup.core.errors import shortage
try:
    from {module} import _serve
except Exception as error:
    if lack := shortage(error):
        sys.exit(lack.status)
    raise
_serve(*{ends})"""


class Processes:
    """One thread a worker takes the next call from a shared queue.

    Forked workers share the libraries that are loaded here, where others import them again.
    Forking is safe only in a process that has done nothing else yet, as the command's.
    """

    def __init__(self, workers: int, cancel: threading.Event, fork: bool = False) -> None:
        self.workers = workers
        if fork:
            load_learners()
            gc.freeze()  # Collecting would copy every page that holds an object.
        self._closed = threading.Event()
        self._threads = ThreadPoolExecutor(workers)
        self._all: list[_Worker] = []
        try:
            self._all.extend(_Worker(fork, self._closed) for _ in range(workers))
            threading.Thread(target=self._watch, args=(cancel,), daemon=True).start()
        except BaseException:
            self.close()
            raise
        self._idle = list(self._all)

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        running = {self._threads.submit(self._dispatch, call): n for n, call in enumerate(calls)}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        for future in running:
            future.add_done_callback(finished.put)
        while running:
            try:
                future = finished.get(timeout=POLL_SECONDS)  # On Windows, Ctrl-C ends no wait.
            except Empty:
                continue
            yield running.pop(future), future.result()

    def _dispatch(self, call: Call) -> Any:
        if self._closed.is_set():
            raise Cancelled
        worker = self._idle.pop()
        try:
            with suppress(MemoryError):  # A fresh worker holds less, and others may have finished.
                return worker.call(call)
            return worker.call(call)
        finally:
            self._idle.append(worker)

    def _watch(self, cancel: threading.Event) -> None:
        """Keeps time, since a stopped worker can block its own thread halfway through a message."""
        while not self._closed.wait(POLL_SECONDS):
            if cancel.is_set():
                self._closed.set()
            for worker in self._all:
                with worker.lock:
                    if self._closed.is_set() or worker.is_late() or not worker.is_alive():
                        worker.kill()

    def close(self) -> None:
        self._closed.set()
        for worker in self._all:
            worker.kill()
        self._threads.shutdown(wait=False)  # Ctrl-C may have left a future's lock held.


class _Worker:
    """One process with pipes of its own, so that a death is known to be one call's.

    Nothing is written to the lifeline pipe. Its closing tells the worker to end.
    """

    def __init__(self, fork: bool, closed: threading.Event) -> None:
        self.lock = threading.RLock()
        self._closed = closed
        self._start(fork)

    def _start(self, fork: bool) -> None:
        self._deadline, self._ready = math.inf, False
        requests, self._requests = _pipe()
        self._replies, replies = _pipe()
        # Both ends stay open here, so that closing one still tells after the worker has died.
        self._their_lifeline, self._lifeline = _pipe()
        _close_in_forks(self._lifeline)
        ends = [end.fileno() for end in (requests, replies, self._their_lifeline)]
        with requests, replies, _sigint_blocked():
            self._process = _fork(ends) if fork else _spawn(ends)

    def call(self, call: Call) -> Any:
        try:
            return self._exchange(call)
        except MemoryError:  # Half of a message may be in its pipe.
            self.kill()
            raise

    def _exchange(self, call: Call) -> Any:
        message = serialize((call.function, call.arguments))
        if not self.is_alive():  # It died while idle, which is no call's fault.
            self._restart()
        try:
            if not self._ready:  # Starting up is not the call's time.
                self._deadline = time.monotonic() + max(START_SECONDS, call.timeout)
                self._ready = pickle.load(self._replies)
            self._deadline = time.monotonic() + call.timeout
            _send(message, self._requests)
            reply = pickle.load(self._replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):  # A pipe ended or closed.
            return self._lost(call)
        with self.lock:
            self._deadline = math.inf
        return read_reply(reply)

    def _lost(self, call: Call) -> WorkerLost:
        late, process = self.is_late(), self._process
        self._restart()
        if late:
            return WorkerLost.timed_out(call.timeout)
        if message := _SHORT_OF.get(process.wait()):
            raise ResourceError(message)
        return DIED

    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def is_alive(self) -> bool:
        with self.lock, suppress(psutil.TimeoutExpired):
            self._process.wait(0)
            return False
        return True

    def _restart(self) -> None:
        with self.lock:
            if self._closed.is_set():
                raise Cancelled
            self.kill()
            self._start(fork=False)

    def kill(self) -> None:
        with self.lock:
            if self.is_alive():
                _kill_tree(self._process)
                self._process.wait()
            for end in (self._lifeline, self._their_lifeline, self._requests, self._replies):
                with suppress(OSError):  # Part of a request may be unsent.
                    end.close()


def _pipe() -> tuple[BufferedReader, BufferedWriter]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


def _send(value: object, pipe: BufferedWriter) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def _close_in_forks(end: BufferedReader | BufferedWriter) -> None:
    """A forked child's copy would hide this process's death from the other end."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=end.raw.close)


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """Ctrl-C within a fork can leave logging's lock held. The new process inherits the mask."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _fork(ends: list[int]) -> psutil.Process:
    print(end="", flush=True)  # Or both processes would print what is buffered.
    if (pid := os.fork()) == 0:  # type: ignore[attr-defined, unused-ignore]
        _serve(*ends)
    return psutil.Process(pid)


def _spawn(ends: list[int]) -> psutil.Process:
    """A fresh Python that, unlike multiprocessing's, does not run the user's script again."""
    options: dict[str, Any] = {"pass_fds": ends}
    if sys.platform == "win32":
        ends = [msvcrt.get_osfhandle(end) for end in ends]
        for handle in ends:
            os.set_handle_inheritable(handle, True)
        inherit = subprocess.STARTUPINFO(lpAttributeList={"handle_list": ends})
        options = {"startupinfo": inherit, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    code = f"import sys; sys.path, sys.argv = {_import_path()!a}, {[*map(str, sys.argv)]!a}"
    command = [sys.executable, "-c", code + _BOOTSTRAP.format(module=__name__, ends=ends)]
    return psutil.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | ONE_THREAD, **options)


def _import_path() -> list[str]:
    """`sys.path`, and any former current folder from which a module has been imported."""
    path, loaded = list(map(str, sys.path)), sys.modules.copy()
    specs = (getattr(loaded[name], "__spec__", None) for name in loaded if "." not in name)
    files = (Path(spec.origin) for spec in specs if spec and spec.has_location)
    folders = {file.parents[1 if file.stem == "__init__" else 0] for file in files}
    return path + [str(f) for f in folders if not any(p and f.is_relative_to(p) for p in path)]


def _serve(*ends: int) -> NoReturn:
    """A worker's whole life. `ends` are its ends of the pipes: requests, replies and lifeline."""
    status = 1
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle.
        sys.unraisablehook = _unraisable
        if sys.platform == "win32":
            ends = tuple(msvcrt.open_osfhandle(end, 0) for end in ends)
        for end in ends:
            os.set_inheritable(end, False)
        requests, replies = os.fdopen(ends[0], "rb"), os.fdopen(ends[1], "wb")
        _close_in_forks(requests)
        _close_in_forks(replies)
        _kill_group_on_close(ends[2])
        threading.Thread(target=_exit_on_close, args=(ends[2],), daemon=True).start()
        gc.set_threshold(GC_THRESHOLD)
        os.environ.update(ONE_THREAD)
        load_learners()
        threadpool_limits(1)
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            _send(True, replies)
            while True:
                _send(handle_request(pickle.load(requests)), replies)
    except Exception as error:  # noqa: BLE001 - nothing outside this function could show it
        if lack := shortage(error):
            status = lack.status
        else:
            traceback.print_exc()
    finally:  # A forked worker must never return into the command.
        with suppress(BaseException):
            _kill(psutil.Process().children(recursive=True))
        os._exit(status)


def _unraisable(event: "sys.UnraisableHookArgs") -> None:
    """A thread that has no memory to start would leave this worker waiting for it."""
    if lack := shortage(event.exc_value):
        os._exit(lack.status)
    sys.__unraisablehook__(event)


def _kill_group_on_close(lifeline: int) -> None:
    """Linux kills this worker and what it started when the pipe closes, whoever holds the GIL."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # A sandbox may refuse, which leaves it to `_exit_on_close`.
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # Its group may still use the terminal.
            os.setpgid(0, 0)
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _exit_on_close(lifeline: int) -> None:
    os.read(lifeline, 1)
    _kill_tree(psutil.Process())


def _kill_tree(root: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        _kill([*root.children(recursive=True), root])


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
