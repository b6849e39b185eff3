"""The model file: a zip archive with a manifest. docs/reference/files.md has the format."""

import io
import json
import warnings
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from workup import __version__
from workup.core.arrays import Floats, rng_for
from workup.core.errors import ModelError, WorkupError
from workup.files import AnyPath
from workup.predictor.codec import Reader, Writer
from workup.predictor.model import SavedModel
from workup.predictor.upgrade import UPGRADES

FORMAT = 2
PROBES = 24
TOLERANCE = 1e-5
MOST_BYTES = 2**31


def pack(model: SavedModel) -> bytes:
    """The file's content, which has been read back once to prove that it opens."""
    write, stream, probes = Writer(), io.BytesIO(), probe_rows(model)
    manifest = {
        "format": FORMAT,
        "workup": __version__,
        "model": model.name,
        "target": model.schema.target,
        "classes": model.schema.outcome.labels,
        "predictors": model.schema.names,
        "libraries": dict(model.card.libraries),
    }
    try:
        content = write(
            {
                "model": SavedModel(*(getattr(model, part.name) for part in fields(SavedModel))),
                "probes": probes,
                "risks": model.fitted.predict(probes),
            }
        )
        documents: dict[str, str | bytes] = {
            "manifest.json": json.dumps(manifest, indent=2),
            "model.json": json.dumps(content),
        }
        with zipfile.ZipFile(stream, "w") as archive:
            for name, data in (documents | write.files).items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        _unpack(stream, "The model", trusted=None)
    except Exception as error:
        raise _unsavable(model.name, error) from error
    return stream.getvalue()


def check_savable(name: str, estimator: object) -> None:
    """Before any fitting: whether a user's estimator comes back from a file."""
    write = Writer()
    try:
        stored = write(estimator)
        Reader(write.files.__getitem__, None)(stored)
    except Exception as error:
        raise _unsavable(name, error) from error


def _unsavable(name: str, error: Exception) -> ModelError:
    cause = str(getattr(error, "message", error)).rstrip(".")
    return ModelError(
        f"The model {name!r} cannot be saved ({cause}).",
        hint="Its classes and functions must be importable by name (no lambda, no local class), "
        "and it can hold no lock, open file or connection.",
    )


def unpack(path: AnyPath, trusted: Iterable[str | type] = ()) -> SavedModel:
    """Open a saved model, and check that it still gives the risks that it gave when saved."""
    given: Any = trusted if isinstance(trusted, list | tuple | set) else [trusted]
    names = {f"{t.__module__}.{t.__name__}" if hasattr(t, "__name__") else str(t) for t in given}
    try:
        stream = Path(path).open("rb")  # noqa: SIM115
    except (OSError, TypeError) as error:
        cause = f"Could not open {path}: {getattr(error, 'strerror', 'it is not a path')}."
        raise ModelError(cause, "Give the model.workup that a run wrote.") from error
    try:
        with stream:
            return _unpack(stream, str(path), names)
    except WorkupError:
        raise
    except ImportError as error:
        raise ModelError(
            f"{path} needs the module {error.name}, which is not installed.",
            hint="Install it, or put it on PYTHONPATH.",
        ) from error
    except Exception as error:  # Damage can surface as any error of any library that reads a part.
        raise ModelError(
            f"{path} is damaged, or is not a workup model ({error}).",
            hint="Copy it again from where it was made, or repeat the run.",
        ) from error


def _unpack(stream: BinaryIO, name: str, trusted: Collection[str] | None) -> SavedModel:
    with zipfile.ZipFile(stream) as archive, warnings.catch_warnings(action="ignore"):
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise ValueError("it unpacks to more than 2 GiB")
        manifest = json.loads(archive.read("manifest.json"))
        if manifest["format"] > FORMAT:
            raise ModelError(
                f"{name} has format {manifest['format']}, and this workup reads up to {FORMAT}.",
                hint="Upgrade workup.",
            )
        stored = json.loads(archive.read("model.json"))
        for earlier in range(manifest["format"], FORMAT):
            stored = UPGRADES[earlier](stored)
        content = Reader(archive.read, trusted)(stored)
        model: SavedModel = content["model"]
        moved = np.abs(model.fitted.predict(content["probes"]) - content["risks"]).max()
    if not moved <= TOLERANCE:
        made_with = ", ".join(f"{lib} {version}" for lib, version in manifest["libraries"].items())
        raise ModelError(
            f"{name} no longer gives the risks that it gave when saved: one moved by {moved:.2g}.",
            hint=f"Install the libraries that it was made with ({made_with}), or repeat the run.",
        )
    return model


def probe_rows(model: SavedModel) -> Floats:
    """Made-up rows across each column's range, some with gaps."""
    rng = rng_for("probes")
    summaries = model.background.rows
    rows = summaries[rng.integers(len(summaries), size=PROBES)]
    for values, column in zip(rows[PROBES // 3 :].T, model.schema.columns, strict=True):
        if column.is_category:
            values[:] = rng.integers(len(column.levels), size=len(values))
        elif np.isfinite(column.high - column.low):
            values[:] = rng.uniform(column.low, column.high, len(values))
    gaps = rng.random(rows.shape) < 0.1
    rows[gaps & np.isnan(summaries).any(axis=0)] = np.nan
    return rows
