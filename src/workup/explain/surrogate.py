"""Surrogate trees, which imitate the model for everyone and for each cluster of similar patients.

The tree may ask only about values of the background, so no cut lies between two real patients,
and each of its leaves holds at least five patients. Give it one row a patient.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

from workup.core.arrays import Bools, Floats, Ints
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column, Schema
from workup.core.words import listing
from workup.explain.agreement import largest
from workup.explain.background import usual_values
from workup.explain.lime import span
from workup.explain.similar import points, ranks

_SMALLEST_CLUSTER = 4 * SMALLEST_GROUP


@dataclass(frozen=True)
class Leaf:
    rule: str
    patients: int
    risk: float
    """The model's mean risk for them."""


@dataclass(frozen=True)
class Surrogate:
    who: str
    leaves: tuple[Leaf, ...]
    fidelity: float
    """R² against the model's risks, for patients that the tree was not grown on."""
    error: float
    """The mean distance from those risks."""


@dataclass(frozen=True)
class _Question:
    """Is a number above `value`? Is a category `value`? With NaN: is it a gap?"""

    index: int
    column: Column
    value: float

    def answers(self, x: Floats) -> Bools:
        own = x[:, self.index]
        if np.isnan(self.value):
            return np.isnan(own)
        return np.asarray(own == self.value if self.column.is_category else own > self.value)


def surrogate(
    schema: Schema, x: Floats, risks: Floats, background: Floats, seed: int = 0
) -> Surrogate:
    """A tree of depth 3 fitted to `risks`, which the model gave for one outcome to the rows `x`."""
    return _grow("everyone", _questions(schema, background), x, risks, 3, seed)


def cluster_surrogates(
    schema: Schema, x: Floats, risks: Floats, background: Floats, clusters: int = 3, seed: int = 0
) -> list[Surrogate]:
    """A tree of depth 2 for each k-means cluster; fewer clusters where one would be tiny."""
    located, _ = points(schema, x)
    questions = _questions(schema, background)
    for count in range(min(clusters, len(np.unique(located, axis=0))), 1, -1):
        labels = KMeans(count, n_init=3, random_state=seed).fit_predict(located)
        sizes = np.bincount(labels, minlength=count)
        if sizes.min() >= _SMALLEST_CLUSTER:
            rows = [labels == k for k in np.argsort(-sizes, kind="stable")]
            return [_grow(_traits(schema, x, m), questions, x[m], risks[m], 2, seed) for m in rows]
    return []


def _questions(schema: Schema, background: Floats) -> list[_Question]:
    return [
        _Question(index, column, value)
        for index, column in enumerate(schema.columns)
        for value in (*usual_values(column, background[:, index], 16), np.nan)
    ]


def _grow(
    who: str, questions: list[_Question], x: Floats, risks: Floats, depth: int, seed: int
) -> Surrogate:
    answers = np.column_stack([question.answers(x) for question in questions])
    # The tiny gain is there to keep rounding errors from being split on, whatever the unit.
    unit = np.abs(risks).max() or 1
    tree = DecisionTreeRegressor(
        max_depth=depth,
        min_samples_leaf=max(SMALLEST_GROUP, len(x) // 50),
        min_impurity_decrease=1e-12,
        random_state=seed,
    )
    missed = risks - unit * cross_val_predict(
        tree, answers, risks / unit, cv=KFold(5, shuffle=True, random_state=seed)
    )
    leaf_of = tree.fit(answers, risks / unit).apply(answers)
    leaves = []
    for leaf in np.unique(leaf_of):
        members = np.flatnonzero(leaf_of == leaf)
        asked: Ints = tree.tree_.feature[tree.decision_path(answers[members[:1]]).indices[:-1]]
        path = [(questions[q], bool(answers[members[0], q])) for q in asked]
        leaves.append(Leaf(_rule(path, x[members]), len(members), float(risks[members].mean())))
    fidelity = 1 - np.square(missed).mean() / risks.var() if risks.std() > 1e-10 * unit else np.nan
    ordered = tuple(sorted(leaves, key=lambda leaf: -leaf.risk))
    return Surrogate(who, ordered, float(fidelity), float(np.abs(missed).mean()))


def _rule(path: list[tuple[_Question, bool]], members: Floats) -> str:
    """The answers on the way to a leaf, with those about one column said together."""
    parts = []
    for index, column in {question.index: question.column for question, _ in path}.items():
        said = [(question.value, yes) for question, yes in path if question.index == index]
        has_gaps = int(np.isnan(members[:, index]).sum()) >= SMALLEST_GROUP
        parts.append(f"{column.title} {_answers(column, said, has_gaps)}")
    return "; ".join(parts) or "all"


def _answers(column: Column, said: list[tuple[float, bool]], has_gaps: bool) -> str:
    if any(yes and np.isnan(value) for value, yes in said):
        return "not measured"
    yes = [value for value, answer in said if answer]
    no = [value for value, answer in said if not answer and not np.isnan(value)]
    if not yes and not no:
        return "measured"
    rest = [level for code, level in enumerate(column.levels) if code not in no]
    if not column.is_category:
        words = span(column, max(yes, default=-np.inf), min(no, default=np.inf))
    elif yes or len(rest) == 1:
        words = f"is {column.show(yes[0]) if yes else rest[0]}"
    else:
        return f"is not {' or '.join(map(column.show, no))}"
    return words + (", or not measured" if has_gaps else "")


def _traits(schema: Schema, x: Floats, members: Bools) -> str:
    """The three columns that set a cluster apart most."""
    traits, leads = [], []
    for column, values in zip(schema.columns, x.T, strict=True):
        if column.is_category:
            holds = values[:, None] == np.arange(len(column.levels))
            lead = holds[members].mean(axis=0) - holds[~members].mean(axis=0)
            lead[holds[members].sum(axis=0) < SMALLEST_GROUP] = 0
            traits.append(f"{column.title} more often {column.levels[lead.argmax()]}")
            leads.append(lead.max() / 2)
        else:
            place = ranks(values)
            leads.append(place[members].mean() - place[~members].mean())
            traits.append(f"{'higher' if leads[-1] > 0 else 'lower'} {column.title}")
    return listing(traits[j] for j in largest(np.array(leads), 3) if leads[j]) or "the rest"
