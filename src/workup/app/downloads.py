"""What may leave the folder of an analysis."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from workup.api.folder import PRIVATE
from workup.app.folders import AnalysisFolder
from workup.files import is_ours

OFFERED = {
    "paper/manuscript.docx": ("Manuscript", "A draft of the paper, in Word"),
    "paper/supplement.docx": ("Supplement", "Further tables and figures, in Word"),
    "calculator.html": ("Calculator", "The regression as a page that works anywhere"),
    "report.html": ("Report", "One page, to read or to send on"),
    "model.workup": ("Model", "For scoring new patients with workup"),
    "equation.workup": ("Regression", "The equation, as a model of its own"),
}


def offered(folder: AnalysisFolder) -> list[dict[str, str]]:
    return [
        {"path": path, "title": title, "about": about}
        for path, (title, about) in OFFERED.items()
        if (folder.path / path).is_file()
    ]


def shareable(folder: AnalysisFolder, name: str) -> Path | None:
    """A result, as workup wrote it. A file that anyone has put beside them may hold patients."""
    path = folder.path / name
    if not path.is_relative_to(folder.path) or path.resolve() != path:
        return None
    parts = [part.casefold() for part in path.relative_to(folder.path).parts]
    is_result = path == folder.config or is_ours(path)
    return path if is_result and PRIVATE not in parts else None


def write_zip(folder: AnalysisFolder, to: Path) -> None:
    tops = (path for path in folder.path.iterdir() if path.name != PRIVATE)
    paths = sorted(path for top in tops for path in (top, *top.rglob("*")))
    with ZipFile(to, "w", ZIP_DEFLATED) as archive:
        for name in (path.relative_to(folder.path).as_posix() for path in paths):
            if path := shareable(folder, name):
                archive.write(path, f"{folder.id}/{name}")
