"""The results of a run's manuscript."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from workup.core.measure import Scores
from workup.core.words import capital, counted, figure, listing, paragraph, percent
from workup.report.blocks import Figure, Table, Text, unfolded
from workup.report.kinds import wording
from workup.report.manuscript import performance
from workup.report.manuscript.document import Blank, Passage, Span
from workup.report.manuscript.outline import Content
from workup.report.manuscript.performance import name_of, quoted
from workup.report.manuscript.prose import InPrint, passage, see, sentences, shows
from workup.report.model_names import ModelNames
from workup.report.run import RunReport
from workup.report.sections.cohort import HIDDEN
from workup.report.sections.evidence import Evidence
from workup.report.sections.methods import Methods

UNMASK = (
    "The table hides figures of very few patients. If the rules for these data allow it, fill "
    "them in from private/characteristics.csv."
)
NOT_MEASURED = "The line for a predictor that was not measured stands for a typical patient."


class DevelopmentResults:
    def __init__(
        self, report: RunReport, methods: Methods, in_print: InPrint, figures: Sequence[Figure]
    ) -> None:
        self._report, self._evidence, self._found = (
            report,
            report.evidence,
            report.evidence.comparison,
        )
        self._methods, self._in_print = methods, in_print
        self._outcome = outcome = report.model.schema.outcome
        self._measure = name_of(outcome, outcome.primary.name)
        self._figures = {each.name: each for each in figures}
        """Those that have not been cited yet."""

    @cached_property
    def content(self) -> Content:
        return {
            "Participants": list(self._participants()),
            "Model development": list(self._development()),
            "Model specification": list(self._specification()),
            "Model performance": list(self._performance()),
            "Model updating": [passage("The model was not updated after validation.")],
        }

    @property
    def final_model(self) -> str:
        used = counted(len(self._report.model.schema.columns), "predictor")
        method = self._methods.names.described(self._found.chosen.name)
        return f"The final model, with {used}, was {method}."

    @property
    def internal(self) -> str:
        score = self._found.headline
        return paragraph(
            f"At internal validation its {self._measure} was {quoted(score, first=True)}.",
            performance.on_chance(self._outcome, score),
        )

    @property
    def across_sites(self) -> str:
        if not (sites := self._evidence.validations.sites):
            return ""
        scores, overall = sites.summary.scores, quoted(sites.summary.overall)
        if len(scores) < 2:
            return (
                f"At the one site large enough to be left out, the {self._measure} was {overall}."
            )
        return (
            f"With each of {len(scores)} sites left out in turn, the {self._measure} ranged from "
            f"{figure(min(scores))} to {figure(max(scores))}, and was {overall} when pooled."
        )

    @property
    def against_scores(self) -> Iterator[str]:
        for each in self._evidence.baselines:
            model, score, gain = each.numbers.primary.values()
            yield (
                f"In the {counted(each.numbers.patients, 'patient')} with a value of {each.title}, "
                f"the {self._measure} was {figure(model.value)} for the model and "
                f"{figure(score.value)} for that score, a difference of {gain:+.3f}."
            )

    def _figure(self, name: str) -> Figure | None:
        return self._figures.pop(name, None)

    @cached_property
    def _tables(self) -> dict[str, Table]:
        blocks = unfolded([block for own in self._report.sections for block in own.blocks])
        return {block.name: block for block in blocks if isinstance(block, Table)}

    def _participants(self) -> Iterator[Passage]:
        description, table = self._evidence.cohort.numbers, self._tables["characteristics"]
        # Its caption begins with its title.
        title, *notes = sentences(table.caption)
        table = replace(table, caption=paragraph(*notes))
        key = performance.abbreviations(
            self._outcome, ["SD"] if "mean (SD)" in {*table.data["Shown as"]} else []
        )
        complete = (
            f"Every predictor had been measured in {percent(description.complete)} of patients."
        )
        yield passage(
            see(self._methods.patients, self._figure("flow")),
            self._methods.occurrence.text,
            shows(self._in_print.table(table, title, key), "the patients’ characteristics"),
            see(complete, "missing") if description.missing else "",
            [Blank(UNMASK)] if HIDDEN in table.data.to_numpy() else "",
        )

    def _development(self) -> Iterator[Passage]:
        evidence, found, size = self._evidence, self._found, self._evidence.size.summary
        met = "met" if evidence.size.enough else "fell short of"
        simple = " for a model without splines or interactions" if evidence.on_uncounted else ""
        yield passage(
            see(
                f"The sample of {size['patients']:,} patients {met} the required minimum of "
                f"{size['needed']:,}{simple}.",
                "sample-size",
            ),
            self.final_model,
            see(self._on_rivals, "models"),
            self._on_predictors,
        )
        columns = evidence.labels.listing
        yield passage(
            *(
                f"{how} {columns(names)}, {why}the {self._measure} was {quoted(score)}."
                for how, why, scores in (
                    ("Without", "", found.without_columns),
                    ("With the addition of", "which had been set aside, ", found.with_columns),
                )
                for names, score in scores.items()
            )
        )

    @property
    def _on_rivals(self) -> str:
        found = self._found
        if not (others := len(found.choice.ranking) - 1):
            return ""
        ties, names = found.ties, self._methods.names
        better = names.listing(found.better)
        said = "" if better else "Every other model performed worse."
        if len(ties) == 1:
            said = f"{capital(names[ties[0]])} could not be distinguished from it."
        elif ties:
            regression = next(filter(found.choice.is_regression, ties), None)
            said = f"Of the {others} other models, {len(ties)} could not be distinguished from it"
            said += f", including {names[regression]}." if regression else "."
        return paragraph(
            said,
            better and f"{capital(better)} performed better, but would hold patients’ records.",
        )

    @property
    def _on_predictors(self) -> list[Span]:
        explained = self._report.explanations
        if not (explained and explained.numbers.signal and explained.numbers.leading):
            return []
        leading = self._evidence.labels.listing(explained.numbers.leading[:3])
        doubt = ", though that varied between folds" if explained.numbers.is_unstable else ""
        return see(f"Its predictions depended most on {leading}{doubt}.", "importance")

    def _specification(self) -> Iterator[Passage]:
        regression, words = self._report.regression, wording(self._outcome).regression
        lead = "We give the final model in full as an equation."
        if not regression.is_saved:
            own = regression.evidence.comparison
            lead = paragraph(
                "For a model that can be computed by hand, we also present "
                f"{ModelNames.of(own.chosen.learner)}, whose "
                f"{self._measure} was {quoted(own.headline)}.",
                performance.on_chance(self._outcome, own.headline),
                "We give it in full as an equation.",
            )
        checks = [b for b in unfolded(regression.assumptions) if isinstance(b, Text | Table)]
        verdict = paragraph(*(sentences(b.text)[0] for b in checks if isinstance(b, Text)))
        yield passage(
            see(lead, "equation"),
            shows(self._effects, f"the adjusted {words.effect}s"),
            shows(self._figure("predictors"), "how they vary across the values of each predictor"),
            see(verdict, *(b.name for b in checks if isinstance(b, Table))),
        )
        nomograms = [self._figure(name) for name in [*self._figures] if name.startswith("nomogram")]
        yield passage(
            see("The regression was also drawn as a nomogram.", *nomograms) if nomograms else "",
            *self._on_score(),
        )

    @property
    def _effects(self) -> Table | None:
        words = wording(self._outcome).regression
        if not (table := self._tables.get(words.table)):
            return None
        notes = [b.text for b in self._evidence.odds_ratios.blocks if isinstance(b, Text)]
        title = f"Adjusted {words.effect}s in the {words.name} regression model"
        key = performance.abbreviations(self._outcome, ["CI"])
        return self._in_print.table(table, title, *map(self._in_print, notes), key)

    def _on_score(self) -> Iterator[list[Span]]:
        if not (score := self._report.regression.score):
            return
        found, totals = score.numbers, self._tables["score-totals"]
        points = self._in_print.table(self._tables["score-points"], "Points score", NOT_MEASURED)
        how_to_read = totals.caption.partition(" On unseen patients")[0]  # The text has the rest.
        title = "Prediction for each total of the points score"
        totals = self._in_print.table(replace(totals, caption=how_to_read), title)
        used = counted(len(found.score.items), "predictor")
        yield see(f"A points score was derived from the regression, with {used}.", points, totals)
        yield see(
            f"The score’s {self._measure} was {quoted(found.headline)}, a difference of "
            f"{found.difference:+.3f} from the full equation.",
            "score-cost",
        )

    def _performance(self) -> Iterator[Passage]:
        evidence, found = self._evidence, self._found
        parts = zip(found.development.by_view, self._outcome.views, strict=False)
        each = listing((f"{quoted(own)} for {view.label}" for own, view in parts), 10)
        internal = self.internal.replace("its", "the final model’s", 1)
        yield passage(
            performance.leading(internal, self._table, self._figures),
            each and f"By outcome, it was {each}.",
            performance.in_full(found.saved, found.threshold, self._figures).spans,
            *performance.remaining(self._figures),
        )
        for own in evidence.validations.elsewhere:
            yield passage(
                performance.on_validation(own),
                wording(self._outcome).occurrence(own.scores).text,
                *performance.on_fit(own),
            )
        sites = evidence.sites
        yield passage(see(self.across_sites, "sites"), sites.groups.verdict if sites else "")
        yield passage(performance.by_subgroup(evidence.subgroups))
        defeats = (each.defeat for each in evidence.baselines)
        yield passage(see(paragraph(*self.against_scores, *defeats), "baseline"))
        further = {
            "robustness to errors in the data": self._report.stress,
            "training with synthetic data": self._report.synthetic,
        }
        topics = listing(topic for topic, part in further.items() if part)
        yield passage(
            see(self._on_instability, "stability"),
            topics and f"The supplement reports on {topics}.",
        )

    @property
    def _on_instability(self) -> str:
        found = self._evidence.stability.numbers.instability
        if not found:
            return ""
        if not found.range:
            return (
                "Between models developed in different bootstrap samples, a patient’s prediction "
                f"lay {wording(self._outcome).prediction(found.shift)} from its mean on average."
            )
        return (
            "Two models developed in different bootstrap samples disagreed on the decision for "
            f"{found.disagreement:.0%} of patients on average."
        )

    @property
    def _table(self) -> Table:
        regression, found = self._report.regression, self._found
        models: dict[str, Evidence] = {"Final model": self._evidence}
        models |= {} if regression.is_saved else {"Regression model": regression.evidence}
        columns: dict[str, Scores] = {}
        for model, evidence in models.items():
            tests: dict[str, Scores] = {"internal": evidence.comparison.saved}
            tests |= {v.name: v.scores for v in evidence.validations.elsewhere if v.is_independent}
            columns |= {f"{model}, {name} validation": scores for name, scores in tests.items()}
        note = f"Internal validation was by {self._methods.scheme}."
        if len(found.selection.candidates) > 1:
            note += f" There the {self._measure} is corrected for the choice among models."
        whose = "final model" if regression.is_saved else "final model and the regression model"
        return performance.table(f"Performance of the {whose}", columns, found.threshold, note)
