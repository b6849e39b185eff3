"""The findings of the stress tests in plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from workup.core.words import counted, figure, interval, listing, paragraph
from workup.report.card import folds_used
from workup.report.model_names import ModelNames
from workup.studies.setup import Choice
from workup.studies.stress.result import Stress
from workup.studies.stress.tolerance import Tolerance

CHANGE = "+.3f"
WHERE = {"train": "in the training rows", "test": "in new patients", "both": "in all rows"}


@dataclass(frozen=True)
class StressVerdict:
    found: Stress

    @property
    def choice(self) -> Choice:
        return self.found.plan.choice

    @property
    def measure(self) -> str:
        return self.choice.outcome.primary.title

    @property
    def outputs(self) -> str:
        return "risks" if self.choice.outcome.predicts_risks else "predictions"

    @property
    def own(self) -> list[Tolerance]:
        return self.found.chosen_tolerances

    def statement(self, limits: Tolerance, doubt: str = "cannot tell whether it keeps") -> str:
        """Of one model along one series, to follow its name."""
        holds, fails, damages = limits.holds, limits.fails, limits.series.damages
        first = next(damage for damage in damages if damage.level)
        schema = self.choice.cohort.schema
        loss, where = f"{self.choice.options.tolerance:g}", WHERE[limits.series.side]
        within = f"its {self.measure} within {loss}"
        if holds:
            end = (
                ", the most that was tried" if holds is damages[-1] else "; cannot tell beyond that"
            )
            end = f", but not at {fails.amount(schema)}" if fails else end
            if limits.side_effect:
                end += f". At {holds.amount(schema)}, though, {self._harm(*limits.side_effect)}"
            return f"keeps {within} up to {holds.words(schema)} {where}{end}"
        if fails:
            text = f"loses more than {loss} of {self.measure} with {fails.words(schema)} {where}"
            return text if fails is first else f"{text}; cannot tell for less"
        verb = f"{doubt} {within}" if limits.is_scored else f"gives no {self.outputs}"
        return f"{verb} with {first.words(schema)} {where}"

    def _harm(self, measure: str, change: float) -> str:
        if measure == "intercept":
            return (
                f"its {self.outputs} run too {'low' if change > 0 else 'high'}: the calibration "
                f"intercept moves by {figure(change, '+.2f')}"
            )
        if measure == "coverage":
            return f"its prediction intervals miss {-100 * change:.0f} more patients in 100"
        return f"its {measure} falls by {-change:.2f}"

    @property
    def starts(self) -> str:
        """How the figures were moved to agree with the comparison, if that can be seen."""
        most = max(map(abs, self.found.offsets.values()), default=0)
        if most < 0.0005:
            return ""
        return (
            f"Each model’s {self.measure} is shifted as a whole, by {most:.3f} at most, so that "
            "its clean figure is the one in the comparison of models: for the saved model, the "
            "headline. The changes are as measured."
        )

    @property
    def lead(self) -> str:
        """At most two short sentences."""
        if not self.found.signal:
            return (
                "The model showed no signal on clean data, so bad data has little to take from it."
            )
        if len(self.own) < 2:
            return self.overall
        held, failed, unclear = self.found.tally
        tests = f"{len(self.own)} tests with bad data"
        if failed:
            doubt = f"; {unclear} more gave no clear answer" if unclear else ""
            text = f"The model was clearly weakened in {failed} of {tests}{doubt}."
        elif not held:
            text = f"None of {tests} gave a clear answer on how much the model can take."
        elif unclear:
            text = (
                f"The model’s {self.measure} held up in {held} of {tests}; the rest gave no "
                "clear answer."
            )
        else:
            text = f"The model’s {self.measure} held up in all {tests}."
        costliest = listing(self.choice.cohort.schema.titles(self.found.costliest["false"]))
        return paragraph(text, costliest and f"It can least afford errors in {costliest}.")

    @property
    def overall(self) -> str:
        if not self.own:
            return "No damage above level 0 was tried."
        if len(self.own) == 1:
            said = self.statement(self.own[0], doubt="may or may not keep")
            return f"The saved model {said}."
        held, failed, unclear = self.found.tally
        loss, name = self.choice.options.tolerance, self.measure
        parts = {
            f"In {held}, its {name} stayed within {loss:g} of the clean one at every level.": held,
            f"In {failed}, it clearly lost more than {loss:g} of {name} at some level.": failed,
            f"In {unclear}, there was no clear answer.": unclear,
        }
        told = " ".join(text for text, count in parts.items() if count)
        return f"The saved model met {len(self.own)} tests with damaged data. {told}"

    def cautions(self) -> Iterator[str]:
        if not self.found.signal:
            yield (
                "On clean data the saved model cannot be told from chance, so it has little to "
                "lose: holding up under damage does not make it useful."
            )
        if not self.found.trusted:
            yield (
                "The patients, or those of the rarest outcome, are too few for any model to be "
                "shown to hold up."
            )

    def columns(self) -> Iterator[str]:
        table, titles = self.found.columns, self.choice.cohort.schema.titles
        for damage, verb in (("lost", "lose"), ("false", "have wrong")):
            rows = table[table.damage == damage]
            worst = rows.iloc[0]
            change = interval(worst.change, worst.low, worst.high, CHANGE)
            [name] = titles([worst.column])
            if needed := titles(rows.column[rows.change.isna()]):
                yield f"The saved model gives no {self.outputs} with {listing(needed)} {damage}."
            elif costliest := titles(self.found.costliest[damage]):
                tie = "".join(f", though {other} may matter as much" for other in costliest[1:])
                yield (
                    f"The measurement that the saved model can least afford to {verb} is {name}: "
                    f"the {self.measure} changes by {change}{tie}."
                )
            else:
                yield (
                    f"No single measurement is clearly costly to {verb}; the nearest is {name}, "
                    f"which changes the {self.measure} by {change}."
                )

    def ranking(self) -> Iterator[str]:
        ranked, primary = self.found.ranking.dropna(subset="change"), self.choice.outcome.primary
        if len(ranked) > 1:
            best, top = ranked.iloc[0], ranked.nlargest(1, primary.name).iloc[0]
            names = ModelNames(self.choice.candidates.plain)
            ties = names.listing(self.found.ties)
            yield (
                f"Over all damage, {names[best.model]} lost least: its {primary.title} changed by "
                f"{interval(best.change, best.low, best.high, CHANGE)} on average"
                f"{ties and f'; {ties} cannot be told from it'}. The highest mean {primary.title} "
                f"under damage was that of {names[top.model]}, "
                f"{figure(top[primary.name], '.3f')}."
            )

    def importances(self) -> Iterator[str]:
        table = self.found.importances
        if table.empty or not table.damaged_fits.any():
            return
        totals = self.found.fooled("model")
        counts = (
            f"{n:,} of {chances:,} times in {model}" for model, chances, n in totals.itertuples()
        )
        if totals.fooled_fits.any():
            yield (
                f"A false column ranked as important {listing(counts)}: a model’s own importances "
                "are no proof that a column is sound."
            )
        else:
            yield f"No false column ever ranked as important in {listing(totals.index)}."

    def tuning(self) -> Iterator[str]:
        if self.found.recovery:
            cost, gain, left = (self.found.recovery[part] for part in ("cost", "gain", "left"))
            if not cost.high < 0:
                answer = "there was no clear loss to restore"
            elif gain.low > 0:
                answer = (
                    "tuning restores part of it" if left.high < 0 else "tuning may restore it all"
                )
            else:
                answer = (
                    "tuning does not restore it"
                    if left.high < 0
                    else "cannot tell if that restores it"
                )
            yield (
                f"Untuned, the saved model’s {self.measure} changed by {cost:{CHANGE}} on average "
                f"under damage. Tuning then changed it by {gain:{CHANGE}}: {answer}."
            )

    @property
    def suspects(self) -> str:
        count, outcome = len(self.found.suspects), self.choice.outcome
        if "recorded" not in self.found.suspects:
            return (
                "With this kind of outcome, chance can explain any one patient’s record, so none "
                "is singled out as unlikely."
            )
        if not count:
            return f"No recorded outcome is at odds with the held-out {self.outputs}."
        what = (
            "the held-out risks point firmly to another outcome than the recorded one"
            if outcome.predicts_risks
            else "the recorded value lies far outside the held-out prediction interval"
        )
        if count == 1:
            return (
                f"For 1 row, {what}. It may be a true surprise or an error, and is listed under "
                "private/. Check it against the source; deleting it would only flatter the model."
            )
        return (
            f"For {count:,} rows, {what}. Most will be patients who surprised the model, and some "
            "may be errors. They are listed under private/, the least believable first. Check "
            "them against the source; deleting them would only flatter the model."
        )

    def failures(self) -> Iterator[str]:
        curves = self.found.curves
        for row in curves[curves.failure != ""].drop_duplicates(["model", "series"]).itertuples():
            yield f"{row.model} has no score for “{row.damage}” at {row.amount}: {row.failure}."

    def limits(self) -> Iterator[str]:
        """What was sampled or left out."""
        plan, choice = self.found.plan, self.choice
        rows, whole = plan.rows
        if rows < whole:
            yield (
                f"These tests use a random sample of {rows:,} of the {whole:,} rows. A model "
                "trained on all of them usually bears more damage to its training rows; "
                "--stress-rows enlarges the sample."
            )
        if plan.resampling.repeats < choice.resampling.repeats:
            yield (
                f"They use {counted(plan.resampling.repeats, 'repeat')} of the comparison’s "
                f"{choice.resampling.repeats}."
            )
        yield from folds_used(plan.resampling, choice.resampling)
        if others := len(set(choice.ranking) - set(plan.models)):
            yield (
                f"{counted(others, 'other model')} of the comparison met no damage; every model "
                "named in --models does."
            )
        if len(plan.columns) < (width := len(choice.cohort.schema.columns)):
            which = "named" if choice.options.stress_columns else "most related to the outcome"
            yield (
                f"Of {width:,} columns, only the {len(plan.columns)} {which} were lost or made "
                "false singly."
            )
        if choice.options.prevalence:
            yield (
                f"Calibration, {choice.outcome.squared_error.title} and accuracy are for this "
                "table’s own share of cases, not for --prevalence."
            )
