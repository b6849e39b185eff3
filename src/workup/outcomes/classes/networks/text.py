"""Rows as sentences, read by a frozen BERT."""

import hashlib
import os
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.schema import Schema
from workup.models.encoding import Encoder
from workup.outcomes.classes.networks.architecture import Singles
from workup.outcomes.classes.networks.devices import choose, require
from workup.outcomes.classes.networks.settings import BERT, Settings

FOLDER_VARIABLE = "WORKUP_BERT"
_FILES = ("config.json", "*.safetensors", "tokenizer.json", "tokenizer_config.json", "vocab.txt")
_ROWS_REMEMBERED = 2**17
_TOKENS_A_BATCH = 2048

_seen: dict[str, Path] = {}
"""Where this process has found each set of weights, by digest."""


@dataclass(frozen=True)
class Weights:
    """Which BERT, told by its content. It is saved with a model, so it holds no path."""

    name: str
    digest: str

    @classmethod
    def at(cls, source: str) -> "Weights":
        """The published BERT, which is downloaded once, or the one in a folder."""
        folder = _published() if source == BERT else Path(source).expanduser().resolve()
        digest = _digest(folder)
        if not digest:
            raise ModelError(
                f"bert.weights is not a folder with a config.json and .safetensors weights: "
                f"{source}.",
                f"Give a folder written by save_pretrained, or leave it out to use {BERT}.",
            )
        _seen[digest] = folder
        weights = cls(BERT if source == BERT else folder.name, digest)
        if source != BERT:
            _reader(weights)  # A user's folder may be damaged: find out before any fit.
        return weights

    def folder(self) -> Path:
        for folder in self._places():
            if _digest(folder) == self.digest:
                _seen[self.digest] = folder
                return folder
        raise ModelError(
            f"This model needs the BERT weights {self.name!r} that it was trained with, and they "
            "were not found or have changed.",
            f"Set the environment variable {FOLDER_VARIABLE} to their folder.",
        )

    def _places(self) -> Iterator[Path]:
        if self.digest in _seen:
            yield _seen[self.digest]
        if FOLDER_VARIABLE in os.environ:
            yield Path(os.environ[FOLDER_VARIABLE])
        yield _published() if self.name == BERT else Path(Path(self.name).name)


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """From raw predictors to the mean of BERT's last layer over a row's tokens, standardised."""

    schema: Schema
    weights: Weights
    tokens: int
    headings: bool
    centre: Floats
    scale: Floats
    cut: float
    """The share of the training rows that were too long to be read whole."""
    filler: Encoder | None = None
    """Fills the gaps before they are put into words."""

    @classmethod
    def fit(
        cls, train: Cohort, weights: Weights, settings: Settings, device: str
    ) -> tuple["TextEncoder", Floats]:
        """The encoder, and the training rows encoded."""
        # This process may be a worker, which has not seen the folder yet.
        _seen.setdefault(weights.digest, Path(settings.weights).expanduser())
        filler = Encoder.fit(train)
        texts = sentences(train.schema, filler.filled_raw(train.x, train.schema), settings.headings)
        read, cut = _reader(weights).read(texts, settings.tokens, device)
        centre, scale = read.mean(0), np.maximum(read.std(0), 1e-6)
        encoder = cls(
            train.schema, weights, settings.tokens, settings.headings, centre, scale, cut, filler
        )
        return encoder, (read - centre) / scale

    def __call__(self, x: Floats) -> Floats:
        x = self.filler.filled_raw(x, self.schema) if self.filler else x
        read, _ = _reader(self.weights).read(sentences(self.schema, x, self.headings), self.tokens)
        return (read - self.centre) / self.scale


def sentences(schema: Schema, x: Floats, headings: bool) -> list[str]:
    """'age 63, sex female, crp not measured', or without headings '63 female not measured'."""
    starts = [f"{name} " if headings else "" for name in schema.names]
    return [
        (", " if headings else " ").join(
            start + column.show(value)
            for start, column, value in zip(starts, schema.columns, row, strict=True)
        )
        for row in x
    ]


class _Reader:
    """A loaded BERT. It learns nothing, so all folds share what it has embedded."""

    def __init__(self, weights: Weights) -> None:
        require("bert", "torch", "transformers")
        from safetensors import SafetensorError
        from transformers import AutoModel, AutoTokenizer, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        folder = weights.folder()
        local = {"local_files_only": True, "trust_remote_code": False}
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder, **local)
            self._model = AutoModel.from_pretrained(
                folder, use_safetensors=True, dtype="float32", **local
            ).eval()
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise ModelError(
                f"The BERT weights {weights.name!r} cannot be loaded ({type(error).__name__}).",
                "Save the model and its tokenizer again with save_pretrained.",
            ) from error
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise ModelError(
                f"The BERT weights {weights.name!r} come without a vocabulary.",
                "Save the tokenizer in the same folder with save_pretrained.",
            )
        self._device = "auto"
        self._known: OrderedDict[bytes, Singles] = OrderedDict()

    def read(self, texts: Sequence[str], tokens: int, device: str = "") -> tuple[Floats, float]:
        """Their embeddings, and the share of them that had more than `tokens` tokens."""
        self._device = device or self._device
        tokens = min(tokens, self._model.config.max_position_embeddings)
        encoded = self._tokenizer(texts, truncation=True, max_length=tokens + 1)["input_ids"]
        cut = float(np.mean([len(ids) > tokens for ids in encoded]))
        keys = [np.array([*ids[:-1][: tokens - 1], ids[-1]], np.int32).tobytes() for ids in encoded]
        self._embed([key for key in dict.fromkeys(keys) if key not in self._known])
        embeddings = np.array([self._known[key] for key in keys], dtype=np.float64)
        while len(self._known) > max(_ROWS_REMEMBERED, 2 * len(keys)):
            self._known.popitem(last=False)
        return embeddings, cut

    def _embed(self, keys: Sequence[bytes]) -> None:
        """Rows of equal length go together, so that no time is spent on padding."""
        import torch

        device = choose(self._device)
        self._model.to(device)
        for _, group in groupby(sorted(keys, key=len), key=len):
            ids = np.stack([np.frombuffer(key, np.int32) for key in group])
            for batch in np.array_split(ids, min(len(ids), -(-ids.size // _TOKENS_A_BATCH))):
                with torch.inference_mode():
                    states = self._model(torch.tensor(batch, device=device).long())[0]
                means = states.mean(1).cpu().numpy()
                self._known.update(zip((row.tobytes() for row in batch), means, strict=True))


_reader = lru_cache(maxsize=1)(_Reader)


@cache
def _published() -> Path:
    """The folder of the published weights: the cached one, or else a download."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(BERT, name.replace("*", "model")) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    try:
        return Path(snapshot_download(BERT, allow_patterns=list(_FILES)))
    except OSError as error:
        raise ModelError(
            f"The weights of {BERT} (440 MB) are not on this machine and could not be downloaded.",
            "Connect to the internet once, or copy them to a folder: name it with "
            f"--set bert.weights=FOLDER to train, or in {FOLDER_VARIABLE} to use a saved model.",
        ) from error


def _digest(folder: Path) -> str:
    """Of the model and the tokenizer in a folder; empty if it has no model."""
    if not (any(folder.glob("*.safetensors")) and (folder / "config.json").is_file()):
        return ""
    files = sorted(file for pattern in _FILES for file in folder.glob(pattern))
    digests = "".join(_file_digest(file, file.stat().st_mtime_ns) for file in files)
    return hashlib.sha256(digests.encode()).hexdigest()


@cache
def _file_digest(file: Path, _changed: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
