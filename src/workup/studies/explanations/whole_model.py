"""The saved model, described on a sample of the patients. No frame holds one patient's values."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints, PredictFunction, rng_for
from workup.core.cohort import Cohort
from workup.core.outcome import ExactShapley
from workup.core.schema import Schema
from workup.explain.agreement import largest
from workup.explain.background import summarise, usual_values
from workup.explain.curves import ale, what_if
from workup.explain.interaction import interactions
from workup.explain.overview import Probe, correlated, pooled
from workup.explain.shapley import sampled
from workup.explain.similar import is_nominal, one_row_each
from workup.explain.surrogate import cluster_surrogates, surrogate
from workup.predictor.explanation import Explanation
from workup.studies.explanations.budget import MOST_PREDICTORS, Budget
from workup.studies.explanations.examples import believable

_PATIENTS = 2000
_GRID = 14
_LINES = 16


@dataclass(frozen=True, eq=False)
class GlobalExplanation:
    """Every frame has a column `outcome`: the label of each view in turn."""

    model: PredictFunction
    cohort: Cohort
    budget: Budget
    seed: int = 0
    exact: ExactShapley | None = None
    """Takes the place of sampling, for the Shapley values of patients without gaps."""

    @property
    def outcomes(self) -> dict[int, str]:
        return {view.output: view.label for view in self.cohort.schema.outcome.views}

    @cached_property
    def background(self) -> Floats:
        return summarise(self.cohort, self.seed).rows

    @property
    def explained(self) -> int:
        """How many patients have Shapley values."""
        return len(self._shapley)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Mean absolute Shapley values over the outcomes, from the largest."""
        sizes, names = self._sizes[: len(self._players)], self._names(self._players)
        return pd.DataFrame({"predictor": names, "shapley": sizes}).iloc[largest(sizes)]

    @property
    def rest(self) -> float:
        """The same for all predictors beyond the ranking, taken together."""
        return float(self._sizes[len(self._players) :].sum())

    @cached_property
    def dots(self) -> pd.DataFrame:
        """For the beeswarm: see `workup.explain.overview.pooled`."""
        x, values = self._x[: self.explained, self._players], self._shapley[:, : len(self._players)]
        return pd.concat(
            [
                pooled(self._schema, x, values[..., k]).assign(outcome=outcome)
                for k, outcome in self.outcomes.items()
            ],
            ignore_index=True,
        )

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Of the leading predictors. `curve` is "partial dependence", "ALE", or "ICE" for one of
        several made-up patients, whom `line` numbers.

        ALE is centred on the mean risk. A category without an order has none.
        """
        columns = self.cohort.schema.columns
        grids = {j: usual_values(columns[j], self.background[:, j], _GRID) for j in self._leading}
        grids = dict(
            [(j, grid) for j, grid in grids.items() if len(grid) > 1][: self.budget.curves]
        )
        made_up = summarise(self.cohort, self.seed, _LINES).rows
        rows = np.vstack([made_up, self._x[: self.budget.averaged]])
        found = what_if(self.model, rows, list(grids), list(grids.values()))
        records = []
        for (j, grid), risks in zip(grids.items(), found, strict=True):
            column = columns[j]
            lines = [("partial dependence", 0, risks[:, len(made_up) :].mean(axis=1))]
            if not is_nominal(column):
                effect = ale(self.model, self._x[: 10 * self.budget.averaged], j, grid)
                lines.append(("ALE", 0, effect + self._risks.mean(axis=0)))
            lines += [("ICE", line + 1, risks[:, line]) for line in range(len(made_up))]
            records += [
                (outcome, column.name, curve, line, value, column.show(value), risk[k])
                for k, outcome in self.outcomes.items()
                for curve, line, along in lines
                for value, risk in zip(grid, along, strict=True)
            ]
        names = ["outcome", "predictor", "curve", "line", "value", "label", self._quantity]
        return pd.DataFrame(records, columns=names)

    @cached_property
    def interactions(self) -> pd.DataFrame:
        """Friedman's H² for pairs of the leading predictors, from the largest `size`."""
        leading = self._leading[: self.budget.interacting]
        found = interactions(self.model, self._x[: self.budget.crossed], leading)
        records = [
            (outcome, *self._names(np.array(pair)), share[k], size[k])
            for k, outcome in self.outcomes.items()
            for pair, share, size in zip(found.pairs, found.share, found.size, strict=True)
        ]
        table = pd.DataFrame(records, columns=["outcome", "predictor", "other", "h2", "size"])
        return table.sort_values("size", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def surrogates(self) -> pd.DataFrame:
        """A row for each leaf of each tree. `cluster` is 0 for the tree of everyone."""
        x, background = self._x[:, self._players], self.background[:, self._players]
        records = []
        for k, outcome in self.outcomes.items():
            given = (self._schema, x, self._risks[:, k], background)
            trees = [surrogate(*given, seed=self.seed), *cluster_surrogates(*given, seed=self.seed)]
            records += [
                {"outcome": outcome, "cluster": cluster, "who": tree.who, **vars(leaf)}
                | {"fidelity": tree.fidelity, "error": tree.error}
                for cluster, tree in enumerate(trees)
                for leaf in tree.leaves
            ]
        return pd.DataFrame(records).rename(columns={"risk": self._quantity})

    @cached_property
    def correlated(self) -> list[list[str]]:
        """Sets of predictors that share credit: those with a ranked member, the leading first."""
        place = {j: place for place, j in enumerate(self._leading)}
        sets = [
            sorted(members, key=lambda j: place.get(j, len(place)))
            for members in correlated(self.cohort.schema, self._x)
            if place.keys() & members
        ]
        return [self._names(np.array(s)) for s in sorted(sets, key=lambda s: place[s[0]])]

    @cached_property
    def examples(self) -> list[tuple[str, Explanation]]:
        """Made-up patients: one who is `high` in each view, and one `low` if it is alone."""
        schema = self.cohort.schema
        rows = believable(self.background, self.cohort, self._players, self.seed)
        order = np.argsort(self.model(rows), axis=0, kind="stable")
        high, low = order[[-1 - len(rows) // 10, len(rows) // 10]]
        views = schema.outcome.views
        chosen = [("high", high[view.output], view) for view in views]
        chosen += [("low", low[view.output], view) for view in views if len(views) == 1]
        # Each example costs four walks for each row that it is compared with.
        affordable = max(2, self.budget.shapley // 4 // (4 * len(schema.columns)))
        background = self.background
        if len(schema.columns) > MOST_PREDICTORS and affordable < len(background):
            background = summarise(self.cohort, self.seed, affordable).rows
        return [
            (level, Explanation(self.model, schema, rows[row], background, view, exact=self.exact))
            for level, row, view in chosen
        ]

    @property
    def _quantity(self) -> str:
        return self.cohort.schema.outcome.quantity

    @cached_property
    def _x(self) -> Floats:
        """One row a patient, in random order: any first rows are a fair sample."""
        return self.cohort.x[one_row_each(self.cohort, rng_for(self.seed, "portrait"), _PATIENTS)]

    @cached_property
    def _risks(self) -> Floats:
        return self.model(self._x)

    @cached_property
    def _players(self) -> Ints:
        """The columns that get a Shapley value of their own."""
        width = self._x.shape[1]
        if width <= MOST_PREDICTORS:
            return np.arange(width)
        probe = Probe.of(self.cohort, self.budget.shapley // 3, self.seed)
        return largest(probe(self.model), MOST_PREDICTORS)

    @property
    def _schema(self) -> Schema:
        """Of the players alone."""
        schema = self.cohort.schema
        return replace(schema, columns=tuple(schema.columns[j] for j in self._players))

    @cached_property
    def _shapley(self) -> Floats:
        """By (patient, player, output); in a wide table the last player is all the others."""
        players = np.full(self._x.shape[1], len(self._players))
        players[self._players] = np.arange(len(self._players))
        background = summarise(self.cohort, self.seed, self.budget.references).rows
        patients = self.budget.shapley // (2 * len(background) * len(self._players))
        if not self.exact or np.isnan(self.background).any():
            return sampled(self.model, self._x[:patients], background, 1, self.seed, players).values
        # Patients with gaps are sampled. The rows end where those run out, so they stay a fair mix.
        gappy = np.asarray(np.isnan(self._x).any(axis=1))
        gappy = gappy[gappy.cumsum() <= patients]
        x = self._x[: len(gappy)]
        values = np.empty((len(x), players.max() + 1, self._risks.shape[1]))
        if not gappy.all():
            values[~gappy] = self.exact(x[~gappy], self.background, players)
        if gappy.any():
            values[gappy] = sampled(self.model, x[gappy], background, 1, self.seed, players).values
        return values

    @cached_property
    def _sizes(self) -> Floats:
        return np.asarray(np.abs(self._shapley[..., list(self.outcomes)]).mean(axis=(0, 2)))

    @cached_property
    def _leading(self) -> list[int]:
        return [int(j) for j in self._players[largest(self._sizes[: len(self._players)])]]

    def _names(self, columns: Ints) -> list[str]:
        return [self.cohort.schema.columns[j].name for j in columns]
