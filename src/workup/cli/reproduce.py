"""`workup reproduce`."""

from pathlib import Path
from typing import Literal


def reproduce(
    paper: str,
    /,
    *,
    data: Path | None = None,
    effort: Literal["quick", "standard", "thorough"] = "standard",
    out: Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "auto",
) -> None:
    """Run a published paper by its own protocol, and again without a leak.

    Args:
        paper: synthetic-data, corrupted-features, cervical-ensemble, male-fertility or all.
        data: A folder that holds the tables. Default: they are downloaded once and kept.
        effort: quick leaves out BERT and draws fewer splits; thorough tunes. Default: standard.
        out: The folder for the results. Default: workup-PAPER.
        seed: Seeds everything that is random.
        jobs: How many fits run at once. Default: the usable cores.
        device: Where the networks train: auto, cpu, cuda, cuda:N or mps.
    """
    from workup.api.reproduce import reproduce as run

    out = out or Path(f"workup-{paper}")
    result = run(paper, data=data, effort=effort, out=out, seed=seed, jobs=jobs, device=device)
    print(f"\n{result}\n\nReport: {out / 'report.html'}\nTable:  {out / 'results.csv'}")
