"""`workup predict`."""

import shutil
import sys
from pathlib import Path
from tempfile import SpooledTemporaryFile

from workup.cli.saved import Encoding, Model, Sheet, Trust


def predict(
    model: Model,
    table: Path,
    /,
    *,
    out: Path | None = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    trust: Trust = (),
) -> None:
    """Score new patients with a saved model, as CSV.

    Args:
        table: The new patients.
        out: The file to write. Default: standard output.
    """
    from workup.api.predictor import load
    from workup.files import output, refuse_overwrite
    from workup.reading.writing import csv_bytes

    if out:
        refuse_overwrite(out, model, table)
    blocks = load(model, trust).predict_blocks(table, sheet=sheet, encoding=encoding)
    rows = unscored = 0
    # A refusal may come with the last block, and must come before any row is shown.
    with output(out, private=True) if out else SpooledTemporaryFile(2**28) as stream:
        for position, block in enumerate(blocks):
            stream.write(csv_bytes(block, header=position == 0))
            rows, unscored = rows + len(block), unscored + block["decision"].isna().sum()
        if not out:
            stream.seek(0)
            shutil.copyfileobj(stream, sys.stdout.buffer)
    if unscored:
        print(f"{unscored:,} of {rows:,} rows have no risk: see their warnings.", file=sys.stderr)
