"""Many networks of one shape, trained by the same calls.

Every tensor has the members on its first axis, and no operation mixes them. The gradients are
written out by hand, into one buffer, which lets a single fused call of Adam update everything.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from workup.outcomes.classes.networks.architecture import Architecture, Singles, round_up


class Stack:
    def __init__(
        self, shape: Architecture, starts: Sequence[Sequence[Singles]], device: str
    ) -> None:
        self.shape, self.device = shape, device
        self._steps = torch.zeros((), device=device)
        self._allocate(len(starts))
        for tensor, arrays in zip(self._weights, zip(*starts, strict=True), strict=True):
            tensor.copy_(torch.from_numpy(np.stack(arrays)))

    def _allocate(self, members: int) -> None:
        """Rows of the state: the weights, their gradients, and Adam's two moments."""
        shapes = [(members, n, out) for inputs, out in self.shape.layers for n in (inputs, 1)]
        sizes = [members * n * out for _, n, out in shapes]
        # Whole vectors only: the scalar code for a remainder rounds differently.
        spans = [round_up(size, 64) for size in sizes]
        self._state = torch.zeros(4, sum(spans), device=self.device)
        pieces = zip(torch.split(self._state, spans, 1), sizes, shapes, strict=True)
        self._parts = [span[:, :size].view(4, *shape) for span, size, shape in pieces]
        self._weights = [part[0] for part in self._parts]
        self._gradients = [part[1] for part in self._parts]

    def keep(self, members: Sequence[int]) -> None:
        """Go on with these members only."""
        kept = [part[:, list(members)] for part in self._parts]
        self._allocate(len(members))
        for part, values in zip(self._parts, kept, strict=True):
            part.copy_(values)

    def weights(self) -> list[Singles]:
        return [tensor.cpu().numpy().copy() for tensor in self._weights]

    def epoch(
        self, inputs: Singles, targets: Singles, shares: Singles, kept: np.ndarray, rate: float
    ) -> Singles:
        """One step for each batch, and the outputs met on the way.

        Arrays are steps by members by rows by columns. `shares` weigh the rows of a batch, and
        `kept` is 0 for the units that dropout takes.
        """
        tensors = (torch.from_numpy(a).to(self.device) for a in (inputs, targets, shares, kept))
        outputs = []
        for x, target, share, keep in zip(*tensors, strict=True):
            signals = self._forward(x, keep.split(self.shape.dropped, 2))
            outputs.append(signals.pop())
            self._backward(signals, (_risks(outputs[-1]) - target).mul_(share))
            self._update(rate)
        return torch.stack(outputs).cpu().numpy()

    def outputs(self, inputs: Singles) -> Singles:
        """For members by rows by columns, without dropout."""
        batches = torch.split(torch.from_numpy(inputs).to(self.device), 512, 1)
        return torch.cat([self._forward(x, None)[-1] for x in batches], 1).cpu().numpy()

    def _forward(self, x: Tensor, kept: Sequence[Tensor] | None) -> list[Tensor]:
        """The input of each layer, and then the output of the last."""
        members, rows, _ = x.shape
        signals = [x.unfold(2, self.shape.kernel, 1).flatten(1, 2) if self.shape.kernel else x]
        for layer, rate in enumerate(self.shape.rates):
            signal = self._affine(layer, signals[-1]).relu_().view(members, rows, -1)
            if rate and kept:
                signal.mul_(kept[layer]).mul_(1 / (1 - rate))
            signals.append(signal)
        return [*signals, self._affine(len(self.shape.rates), signals[-1])]

    def _affine(self, layer: int, signal: Tensor) -> Tensor:
        matrix, bias = self._weights[2 * layer : 2 * layer + 2]
        return _product(signal, matrix).add_(bias)

    def _backward(self, signals: Sequence[Tensor], error: Tensor) -> None:
        for layer, signal in reversed(list(enumerate(signals))):
            error = error.view(*signal.shape[:2], -1)
            _product(signal.mT, error, out=self._gradients[2 * layer])
            torch.sum(error, 1, keepdim=True, out=self._gradients[2 * layer + 1])
            if layer:
                # A unit passes its error back if it was above 0, which a dropped one was not.
                error = torch.bmm(error, self._weights[2 * layer].mT).mul_(signal.sign())
                if rate := self.shape.rates[layer - 1]:
                    error.mul_(1 / (1 - rate))

    def _update(self, rate: float) -> None:
        weights, gradients, first, second = ([row] for row in self._state)
        adam(
            weights, gradients, first, second, [], [self._steps], fused=True, lr=rate,
            beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
        )  # fmt: skip


def _product(left: Tensor, right: Tensor, out: Tensor | None = None) -> Tensor:
    if right.shape[2] > 1:
        return torch.bmm(left, right, out=out)
    # For a single column, BLAS sums in another order when a stack has one member.
    return torch.sum(left * right.mT, 2, keepdim=True, out=out)


def _risks(output: Tensor) -> Tensor:
    if output.shape[2] > 1:
        return output.softmax(2)
    # Not `sigmoid`, whose rounding depends on a value's place in the tensor.
    return output.neg().exp_().add_(1).reciprocal_()


@contextmanager
def one_thread() -> Iterator[None]:
    """The engine runs one process a core, and sums split over threads do not repeat exactly."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(threads)
