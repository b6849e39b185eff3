"""The steps of a run, in order. Each is given the finished results of those before it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from workup.api.predictor import Predictor
from workup.api.result import Result
from workup.core.experiment import Experiment
from workup.core.findings import Finding
from workup.core.options import Options
from workup.dataset import Dataset, prepare
from workup.engine import Engine
from workup.engine.cost import Cost
from workup.engine.keys import software
from workup.models.own import estimators_in
from workup.predictor.archive import check_savable
from workup.predictor.card import Card
from workup.report.cover import Cover
from workup.report.learners import title
from workup.report.regression.section import RegressionReport
from workup.report.regression.sizes import SizesReport
from workup.report.run import Plan, findings
from workup.report.sections.comparison import ComparisonReport
from workup.report.sections.evidence import Evidence
from workup.report.sections.explanations import ExplanationsReport
from workup.report.sections.stress import StressReport
from workup.report.sections.synthetic import SyntheticReport
from workup.report.verdict import first_verdict
from workup.studies import comparison, explanations, stability, stress, synthetic
from workup.studies.condition import unconfirmed
from workup.studies.final import FinalModel
from workup.studies.regression import points, sizes
from workup.studies.regression.specification import refuse_separation, with_named_pairs
from workup.studies.regression.study import among_regressions
from workup.studies.setup import set_up
from workup.studies.stability import Stability
from workup.studies.validation import ValidationPlan
from workup.studies.validation.saved import training_fingerprint

T = TypeVar("T", StressReport, SyntheticReport, ExplanationsReport)


class Analysis:
    """Making and planning one fits nothing, and refuses every bad table or option."""

    def __init__(self, table: Any, options: Options) -> None:
        is_read = isinstance(table, Dataset)
        dataset = table if is_read else prepare(table, options, aside=options.aside)
        self.setup = set_up(dataset, with_named_pairs(options, dataset.cohort.schema))
        models = self.setup.candidates
        for name in models.savable if options.out else ():
            for estimator in estimators_in(models.plain[name]):
                check_savable(name, estimator)
        self._validation = ValidationPlan.of(self.setup)

    def experiments(self) -> dict[str, list[Experiment]]:
        """By study, if the default model were to be chosen."""
        setup, models = self.setup, self.setup.candidates
        default = models.default or models.savable[0]
        choice = setup.choosing(default, dict.fromkeys([default, *models.plain]))
        plans = {
            ("stress", "stress"): stress.plan,
            ("synthetic", "synthetic"): synthetic.plan,
            ("explain", "explanations"): explanations.plan,
        }
        return {
            "compare": [*comparison.plan(setup), *sizes.plan(setup)],
            "evidence": [*self._validation.experiments(choice), *stability.plan(choice)],
            "score": points.plan(choice),
            **{
                name: plan(choice)
                for (asked, name), plan in plans.items()
                if asked in setup.options.studies
            },
        }

    def plan(self, jobs: int) -> Plan:
        return Plan(Cost.of(self.experiments()), self.setup, jobs)

    def run(self, engine: Engine, on_verdict: Callable[[Cover], None] | None = None) -> Result:
        options = self.setup.options
        refuse_separation(self.setup, engine)
        compared = comparison.study(self.setup, engine)
        if on_verdict:
            on_verdict(first_verdict(compared))
        final = FinalModel.fit(compared.choice, engine)

        def further(name: str, study: Callable[[], T]) -> T | None:
            if name not in options.studies:
                return None
            part = study()
            if options.out:
                _ = part.section  # Laid out while the workers fit for other studies.
            return part

        def evidence() -> tuple[Evidence, Evidence]:
            """Of the saved model, and of the regression."""
            regressions = among_regressions(compared, engine)
            is_saved = regressions is compared
            printed = final if is_saved else FinalModel.fit(regressions.choice, engine)
            validations = self._validation.study(compared, final, engine)
            saved = Evidence(final, validations, stability.study(compared, engine), printed)
            if is_saved:
                return saved, saved
            validations = self._validation.study(regressions, printed, engine)
            return saved, Evidence(printed, validations, Stability(None, None), printed)

        def intervals() -> None:
            if options.out:
                _ = compared.rows  # The report needs every one, and they are cached.

        stressed, synthesised, explained, (shown, printed), by_size, _ = engine.side_by_side(
            lambda: further("stress", lambda: StressReport(stress.study(compared, engine))),
            lambda: further(
                "synthetic", lambda: SyntheticReport(synthetic.study(compared, engine))
            ),
            lambda: further(
                "explain", lambda: ExplanationsReport(explanations.study(compared, final, engine))
            ),
            evidence,
            lambda: sizes.study(self.setup, engine),
            intervals,
        )
        score = points.study(printed.validations, engine)
        found = findings(shown)
        condition = unconfirmed(compared, final, explained.numbers if explained else None)
        model, parts = _predictor(shown, found, condition), (stressed, synthesised, explained)
        equation = model
        if printed is not shown:
            condition = unconfirmed(printed.comparison, printed.final, None)
            equation = _predictor(printed, findings(printed), condition)
        path = SizesReport(by_size, printed.comparison) if by_size else None
        regression = RegressionReport(equation, printed, model, score, sizes=path)
        return Result(model, found, ComparisonReport(compared), shown, regression, *parts)


def _predictor(
    evidence: Evidence, found: Sequence[Finding], condition: tuple[str, ...]
) -> Predictor:
    """It asks only for the predictors that it uses."""
    compared, final, validations = evidence.comparison, evidence.final.narrow, evidence.validations
    dataset, options = final.choice.dataset, final.choice.options
    instability = evidence.stability.numbers.instability
    card = Card(
        method=title(compared.chosen.learner),
        patients=dataset.cohort.patients,
        headline=compared.headline.interval,
        signal=compared.shows_signal,
        prevalence=options.prevalence,
        group=dataset.grouping[0],
        group_pattern=dataset.grouping[1],
        libraries={name: version for name, version in software().items() if name != "workup"},
        warnings=tuple(finding.message for finding in found if finding.level == "warning"),
        development=compared.development,
        validations=tuple(each.summary for each in validations.elsewhere),
        sites=validations.sites.summary if validations.sites else None,
        drop=validations.drop,
        condition=condition,
        fingerprint=training_fingerprint(dataset),
    )
    trained = (
        dataset.cohort.schema,
        dataset.profile,
        final.saved,
        compared.threshold,
        final.background,
    )
    return Predictor(
        compared.chosen.name, *trained, card, instability.range if instability else None
    )
