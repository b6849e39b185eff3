"""The steps of a run, in order: read and plan, compare, then the other studies."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from workup.api.plan import Plan
from workup.api.result import Result, plain, section_of
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.words import counted
from workup.dataset import prepare
from workup.engine import Engine
from workup.engine.keys import software
from workup.explain.background import summarise
from workup.models.own import estimators_in
from workup.predictor.archive import check_savable
from workup.predictor.model import Predictor
from workup.report.blocks import Section
from workup.stats import Scorer
from workup.studies import comparison, evidence
from workup.studies.candidates import lineup
from workup.studies.comparison import Comparison, scheme, thresholds, verdict
from workup.studies.context import Context

PACKAGES = {"stress": "stress", "synthetic": "synthetic", "explain": "explanations"}


class Analysis:
    """Making and planning one fits nothing, and refuses every bad table or option."""

    def __init__(self, table: Any, options: Options) -> None:
        self._models = models = lineup(options)
        for name in models.savable if options.out else ():
            for estimator in estimators_in(models.plain[name]):
                check_savable(name, estimator)
        reading = prepare(table, options, aside=options.aside)
        resampling, self._findings = comparison.draw_folds(reading.cohort, options)
        first = models.default or models.savable[0]
        self._context = Context(
            reading,
            options,
            Engine(),
            resampling,
            Scorer(reading.cohort, options.seed),
            models.learners,
            models.plain,
            first,
            tuple(dict.fromkeys([first, *models.learners])),
        )
        self._studies = {
            package: import_module(f"workup.studies.{package}")
            for name, package in PACKAGES.items()
            if name in options.studies
        }

    def experiments(self) -> dict[str, list[Experiment]]:
        """By study, supposing that the default model is the one chosen."""
        studies = {"compare": comparison, "evidence": evidence, **self._studies}
        return {name: study.plan(self._context) for name, study in studies.items()}

    def plan(self, jobs: int) -> Plan:
        context = self._context
        size = f"{counted(len(context.learners), 'model')} on "
        size += counted(context.cohort.patients, "patient")
        return Plan.of(
            f"{size}, by {scheme.describe(context.resampling)}.", self.experiments(), jobs
        )

    def run(self, engine: Engine) -> Result:
        context = replace(self._context, engine=engine)
        options, resampling = context.options, context.resampling
        compared = comparison.study(context, self._models)
        chosen = compared.chosen
        context = replace(
            context,
            chosen=chosen.name,
            ranking=compared.ranking,
            signal=compared.shows_signal,
            thresholds=thresholds.as_sampled(chosen.threshold, resampling, options.prevalence),
            model=engine.fit(context.learners[chosen.name], context.cohort, options.seed),
        )
        model = _predictor(context, compared)
        sections: dict[str, Section] = {}

        def study(name: str) -> Any:
            result = self._studies[name].study(context)
            if options.out:
                sections[name] = section_of(name, result)
            return result

        *further, shown, _ = engine.side_by_side(
            *(partial(study, name) for name in self._studies),
            partial(evidence.study, context, compared, model),
            lambda: compared.frame() if options.out else None,  # The report needs every interval.
        )
        results = dict(zip(self._studies, further, strict=True))
        found = (
            *context.reading.findings,
            *self._findings,
            *verdict.findings(compared),
            *shown.findings,
        )
        ordered = tuple(sorted(found, key=lambda finding: finding.code != "no-signal"))
        card = {**model.card, "warnings": [f.message for f in ordered if f.level == "warning"]}
        model = replace(model, card=card | shown.card, range=shown.range)
        return Result(context.reading, ordered, compared, shown, model, results, sections)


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
