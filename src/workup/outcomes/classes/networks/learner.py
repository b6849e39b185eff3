"""A network as a learner, and what training it leaves."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from workup.core.arrays import Floats, seed_for
from workup.core.cohort import Cohort
from workup.core.errors import OptionError, nearest
from workup.core.protocols import Failure, Fitted, Job
from workup.models.encoding import Encoder
from workup.models.family import Grid
from workup.outcomes.classes.networks.architecture import (
    Architecture,
    Singles,
    padded,
    risks,
    scores,
)
from workup.outcomes.classes.networks.devices import choose, require
from workup.outcomes.classes.networks.member import Member
from workup.outcomes.classes.networks.settings import DEFAULTS, SPACES, Settings, changed, settable
from workup.outcomes.classes.networks.text import TextEncoder, Weights

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class TrainedNetwork(Fitted):
    encoder: Encoder | TextEncoder
    width: int
    kernel: int
    weights: bytes = field(repr=False)
    """Safetensors: each layer's matrix and bias, named by their place in the network."""
    history: dict[str, Any] = field(repr=False)

    @cached_property
    def _arrays(self) -> list[Singles]:
        require("This model", "safetensors")
        from safetensors.numpy import load

        named = load(self.weights)
        return [named[str(place)] for place in range(len(named))]

    def predict(self, x: Floats) -> Floats:
        if isinstance(self.encoder, TextEncoder):
            return self._risks(x, self.encoder)
        return self.encoder.filled(x).average(self._risks)

    def _risks(self, x: Floats, encode: Callable[[Floats], Floats] = np.asarray) -> Floats:
        output = np.empty((len(x), self._arrays[-1].size))
        for start in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            output[rows] = scores(self._arrays, padded(encode(x[rows]), self.width), self.kernel)
        return risks(output)

    def notes(self) -> Mapping[str, Any]:
        return self.history


@dataclass(frozen=True)
class Network:
    """Make one with `network`."""

    name: str
    settings: Settings = field(repr=False)
    device: str = "auto"
    bert: Weights | None = None
    chosen: tuple[str, ...] = ()
    """The settings that the user gave, which tuning leaves alone."""
    stacks = True

    @property
    def grids(self) -> list[Grid]:
        """The values that tuning tries, by setting."""
        space = dict(SPACES[self.name])
        if self.name == "dnn-small" and len(self.settings.layers) != 2:
            space["dropout"] = SPACES["dnn1"]["dropout"]
        if len(self.settings.dropout) > 1:
            space.pop("layers", None)
        return [{setting: space[setting] for setting in space if setting not in self.chosen}]

    @property
    def described(self) -> dict[str, Any]:
        """Its settings as they may be shared: a folder of weights goes by its name alone."""
        values = {key: getattr(self.settings, key) for key in settable(self.name)}
        return values | ({"weights": self.bert.name} if self.bert else {})

    def using(self, **changes: Any) -> "Network":
        settings = changed(self.name, self.settings, changes)
        found = self.bert
        if settings.weights and (not found or "weights" in changes):
            found = Weights.at(settings.weights)
        chosen = tuple(sorted({*self.chosen, *changes}))
        return replace(self, settings=settings, bert=found, chosen=chosen)

    def seconds(self, rows: int, columns: int) -> float:
        settings = self.settings
        stops = settings.validation and settings.patience
        epochs = min(settings.epochs, 3 * settings.patience) if stops else settings.epochs
        parameters = Architecture.of(settings, 768 if self.bert else columns, 2).parameters
        # The folds share their embeddings, so each pays a part of the cost.
        reading = 1e-4 * rows * min(settings.tokens, 6 * columns)
        return 0.002 + reading + epochs * rows * (3e-7 + 6e-11 * parameters)

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        from workup.outcomes.classes.networks.training import train

        device = choose(self.device)
        results: dict[int, Fitted | Failure] = {}
        for stack in self._stacks(jobs, device):
            train([entry.member for entry in stack], device)
            results |= {entry.place: entry.result() for entry in stack}
        alone = Failure("The training rows hold only one outcome.")
        return [results.get(place, alone) for place in range(len(jobs))]

    def _stacks(self, jobs: Sequence[Job], device: str) -> Iterator[list["_Entry"]]:
        """Jobs of one size, each stack given as soon as it is full so that memory stays small."""
        from workup.outcomes.classes.networks.training import stack_capacity

        filling: dict[object, list[_Entry]] = defaultdict(list)
        for place, job in enumerate(jobs):
            if np.count_nonzero(job.train.counts) < 2:
                continue
            encoder, inputs = self._encoded(job.train, device)
            member = Member(self.settings, job.train, inputs, seed_for(job.seed, self.name))
            size = (member.shape, member.batch, member.length)
            filling[size].append(_Entry(place, encoder, member))
            if len(filling[size]) == stack_capacity(member, device):
                yield filling.pop(size)
        yield from filling.values()

    def _encoded(self, train: Cohort, device: str) -> tuple[Encoder | TextEncoder, Floats]:
        if self.bert:
            return TextEncoder.fit(train, self.bert, self.settings, device)
        encoder = Encoder.fit(train)
        return encoder, encoder.filled(train.x).drawn(train.patient)


@dataclass(frozen=True)
class _Entry:
    place: int
    encoder: Encoder | TextEncoder
    member: Member

    def result(self) -> Fitted | Failure:
        from safetensors.numpy import save

        member = self.member
        if member.diverged:
            return Failure("Training diverged. Lower its learning_rate.")
        history: dict[str, Any] = {"curve": dict(member.curve), "epoch": member.epoch}
        if isinstance(self.encoder, TextEncoder):
            history["rows cut short"] = self.encoder.cut
        weights = save({str(place): array for place, array in enumerate(member.weights)})
        shape = member.shape
        return TrainedNetwork(self.encoder, shape.width, shape.kernel, weights, history)


def network(name: str, device: str = "auto", **settings: Any) -> Network:
    """The network `name`. Whatever would stop it from training is raised here, with its cure."""
    if name not in DEFAULTS:
        raise OptionError(f"There is no network {name!r}.", nearest(name, DEFAULTS))
    require(name, "torch", "safetensors", *(["transformers"] if name == "bert" else []))
    if device != "auto":
        choose(device)
    return Network(name, DEFAULTS[name], device).using(**settings)
