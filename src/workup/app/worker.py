"""The process of one job. All that it has to say goes into its journal."""

import gc
import os
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from threading import Thread
from typing import Any

import psutil

import workup
from workup.api.run import execute
from workup.app.folders import SYNTHETIC, AnalysisFolder
from workup.app.jobs import journal_of
from workup.app.journal import Journal
from workup.core import GC_THRESHOLD
from workup.core.errors import WorkupError, shortage
from workup.core.options import Options
from workup.core.options.reading import ReadOptions
from workup.engine import WorkAdded, WorkDone
from workup.report.card import WHERE, texts
from workup.report.cover import Cover

Facts = dict[str, Any]


def run(folder: AnalysisFolder, journal: Journal, **running: Any) -> Facts:
    def listen(event: WorkAdded | WorkDone) -> None:
        amounts = (event.amount, 0) if isinstance(event, WorkAdded) else (0, event.amount)
        journal.add(work=[event.label, *amounts])

    table, options = folder.read()
    result: Any = execute(
        table,
        replace(options, out=folder.path, **running),
        own_process=True,
        listeners=[listen],
        on_verdict=lambda cover: journal.add(verdict=_verdict(cover)),
    )
    card, measure = result.model.card, result.model.schema.outcome.primary
    score, where = (card.drop.score, WHERE[card.drop.name]) if card.drop else (card.headline, "")
    headline = "{} {} ({} to {}) {}".format(measure.title, *texts(score), where).strip()
    return {
        "headline": headline if card.signal else f"No signal: {headline}",
        "holds": card.signal and not card.drop,
        "holds_rows": any(finding.code == "model-holds-rows" for finding in result.findings),
        "set_aside": list(result.evidence.choice.dataset.excluded),
    }


def _verdict(cover: Cover) -> Facts:
    gauge = cover.gauge
    assert gauge
    return {
        "measure": gauge.outcome.primary.title,
        "figures": gauge.texts,
        "key": gauge.key,
        "holds": gauge.holds,
        "sentences": cover.sentences,
    }


def validation(folder: AnalysisFolder, journal: Journal, file: str, **given: Any) -> Facts:
    table, options = folder.read()
    is_told = options.sheet or options.encoding  # `validate` would read the file without them.
    result = workup.validate(
        folder.path / "model.workup",
        folder.upload("validation"),
        training=workup.check(table, **_reading(options)).table if is_told else table,
        out=folder.path / journal.path.stem,
        **given,
    )
    warnings = [f.message for f in result.findings if f.level == "warning"]
    return {
        "sentences": result.sentences,
        "warnings": [text for text in warnings if text not in result.verdict],
    }


def synthetic(folder: AnalysisFolder, journal: Journal, **given: Any) -> Facts:
    table, options = folder.read()
    made = workup.synthesize(table, out=folder.path / SYNTHETIC, **given, **_reading(options))
    return {"sentences": repr(made).splitlines()}


def _reading(options: Options) -> dict[str, Any]:
    return {field.name: getattr(options, field.name) for field in fields(ReadOptions)}


def _end_with(app: psutil.Process) -> None:
    with suppress(psutil.Error):
        while app.is_running() and app.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    os._exit(1)


def main(path: str, name: str, app: str) -> None:
    gc.set_threshold(GC_THRESHOLD)
    with suppress(OSError):  # Where memory runs out, Linux then ends this rather than the app.
        Path("/proc/self/oom_score_adj").write_text("800")
    Thread(target=_end_with, args=(psutil.Process(int(app)),), daemon=True).start()
    folder = AnalysisFolder(Path(path))
    journal = journal_of(folder, name)
    work: Any = {"run": run, "validation": validation, "synthetic": synthetic}[name.split("-")[0]]
    try:
        journal.add(**work(folder, journal, **journal.read()["request"]), status="done")
    except WorkupError as error:
        journal.add(status="failed", message=str(shortage(error) or error))
    except Exception as error:  # noqa: BLE001  Its message may quote a patient.
        if lack := shortage(error):
            return journal.add(status="failed", message=f"{lack} Fewer --jobs need less.")
        message = f"workup failed with {type(error).__name__}. That is its own fault, not yours."
        frames = "".join(traceback.format_tb(error.__traceback__))
        journal.add(status="failed", message=message, frames=frames)


if __name__ == "__main__":
    main(*sys.argv[1:])
