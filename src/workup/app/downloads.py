"""What may leave the folder of an analysis."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from workup.api.folder import PRIVATE
from workup.app.folders import AnalysisFolder
from workup.app.jobs import RUN, journal_of
from workup.files import is_ours

OFFERED = {
    "paper/manuscript.docx": ("Manuscript", "A draft of the paper, in Word"),
    "paper/supplement.docx": ("Supplement", "Further tables and figures, in Word"),
    "calculator.html": ("Calculator", "The regression as a page that works anywhere"),
    "report.html": ("Report", "One page, to read or to send on"),
    "model.workup": ("Model", "For scoring new patients with workup"),
    "equation.workup": ("Regression", "The equation, as a model of its own"),
    "updated.workup": ("Recalibrated model", "For patients like those of this table"),
}
_GUARD = "It holds patients’ rows: guard it like your table. The zip leaves it out"


def offered(folder: AnalysisFolder, within: str = "") -> list[dict[str, str]]:
    """Those of the run, or those `within` the subfolder of a validation."""
    withheld = _withheld(folder)
    return [
        {"path": path.as_posix(), "title": title, "about": _GUARD if name in withheld else about}
        for name, (title, about) in OFFERED.items()
        if (folder.path / (path := Path(within, name))).is_file()
    ]


def _withheld(folder: AnalysisFolder) -> tuple[str, ...]:
    """From the zip. A model such as nearest neighbours is made of its patients' rows."""
    journal = journal_of(folder, RUN)
    holds_rows = journal.path.exists() and journal.read().get("holds_rows")
    return ("model.workup", "updated.workup") if holds_rows else ()


def shareable(folder: AnalysisFolder, name: str) -> Path | None:
    """A result, as workup wrote it. A file that anyone has put beside them may hold patients."""
    path = folder.path / name
    if "\0" in name or not path.is_relative_to(folder.path) or path.resolve() != path:
        return None
    parts = [part.casefold() for part in path.relative_to(folder.path).parts]
    is_result = path == folder.config or is_ours(path)
    return path if is_result and PRIVATE not in parts else None


def write_zip(folder: AnalysisFolder, to: Path) -> None:
    tops = (path for path in folder.path.iterdir() if path.name != PRIVATE)
    paths = sorted(path for top in tops for path in (top, *top.rglob("*")))
    withheld = _withheld(folder)
    with ZipFile(to, "w", ZIP_DEFLATED) as archive:
        for name in (path.relative_to(folder.path).as_posix() for path in paths):
            if (path := shareable(folder, name)) and path.name not in withheld:
                archive.write(path, f"{folder.id}/{name}")
