"""The equation as a function in JavaScript, and the rows on which the page checks it."""

import re

import numpy as np

from workup.checks import novelty
from workup.core.arrays import Floats, rng_for
from workup.models.regression.equation import Equation, Lines
from workup.predictor.archive import PROBES, probe_rows
from workup.predictor.model import SavedModel

_ARITHMETIC = re.compile(r"[\w.,()*/+ -]+", re.ASCII)
"""All that a line may hold. So none can carry a name or a value of the user's."""
_MOST_PROBE_CELLS = 6000
_FEWEST_PROBES = 3
_BLANKED = 0.3


def function(model: SavedModel, equation: Equation) -> str:
    """From the predictors to the `results`, the `decision`, and the standardised values `z` that
    `covariation` is about."""
    outcome, program = model.schema.outcome, equation.program
    results = list(equation.link)[-len(outcome.reported) :]
    last = {"decision": outcome.decision_written(results, model.threshold)}
    shape, places = model.profile.shape, _in_shape(model, equation)
    z = {f"z{k + 1}": novelty.written(shape, k, f"v{j + 1}") for k, j in places.items() if shape}
    values = ", ".join(f"v{j + 1}" for j in range(len(equation.schema.columns)))
    return "\n".join(
        [
            f"function equation([{values}]) {{",
            *(line for times, lines in [*program, (1, last | z)] for line in _block(times, lines)),
            f"return {{ results: [{', '.join(results)}], decision, z: [{', '.join(z)}] }};",
            "}",
        ]
    )


def _block(times: int, lines: Lines) -> list[str]:
    if odd := [line for line in lines.values() if not _ARITHMETIC.fullmatch(line)]:
        raise ValueError(f"{odd[0]} is not arithmetic")
    steps = [f"var {symbol} = {expression};" for symbol, expression in lines.items()]
    return steps if times == 1 else [f"for (let pass = 0; pass < {times}; pass++) {{", *steps, "}"]


def covariation(model: SavedModel, equation: Equation) -> dict[str, object]:
    """The correlations among the function's `z`, and the distance past which a patient is odd."""
    if not (shape := model.profile.shape):
        return {"correlation": [], "limit": 0}
    kept = list(_in_shape(model, equation))
    among = shape.correlation[np.ix_(kept, kept)]
    return {"correlation": among.round(7).tolist(), "limit": shape.limit}


def _in_shape(model: SavedModel, equation: Equation) -> dict[int, int]:
    """By its place in the profile's `shape`, each predictor's place in the equation."""
    used = {model.schema.index(name): j for j, name in enumerate(equation.schema.names)}
    columns = model.profile.shape.columns.tolist() if model.profile.shape else []
    return {k: used[column] for k, column in enumerate(columns) if column in used}


def probes(model: SavedModel, equation: Equation) -> list[dict[str, object]]:
    """The saved model's probe rows, every other one with gaps, and what it predicts for them."""
    outcome, used = model.schema.outcome, list(map(model.schema.index, equation.schema.names))
    count = int(np.clip(_MOST_PROBE_CELLS // len(used), _FEWEST_PROBES, PROBES))
    rows = _short(probe_rows(model)[-count:])
    rows[1::2][rng_for("calculator").random(rows[1::2].shape) < _BLANKED] = np.nan
    predicted = model.fitted.predict(rows)
    results = predicted[:, [view.output for view in outcome.reported]]
    decisions = outcome.decide(predicted, model.threshold).tolist()
    return [
        {"x": x, "results": own} | ({"decision": decision} if outcome.decides else {})
        for x, own, decision in zip(
            rows[:, used].tolist(), results.tolist(), decisions, strict=True
        )
    ]


def _short(rows: Floats) -> Floats:
    return np.array([[float(f"{value:.5g}") for value in row] for row in rows.tolist()])
