"""The sizes of a network, and the risks that its weights give. NumPy only."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from workup.core.arrays import Floats
from workup.outcomes.classes.networks.settings import Settings

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Architecture:
    """Layers with ReLU between them. With a `kernel`, the first slides along the columns."""

    width: int
    """Of the input, padded with zeros so that tables of nearly equal width stack."""
    kernel: int
    layers: tuple[tuple[int, int], ...]
    """The inputs and outputs of each. Two classes share one output."""
    rates: tuple[float, ...]
    """The dropout after each layer but the last."""

    @classmethod
    def of(cls, settings: Settings, columns: int, classes: int) -> "Architecture":
        sizes = (*settings.layers, 1 if classes == 2 else classes)
        if not (kernel := settings.kernel):
            width = round_up(max(columns, 1), 8)
            return cls(width, 0, tuple(pairwise((width, *sizes))), settings.rates)
        width = max(columns, kernel)
        dense = pairwise(((width - kernel + 1) * settings.filters, *sizes))
        return cls(width, kernel, ((kernel, settings.filters), *dense), (0.0, *settings.rates))

    @property
    def parameters(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in self.layers)

    @property
    def dropped(self) -> list[int]:
        """How many units of each layer but the last can be dropped."""
        return [n if p else 0 for (_, n), p in zip(self.layers[:-1], self.rates, strict=True)]

    def start(self, prior: Floats, rng: np.random.Generator) -> list[Singles]:
        """Each layer's matrix, then its bias: Glorot's draws, centred on the classes' shares."""
        weights = []
        for inputs, outputs in self.layers:
            limit = np.sqrt(6 / (inputs + outputs))
            weights += [rng.uniform(-limit, limit, (inputs, outputs)), np.zeros((1, outputs))]
        weights[-1] += np.log(prior / prior[0])[-self.layers[-1][1] :]
        return [array.astype(np.float32) for array in weights]


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def padded(inputs: Floats, width: int) -> Singles:
    wide = np.zeros((len(inputs), width), dtype=np.float32)
    wide[:, : inputs.shape[1]] = inputs
    return wide


def scores(weights: Sequence[Singles], inputs: Singles, kernel: int) -> Floats:
    """The last layer's output, in double precision so that no row's depends on its neighbours."""
    signal: Floats = inputs.astype(np.float64)
    if kernel:
        signal = sliding_window_view(signal, kernel, axis=1)
    for matrix, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        signal = np.maximum(signal @ matrix + bias, 0).reshape(len(inputs), -1)
    output: Floats = signal @ weights[-2] + weights[-1]
    return output


def per_class(output: Floats) -> Floats:
    """A score for each class, on the last axis: a single output is the second class's."""
    return np.concatenate([np.zeros_like(output), output], -1) if output.shape[-1] == 1 else output


def risks(output: Floats) -> Floats:
    """The softmax. Importing SciPy's would slow `predict`, which needs no SciPy for a network."""
    each = per_class(output)
    odds = np.exp(each - each.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
