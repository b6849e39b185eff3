"""Train members together, each until it stops."""

from collections.abc import Sequence

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.outcomes.classes.networks.architecture import Singles, per_class, round_up
from workup.outcomes.classes.networks.member import Batch, Member
from workup.outcomes.classes.networks.stack import Stack, one_thread

_DATA_BYTES = 2**27
_PARAMETERS_IN_CACHE = 2**19
_PARAMETERS_ON_GPU = 2**25


def stack_capacity(member: Member, device: str) -> int:
    """How many such members train best in one stack."""
    shape = member.shape
    data = member.length * (4 * shape.width + sum(shape.dropped) + 64)
    parameters = _PARAMETERS_IN_CACHE if device == "cpu" else _PARAMETERS_ON_GPU
    return max(1, min(_DATA_BYTES // data, parameters // shape.parameters))


def train(members: Sequence[Member], device: str) -> None:
    """Leave in each member its weights and its curve. They share a shape, a batch and a length."""
    with one_thread(), np.errstate(invalid="ignore", over="ignore"):
        stack = Stack(members[0].shape, [member.weights for member in members], device)
        while True:
            _until_one_stops(stack, members)
            if not (going := [at for at, member in enumerate(members) if not member.done]):
                return
            stack.keep(going)
            members = [members[at] for at in going]


def _until_one_stops(stack: Stack, members: Sequence[Member]) -> None:
    training = Batch.joined([member.training for member in members], members[0].length)
    most = max(len(member.validation.y) for member in members)
    validation = Batch.joined([member.validation for member in members], round_up(most, 16))
    while not any(member.done for member in members):
        measures = _measures("", _epoch(stack, members, training), training)
        if most:
            measures |= _measures("validation ", stack.outputs(validation.x), validation)
        weights = stack.weights()
        for at, member in enumerate(members):
            names = measures if len(member.validation.y) else ("loss", "accuracy")
            point = {name: round(float(measures[name][at]), 5) for name in names}
            member.record(point, [array[at] for array in weights])


def _epoch(stack: Stack, members: Sequence[Member], rows: Batch) -> Singles:
    """One pass over every member's rows. Gives the output that each row had when it was met."""
    shape, first = stack.shape, members[0]
    order: Ints = np.stack([member.order() for member in members], axis=1)
    order += first.length * np.arange(len(members))[:, None]

    outputs = shape.layers[-1][1]
    targets = np.eye(max(outputs, 2), dtype=np.float32)[:, -outputs:].take(rows.y.take(order), 0)
    shares = rows.weights.take(order)[..., None] / np.float32(first.batch)
    kept = np.zeros((*order.shape, sum(shape.dropped)), dtype=np.uint8)
    if kept.size:
        cuts = np.repeat(np.round(256 * np.array(shape.rates)), shape.dropped).astype(np.uint8)
        for at, member in enumerate(members):
            np.greater_equal(member.noise(), cuts, out=kept.view(bool)[:, at])

    x = rows.x.reshape(-1, shape.width).take(order, 0)
    met = np.empty((order.size, outputs), dtype=np.float32)
    met[order] = stack.epoch(x, targets, shares, kept, first.settings.learning_rate)
    return met.reshape(len(members), first.length, outputs)


def _measures(prefix: str, outputs: Singles, rows: Batch) -> dict[str, Floats]:
    """Each member's weighted cross-entropy and accuracy."""
    scores = np.moveaxis(per_class(outputs.astype(np.float64)), -1, 0).copy()
    scores -= scores.max(0)
    own = np.take_along_axis(scores, rows.y[None], 0)[0]
    measures = {"loss": np.log(np.exp(scores).sum(0)) - own, "accuracy": own == 0}
    weights = rows.weights.astype(np.float64)
    total = np.maximum(weights.sum(1), 1e-12)
    return {prefix + name: (values * weights).sum(1) / total for name, values in measures.items()}
