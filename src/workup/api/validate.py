"""A saved model on another table of patients whose outcomes are known."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from workup.api.folder import Folder, claim
from workup.api.predictor import Predictor, load
from workup.core.errors import OptionError, OutputError
from workup.core.options import Options
from workup.files import AnyPath
from workup.reading.formats import Source
from workup.report.assessed import Assessed
from workup.report.manuscript.paper import with_paper
from workup.report.validated import Validated
from workup.studies.validation.saved import validate_saved


class ValidationResult(Validated):
    """What `workup.validate` gives."""

    @property
    def updated(self) -> Predictor | None:
        """The recalibrated model, if `update` asked for it."""
        return Predictor(**vars(self.numbers.update.model)) if self.numbers.update else None


def validate(
    model: Predictor | AnyPath,
    table: Any,
    *,
    training: Any = None,
    out: AnyPath | None = None,
    update: bool = False,
    trusted: Iterable[str | type] = (),
    sheet: str | None = None,
    **options: Any,
) -> ValidationResult:
    """Test a saved model on other patients whose outcomes are known.

    Parameters
    ----------
    model
        A `Predictor`, or the path of its file.
    table
        A path or a frame, with the outcome's column. The model's own training table is refused.
    training
        The table that the model was made from: rows that overlap it are found and left out.
    out
        A folder for the report. Nothing is written without it.
    update
        Also recalibrate the model for these patients. The result's `updated` is then that model,
        and `out` gets it as updated.workup.
    trusted, sheet
        As for `workup.load` and `workup.run`.
    **options
        `group`, `group_pattern`, `subgroup`, `prevalence`, `differs`, `seed` and `encoding` (of
        both tables), as for `workup.run`.

    Examples
    --------
    >>> check = workup.validate("results/model.workup", "later.csv", training="patients.csv")
    >>> check.verdict.startswith("On 100 new patients")
    True
    >>> list(check.frame().columns)
    ['measure', 'value', 'low', 'high']
    """
    known = {"group", "group_pattern", "subgroup", "prevalence", "differs", "seed", "encoding"}
    for name in options.keys() - known:
        raise OptionError(f"validate has no option {name!r}.", "See workup validate --help.")
    chosen = Options(**{name: value for name, value in options.items() if value is not None})
    predictor = model if isinstance(model, Predictor) else load(model, trusted)
    own = None if training is None else Source(training, encoding=chosen.encoding)
    source = Source(table, sheet, chosen.encoding)
    check_folder(out, model, table, training)
    result = ValidationResult(validate_saved(predictor, source, own, chosen, update=update))
    if out is not None:
        write_report(result, out, model, table, training)
    return result


def write_report(result: Validated | Assessed, out: AnyPath, *inputs: object) -> None:
    files = with_paper(result) | result.files()
    with claim(out, *inputs, names=tuple(name for name in files if "/" not in name)) as folder:
        folder.fill(files)


def check_folder(out: AnyPath | None, *inputs: object) -> None:
    """Before the work. A run's files are workup's own, so they would be replaced without a word."""
    if out is None:
        return
    if any(Path(out, name).exists() for name in ("config.toml", "results.csv")):
        raise OutputError(f"{out} holds the results of a run.", "Choose another --out.")
    folder = Folder(Path(out), kept=())
    folder.check(("report.html", "summary.json"), *inputs)
    folder.check_paper()
