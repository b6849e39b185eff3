"""The appearance of a sheet of Excel 97 to 2003."""

from io import StringIO
from pathlib import Path

from workup.core.errors import DataError
from workup.reading.formats.merged import Span
from workup.reading.formats.sheets.appearance import Appearance, percent_styles


def appearance(path: Path, sheet: str) -> Appearance:
    import xlrd

    try:
        return _appearance(path, sheet)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise DataError(
            f"The number formats of {path.name} cannot be read.", "Save it as xlsx or CSV."
        ) from error


def _appearance(path: Path, sheet: str) -> Appearance:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
    with xlrd.open_workbook(path, StringIO(), ignore_workbook_corruption=True, **options) as book:
        cells = book.sheet_by_name(sheet)
        codes = {number: form.format_str for number, form in book.format_map.items()}
        styles = percent_styles([style.format_key for style in book.xf_list], codes)
        found = Appearance(
            hidden_rows=[range(k, k + 1) for k, row in cells.rowinfo_map.items() if row.hidden],
            hidden_columns=[range(j, j + 1) for j, c in cells.colinfo_map.items() if c.hidden],
            merged=[Span(range(*span[:2]), range(*span[2:])) for span in cells.merged_cells],
        )
        for row in range(cells.nrows if styles else 0):
            for column in range(cells.row_len(row)):
                if factor := styles.get(cells.cell_xf_index(row, column)):
                    found.percent[row][column] = factor
    return found
