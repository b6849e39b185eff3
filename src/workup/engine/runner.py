"""The coordinator: it plans, hands out tasks, and alone writes what comes back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from multiprocessing import current_process
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.experiment import CLEAN, Experiment, FoldResult, Predictions
from workup.core.protocols import Blend, Failure, Fitted, Learner
from workup.core.resampling import Fold, Purpose, Resampling
from workup.engine.backends import Backend, Call, Inline, WorkerLost
from workup.engine.cache import Cache
from workup.engine.cluster import Cluster
from workup.engine.planning import Planner, Task, parts
from workup.engine.processes import Processes
from workup.engine.progress import Bars
from workup.engine.worker import call_locked, run_trials, train

T = TypeVar("T")


class Engine:
    """Use it in a `with` block, which ends its workers. Figures do not depend on `jobs`.

    A fit that takes longer than `timeout` seconds (by default, far longer than its estimate) is
    stopped; that takes a worker process, which one job has only with a `timeout` or where it may
    `fork` one. With a Dask `scheduler`, its workers take the place of `jobs`.
    """

    def __init__(
        self,
        jobs: int = 1,
        timeout: float | None = None,
        scheduler: Any = None,
        *,
        fork: bool = False,
    ) -> None:
        self._backend: Backend = Inline()
        if scheduler is not None:
            self._backend = Cluster(scheduler)
        elif (jobs > 1 or timeout or fork) and not current_process().daemon:  # It may start none.
            self._backend = Processes(jobs, fork)
        self._cache: Cache | None = None
        self._timeout = timeout
        self._planner = Planner()
        self._bars = Bars()
        self._clean: dict[str, FoldResult] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._bars.close()
        self._backend.close()
        if error is None:  # Results may still ask for a few fits.
            self._backend = Inline()

    @contextmanager
    def caching(self, folder: Path) -> Iterator[None]:
        """Finished trials go to `folder` and outlast the process. A whole block prunes the rest."""
        self._cache = cache = Cache(folder)
        try:
            yield
        finally:
            self._cache = None
        cache.prune()

    def run(self, experiments: Sequence[Experiment], label: str = "") -> list[Predictions]:
        """Predictions for each experiment, in order. `label` names the progress bar.

        Trials on clean data stay in memory for later calls. Others do not, so a long study
        keeps its memory flat by running a batch at a time.
        """
        records: dict[str, FoldResult] = {}

        def load_finished(key: str) -> bool:
            if record := self._clean.get(key) or (self._cache and self._cache.get(key)):
                records[key] = record
            return key in records

        tasks = self._planner.tasks(experiments, load_finished, self._backend.workers)
        advance = self._bars.add(label, sum(task.work_units for task in tasks))
        lost = self._run_tasks(tasks, records, advance)
        # Each fit of a lost task is tried alone, so that only the one at fault fails.
        alone = [Task(task.cohort, (fit,)) for task, _ in lost for fit in task.fits]
        for task, failure in self._run_tasks(alone, records, advance):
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
        tried = zip(calls, self._run_calls(calls, "Fitting the final model"), strict=True)
        models = [
            self._run_calls([call])[0] if isinstance(got, WorkerLost) else got
            for call, got in tried
        ]
        model = learner.assemble(models) if isinstance(learner, Blend) else models[0]
        if isinstance(model, Failure):
            raise ModelError(f"{learner.name} could not be fitted on all rows: {model.cause}")
        return model

    def call(self, functions: Sequence[Callable[[], T]], label: str = "") -> list[T]:
        """Spread other work, such as drawing, over the same workers."""
        results = self._run_calls(
            [Call(call_locked, (f,), self._time_limit(0)) for f in functions], label
        )
        return [
            f() if isinstance(r, WorkerLost) else r for f, r in zip(functions, results, strict=True)
        ]

    def side_by_side(self, *steps: Callable[[], Any]) -> list[Any]:
        """Steps that use this engine. Workers fit for one while another reads its predictions."""
        if isinstance(self._backend, Inline):
            return [step() for step in steps]
        threads = ThreadPoolExecutor(len(steps))
        futures = [threads.submit(step) for step in steps]
        threads.shutdown(wait=False)
        for future in as_completed(futures):
            future.result()  # The first error ends the run, and closing the engine ends the rest.
        return [future.result() for future in futures]

    def _run_calls(self, calls: Sequence[Call], label: str = "") -> list[Any]:
        results = {}
        advance = self._bars.add(label, len(calls))
        for position, result in self._backend.run(calls):
            results[position] = result
            advance(1)
        return [results[position] for position in range(len(calls))]

    def _time_limit(self, seconds: float) -> float:
        return self._timeout or max(600, 200 * seconds)

    def _run_tasks(
        self,
        tasks: Sequence[Task],
        records: dict[str, FoldResult],
        advance: Callable[[float], None],
    ) -> list[tuple[Task, WorkerLost]]:
        calls = [Call(run_trials, (t.cohort, t.fits), self._time_limit(t.seconds)) for t in tasks]
        lost = []
        for position, result in self._backend.run(calls) if calls else ():
            if isinstance(result, WorkerLost):
                lost.append((tasks[position], result))
                continue
            records |= result
            for key, record in result.items():
                if self._cache and not record.failure:
                    self._cache.put(key, record)
            advance(tasks[position].work_units)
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
            return FoldResult(failure=f"its member {member.name}: {record.failure}")
    return FoldResult(
        blend.combine([record.predicted for record in records]),
        fit_seconds=sum(record.fit_seconds for record in records),
        predict_seconds=sum(record.predict_seconds for record in records),
    )
