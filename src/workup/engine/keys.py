"""Keys that hash what a trial is made of, so that equal work is recognised."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import FunctionType

import numpy as np

LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "lightgbm",
    "xgboost",
    "xgboost-cpu",
    "imbalanced-learn",
    "torch",
    "transformers",
)


@cache
def software() -> dict[str, str]:
    """The versions that can move a figure. workup's own is a hash of its source."""
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source.update(path.read_bytes().replace(b"\r\n", b"\n"))
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in LIBRARIES}
    return {"workup": source.hexdigest()[:12], **{n: d.version for n, d in found.items() if d}}


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


class Keys:
    """Hashes values by content.

    A user's own code may change under the same name, so such an object is equal only to itself,
    and only within this run: its fits are never taken from an earlier one.
    """

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, str]] = {}

    def __call__(self, value: object) -> str:
        if value is None or isinstance(value, str | int | float | bytes | np.generic | Path):
            return repr(value)
        if id(value) not in self._known:
            self._known.setdefault(id(value), (value, self._hash(value)))
        return self._known[id(value)][1]

    def _hash(self, value: object) -> str:
        if isinstance(value, np.ndarray) and value.dtype != object:
            content = hashlib.blake2b(np.ascontiguousarray(value).data).hexdigest()
            return digest(value.dtype.str, str(value.shape), content)
        if isinstance(value, tuple | list):
            return digest("sequence", *map(self, value))
        if isinstance(value, Mapping):
            return digest("mapping", *sorted(self(k) + self(v) for k, v in value.items()))
        named = value if isinstance(value, FunctionType | type) else type(value)
        name = f"{named.__module__}.{named.__qualname__}"
        if name.startswith(("workup.", "sklearn.", "imblearn.", "numpy.")) and "<" not in name:
            if named is value:
                return name
            if is_dataclass(value):
                return digest(name, *(self(getattr(value, f.name)) for f in fields(value)))
            if hasattr(value, "get_params"):
                return digest(name, self(value.get_params(deep=False)))
        return secrets.token_hex(16)
