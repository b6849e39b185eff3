"""Each predictor's effect on the scores: the equation's own, and that of an unpenalised refit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.regression import Response
from workup.models.regression.equation import Equation
from workup.models.regression.refit import Design, Refit
from workup.stats import imputation, masking
from workup.studies.regression import contrasts
from workup.studies.regression.contrasts import Contrast

MOST_TERMS = 200
"""Of a refit."""
MOST_PREDICTORS, MOST_CURVES = 500, 16
"""Those that the equation relies on most are listed, and drawn."""
IMPUTATIONS = 20
MOST_INFLATED = 100
"""Past this variance inflation a predictor all but follows from others, as a range does from its
two ends. No patient shows it changing alone, so a refit's figure for that would mean nothing."""


@dataclass(frozen=True, eq=False)
class Refits:
    """For each score, a fit to each of some versions of the same rows."""

    design: Design
    fits: Sequence[Sequence[Refit]]
    patients: int

    def __call__(self, changes: Floats) -> Floats:
        """By score: rows of the effect of each change in the terms, and of its 95% interval."""
        scaled, found = self.design(changes), []
        for fits in self.fits:
            values, variances = np.stack([fit(scaled) for fit in fits], axis=1)
            found.append(imputation.pooled(values, variances, fits[0].freedom))
        return np.array(found)


@dataclass(frozen=True, eq=False)
class Effects:
    equation: Equation
    whole: Cohort
    seed: int = 0
    is_shrunk: bool = True
    """Whether the equation was fitted under a penalty."""

    @cached_property
    def cohort(self) -> Cohort:
        return self.whole.select(self.equation.schema.names)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each score and contrast, on the scale of the score. `remark` says why a figure
        is missing, and `moves` names the predictors that cannot but change along with this one."""
        places = sorted(self.equation.strongest[:MOST_PREDICTORS])
        listed = [c for p in places for c in contrasts.of_predictor(self.equation, self.cohort, p)]
        return self._of(listed)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The same, from each predictor's typical value to points across its range."""
        places = self.equation.strongest[:MOST_CURVES]
        return self._of([c for p in places for c in contrasts.along(self.equation, self.cohort, p)])

    @property
    def events(self) -> int:
        """Or whatever else limits the terms of a regression of this outcome."""
        return self.cohort.schema.outcome.limiting_size(self.cohort)

    @property
    def terms(self) -> int:
        """Those of a refit, in which a category's commonest level has none."""
        source = self.equation.encoder.source
        is_level = ~np.isnan(self.equation.encoder.level)
        is_used = np.isin(np.arange(len(source)), self._used)
        levels, used = (np.bincount(source, rows) for rows in (is_level, is_level & is_used))
        return len(self._used) - int(((levels > 1) & (used == levels)).sum())

    @cached_property
    def gaps(self) -> Bools:
        """The cells to impute. A predictor with an indicator keeps the model's own value."""
        encoder, gaps = self.equation.encoder, np.isnan(self.cohort.x)
        gaps[:, encoder.source[encoder.gap]] = False
        return np.asarray(gaps & ~gaps.all(axis=0))

    @cached_property
    def refits(self) -> Refits | None:
        """To every row, with gaps imputed many times. None where the terms are too many."""
        if not 0 < self.terms < min(self.events, MOST_TERMS):
            return None
        return self._refits(self.cohort, self._imputed() if self.gaps.any() else [self.cohort.x])

    @cached_property
    def complete(self) -> Refits | None:
        """To the rows without a gap, where others have one."""
        rows = self.cohort.take(self.gaps.sum(axis=1) == 0)
        size = len(rows) and rows.schema.outcome.limiting_size(rows)
        if not (self.refits and self.gaps.any() and self.terms < size):
            return None
        return self._refits(rows, [rows.x])

    @cached_property
    def _used(self) -> Ints:
        """Every term of the predictors and interactions that have a coefficient, in the order in
        which a refit prefers them: a finer category before one that it nests in, and a commonest
        level last. Levels that a lasso has merged would otherwise seem to be exactly alike."""
        encoder, whose = self.equation.encoder, self._predictors @ [len(self._typical), 1]
        has_weight = self.equation.regression.coefficients.any(axis=0)
        paired = self._predictors[has_weight].ravel() * (len(self._typical) + 1)
        used = np.flatnonzero(np.isin(whose, np.append(whose[has_weight], paired)))
        encoded = used[used < len(encoder.source)]
        source, level = encoder.source[encoded], encoder.level[encoded]
        is_reference = level == self._typical[source]
        order = np.lexsort((is_reference, source, -np.bincount(encoder.source)[source]))
        return np.concatenate([encoded[order], used[len(encoded) :]])

    @cached_property
    def _predictors(self) -> Ints:
        return self.equation.regression.basis.predictors(self.equation.encoder.source)

    @cached_property
    def _typical(self) -> Floats:
        return contrasts.typical(self.cohort)

    def _response(self, rows: Cohort) -> Response:
        outcome = rows.schema.outcome
        return outcome.response(outcome.learnable(rows.y)[1], np.ones(len(rows)))

    def _imputed(self) -> Iterator[Floats]:
        """The outcome takes part through its residuals, which for a time are the event less the
        cumulative hazard (White and Royston 2009)."""
        cohort, encoder = self.cohort, self.equation.encoder
        nothing, likelihoods = np.zeros(len(cohort)), self._response(cohort).likelihoods
        outcomes = [each.residuals(each.start, nothing)[:, -1] for each in likelihoods]
        z = np.column_stack([encoder(cohort.x), *outcomes, cohort.row_strata])
        z = (z - z.mean(axis=0)) / np.maximum(z.std(axis=0), 1e-12)
        source = np.append(encoder.source, [-1] * (len(outcomes) + 1))
        rng = rng_for(self.seed, "imputation")
        for donor in imputation.donors(z, source, self.gaps, cohort.patient, IMPUTATIONS, rng):
            yield np.take_along_axis(cohort.x, donor, axis=0)

    def _refits(self, rows: Cohort, versions: Iterator[Floats] | list[Floats]) -> Refits:
        design, likelihoods, fits = None, self._response(rows).likelihoods, []
        for terms in map(self.equation.terms, versions):
            design = design or Design.of(terms, self._used)
            fits.append([Refit.of(each, design(terms), rows.patient) for each in likelihoods])
        assert design
        return Refits(design, list(zip(*fits, strict=True)), rows.patients)

    def _of(self, listed: Sequence[Contrast]) -> pd.DataFrame:
        equation, places = self.equation, np.array([c.place for c in listed], np.int64)
        changes, coefficients = self._changes(listed), equation.regression.coefficients
        found = np.full((len(coefficients), 7, len(listed)), np.nan)
        moves: list[tuple[str, ...]] = [()] * len(listed)
        is_free, is_tied = np.ones(len(listed), bool), np.zeros(len(listed), bool)
        if refits := self.refits:
            moves, is_free = self._following(refits.design, changes, places)
            found[:, 1:4] = refits(changes)
            if complete := self.complete:
                is_seen = self._following(complete.design, changes, places)[1]
                found[:, 4:] = np.where(is_seen, complete(changes), np.nan)
            is_tied = self._inflation(refits.design, changes, places) > MOST_INFLATED
            found[:, 1:, is_tied] = np.nan
            changes = changes[:, refits.design.free] @ refits.design.following
        if not equation.regression.link.is_joint:
            found[:, 0] = coefficients @ changes.T
        is_rare = np.array([self._is_rare(contrast) for contrast in listed], bool)
        runs_off = np.isnan(found[:, 1]) & bool(refits)
        causes = [is_rare, ~is_free | is_tied, runs_off]
        remarks = np.select(causes, ["rare", "repeats", "separates"], "")
        found[..., is_rare | ~is_free] = np.nan
        names = [
            "penalised",
            "unpenalised",
            "low",
            "high",
            "complete",
            "complete_low",
            "complete_high",
        ]
        shared = {"predictor": [c.column.name for c in listed], "contrast": listed}
        frames = (
            pd.DataFrame(
                {"score": k, **shared, **dict(zip(names, own, strict=True))}
                | {"remark": remarks[k], "moves": moves}
            )
            for k, own in enumerate(found)
        )
        return pd.concat(frames, ignore_index=True)

    def _changes(self, listed: Sequence[Contrast]) -> Floats:
        """In the terms, with every other predictor at its typical value."""
        corners = [(row, *corner) for row, c in enumerate(listed) for corner in c.corners]
        x, signs = np.tile(self._typical, (len(corners), 1)), np.zeros((len(listed), len(corners)))
        for k, (row, sign, values) in enumerate(corners):
            x[k, list(values)], signs[row, k] = list(values.values()), sign
        return np.asarray(signs @ self.equation.terms(x))

    def _inflation(self, design: Design, changes: Floats, places: Ints) -> Floats:
        """A predictor's own terms include those of any that it interacts with."""
        found, predictors = np.ones(len(places)), self._predictors
        for place in np.unique(places):
            together = predictors[(predictors == place).any(axis=1)]
            own, rows = np.isin(predictors, together).all(axis=1), places == place
            found[rows] = design.inflation(changes[rows], np.asarray(own))
        return found

    def _following(
        self, design: Design, changes: Floats, places: Ints
    ) -> tuple[list[tuple[str, ...]], Bools]:
        """The other predictors that each change takes along, and whether it can be made at all."""
        source, names = self.equation.encoder.source, self.equation.schema.names
        apart = (
            np.abs(changes[:, design.free] @ design.following - changes)[:, : len(source)] > 1e-6
        )
        apart &= np.isin(np.arange(len(source)), self._used)
        moves = [tuple(names[j] for j in np.unique(source[row])) for row in apart]
        is_free = ~(apart & (source == places[:, None])).any(axis=1)
        return [own if free else () for own, free in zip(moves, is_free, strict=True)], is_free

    def _is_rare(self, contrast: Contrast) -> bool:
        """Whether it rests on fewer than five patients."""
        values = self.cohort.x[:, contrast.place]
        if contrast.kind == "gap":
            rows = np.isnan(values)
        elif contrast.column.is_category and not contrast.column.ordered:
            rows = values == contrast.end
        else:
            rows = ~np.isnan(values) & (values != self._typical[contrast.place])
        if masking.is_small(int(np.count_nonzero(np.bincount(self.cohort.patient[rows])))):
            return True
        return contrast.where is not None and any(
            self._patients_with(values) < SMALLEST_GROUP for _, values in contrast.corners
        )

    def _patients_with(self, values: dict[int, float]) -> int:
        """Numbers and ranks lie on a line, and so need no patient at that very value."""
        encoder = self.equation.encoder
        levels = [j for j in values if j in encoder.source[~np.isnan(encoder.level)]]
        rows = (self.cohort.x[:, levels] == [values[j] for j in levels]).all(axis=1)
        return len(np.unique(self.cohort.patient[rows]))
