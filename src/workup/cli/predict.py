"""`workup predict`."""

import shutil
import sys
from collections import Counter
from pathlib import Path
from tempfile import SpooledTemporaryFile

from workup.cli.saved import Differs, Encoding, Model, Sheet, Trust


def predict(
    model: Model,
    table: Path,
    /,
    *,
    out: Path | None = None,
    over_time: bool = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    differs: Differs = (),
    trust: Trust = (),
) -> None:
    """Score new patients with a saved model, as CSV.

    Args:
        table: The new patients.
        out: The file to write. Default: standard output.
        over_time: For a time to an event, add the risk by each time of the patient's curve.
    """
    from workup.api.predictor import load
    from workup.files import output, refuse_overwrite
    from workup.reading.writing import csv_bytes

    if out:
        refuse_overwrite(out, model, table)
    predictor = load(model, trust)
    blocks = predictor.predict_blocks(
        table, sheet=sheet, encoding=encoding, differs=differs, over_time=over_time
    )
    outcome = predictor.schema.outcome
    rows, lacking, notes = 0, Counter[str](), list[str]()
    # A refusal may come with the last block, and must come before any row is shown.
    with output(out, private=True) if out else SpooledTemporaryFile(2**28) as stream:
        for position, block in enumerate(blocks):
            stream.write(csv_bytes(block, header=position == 0))
            rows += len(block)
            notes = block.attrs.get("notes", [])  # The last block has those of all.
            scored = block[outcome.reported[0].heading].notna()
            lacking[f"no {outcome.quantity}"] += (~scored).sum()
            if outcome.decides:
                lacking["no decision"] += (scored & block["decision"].isna()).sum()
        if not out:
            stream.seek(0)
            shutil.copyfileobj(stream, sys.stdout.buffer)
    for what, count in (+lacking).items():
        print(f"{count:,} of {rows:,} rows have {what}: see their warnings.", file=sys.stderr)
    for note in filter(None, [*notes, predictor.card.notice]):
        print(note, file=sys.stderr)
