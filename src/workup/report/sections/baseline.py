"""The saved model against scores that are already in use."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate, as_rows
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.measure import Scores
from workup.core.outcome import Outcome
from workup.core.words import counted, figure, listing, paragraph
from workup.report.blocks import Block, Figure, Heading, Part, Section, Table, Text
from workup.report.cells import Number, Spec
from workup.report.kinds import wording
from workup.report.learners import method
from workup.report.sections.judgement import predictions
from workup.studies.paired import spread
from workup.studies.validation.baseline import Baseline
from workup.studies.validation.result import offset

Measures = Mapping[str, Mapping[str, Estimate]]
HEADINGS = {"model": "Model", "score": "Existing score", "difference": "Paired difference"}


class BaselineReport(Part[Baseline]):
    """One of `result.evidence.baselines`."""

    def frame(self) -> pd.DataFrame:
        """The model beside the score as refitted."""
        return _rows(self.numbers.measures)

    @property
    def _outcome(self) -> Outcome:
        return self.numbers.comparison.choice.outcome

    @property
    def title(self) -> str:
        return self.labels[self.numbers.score.column]

    @property
    def verdict(self) -> str:
        return self._against(self.title)

    @property
    def defeat(self) -> str:
        """For the first screen: empty unless the model is clearly worse."""
        return self._defeat(self.title)

    def _against(self, existing: str) -> str:
        found, name = self.numbers, self._outcome.primary.title
        model, score, gain = found.primary.values()
        how = "beats" if gain.low > 0 else "loses to" if gain.high < 0 else "was not shown to beat"
        if found.losses and how == "beats":
            how = f"has a higher {name} than"
        return paragraph(
            f"The model {how} {existing}: {name} {figure(model.value)} against "
            f"{figure(score.value)} in the same {counted(found.patients, 'patient')}, a "
            f"difference of {gain:+.3f}.",
            self._on_supplied(existing),
        )

    def _on_supplied(self, existing: str) -> str:
        if self.numbers.lacks_horizon:
            return f"To judge the risks of {existing} as supplied, give their time with --horizon."
        if not (found := self.numbers.as_supplied):
            return ""
        slope, intercept = found["slope"]["score"], found["intercept"]["score"]
        error, way = list(found)[1], offset(intercept, 1)
        model, score, _ = (Number(own.value, self._spec(error)) for own in found[error].values())
        fault = way and f": its {predictions(self._outcome)} are too {way}"
        return (
            f"Taken as supplied, {existing} has a calibration slope of {slope} and an intercept of "
            f"{intercept}{fault}. Its {self._outcome.measures[error].title} is {score}, against "
            f"the model’s {model}."
        )

    def _spec(self, measure: str) -> Spec:
        return wording(self._outcome).decimals.get(measure, ".3f")

    def _defeat(self, existing: str) -> str:
        found, measures = self.numbers, self._outcome.measures
        figures = listing(
            f"{measures[name].title} {Number(own['model'].value, self._spec(name))} against "
            f"{Number(own['score'].value, self._spec(name))}"
            for name, own in found.losses.items()
        )
        how = " as supplied" if found.supplied else ""
        return figures and f"The model is clearly worse than {existing}{how}: {figures}."

    def findings(self) -> Iterator[Finding]:
        column = self.numbers.score.column
        if defeat := self._defeat(column):
            advice = f"Do not replace {column} with this model."
            yield Finding("worse-than-baseline", (column,), defeat, advice)
        level: Any = "note" if self.numbers.primary["difference"].low > 0 else "warning"
        yield Finding("baseline", (column,), self._against(column), level=level)

    @property
    def methods(self) -> str:
        found = self.numbers
        return (
            f"The model was compared with {self.title} by paired differences in "
            f"{counted(found.patients, 'patient')}; a regression on that score alone, in each set "
            f"of training rows, turned it into {predictions(self._outcome)}."
        ) + (" It was also judged as supplied." if found.supplied else "")

    def summary(self) -> dict[str, Any]:
        found, primary = self.numbers, self._outcome.primary.name
        model, score, gain = found.primary.values()
        return {
            "column": found.score.column,
            "patients": found.patients,
            "higher_is_safer": found.turned,
            primary: score.value,
            f"model_{primary}": model.value,
            **spread(gain),
            "measures": self.frame(),
            "as_supplied": _rows(found.as_supplied) if found.supplied else None,
            "worse_in": list(found.losses),
            "verdict": self.verdict,
        }

    def blocks(self, name: str) -> Iterator[Block]:
        """`name` is that of its files."""
        found, whom = self.numbers, "on the held-out patients who have it, with 95% intervals"
        nouns = predictions(self._outcome)
        if supplied := found.supplied:
            of = self._outcome.views[0].subject
            scales = {100: f"the risk of {of} in per cent", 1: f"the risk of {of}"}
            read = scales.get(int(found.score.certainty or 0), f"a prediction of {of}")
            caption = f"{self.title} as supplied, read as {read}, {whom}."
            yield self._table(f"{name}-supplied", caption, found.as_supplied)
            yield Figure(
                f"{name}-calibration",
                f"Can the {nouns} of {self.title} be taken at face value?",
                "The smooth calibration curve with its 95% band, and groups of patients. Under the "
                f"diagonal, the {nouns} are too high.",
                partial(_calibration, supplied, found.comparison.threshold),
            )
        caption = f"{self.title} refitted to these patients, {whom}."
        if found.turned and not supplied:
            caption += f" A higher {self.title} means lower {nouns}."
        yield self._table(name, caption, found.measures)

    def _table(self, name: str, caption: str, measures: Measures) -> Table:
        shown = [
            {"Measure": self._outcome.measures[measure].title}
            | dict.fromkeys(HEADINGS.values(), "")
            | {
                HEADINGS[of]: Number.of(
                    estimate, "+.3f" if of == "difference" else self._spec(measure)
                )
                for of, estimate in own.items()
            }
            for measure, own in measures.items()
        ]
        return Table(name, caption, _rows(measures), pd.DataFrame(shown))


def _rows(measures: Measures) -> pd.DataFrame:
    estimates = {(name, of): e for name, own in measures.items() for of, e in own.items()}
    return as_rows(estimates, "measure", "of")


def _calibration(scores: Scores, threshold: float | None) -> Any:
    return wording(scores.cohort.schema.outcome).calibration(scores, threshold)


def baselines_section(reports: Sequence[BaselineReport]) -> Section:
    outcome = reports[0].numbers.comparison.choice.outcome
    names = ["baseline", *(f"baseline-{n + 1}" for n in range(1, len(reports)))]
    together = _curves("baseline-curves", reports)
    blocks = [*together]
    for name, report in zip(names, reports, strict=True):
        blocks += [Heading(report.title)] if len(reports) > 1 else []
        blocks += [] if together else _curves(f"{name}-curves", [report])
        blocks += report.blocks(name)
    note = (
        f"To refit a score, a regression turns it into {predictions(outcome)} within each fold’s "
        "training rows. Differences are the model’s figure less the score’s: for an error such as "
        f"the {outcome.measures[list(reports[0].numbers.measures)[1]].title}, lower is better."
    )
    title = "Against the score" if len(reports) == 1 else "Against the scores"
    lead = paragraph(*(report.verdict for report in reports))
    return Section(
        "baseline", title, lead, [*blocks, Text(note, "note")], rest="Every measure, side by side"
    )


def _curves(name: str, reports: Sequence[BaselineReport]) -> list[Block]:
    """On the held-out patients who have all these scores; nothing if they are too few."""
    comparison = reports[0].numbers.comparison
    known = np.logical_and.reduce([report.numbers.score.known for report in reports])
    model = reports[0].numbers.model.among(known)
    patients = model.cohort.take(np.unique(model.predictions.resampling.held_out))
    if patients.fewest < SMALLEST_GROUP:
        return []
    lines = {method(comparison.chosen.learner): model}
    for report in reports:
        found = report.numbers
        how = "as supplied" if found.supplied else "refitted"
        lines[f"{report.title}, {how}"] = (found.supplied or found.refitted).among(known)
    blocks = wording(comparison.choice.outcome).side_by_side(name, lines, comparison.threshold)
    if blocks and not known.all():
        which = listing(report.title for report in reports)
        whom = f"The curves are of the {counted(patients.patients, 'patient')} who have {which}."
        blocks.append(Text(whom, "note"))
    return blocks
