"""Run a published paper by its own protocol, and again without a leak."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from workup.api.folder import claim
from workup.api.progress import progress_bars
from workup.core.errors import OptionError, nearest
from workup.core.options import Options
from workup.engine import Engine
from workup.files import AnyPath
from workup.reading.writing import csv_bytes
from workup.report.page import Spread, lay_out
from workup.report.papers.sections import cover, section, summary
from workup.report.papers.tables import worded
from workup.studies.papers import PAPERS
from workup.studies.papers.arms import PAPER_EFFORTS, PaperSetup
from workup.studies.papers.paper import Reproduction
from workup.studies.papers.sources import SOURCES

ALL = "all"


@dataclass(frozen=True, repr=False)
class Reproductions:
    papers: dict[str, Reproduction]

    def frame(self) -> pd.DataFrame:
        """What results.csv holds."""
        frames = [worded(each.rows).assign(paper=name) for name, each in self.papers.items()]
        return pd.concat(frames, ignore_index=True)

    def files(self, spread: Spread | None = None) -> dict[str, bytes]:
        each = list(self.papers.values())
        page = lay_out(cover(each), [section(paper) for paper in each], spread)
        return {"results.csv": csv_bytes(self.frame().round(6)), **page.files()}

    def __repr__(self) -> str:
        return "\n\n".join(map(summary, self.papers.values()))


def reproduce(
    paper: str,
    *,
    data: AnyPath | None = None,
    effort: Any = "standard",
    out: AnyPath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "auto",
) -> Reproductions:
    """Run a published paper by its own protocol, and again without a leak.

    Parameters
    ----------
    paper
        "synthetic-data", "corrupted-features", "cervical-ensemble", "male-fertility" or "all".
    data
        A folder that holds the tables. Without it, they are downloaded once and kept.
    effort, out, seed, jobs, device
        As for `workup.run`.

    Examples
    --------
    >>> rows = workup.reproduce("male-fertility", data="public", effort="quick", jobs=1).frame()
    >>> {"published", "as_published", "leak_free"} <= set(rows)
    True
    """
    from joblib import cpu_count

    if paper not in (*PAPERS, ALL):
        raise OptionError(f"There is no paper {paper!r}.", nearest(str(paper), [*PAPERS, ALL]))
    options = Options(effort=effort, seed=seed, jobs=jobs, device=device)
    chosen = [each for name, each in PAPERS.items() if paper in (name, ALL)]
    needed = dict.fromkeys(name for each in chosen for name in each.datasets)
    tables = {name: SOURCES[name].load(Path(data) if data else None) for name in needed}
    setup = PaperSetup(tables, PAPER_EFFORTS[options.effort], options.seed, options.device)
    with ExitStack() as stack:
        names = ("report.html", "results.csv")
        folder = stack.enter_context(claim(out, names=names)) if out else None
        bars = stack.enter_context(progress_bars())
        engine = stack.enter_context(Engine(options.jobs or cpu_count(), listeners=bars))
        if folder:
            stack.enter_context(engine.caching(folder.cache))
        result = Reproductions({each.name: each.reproduce(setup, engine) for each in chosen})
        if folder:
            folder.fill(result.files(partial(engine.call, label="Drawing the report")))
    return result
