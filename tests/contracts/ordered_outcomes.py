"""Simulated patients whose outcome is a number, or a level."""

from dataclasses import replace

import numpy as np

from tests.simulate import cohort
from workup.core.schema import Column
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.number.outcome import Continuous
from workup.outcomes.ordered.outcome import Ordered


def numbers(n, seed=0):
    rows = cohort(n, seed=seed)
    signal = 3 * np.nan_to_num(rows.x[:, 0]) + np.nan_to_num(rows.x[:, 1])
    y = signal + np.random.default_rng(seed + 1000).normal(size=n)
    outcome = Continuous(Column("outcome"), (-2.0, 0.0, 2.0))
    return replace(rows, schema=replace(rows.schema, outcome=outcome), y=y)


def levels(n, seed=0, count=4, signal=3, gaps=0.05):
    """The odds are proportional."""
    rows, labels = cohort(n, count, gaps, signal, seed), tuple(map(str, range(count)))
    outcome = Ordered(Classes("outcome", labels), labels, count // 2)
    return replace(rows, schema=replace(rows.schema, outcome=outcome))


def written(link, columns):
    """What a link's `written` expressions give."""
    known = {"exp": np.exp, "ln": np.log, "min": np.minimum, "max": np.maximum}
    symbols = {f"c{k}": column for k, column in enumerate(columns.T)}
    known |= symbols

    def let(name, expression):
        symbol = f"{name}{len(known)}"
        known[symbol] = eval(expression, known)
        return symbol

    return np.column_stack([eval(each, known) for each in link.written(list(symbols), let)])
