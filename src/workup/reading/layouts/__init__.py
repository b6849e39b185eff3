"""Tables that hold a patient in several rows by design, brought to one row a patient."""

from collections.abc import Sequence

from workup.core.dictionary import Dictionary
from workup.reading.layouts import long, redcap
from workup.reading.layouts.codebook import redcap_dictionary
from workup.reading.layouts.export import Export
from workup.reading.layouts.long_columns import column_of_tests
from workup.reading.table import RawTable

__all__ = ["is_reshaped", "redcap_dictionary", "reshape", "reshape_new"]


def reshape(table: RawTable, target: str, declared: Dictionary) -> RawTable:
    """One row a patient, from a REDCap export or a long table. Any other is returned itself.

    `declared` is what `redcap_dictionary` gave for `table`, or empty. The result's own `declared`
    has its entries under the new names. It bears on roles only, so new patients need none.
    """
    if export := Export.of(table, declared):
        return redcap.for_training(export, target, declared)
    return long.for_training(table, target)


def reshape_new(table: RawTable, predictors: Sequence[str], target: str) -> RawTable:
    """New patients in such a layout, with the columns that `reshape` gave in training."""
    if export := Export.of(table, {}):
        return redcap.for_prediction(export, predictors, target)
    return long.for_prediction(table, predictors, target)


def is_reshaped(first_block: RawTable, predictors: Sequence[str]) -> bool:
    """Whether `reshape_new` has work to do on this file, and so needs all of its rows at once."""
    return bool(Export.of(first_block, {}) or column_of_tests(first_block, predictors))
