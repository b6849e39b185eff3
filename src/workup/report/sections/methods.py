"""A methods section, written from what ran. An empty string is something that did not."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from workup import __version__
from workup.core.protocols import Learner
from workup.core.words import counted, listing, paragraph
from workup.models.calibration import Calibrated
from workup.models.own import OnRawColumns, estimators_in
from workup.models.tuning.search import Tuned
from workup.models.vote import Vote
from workup.models.wrappers import Wrapper
from workup.report.card import scheme_in_words
from workup.report.kinds import wording
from workup.report.model_names import NULL_MODEL, ModelNames
from workup.report.outcome_words import OutcomeWords
from workup.report.regression.methods import specified
from workup.report.regression.section import RegressionReport
from workup.report.sections.data_methods import DataMethods, left_out
from workup.report.sections.settings import members, settings_of, settings_table
from workup.studies.calibration import is_prespecified
from workup.studies.candidates import is_regression, keeps_rows
from workup.studies.regression.effects import IMPUTATIONS
from workup.synthesis.catalogue import name_of

FURTHER = {
    "stress": "Robustness was examined by corrupting the training data or the held-out predictors.",
    "synthetic": "Synthetic data were made from training data only, and judged on real patients.",
    "explain": "Predictions were explained by Shapley values and permutation importance.",
}
AUGMENTING = {
    "copula": "synthetic patients from a Gaussian copula",
    "copula-parametric": "synthetic patients from a parametric Gaussian copula",
    "copula-pooled": "synthetic patients from a pooled Gaussian copula",
    "cart": "synthetic patients from sequential decision trees",
    "smote": "SMOTE",
    "adasyn": "ADASYN",
    "oversample": "random oversampling",
    "undersample": "random undersampling",
    "weights": "class weights",
    "bins": "binned copies of the numbers",
}


@dataclass(frozen=True, eq=False)
class Methods(DataMethods):
    regression: RegressionReport | None = None

    @property
    def measure(self) -> str:
        return self.evidence.choice.outcome.primary.title

    @cached_property
    def words(self) -> OutcomeWords:
        return wording(self.evidence.choice.outcome).of_outcome(self.evidence.choice.cohort)

    @cached_property
    def names(self) -> ModelNames:
        return ModelNames(self._learners)

    @property
    def scheme(self) -> str:
        return scheme_in_words(self.evidence.choice.resampling.scheme)

    @property
    def paragraphs(self) -> list[str]:
        parts = [
            [self.eligibility, self.patients, self.outcome, self.rows],
            [self.candidates, self.size, self.cells, self.gaps, self.encoding, self.screening],
            [self.models, self.imbalance, self.recalibration, self.splits, self.choice],
            [self.measures, self.output, self.effects, self.handouts, self.stability],
            [
                self.elsewhere,
                self.sites,
                self.subgroups,
                self.baseline,
                self.further,
                self.software,
            ],
        ]
        return [" ".join(filter(None, sentences)) for sentences in parts]

    @property
    def encoding(self) -> str:
        own = listing(name for name, r in self._learners.items() if isinstance(r, OnRawColumns))
        single = [r for n, r in self._learners.items() if n != NULL_MODEL and not members(r)]
        exempt = [is_prespecified(learner) for learner in single]
        prepared = (
            "Numerical ones were winsorised, log-transformed where positive and skewed, and "
            "standardised, all as learned from the training data"
            f"{', except in the prespecified regression' if any(exempt) else ''}."
        )
        return paragraph(
            "Categorical predictors were coded as indicators, or as ranks if ordered.",
            "" if exempt and all(exempt) else prepared,
            self._splines,
            own and f"Our own pipelines ({own}) prepared their predictors themselves.",
        )

    @property
    def _splines(self) -> str:
        fitted = (*self._learners.values(), self.evidence.printed.choice.plain)
        if not (knots := max(settings_of(learner).get("knots", 0) for learner in fitted)):
            return ""
        most = "" if self.options.tunes else f"up to {knots} "
        return f"Splines were restricted cubic, with {most}knots at quantiles of the training data."

    @property
    def screening(self) -> str:
        return specified(self.evidence.final)

    @property
    def models(self) -> str:
        entries = self.evidence.comparison.entries
        names = "; ".join(map(self.names.described, sorted(entries, key=[*self._learners].index)))
        text = f"We compared {len(entries)} models: " if len(entries) > 1 else "We fitted "
        text = paragraph(f"{text}{names}.", self.words.fitting, self._changed)
        if failed := [name for name, entry in entries.items() if entry.failure]:
            text += f" We could not fit {self.names.listing(failed)} in every fold."
        if tuned := self._wrapped_in(Tuned):
            error = self.evidence.choice.outcome.squared_error.title
            return f"{text} We tuned {self.names.listing(tuned)} by {error} in inner folds."
        learned = self.names.listing(
            name
            for name, learner in self._learners.items()
            if is_regression(learner) and settings_of(learner).get("penalty", 0) is None
        )
        return paragraph(
            text,
            "No model was tuned: settings were fixed, or followed from the training data by rule.",
            learned
            and f"In {learned}, the penalty was learned from those data (a ridge by marginal "
            "likelihood, a lasso by corrected AIC).",
        )

    @property
    def _changed(self) -> str:
        if not self.options.set:
            return ""
        return "Where we changed a default, the table of settings gives the value that was used."

    @property
    def imbalance(self) -> str:
        if self.options.augment is not None:
            name = name_of(self.options.augment)
            return f"The training data alone were augmented by {AUGMENTING.get(name, name)}."
        own = [n for n, r in self._learners.items() if not members(r) and estimators_in(r)]
        apart = f", except as our own estimators ({listing(own)}) may do so" if own else ""
        return f"The training data were neither resampled nor weighted by outcome{apart}."

    @property
    def recalibration(self) -> str:
        sentences, choice = [], self.evidence.choice
        noun = wording(choice.outcome).noun
        if self._wrapped_in(Calibrated):
            whose = "each member of the ensemble" if members(choice.learner) else "each model"
            sentences.append(
                f"The {noun}s of {whose} were recalibrated by a line fitted in inner folds."
            )
        if self.evidence.comparison.has_line:
            sentences.append(
                f"The final model’s {noun}s were recalibrated by a line fitted to its held-out "
                f"predictions, {self.words.line}. In validation, each split’s line was fitted to "
                "its training patients alone."
            )
        if prevalence := self.options.prevalence:
            sentences.append(f"Risks were moved to a true prevalence of {prevalence * 100:.3g}%.")
        return " ".join(sentences)

    @property
    def splits(self) -> str:
        return (
            f"Internal validation used {self.scheme}, stratified by {self.words.strata}. All rows "
            "of a patient stayed on one side of every split, and every fitted step was repeated "
            "within each split."
        )

    @property
    def choice(self) -> str:
        comparison = self.evidence.comparison
        final = "The final model was fitted to all patients."
        names = list(comparison.selection.candidates)
        if len(names) < 2:
            return final
        votes = [name for name in names if isinstance(comparison.entries[name].learner, Vote)]
        rule = f"The model with the highest {self.measure} was chosen"
        if votes:
            rule = (
                f"We chose {self.names[votes[0]]} unless another model’s {self.measure} was higher "
                "beyond chance"
            )
        if kept := [
            n for n, e in comparison.entries.items() if n not in names and keeps_rows(e.learner)
        ]:
            rule += f" (not counting {self.names.listing(kept)}, which would hold patients’ rows)"
        return (
            f"{rule}, and the reported {self.measure} was corrected for that choice by "
            f"bootstrap bias-corrected cross-validation (Tsamardinos et al. 2018). {final}"
        )

    @property
    def measures(self) -> str:
        outcome = self.evidence.choice.outcome
        return paragraph(
            wording(outcome).methods(outcome, self.evidence.comparison.scorer.draws),
            f"For the {self.measure} of the final model and of the regression, the interval came "
            "from the patients left out of each sample, which widens it.",
        )

    @property
    def output(self) -> str:
        comparison, options = self.evidence.comparison, self.options
        if comparison.threshold is None:
            return self.words.output
        why = "the true prevalence" if options.prevalence else self.words.rate
        if isinstance(vote := comparison.chosen.learner, Vote) and vote.hard:
            why = "half of the votes"
        if options.threshold:
            why = "as we specified"
        elif options.sensitivity:
            why = f"set on training rows for a sensitivity of {options.sensitivity * 100:g}%"
        return (
            "The model gives a risk. Patients were classified as positive from a risk of "
            f"{comparison.threshold * 100:.3g}% ({why})."
        )

    @property
    def effects(self) -> str:
        printed, found = self.evidence.printed, self.evidence.odds_ratios.numbers
        words, text = wording(printed.choice.outcome).regression, ""
        if printed is not self.evidence.final:
            text = (
                "For a printed equation we also fitted "
                f"{ModelNames.of(printed.choice.plain)}, validated in the same way."
            )
        if not found.refits:
            return paragraph(text, words.checked)
        pooled = f", pooled over {IMPUTATIONS} imputations that used the outcome (Rubin’s rules)"
        return paragraph(
            text,
            f"The intervals of the adjusted {words.effect}s come from an unpenalised refit of the "
            f"regression {words.refit}{pooled if found.gaps.any() else ''}.",
            words.checked,
        )

    @property
    def handouts(self) -> str:
        if not (regression := self.regression):
            return ""
        return paragraph(
            "Performance by the number of predictors came from forward selection within each split."
            if regression.sizes
            else "",
            "For a points score, categories and round cut-points were chosen by forward selection "
            "to imitate the regression’s linear predictor, and given whole points. Each split "
            "derived its own score."
            if regression.score
            else "",
        )

    @property
    def further(self) -> str:
        return paragraph(*(text for name, text in FURTHER.items() if name in self.options.studies))

    @property
    def stability(self) -> str:
        found = self.evidence.stability.numbers
        refits = found.instability and found.instability.refits
        return paragraph(
            "A learning curve came from refits to successively halved sets of training patients."
            if found.learning
            else "",
            f"Instability was measured by {refits} bootstrap refits." if refits else "",
        )

    @property
    def elsewhere(self) -> str:
        external, temporal, text = (
            self.evidence.validations.external,
            self.evidence.validations.temporal,
            "",
        )
        if external:
            lost = {
                why: n for why, n in external.flow.items() if n and why not in ("read", "scored")
            }
            overlaps = "" if external.is_independent else ", which overlaps the development data"
            text = (
                "For external validation, the final model was applied unchanged to "
                f"{external.cohort.patients:,} patients of another dataset{overlaps}. "
                f"{left_out('its rows', lost)}"
            )
        if temporal:
            text += (
                "For temporal validation, the method chosen on all patients was refitted on the "
                f"earliest {temporal.training_patients:,} patients by "
                f"{self.evidence.labels[temporal.column]}, then scored on the latest "
                f"{temporal.cohort.patients:,}."
            )
        return text.strip()

    @property
    def sites(self) -> str:
        if not (sites := self.evidence.validations.sites):
            return ""
        column = self.evidence.labels[sites.grouping.column]
        is_share = sites.cohort.schema.outcome.primary.by_rank
        scale = "log odds" if is_share else f"log(1 − {self.measure})"
        pooled = f", and pooled the {self.measure} as {scale} with random effects"
        small = len(sites.grouping.labels) > len(sites.within) or min(sites.grouping.codes) < 0
        return (
            f"In internal-external cross-validation by {column}, we left out "
            f"{counted(len(sites.within), 'site')} in turn{pooled if sites.pooled else ''}."
        ) + (" Sites that were too small to be scored were only trained on." if small else "")

    @property
    def subgroups(self) -> str:
        columns = self.evidence.labels.listing(
            groups.grouping.column for groups in self.evidence.validations.subgroups
        )
        return columns and f"The {self.measure} and calibration were also assessed by {columns}."

    @property
    def baseline(self) -> str:
        return paragraph(*(each.methods for each in self.evidence.baselines))

    @property
    def software(self) -> str:
        versions = self.evidence.provenance
        return (
            f"The analysis used workup {__version__}, with Python {versions['python']} and "
            f"scikit-learn {versions['scikit-learn']}, and the random seed {self.options.seed}."
        )

    @property
    def settings(self) -> pd.DataFrame:
        return settings_table(self.evidence.final, self._learners)

    @property
    def _learners(self) -> dict[str, Learner]:
        """Every model, and every member of a vote."""
        plain = self.evidence.choice.candidates.plain.values()
        return {r.name: r for learner in plain for r in (learner, *members(learner))}

    def _wrapped_in(self, kind: type) -> list[str]:
        found = {}
        for learner in self.evidence.choice.candidates.learners.values():
            for inner in members(learner) or (learner,):
                while isinstance(inner, Wrapper) and not isinstance(inner, kind):
                    inner = inner.learner
                found[inner.name] = isinstance(inner, kind)
        return [name for name, is_wrapped in found.items() if is_wrapped]
