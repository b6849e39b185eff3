"""Finished trials on disk, so that an interrupted run goes on from them."""

import json
from pathlib import Path

import numpy as np

from workup.core.experiment import FoldResult
from workup.files import atomic, discard, drafts


class Cache:
    """A file a trial, named by its key. These hold patients' predictions, so they are private."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stored = {path.stem for path in folder.glob("[0-9a-f]" * 32 + ".npz")}
        self._used: set[str] = set()

    def get(self, key: str) -> FoldResult | None:
        """None also for a damaged entry, which the archive's checksums reveal."""
        if key not in self._stored:
            return None
        try:
            with (self._folder / f"{key}.npz").open("rb") as stream, np.load(stream) as entry:
                if entry.zip.testzip():  # NumPy skips the checksum where a shape has shrunk.
                    return None
                about = json.loads(entry["about"].tobytes())
                if about.pop("key") != key:
                    return None
                inspected = {name: entry[f"+{name}"] for name in about.pop("inspected")}
                record = FoldResult(entry["predicted"], inspected=inspected, **about)
        except Exception:  # noqa: BLE001 - damage can raise the error of any decompressor
            return None
        self._used.add(key)
        return record

    def put(self, key: str, record: FoldResult) -> None:
        about = {
            "key": key,
            "fit_seconds": record.fit_seconds,
            "predict_seconds": record.predict_seconds,
            "notes": dict(record.notes),
            "inspected": list(record.inspected),
        }
        arrays = {f"+{name}": values for name, values in record.inspected.items()}
        header = np.frombuffer(json.dumps(about).encode(), dtype=np.uint8)
        with atomic(self._folder / f"{key}.npz", private=True) as stream:
            np.savez(stream, about=header, predicted=record.predicted, allow_pickle=False, **arrays)
        self._stored.add(key)
        self._used.add(key)

    def prune(self) -> None:
        """Remove the entries that this run had no use for, and writes that were cut short."""
        unused = [self._folder / f"{key}.npz" for key in self._stored - self._used]
        discard([*unused, *drafts(self._folder)])
