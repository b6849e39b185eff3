"""Where a command puts its report, and how it says so."""

from pathlib import Path


def folder_for(what: str, table: Path) -> Path:
    """Windows drops the dots and spaces that end a folder's name, and then cannot find it."""
    return Path(f"{what}-{Path(table.name.removesuffix('.gz')).stem}".rstrip(". "))


def show_paths(out: Path, model: str | None = None) -> None:
    print(f"\nReport: {out / 'report.html'}\nPaper:  {out / 'paper' / 'manuscript.docx'}")
    if model:
        print(f"Model:  {out / model}")
