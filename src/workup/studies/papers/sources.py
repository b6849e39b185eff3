"""The papers' four public tables: read from a folder, or downloaded once and checked."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import DataError
from workup.core.schema import Column, Schema
from workup.files import write
from workup.outcomes.classes.outcome import Classes

_MOST_BYTES = 2**22


@dataclass(frozen=True)
class Download:
    url: str
    parse: Callable[[bytes], pd.DataFrame]
    sha256: str = ""
    """Of the member, if there is one. Without it, only the table's counts are checked."""
    member: str = ""

    def fetch(self) -> bytes:
        with urlopen(self.url, timeout=30) as response:
            content: bytes = response.read(_MOST_BYTES)
        if not self.member:
            return content
        with zipfile.ZipFile(io.BytesIO(content)).open(self.member) as member:
            return member.read(_MOST_BYTES)

    def matches(self, content: bytes) -> bool:
        return not self.sha256 or hashlib.sha256(content).hexdigest() == self.sha256


@dataclass(frozen=True)
class PublicTable:
    """A table as the papers used it: every predictor a number, and zeros left as they are."""

    file: str
    credit: str
    predictors: tuple[str, ...]
    target: str
    classes: tuple[str, str]
    positive: str
    """How the file writes the second class."""
    rows: int
    cases: int
    download: Download | None = None
    """None for the table that scikit-learn ships."""

    def load(self, folder: Path | None = None) -> Cohort:
        try:
            return self._load(folder)
        except DataError as error:
            raise DataError(
                error.message,
                f"{error.hint} Save the public table, {self.credit}, as {self.file} in the folder "
                "that --data FOLDER names. docs/papers.md lists its columns.".lstrip(),
            ) from error.__cause__

    def _load(self, folder: Path | None) -> Cohort:
        if folder and not folder.is_dir():
            raise DataError(f"--data is {folder}, which is not a folder.")
        if folder and (self.download or (folder / self.file).exists()):
            return self._read(folder / self.file)
        if self.download:
            return self._downloaded(self.download)

        from sklearn.datasets import load_breast_cancer

        x, benign = load_breast_cancer(return_X_y=True)
        table = pd.DataFrame(x, columns=self.predictors)
        return self._cohort(table.assign(diagnosis=np.where(benign, "B", "M")), "scikit-learn")

    def _read(self, path: Path) -> Cohort:
        try:
            table = pd.read_csv(path)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "it is not a CSV table")
            raise DataError(f"Could not read {path}: {cause}.") from error
        return self._cohort(table, str(path))

    def _downloaded(self, download: Download) -> Cohort:
        """Only a table that passed its checks is kept, in the form that --data takes."""
        kept = cache_folder() / self.file
        if kept.exists():
            return self._read(kept)
        try:
            content = download.fetch()
            if not download.matches(content):
                raise DataError(
                    f"The checksum of {download.url} is wrong: the file has changed or was "
                    "damaged on its way, and was not kept.",
                    "Try again. Or:",
                )
            table = download.parse(content).set_axis([*self.predictors, self.target], axis=1)
        except (OSError, HTTPException, zipfile.BadZipFile, KeyError, ValueError) as error:
            raise DataError(
                f"Could not get the table at {download.url} ({getattr(error, 'reason', error)}).",
                "Check the connection. Or:",
            ) from error
        cohort = self._cohort(table, download.url)
        write(kept, table.to_csv(index=False))
        return cohort

    def _cohort(self, table: pd.DataFrame, origin: str) -> Cohort:
        if absent := [name for name in (*self.predictors, self.target) if name not in table]:
            raise DataError(f"{origin} has no column {absent[0]!r}.")
        x = table[list(self.predictors)].apply(pd.to_numeric, errors="coerce").to_numpy(float)
        y = (table[self.target].astype(str) == self.positive).to_numpy(np.int64)
        whole = int(np.isfinite(x).all(axis=1).sum())
        if (len(y), whole, y.sum()) != (self.rows, self.rows, self.cases):
            raise DataError(
                f"{origin} is not the published table: it has {len(y)} rows ({whole} complete) and "
                f"{y.sum()} cases, where that has {self.rows} rows and {self.cases} cases."
            )
        columns = tuple(map(_column, self.predictors, x.T))
        return Cohort(Schema(columns, Classes(self.target, self.classes)), x, y, np.arange(len(y)))


def _column(name: str, values: Floats) -> Column:
    decimals = next((n for n in range(8) if np.allclose(values.round(n), values, 0, 1e-12)), None)
    return Column(name, decimals=decimals)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "workup" / "papers"


def _arff(content: bytes) -> pd.DataFrame:
    from scipy.io.arff import loadarff

    table = pd.DataFrame(loadarff(io.StringIO(content.decode()))[0])
    return table.assign(**{"class": (table["class"] == b"tested_positive").astype(int)})


NUCLEUS = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave points", "symmetry", "fractal_dimension"),
)
_QUESTIONS = {
    "behavior": ("sexualRisk", "eating", "personalHygine"),
    "intention": ("aggregation", "commitment"),
    "attitude": ("consistency", "spontaneity"),
    "norm": ("significantPerson", "fulfillment"),
    "perception": ("vulnerability", "severity"),
    "motivation": ("strength", "willingness"),
    "socialSupport": ("emotionality", "appreciation", "instrumental"),
    "empowerment": ("knowledge", "abilities", "desires"),
}
_UCI = "https://archive.ics.uci.edu/static/public"

SOURCES = {
    "wdbc": PublicTable(
        "wdbc.csv",
        "Wisconsin diagnostic breast cancer (Wolberg, Mangasarian and Street; UCI 17)",
        tuple(f"{name}_{kind}" for kind in ("mean", "se", "worst") for name in NUCLEUS),
        "diagnosis",
        ("benign", "malignant"),
        positive="M",
        rows=569,
        cases=212,
    ),
    "pima": PublicTable(
        "pima.csv",
        "Pima diabetes (Smith and others 1988; NIDDK)",
        (
            *("Pregnancies", "Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI"),
            *("DiabetesPedigreeFunction", "Age"),
        ),
        "Outcome",
        ("no diabetes", "diabetes"),
        positive="1",
        rows=768,
        cases=268,
        download=Download(
            "https://openml.org/data/v1/download/37/diabetes.arff",
            _arff,
            "4eddd5b2b64679e8888348e306520a393d6a28e1ddc9643cfb76fc5d912d6d40",
        ),
    ),
    "cervical": PublicTable(
        "sobar72.csv",
        "Cervical cancer behaviour risk (Sobar, Machmud and Wijaya; UCI 537)",
        tuple(f"{topic}_{item}" for topic, items in _QUESTIONS.items() for item in items),
        "ca_cervix",
        ("no cancer", "cancer"),
        positive="1",
        rows=72,
        cases=21,
        download=Download(
            f"{_UCI}/537/cervical+cancer+behavior+risk.zip",
            lambda content: pd.read_csv(io.BytesIO(content)),
            member="sobar-72.csv",
        ),
    ),
    "fertility": PublicTable(
        "fertility.csv",
        "Fertility (Gil and Girela; UCI 244)",
        (
            *("season", "age", "childhood_disease", "accident", "surgery", "high_fever"),
            *("alcohol", "smoking", "sitting_hours"),
        ),
        "diagnosis",
        ("normal", "altered"),
        positive="O",
        rows=100,
        cases=12,
        download=Download(
            f"{_UCI}/244/fertility.zip",
            lambda content: pd.read_csv(io.BytesIO(content), header=None),
            "c04c6f1a676fa6c55fa6c5ee23f9c9a4cada8e64419850767900380aec91cdbb",
            "fertility_Diagnosis.txt",
        ),
    ),
}
