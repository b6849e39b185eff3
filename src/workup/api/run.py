"""From a table to a comparison, the other studies, a saved model and a folder of results."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from threadpoolctl import threadpool_limits

from workup.api.config import as_toml, resolve
from workup.api.folder import claim
from workup.api.plan import Plan
from workup.api.result import Result, plain
from workup.core.findings import Finding
from workup.core.options import Options
from workup.core.words import counted
from workup.data import prepare
from workup.engine import Engine
from workup.engine.keys import software
from workup.explain.background import summarise
from workup.predictor.model import Predictor
from workup.stats import Scorer
from workup.studies import comparison, evidence
from workup.studies.comparison import Comparison, scheme, thresholds, verdict
from workup.studies.context import Context
from workup.studies.recipes import Lineup, lineup

PACKAGES = {"stress": "stress", "synthetic": "synthetic", "explain": "explanations"}
SHORT_SECONDS = 2.0
"""Work that is over before worker processes would have started."""


def run(table: Any = None, target: str | None = None, **options: Any) -> Any:
    """Compare models on a table (a path, or a pandas or Polars frame), and return a `Result`.

    Each option of `workup run` is a keyword. Nothing is written unless `out` names a folder.
    With `dry_run=True` it returns the plan instead.
    """
    return execute(*resolve(table, {"target": target, **options}))


def execute(table: Any, options: Options) -> Result | Plan:
    from joblib import cpu_count

    models = lineup(options)
    reading = prepare(table, options, aside=options.aside)
    design, findings = comparison.draw_folds(reading.cohort, options)
    first = models.default or models.savable[0]
    context = Context(
        reading,
        options,
        Engine(),
        design,
        Scorer(reading.cohort, options.seed),
        models.recipes,
        models.plain,
        first,
        tuple(dict.fromkeys([first, *models.recipes])),
    )
    studies = {
        package: import_module(f"workup.studies.{package}")
        for name, package in PACKAGES.items()
        if name in options.studies
    }
    plan = Plan.of(
        f"{counted(len(models.recipes), 'model')} on {counted(reading.cohort.patients, 'patient')},"
        f" by {scheme.describe(design)}.",
        {
            name: study.plan(context)
            for name, study in {"compare": comparison, "evidence": evidence, **studies}.items()
        },
        options.jobs or cpu_count(),
    )
    if options.dry_run:
        return plan
    short = options.jobs is None and sum(plan.seconds.values()) < SHORT_SECONDS
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # The cores are the workers'.
        folder = options.out and stack.enter_context(
            claim(options.out, table, options.external, config=options.config)
        )
        engine = Engine(
            1 if short else plan.jobs,
            folder.cache if folder else None,
            options.timeout,
            options.scheduler,
        )
        context = replace(context, engine=stack.enter_context(engine))
        result = _analyse(context, models, studies, findings)
        if folder:
            files = result.files(partial(engine.call, label="Drawing the report"))
            folder.fill({"config.toml": as_toml(table, options, folder.path).encode(), **files})
    return result


def _analyse(
    context: Context, models: Lineup, studies: dict[str, ModuleType], findings: list[Finding]
) -> Result:
    options, design = context.options, context.design
    compared = comparison.study(context, models)
    chosen = compared.chosen
    context = replace(
        context,
        chosen=chosen.name,
        ranking=compared.ranking,
        signal=compared.shows_signal,
        thresholds=thresholds.as_sampled(chosen.threshold, design, options.prevalence),
        model=context.engine.fit(context.recipes[chosen.name], context.cohort, options.seed),
    )
    model = _predictor(context, compared)
    steps = {name: partial(study.study, context) for name, study in studies.items()}
    steps["evidence"] = partial(evidence.study, context, compared, model)
    results = context.engine.side_by_side(steps)
    shown = results.pop("evidence")
    found = (*context.reading.findings, *findings, *verdict.findings(compared), *shown.findings)
    ordered = tuple(sorted(found, key=lambda finding: finding.code != "no-signal"))
    card = {**model.card, "warnings": [f.message for f in ordered if f.level == "warning"]}
    if shown.external:
        card["external"] = shown.external.headline
    model = replace(model, card=card, range=shown.range)
    return Result(context.reading, ordered, compared, shown, model, results)


def _predictor(context: Context, compared: Comparison) -> Predictor:
    cohort, options = context.cohort, context.options
    headline = compared.headline
    card = {
        "title": compared.chosen.title,
        "question": verdict.question(compared),
        "performance": verdict.performance(compared),
        "certainty": verdict.certainty(compared),
        "practice": verdict.in_practice(compared),
        "patients": cohort.patients,
        "signal": compared.shows_signal,
        "auc": headline.value,
        "low": headline.low,
        "high": headline.high,
        "prevalence": options.prevalence,
        "grouping": {"group": options.group, "group_pattern": options.group_pattern},
        "libraries": {name: version for name, version in software().items() if name != "workup"},
    }
    return Predictor(
        context.chosen,
        cohort.schema,
        context.reading.profile,
        context.saved,
        compared.threshold,
        summarise(cohort, options.seed),
        plain(card),
    )
