"""Tables whose columns have types: frames, records, Parquet and Arrow."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workup.core.arrays import Ints
from workup.core.errors import DataError
from workup.reading.cells import Cells
from workup.reading.limits import block_rows, within_limits
from workup.reading.numerals import decimal_mark, numeral
from workup.reading.spelling import as_text
from workup.reading.table import RawTable


def read(source: Any) -> RawTable:
    """A pandas or Polars frame, an Arrow table, a list of records, or one record."""
    if isinstance(source, pd.Series):
        source = source.to_dict()
    if isinstance(source, Mapping):
        return _from_columns(source)
    if isinstance(source, Sequence) and all(isinstance(row, Mapping) for row in source):
        names = list(dict.fromkeys(name for row in source for name in row))
        within_limits(rows=len(source), columns=len(names))
        return _table(names, [Cells.of([row.get(name) for row in source]) for name in names])
    if isinstance(source, pd.DataFrame):
        return _from_pandas(source)
    if hasattr(source, "collect"):
        source = source.collect()
    if hasattr(source, "__arrow_c_stream__"):
        return _from_arrow(pa.table(source))
    raise DataError(
        f"A table cannot be read from {type(source).__name__}.",
        "Give a path, a pandas or Polars frame with named columns, or a list of dicts.",
    )


def blocks(path: Path, start: bytes) -> Iterator[RawTable]:
    import pyarrow.parquet as pq

    try:
        if start.startswith(b"ARROW1"):
            yield _from_file(pa.ipc.open_file(pa.memory_map(str(path))).read_all())
            return
        with pq.ParquetFile(path) as file:
            about = file.metadata
            size = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
            within_limits(size=size, rows=about.num_rows, columns=about.num_columns)
            size = 0
            for batch in file.iter_batches(block_rows(about.num_columns)):
                size += sum(c.nbytes for c in batch.columns if not pa.types.is_primitive(c.type))
                within_limits(size=size)
                yield _from_file(pa.table(batch))
    except (pa.ArrowException, UnicodeError) as error:
        raise DataError(f"{path.name} cannot be read: {error}", "Export it again.") from error


def _from_file(table: Any) -> RawTable:
    """Arrow takes a file's offsets and text on trust, unless it is asked to check them."""
    table.validate(full=True)
    return _from_arrow(table)


def read_json(path: Path) -> RawTable:
    """A list of records, or one record on each line."""
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".json":
            return read(json.loads(content))
        return read([json.loads(line) for line in content.splitlines() if line.strip()])
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path.name} is not JSON: {error}.", "Export it again.") from error


def _table(names: Sequence[object], columns: list[Cells]) -> RawTable:
    header = [" ".join(map(str, n)) if isinstance(n, tuple) else as_text(n) for n in names]
    text = (cell for cells in columns[:100] if cells.is_text for cell in cells.raw[:50].to_pylist())
    return replace(RawTable.headed(header, columns), mark=decimal_mark(map(numeral, set(text))))


def _from_columns(columns: Mapping[Any, Any]) -> RawTable:
    lengths = {
        len(values) if pd.api.types.is_list_like(values) else -1 for values in columns.values()
    }
    if lengths == {-1}:
        return read([columns])
    if len(lengths) != 1:
        raise DataError("The columns differ in length.", "Give each one a value for every row.")
    return _from_pandas(pd.DataFrame(columns))


def _from_pandas(frame: pd.DataFrame) -> RawTable:
    within_limits(rows=len(frame), columns=frame.shape[1])
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    return _table(list(frame.columns), [_series(column) for _, column in frame.items()])


def _series(column: pd.Series) -> Cells:
    if column.dtype == np.float64:
        return Cells(column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories.tolist()
        return _coded(
            levels, column.cat.codes.to_numpy(int) % (len(levels) + 1), column.cat.ordered
        )
    is_number = column.dtype.kind in "iufb" and not isinstance(column.dtype, pd.SparseDtype)
    if is_number or isinstance(column.dtype, pd.StringDtype):
        return _array(pa.array(column))
    return Cells.of(column.tolist())


def _coded(levels: list[Any], codes: Ints, ordered: bool | None) -> Cells:
    """The code after the last level is a gap."""
    cells = Cells.of([*levels, None]).take(codes)
    return replace(cells, order=tuple(map(as_text, levels)) if ordered else ())


def _from_arrow(table: Any) -> RawTable:
    within_limits(rows=table.num_rows, columns=table.num_columns)
    names = table.column_names
    kept = [j for j, name in enumerate(names) if not name.startswith("__index_level_")]
    return _table([names[j] for j in kept], [_array(table.column(j)) for j in kept])


def _array(array: Any) -> Cells:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind = array.type
    if pa.types.is_dictionary(kind):
        levels = _objects(array.dictionary)
        codes = array.indices.cast(pa.int64()).fill_null(len(levels)).to_numpy()
        return _coded(levels, codes, kind.ordered)
    if pa.types.is_float32(kind) or pa.types.is_decimal(kind):
        array = array.cast(pa.string())  # The shortest decimal, as a CSV file would have it.
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_integer(kind):
        values = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if not (pa.types.is_integer(kind) and np.any(np.abs(values) >= 2**53)):
            return Cells(values)
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return Cells(array.cast(pa.large_string()).fill_null(""))
    return Cells(pa.array(map(as_text, _objects(array)), pa.large_string(), size=len(array)))


def _objects(array: Any) -> list[Any]:
    try:
        return list(array.to_pylist())
    except (OverflowError, ValueError) as error:
        raise DataError(
            f"A column of the type {array.type} has a value that cannot be read: {error}.",
            "Mend that value, or save the column as text.",
        ) from error
