"""A model's parts as JSON and named files, with no pickle.

workup's own dataclasses are stored by tag and field, boosters in their libraries' own stable
formats, and any other estimator by skops.
"""

import io
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from workup.core.errors import ModelError
from workup.models.family import library
from workup.predictor.parts import PARTS, TAGS

TRUSTED = frozenset({"numpy.dtype", "sklearn.neural_network._stochastic_optimizers.AdamOptimizer"})
"""Beyond the types that skops itself trusts. The optimiser is in format 1's perceptrons."""


class Writer:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not np.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, tuple):
            return [self(item) for item in value]
        if isinstance(value, list):
            return {"list": [self(item) for item in value]}
        if isinstance(value, Mapping):
            return {"dict": [[self(key), self(item)] for key, item in value.items()]}
        if tag := TAGS.get(type(value)):
            return {
                "part": tag,
                "fields": {f.name: self(getattr(value, f.name)) for f in fields(value)},
            }
        kind, content = _as_file(value)
        path = f"parts/{len(self.files)}.{kind}"
        self.files[path] = content
        return {"file": path}


def _as_file(value: Any) -> tuple[str, bytes]:
    booster = type(value).__module__.partition(".")[0] if type(value).__name__ == "Booster" else ""
    if isinstance(value, bytes):
        return "bin", value
    if isinstance(value, np.ndarray):
        stream = io.BytesIO()
        np.save(stream, value, allow_pickle=False)
        return "npy", stream.getvalue()
    if booster == "lightgbm":
        return "lightgbm", value.model_to_string().encode()
    if booster == "xgboost":
        return "xgboost", bytes(value.save_raw("ubj"))
    import skops.io

    return "skops", skops.io.dumps(value)


class Reader:
    """`trusted` names further types that skops may build; None trusts all, for our own bytes."""

    def __init__(self, read: Callable[[str], bytes], trusted: Collection[str] | None) -> None:
        self._read = read
        self._trusted = trusted

    def __call__(self, stored: Any) -> Any:
        match stored:
            case list():
                return tuple(map(self, stored))
            case {"float": text}:
                return float(text)
            case {"list": items}:
                return list(map(self, items))
            case {"dict": pairs}:
                return dict(map(self, pairs))
            case {"part": tag} if tag not in PARTS:
                raise ValueError(f"{tag} is no part of a model")
            case {"part": tag, "fields": kept}:
                return PARTS[tag](**{field: self(value) for field, value in kept.items()})
            case {"file": path}:
                return self._from_file(path.rpartition(".")[2], self._read(path))
        return stored

    def _from_file(self, kind: str, content: bytes) -> Any:
        match kind:
            case "bin":
                return content
            case "npy":
                return np.load(io.BytesIO(content), allow_pickle=False)
            case "lightgbm":
                return library("lightgbm").Booster(model_str=content.decode())
            case "xgboost":
                return library("xgboost").Booster({"nthread": 1}, model_file=bytearray(content))
        import skops.io

        needed = skops.io.get_untrusted_types(data=content)
        if self._trusted is not None and (
            unknown := sorted(set(needed) - {*TRUSTED, *self._trusted})
        ):
            raise ModelError(
                f"This model holds types that workup does not vouch for: {', '.join(unknown)}.",
                hint="Loading them can run their code. If you trust the file, add "
                f"{' '.join(f'--trust {name}' for name in unknown)} (Python: trusted={unknown}).",
            )
        try:
            return skops.io.loads(content, trusted=needed)
        except AttributeError as error:
            raise ModelError(
                f"A class or function of this model cannot be found: {error}.",
                hint="Define it before loading, or keep it in a module that can be imported.",
            ) from error
