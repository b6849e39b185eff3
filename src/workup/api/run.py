"""From a table to a result and, if asked, a folder that holds it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from workup.api.config import LOCATIONS, repeats, resolve, run_config
from workup.api.folder import claim
from workup.api.progress import progress_bars
from workup.core.options import Options
from workup.engine import Cancelled, Engine, Listener
from workup.engine.processes import CAN_FORK

if TYPE_CHECKING:
    from workup.api.result import Result
    from workup.report.cover import Cover
    from workup.report.run import Plan

CONFIG = "config.toml"
SHORT_SECONDS = 2.0
"""Work that is over before worker processes would have started."""
SHARED = ("workup.api.analysis", "workup.report.plots.canvas", "imblearn.over_sampling")
"""Loaded once before forking, where each worker would load them again."""


def run(
    table: Any = None,
    target: str | None = None,
    *,
    listeners: Sequence[Listener] | None = None,
    cancel: Event | None = None,
    **options: Any,
) -> Any:
    """Compare models on a table, and return a `Result`; with `dry_run=True`, the plan.

    Parameters
    ----------
    table, target
        A path, or a pandas or Polars frame, with a row a patient; and the outcome's column.
    listeners
        Functions that are given each event of progress, in place of the progress bars.
    cancel
        Setting it, from any thread, makes the run raise `workup.engine.Cancelled`.
    **options
        Each option of `workup run`. Nothing is written unless `out` names a folder.

    Examples
    --------
    >>> result = workup.run("patients.csv", "outcome", models="lr", studies="compare")
    >>> result.model.name
    'lr'
    """
    resolved = resolve(table, {"target": target, **options})
    return execute(*resolved, listeners=listeners, cancel=cancel)


def execute(
    table: Any,
    options: Options,
    *,
    own_process: bool = False,
    listeners: Sequence[Listener] | None = None,
    cancel: Event | None = None,
    on_verdict: "Callable[[Cover], None] | None" = None,
) -> "Result | Plan":
    """`run` with resolved options. In a process of its own, it may fork its workers.

    `on_verdict` is given the headline as soon as the models are compared.
    """
    if cancel and cancel.is_set():
        raise Cancelled
    jobs = options.jobs or cpu_count()
    fork = own_process and CAN_FORK and not options.dry_run
    if fork:
        for module in SHARED:
            import_module(module)
    with ExitStack() as stack:
        listening = stack.enter_context(progress_bars()) if listeners is None else listeners
        new_engine = partial(Engine, fork=fork, listeners=listening, cancel=cancel)

        def start(jobs: int) -> Engine:
            return stack.enter_context(new_engine(jobs, options.timeout, options.scheduler))

        # A run with a report is never short, so its workers start while the libraries load here.
        engine = start(jobs) if options.out and not options.dry_run else None
        from workup.api.analysis import Analysis

        analysis = Analysis(table, options)
        plan = analysis.plan(jobs)
        if options.dry_run:
            return plan
        short = options.jobs is None and sum(plan.numbers.seconds.values()) < SHORT_SECONDS
        engine = engine or start(1 if short else jobs)
        stack.enter_context(threadpool_limits(1))  # The cores are the workers'.
        if not options.out:
            return analysis.run(engine, on_verdict)
        config = run_config(table, options, Path(options.out))
        kept = (CONFIG,) if repeats(Path(options.out, CONFIG), config) else ()  # Perhaps edited.
        with claim(options.out, table, options.external, kept=kept) as folder:
            with engine.caching(folder.cache):
                result = analysis.run(engine, on_verdict)
                files = _files(result, engine)
            if config.locations:
                files[LOCATIONS] = config.locations.encode()
            folder.fill({CONFIG: config.shared.encode(), **files})
        return result


def _files(result: "Result", engine: Engine) -> dict[str, bytes]:
    from workup.report.manuscript.paper import with_paper

    draw = partial(engine.call, label="Drawing the report")
    publish = partial(with_paper, result, draw, engine.side_by_side)
    report, rest = engine.side_by_side(publish, result.files)
    return {**report, **rest}
