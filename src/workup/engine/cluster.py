"""The same calls on a Dask cluster. Workers need no shared disk: all travels in messages."""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from workup.core.cohort import Cohort
from workup.core.errors import ClusterError
from workup.engine.backends import POLL_SECONDS, Call, Cancelled, WorkerLost, load_learners
from workup.engine.keys import software
from workup.engine.messages import handle_request, read_reply, serialize

CONNECT_SECONDS = 10
IDLE_SECONDS = 600
"""How long to wait while the cluster has no worker, as when jobs queue."""
DIED = WorkerLost("Its workers died.")


class Cluster:
    """`scheduler` is an address, a Dask cluster, or a `Client`, which is left open."""

    def __init__(self, scheduler: Any, cancel: threading.Event) -> None:
        if not find_spec("distributed"):
            raise ClusterError(
                "--scheduler needs Dask.", 'In workup’s folder, run: pip install ".[cluster]".'
            )
        from distributed import Client

        self._own = not isinstance(scheduler, Client)
        self._client = _connect(scheduler) if self._own else scheduler
        self._closed, self._cancel = False, cancel
        self._sending = threading.Lock()
        self._sent: dict[Cohort, Any] = {}
        try:
            self._check_workers()
        except ClusterError:
            self.close()
            raise

    @property
    def workers(self) -> int:
        return max(1, sum(self._threads().values()))

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        from distributed import KilledWorker

        self._threads()  # A client that has given up on its scheduler refuses in its own words.
        running = {self._submit(call, position): position for position, call in enumerate(calls)}
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in running:
            future.add_done_callback(finished.put)
        try:
            while running:
                future = self._next(finished)
                died = isinstance(future.exception(), KilledWorker)
                yield running.pop(future), DIED if died else read_reply(future.result())
        except (CancelledError, OSError) as error:
            raise _offline() from error
        finally:
            for future in running if self._client.status == "running" else ():
                future.release()

    def _next(self, finished: SimpleQueue[Any]) -> Any:
        last_seen = time.monotonic()
        while not (self._closed or self._cancel.is_set()):
            with suppress(Empty):
                return finished.get(timeout=POLL_SECONDS)
            if self._threads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > IDLE_SECONDS:
                raise _offline(f"The cluster has had no worker for {IDLE_SECONDS} s.")
        raise Cancelled

    def close(self) -> None:
        self._closed = True
        self._sent.clear()
        if self._own:
            with ExitStack() as stack:  # Of a lost scheduler it logs a traceback.
                for handler in logging.getLogger("distributed").handlers:
                    stack.callback(handler.setLevel, handler.level)
                    handler.setLevel(logging.CRITICAL)
                self._client.close()

    def _threads(self) -> dict[str, int]:
        with suppress(OSError):
            if self._client.status == "running":
                return dict(self._client.nthreads())
        raise _offline()

    def _check_workers(self) -> None:
        self._threads()
        for worker, found in self._client.run(_version_reader(), on_error="return").items():
            _check_versions(
                software(), found if isinstance(found, dict) else {"workup": "none"}, worker
            )

    def _submit(self, call: Call, position: int) -> Any:
        """A cohort goes once, as a task: unlike scattered data, that outlives any worker."""
        cohorts = [argument for argument in call.arguments[:1] if isinstance(argument, Cohort)]
        with self._sending, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            for cohort in set(cohorts) - self._sent.keys():
                self._sent[cohort] = self._client.submit(
                    pickle.loads, pickle.dumps(cohort), pure=False
                )
            rest = serialize((call.function, call.arguments[len(cohorts) :]))
            shared = [self._sent[cohort] for cohort in cohorts]
            return self._client.submit(
                _call, software(), rest, call.timeout, *shared, pure=False, priority=-position
            )


def _connect(address: Any) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ClusterError(
            f"No Dask scheduler could be reached at {address}: {error}",
            hint="Check that `dask scheduler` runs there, and give its address as tcp://HOST:PORT.",
        ) from error


def _offline(cause: str = "The connection to the scheduler was lost.") -> ClusterError:
    return ClusterError(cause, "Once it is back, the same command goes on from the finished fits.")


def _version_reader() -> Any:
    """A local function travels by value, so a worker without workup can still be asked."""

    def installed() -> dict[str, str]:
        from workup.engine.keys import software

        return software()

    return installed


def _check_versions(ours: Mapping[str, str], theirs: Mapping[str, str], worker: str) -> None:
    differing = [f"{n} {theirs[n]} (here {v})" for n, v in ours.items() if theirs.get(n, v) != v]
    if differing:
        raise ClusterError(
            f"The worker {worker} has other versions, which could move the figures: "
            f"{', '.join(differing)}.",
            hint="Install the same workup and libraries on every machine, and restart the workers.",
        )


def _call(expected: Mapping[str, str], rest: bytes, timeout: float, *cohorts: Cohort) -> bytes:
    """Runs on a worker, which may have joined since the check."""
    from distributed import get_worker

    _check_versions(expected, software(), get_worker().address)
    load_learners()
    outcome: Future[bytes] = Future()

    def work() -> None:
        threadpool_limits(1)
        try:
            outcome.set_result(handle_request(rest, *cohorts))
        except BaseException as error:  # noqa: BLE001 - raised again by outcome.result()
            outcome.set_exception(error)

    # A thread cannot be killed, but one that hangs can be left behind.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(min(timeout, threading.TIMEOUT_MAX))
    return outcome.result() if outcome.done() else serialize(WorkerLost.timed_out(timeout))
