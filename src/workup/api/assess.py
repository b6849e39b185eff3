"""Predictions from any source, judged against the outcomes in the same table."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from workup.api.validate import check_folder, write_report
from workup.core.errors import OptionError, nearest
from workup.core.options import Options
from workup.core.options.reading import ReadOptions
from workup.dataset import Dataset, prepare
from workup.files import AnyPath
from workup.report.assessed import Assessed
from workup.studies.validation import assessment

OPTIONS: tuple[str, ...] = ("subgroup", "threshold", "prevalence", "seed")
OPTIONS += tuple(f.name for f in fields(ReadOptions) if f.name not in ("predictors", "indicator"))


def assess(
    table: Any,
    target: str = "",
    risk: str | Sequence[str] = (),
    *,
    out: AnyPath | None = None,
    **options: Any,
) -> Assessed:
    """Judge risks, a score or predicted numbers that something else produced.

    Parameters
    ----------
    table
        A path, or a pandas or Polars frame.
    target
        The column that holds the outcome.
    risk
        The column that holds the predictions. Several give one risk for each `horizon`, in the same
        order, or for each of more than two outcomes.
    out
        A folder for the report. Nothing is written without it.
    **options
        `subgroup`, `threshold`, `prevalence`, `seed` and the reading options of `workup.run`.

    Examples
    --------
    >>> found = workup.assess("patients.csv", target="outcome", risk="glucose")
    >>> found.summary()["assessment"]["read_as"]
    'score'
    """
    usual = vars(ReadOptions())
    given = {n: v for n, v in options.items() if v is not None and v is not usual.get(n)}
    for name in given.keys() - OPTIONS:
        raise OptionError(f"assess has no option {name!r}.", nearest(name, OPTIONS))
    names = (risk,) if isinstance(risk, str) else tuple(map(str, risk))
    if not names:
        raise OptionError("Which column holds the predictions?", "Add --risk COL.")
    threshold = given.pop("threshold", None)
    chosen = Options(target=target, **given)
    check_folder(out, table, chosen.dictionary)
    result = Assessed(assessment.assess(_read(table, names, chosen), names, chosen, threshold))
    if out is not None:
        write_report(result, out, table, chosen.dictionary)
    return result


def _read(table: Any, names: tuple[str, ...], options: Options) -> Dataset:
    """As a run would that had these for its predictors; but a refusal speaks of this command."""
    try:
        return prepare(table, replace(options, predictors=names), computed=names)
    except OptionError as error:
        message, hint = (
            text.replace("--predictors", "--risk").replace("workup run ", "workup assess ")
            for text in (error.message, error.hint)
        )
        raise OptionError(message, hint) from None
