"""The coordinator: it plans, hands out tasks, and alone writes what comes back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager
from multiprocessing import current_process
from pathlib import Path
from threading import Event, RLock
from typing import Any, Self, TypeVar

import numpy as np

from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.experiment import CLEAN, Experiment, FoldResult, Predictions
from workup.core.protocols import Blend, Failure, Fitted, Learner
from workup.core.resampling import Fold, Purpose, Resampling
from workup.engine.backends import POLL_SECONDS, Backend, Call, Cancelled, Inline, WorkerLost
from workup.engine.cache import Cache
from workup.engine.cluster import Cluster
from workup.engine.events import Listener, WorkAdded, WorkDone
from workup.engine.planning import Planner, Task, parts
from workup.engine.processes import Processes
from workup.engine.worker import call_locked, run_trials, train

T = TypeVar("T")


class Engine:
    """Use it in a `with` block, which ends its workers. Figures do not depend on `jobs`.

    A fit that takes longer than `timeout` seconds (by default, far longer than its estimate) is
    stopped; that takes a worker process, which one job has only with a `timeout` or where it may
    `fork` one. With a Dask `scheduler`, its workers take the place of `jobs`.
    `listeners` hear of all work that has a label. Once any thread sets `cancel`, every method
    raises `Cancelled`.
    """

    def __init__(
        self,
        jobs: int = 1,
        timeout: float | None = None,
        scheduler: Any = None,
        *,
        fork: bool = False,
        listeners: Sequence[Listener] = (),
        cancel: Event | None = None,
    ) -> None:
        self._cancel = cancel or Event()
        self._backend: Backend = Inline()
        if scheduler is not None:
            self._backend = Cluster(scheduler, self._cancel)
        elif (jobs > 1 or timeout or fork) and not current_process().daemon:  # A pool's worker.
            self._backend = Processes(jobs, self._cancel, fork)
        self._cache: Cache | None = None
        self._timeout = timeout
        self._planner = Planner()
        self._listeners = listeners
        self._lock = RLock()  # A step that outlives the run must not write or notify after it.
        self._clean: dict[str, FoldResult] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._backend.close()
        with self._lock:
            self._listeners = ()
        if error is None:  # Results may still ask for a few fits.
            self._backend, self._cancel = Inline(), Event()

    @contextmanager
    def caching(self, folder: Path) -> Iterator[None]:
        """Finished trials go to `folder` and outlast the process. A whole block prunes the rest."""
        self._cache = cache = Cache(folder)
        try:
            yield
        finally:
            with self._lock:
                self._cache = None
        cache.prune()

    def run(self, experiments: Sequence[Experiment], label: str = "") -> list[Predictions]:
        """Predictions for each experiment, in order. `label` names the work to listeners.

        Trials on clean data stay in memory for later calls. Others do not, so a long study
        keeps its memory flat by running a batch at a time.
        """
        records: dict[str, FoldResult] = {}

        def load_finished(key: str) -> bool:
            if record := self._clean.get(key) or (self._cache and self._cache.get(key)):
                records[key] = record
            return key in records

        tasks = self._planner.tasks(experiments, load_finished, self._backend.workers)
        lost = self._run_tasks(tasks, records, label)
        # Each fit of a lost task is tried alone, so that only the one at fault fails.
        alone = [Task(task.cohort, (fit,)) for task, _ in lost for fit in task.fits]
        for task, failure in self._run_tasks(alone, records, label):
            records |= {s.key: FoldResult(failure=failure.cause) for s in task.fits[0].scorings}
        return [self._gather(experiment, records) for experiment in experiments]

    def fit(self, learner: Learner, cohort: Cohort, seed: int = 0) -> Fitted:
        """The learner trained on every row. A fit whose worker is lost is tried once more."""
        fold = Fold(np.arange(len(cohort)), np.arange(0), purpose=Purpose.FINAL_MODEL)
        members = learner.members if isinstance(learner, Blend) else [learner]
        fits = [
            self._planner.fit(Resampling(cohort, (fold,), seed), fold, each) for each in members
        ]
        calls = [Call(train, (cohort, fit), self._time_limit(fit.seconds)) for fit in fits]
        tried = zip(calls, self._run_all(calls, "Fitting the final model"), strict=True)
        models = [self._run_all([c])[0] if isinstance(m, WorkerLost) else m for c, m in tried]
        model = learner.assemble(models) if isinstance(learner, Blend) else models[0]
        if isinstance(model, Failure):
            raise ModelError(f"{learner.name} could not be fitted on all rows: {model.cause}")
        return model

    def call(self, functions: Sequence[Callable[[], T]], label: str = "") -> list[T]:
        """Spread other work, such as drawing, over the same workers."""
        calls = [Call(call_locked, (function,), self._time_limit(0)) for function in functions]
        tried = zip(functions, self._run_all(calls, label), strict=True)
        return [function() if isinstance(got, WorkerLost) else got for function, got in tried]

    def side_by_side(self, *steps: Callable[[], Any]) -> list[Any]:
        """Steps that use this engine. Workers fit for one while another reads its predictions."""
        if isinstance(self._backend, Inline):
            return [step() for step in self._until_cancelled(steps)]
        threads = ThreadPoolExecutor(len(steps))
        futures = [threads.submit(step) for step in self._until_cancelled(steps)]
        threads.shutdown(wait=False)
        running = set(futures)
        while running:
            done, running = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            for future in self._until_cancelled(done):
                future.result()  # The first error ends the run, and the engine's exit the rest.
        return [future.result() for future in futures]

    def _until_cancelled(self, items: Iterable[T]) -> Iterator[T]:
        """Raises `Cancelled` before the first item, or after any."""
        if self._cancel.is_set():
            raise Cancelled
        for item in items:
            yield item
            if self._cancel.is_set():
                raise Cancelled

    def _notify(self, event: WorkAdded | WorkDone) -> None:
        with self._lock:
            for listener in self._listeners if event.label and event.amount else ():
                listener(event)

    def _time_limit(self, seconds: float) -> float:
        return self._timeout or max(600, 200 * seconds)

    def _run_all(self, calls: Sequence[Call], label: str = "") -> list[Any]:
        results = {}
        self._notify(WorkAdded(label, len(calls)))
        for position, result in self._until_cancelled(self._backend.run(calls)):
            results[position] = result
            self._notify(WorkDone(label, 1))
        return [results[position] for position in range(len(calls))]

    def _run_tasks(
        self, tasks: Sequence[Task], records: dict[str, FoldResult], label: str
    ) -> list[tuple[Task, WorkerLost]]:
        """Adds their results to `records` and the cache, and returns those that gave none."""
        calls = [Call(run_trials, (t.cohort, t.fits), self._time_limit(t.seconds)) for t in tasks]
        self._notify(WorkAdded(label, sum(task.work_units for task in tasks)))
        lost = []
        for position, result in self._until_cancelled(self._backend.run(calls) if calls else ()):
            if isinstance(result, WorkerLost):
                lost.append((tasks[position], result))
            else:
                records |= result
                with self._lock:
                    for key, record in result.items():
                        if self._cache and not record.failure:
                            self._cache.put(key, record)
            self._notify(WorkDone(label, tasks[position].work_units))
        return lost

    def _gather(self, experiment: Experiment, records: Mapping[str, FoldResult]) -> Predictions:
        learner = experiment.learner
        if isinstance(learner, Blend) and (members := parts(experiment)):
            by_member = [self._gather(member, records).records for member in members]
            own = [_blended(learner, fold) for fold in zip(*by_member, strict=True)]
        else:
            keys = [scoring.key for _, scoring in self._planner.trials(experiment)]
            own = [records[key] for key in keys]
            if experiment.scenario == CLEAN:
                self._clean.update(zip(keys, own, strict=True))
        return Predictions(experiment.resampling, tuple(own))


def _blended(blend: Blend, records: Sequence[FoldResult]) -> FoldResult:
    for member, record in zip(blend.members, records, strict=True):
        if record.failure:
            failure = f"its member {member.name}: {record.failure}"
            return FoldResult(failure=failure, member_failure=record.root_failure)
    return FoldResult(
        blend.combine([record.predicted for record in records]),
        fit_seconds=sum(record.fit_seconds for record in records),
        predict_seconds=sum(record.predict_seconds for record in records),
    )
