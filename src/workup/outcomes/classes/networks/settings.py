"""The five networks, and what can be set on each."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from workup.core.errors import OptionError, nearest

BERT = "google-bert/bert-base-uncased"


@dataclass(frozen=True)
class Settings:
    """docs/reference/models.md describes each."""

    layers: tuple[int, ...]
    dropout: tuple[float, ...] = (0.0,)
    learning_rate: float = 0.001
    epochs: int = 200
    batch: int = 0
    validation: float = 0.2
    patience: int = 10
    filters: int = 0
    kernel: int = 0
    weights: str = ""
    tokens: int = 0
    headings: bool = True

    @property
    def rates(self) -> tuple[float, ...]:
        """The dropout after each hidden layer. A single rate spares the last of several."""
        if len(self.dropout) == len(self.layers):
            return self.dropout
        return (*self.dropout * (len(self.layers) - 1), 0.0)

    def batch_for(self, rows: int) -> int:
        """Unless set, a power of two that gives about 16 steps an epoch, from 8 to 512."""
        return self.batch or int(2 ** min(max(round(math.log2(rows / 16)), 3), 9))


DEFAULTS = {
    "dnn-small": Settings((16, 8), learning_rate=0.003),
    "dnn1": Settings((32, 16, 8), learning_rate=0.003),
    "dnn2": Settings((256, 128, 64, 32), (0.3,)),
    "cnn": Settings((128, 64), (0.3,), filters=32, kernel=3),
    "bert": Settings((128, 64), (0.3,), weights=BERT, tokens=512),
}
NETWORKS = tuple(DEFAULTS)

_DROPOUTS = (0.1, 0.2, 0.3, 0.4, 0.5)
_STEPS = (0.0001, 0.001, 0.01)
_DENSE = {
    "layers": ((8,), (32, 16, 8), (256, 8), (128, 64), (256, 128, 64, 32)),
    "dropout": (0.0, 0.3),
    "learning_rate": (0.001, 0.01),
}
SPACES: dict[str, dict[str, tuple[Any, ...]]] = {
    "dnn-small": {"dropout": ((0.0, 0.0), *product(_DROPOUTS, repeat=2)), "learning_rate": _STEPS},
    "dnn1": _DENSE,
    "dnn2": _DENSE,
    "cnn": {"kernel": (3, 5, 7), "dropout": _DROPOUTS, "learning_rate": _STEPS},
    "bert": {"dropout": _DROPOUTS, "learning_rate": (0.001, 0.01, 0.1)},
}


def _number(kind: type, allowed: Callable[[float], bool]) -> Callable[[Any], Any]:
    def parse(value: Any) -> Any:
        number = float(value)
        if not (math.isfinite(number) and kind(number) == number and allowed(number)):
            raise ValueError(value)
        return kind(number)

    return parse


def _several(parse_one: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def parse(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = value.strip("[]()").split(",")
        first, *rest = value if isinstance(value, Iterable) else [value]
        return tuple(map(parse_one, (first, *rest)))

    return parse


def _switch(value: Any) -> bool:
    return bool(("false", "true").index(str(value).lower()))


_COUNT = (_number(int, lambda n: n >= 1), "a whole number from 1 up")
_COUNT_OR_OFF = (_number(int, lambda n: n >= 0), "a whole number from 0 up")
_SHARE = _number(float, lambda p: 0 <= p <= 0.9)
_RULES = {
    "layers": (_several(_COUNT[0]), "the units of each hidden layer, such as 64,32"),
    "dropout": (_several(_SHARE), "a rate from 0 to 0.9, or one for each hidden layer"),
    "learning_rate": (_number(float, lambda step: step > 0), "a number above 0, such as 0.001"),
    "epochs": _COUNT,
    "batch": _COUNT_OR_OFF,
    "validation": (_SHARE, "a share of the training patients from 0 to 0.9"),
    "patience": _COUNT_OR_OFF,
}
_OWN_RULES = {
    "cnn": {"filters": _COUNT, "kernel": _COUNT},
    "bert": {
        "weights": (str, "a folder"),
        "tokens": (_number(int, lambda n: n >= 3), "a whole number from 3 up"),
        "headings": (_switch, "true or false"),
    },
}


def settable(name: str) -> dict[str, Any]:
    """For each setting of a network, how to read a value and what to ask for instead."""
    return {**_RULES, **_OWN_RULES.get(name, {})}


def changed(name: str, settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """`settings` with the user's values, which may be text, checked."""
    rules = settable(name)
    for key, value in changes.items():
        if key not in rules:
            raise OptionError(f"{name} has no setting {key!r}.", nearest(key, rules))
        parse, wanted = rules[key]
        try:
            settings = replace(settings, **{key: parse(value)})
        except (TypeError, ValueError):
            raise OptionError(f"{name}.{key} cannot be {value!r}.", f"Give {wanted}.") from None
    if len(settings.dropout) not in (1, len(settings.layers)):
        raise OptionError(
            f"{name} has {len(settings.dropout)} dropout rates, but its layers are "
            f"{','.join(map(str, settings.layers))}.",
            "Give one rate, or one for each hidden layer.",
        )
    return settings
