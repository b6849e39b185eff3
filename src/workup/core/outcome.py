"""What a kind of outcome tells the shared code, which never asks which kind it has."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints, PredictFunction
from workup.core.cohort import Cohort
from workup.core.corruption import Corruption
from workup.core.errors import OptionError
from workup.core.findings import Finding
from workup.core.measure import Measure, View
from workup.core.options import Options
from workup.core.protocols import Fitted, Learner
from workup.core.regression import Link, Response
from workup.core.schema import Column

Y = NDArray[Any]
"""The outcomes of some rows: a vector, or a column for each of several `Outcome.columns`."""
Rewritten = tuple[Column, Floats, Floats]
"""A column of the table, with its values before and after a change."""
ExactShapley = Callable[[Floats, Floats, Ints], Floats]
"""From patients, background rows and each column's player to values by patient, player, output."""


class Outcome(Protocol):
    """A frozen dataclass, saved with the model. Subclass this to inherit the defaults."""

    measures: ClassVar[Mapping[str, Measure]]
    """The first ranks the models: more of it is better, and it has a value at chance.
    Every kind also has a calibration `slope` and `intercept`."""
    squared_error: ClassVar[Measure]
    """The one of them that is the mean squared error of the predictions, by which tuning judges."""
    accuracy: ClassVar[Measure | None] = None
    """The one that is the share of right decisions, where those are of interest."""
    models: ClassVar[tuple[str, ...]]
    """Those that are compared by default. Every kind has `dummy`, which ignores the predictors,
    `spline` and `lasso`."""
    regression: ClassVar[str]
    """The one of them that is its plain regression."""
    further_models: ClassVar[tuple[str, ...]] = ()
    """Those that run only when asked for."""
    further_needs: ClassVar[tuple[str, ...]] = ()
    """The optional modules without which `--models all` leaves those out."""
    voters: ClassVar[tuple[str, ...]]
    corruptions: ClassVar[tuple[Corruption, ...]] = ()
    """The ways in which it is recorded wrongly."""
    predicts_risks: ClassVar[bool] = False
    """Whether every output lies between 0 and 1. Instability is measured on that scale only."""
    writes_labels: ClassVar[bool] = False
    """Whether a synthetic table holds its labels, and not the table's values that they merge."""
    decides: ClassVar[bool] = True
    """Whether a patient is given a decision. Otherwise `decide` only says which stratum it is."""
    has_hard_vote: ClassVar[bool] = True
    """Whether the outputs are the risks of its strata, of which a member can pick the likeliest."""

    @property
    def target(self) -> str: ...

    @property
    def title(self) -> str:
        """What a reader calls it: the user's label for `target`, where there is one."""
        return self.target

    @property
    def columns(self) -> tuple[Column, ...]:
        """Those of the table that hold it."""

    @property
    def has_amount(self) -> bool:
        """Whether one of them is a number. Otherwise `y` is nothing but the stratum."""
        return not all(column.is_category for column in self.columns)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of its strata: the groups by which patients are sampled and counted."""

    @property
    def outputs(self) -> tuple[View, ...]:
        """The columns of a prediction."""

    @property
    def views(self) -> tuple[View, ...]:
        """The outputs that are scored, reported and explained."""
        return self.outputs

    @property
    def reported(self) -> tuple[View, ...]:
        """The outputs that a new patient is given."""
        return self.views

    @property
    def over_time(self) -> Mapping[float, View]:
        """By rising time, the outputs that make a patient's curve, if there is one."""
        return {}

    @property
    def quantity(self) -> str:
        """What a message or a file calls one patient's figure."""
        return "risk" if self.predicts_risks else "prediction"

    @property
    def event(self) -> View | None:
        """The risk on which one acts from a threshold, if there is one."""
        return None

    @property
    def primary(self) -> Measure:
        return next(iter(self.measures.values()))

    def having(self, *names: str) -> list[str]:
        """The primary measure, and those of `names` that it has."""
        return [name for name in (self.primary.name, *names) if name in self.measures]

    # Reading

    def encode(self, table: Any) -> Y:
        """From a `RawTable` of other patients, by the rules of training."""

    def source_columns(
        self, made: Y, real: Y, table: Any, rng: np.random.Generator
    ) -> dict[str, Any]:
        """For made-up outcomes, the columns that the real rows' `RawTable` has in another form
        than `columns`, such as a time in two dates."""
        return {}

    def rewritten(self, table: Any, before: Y, after: Y) -> list[Rewritten]:
        """How the columns of a `RawTable` change when the outcomes of its rows do."""
        return list(zip(self.columns, np.atleast_2d(before.T), np.atleast_2d(after.T), strict=True))

    def strata(self, y: Y) -> Ints:
        """Each row's position in `labels`; -1 where the outcome is not known."""

    def cases(self, y: Y) -> Bools:
        """The rows that had the `event`."""
        return np.zeros(len(y), dtype=bool)

    def scorable(self, y: Y) -> Bools:
        """The rows that the measures can count: for a time, not those who left too soon."""
        return np.ones(len(y), dtype=bool)

    def fewest(self, counts: Ints) -> int:
        """The patients on whom a figure rests, from those in each stratum: the smallest count,
        unless the strata are only bands of one scale, some of which a sample may lack."""
        return int(counts.min())

    def why_unscorable(self, y: Y) -> str:
        """The cure, where these rows are too few for a reason of this kind's own."""
        return ""

    def check_scale(self, y: Y, rate: float) -> None:
        """Refuses other patients' outcomes that seem to be in another unit than training's, whose
        `rate` is given."""
        return

    def rate(self, y: Y, weights: Floats | None = None) -> float:
        """The risk of the `event` among these rows."""
        return float(np.average(self.cases(y), weights=weights))

    def observed(self, y: Y) -> Floats:
        """What a perfect model would predict."""

    def described(self, cohort: Cohort) -> Cohort:
        """The same rows, whose strata are the groups by which a paper describes them."""
        return cohort

    def recorded(self, y: Y) -> dict[str, Any]:
        """In the table's own terms, by heading."""
        return {"outcome": pd.Categorical.from_codes(self.strata(y), self.labels)}

    def limiting_size(self, cohort: Cohort) -> int:
        """What bounds the terms of a regression (Harrell): here, the rarest stratum's patients."""
        return int(cohort.patients_by_stratum.min())

    def summary(self) -> dict[str, Any]:
        """Its `kind`, as `--outcome-kind` names it, and whatever else defines it."""

    def findings(self, cohort: Cohort) -> list[Finding]:
        """What its frequencies mean for the analysis."""
        return []

    def check_options(self, options: Options) -> None:
        """Refuses those that do not apply."""
        for name in ("threshold", "sensitivity", "prevalence", "baseline"):
            is_suited = len(self.views) == 1 if name == "baseline" else self.event
            if getattr(options, name) is not None and not is_suited:
                raise self.lacking_event(f"--{name}")
        if options.voting == "hard" and not self.has_hard_vote:
            raise OptionError(
                f"--voting hard needs classes without an order, and {self.target!r} is none.",
                "Leave out --voting.",
            )

    def lacking_event(self, flag: str) -> OptionError:
        """The refusal of an option that needs an `event`."""
        return OptionError(
            f"{flag} needs an outcome that a patient has or has not, and {self.target!r} is none.",
            f"Leave out {flag}.",
        )

    # Learning

    def learner(self, name: str, what: Any, device: str, /, **settings: Any) -> Learner:
        """`what` is one of its models' names, or a user's own estimator."""

    def learnable(self, y: Y) -> tuple[Ints, Y]:
        """The outputs that these rows can teach, and `y` as a family takes it."""
        return np.arange(len(self.outputs)), y

    def response(self, y: Y, weights: Floats) -> Response:
        """`y`, as `learnable` gave it, for a regression."""

    def for_selection(self, y: Y) -> Y:
        """`y`, as `learnable` gave it, with only what the primary measure rewards. Predictors are
        chosen for this."""
        return y

    def calibration(self, held_out: Floats, y: Y, weight: float = 1.0) -> Link:
        """From a method's predictions for rows that it had not seen. Few rows barely move it.

        `weight` is the patients over the rows. At 0 it corrects nothing, and only fills in what
        the predictions lack, such as an interval.
        """

    def update(self, predicted: Floats, y: Y, weight: float = 1.0) -> Link:
        """As `calibration`, for another population: nothing says that its level is the old one."""
        return self.calibration(predicted, y, weight)

    # Predictions from elsewhere

    @property
    def supplied(self) -> tuple[View, ...]:
        """The outputs of which another source must give a column each."""
        return self.views

    def from_supplied(self, columns: Floats) -> tuple["Outcome", Floats]:
        """Those columns as predictions, and the outcome whose outputs they are."""
        return self, columns

    # Predicting

    def check_predictions(self, predicted: Floats) -> None:
        """Refuses impossible ones."""

    def leading(self, predicted: Floats) -> Ints:
        """For each row, the output to quote."""
        return np.full(len(predicted), self.views[0].output)

    def decide(self, predicted: Floats, threshold: Floats | float | None) -> Ints:
        """The stratum that each prediction points to."""

    def decision_written(self, reported: Sequence[str], threshold: float | None) -> str:
        """`decide` as an expression, given a symbol for each of `reported`. `argmax` is the place
        of the first of its largest arguments."""
        if self.event:
            return f"1 - argmax({reported[0]}, {0.5 if threshold is None else threshold})"
        return f"argmax({', '.join(reported)})"

    def suspects(self, y: Y, predicted: Floats) -> pd.DataFrame:
        """By row, the recorded outcomes that are hardest to believe. `predicted` may have gaps."""
        return pd.DataFrame(index=np.arange(0))

    # Explaining

    def shuffled(
        self, predict: PredictFunction, rows: Cohort, rng: np.random.Generator, times: int
    ) -> Floats:
        """By row, what shuffling each predictor costs the primary measure."""

    def permutation_importance(self, folds: Sequence[tuple[Cohort, Floats]]) -> pd.DataFrame:
        """By predictor, its `fall`, `low` and `high`, from the folds' rows and `shuffled`."""

    def influence(self, train: Cohort, new: Floats) -> Floats:
        """By patient and output: how far leaving the patient out would move the row `new`."""
        raise OptionError(
            f"The influence of single patients cannot be found for {self.target!r}.",
            "A prediction can still be explained by its predictors, with model.explain().",
        )

    def explainable(self, model: Fitted, width: int) -> PredictFunction:
        """`model.predict`, in whichever form is the least work to explain."""
        return model.predict

    def exact_shapley(self, model: Fitted, most_leaves: int) -> ExactShapley | None:
        """Where the model's trees allow it."""
        return None
