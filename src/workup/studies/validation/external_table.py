"""The table that `--external` names. It needs only the columns that the final model uses."""

from dataclasses import replace

from workup.core.errors import DataError, WorkupError
from workup.core.options import Options
from workup.dataset import Dataset
from workup.predictor.cautions import waived
from workup.reading.formats import Source
from workup.studies.final import with_only
from workup.studies.setup import Setup
from workup.studies.validation.external_data import ExternalData, ExternalReader
from workup.studies.validation.overlap import KnownRows


def read_external(setup: Setup) -> ExternalData:
    """Before any fit. Where the model will use fewer predictors, it reads those that are there."""
    try:
        return _read_shared(setup)
    except WorkupError as error:  # --sheet is the training table's.
        raise type(error)(
            error.message, error.hint.replace("--sheet", "--external-sheet")
        ) from error


def _read_shared(setup: Setup) -> ExternalData:
    dataset, options, names = setup.dataset, setup.options, setup.cohort.schema.names
    waived(setup.cohort.schema, dataset.profile, options.differs)  # It refuses an unknown name.
    try:
        return _read(dataset, options)
    except DataError:
        if not setup.candidates.select:
            raise
        table = replace(_source(options), expected=names).read()
        if not (shared := [name for name in names if table.match(name)]):
            raise
    return _read(with_only(dataset, shared), options)


def with_columns_of(final: Setup, data: ExternalData) -> ExternalData:
    """Read again, for a model's own predictors. Patients are still recognised by all the others."""
    if final.cohort.schema.names == data.patients.schema.names:
        return data
    patients, known = _reader(final.dataset, final.options).read(
        _source(final.options), "--external"
    )
    return replace(data, patients=patients, known=replace(data.known, x=known.x))


def _source(options: Options) -> Source:
    given = options.external
    return given if isinstance(given, Source) else Source(given, options.external_sheet)


def _reader(dataset: Dataset, options: Options) -> ExternalReader:
    cohort = dataset.cohort
    own = {name.casefold() for name in cohort.schema.names}
    differs = [name for name in options.differs if name.strip().casefold() in own]
    profile = waived(cohort.schema, dataset.profile, differs)
    return ExternalReader(cohort.schema, profile, *dataset.grouping, cohort.x)


def _read(dataset: Dataset, options: Options) -> ExternalData:
    cohort, reader = dataset.cohort, _reader(dataset, options)
    keys = reader.keys(dataset.written.take(dataset.rows - 1))
    training = KnownRows(cohort.x, cohort.y, keys, cohort.groups)
    data = reader.external(*reader.read(_source(options), "--external"), training)
    data.require_same_scale(cohort.rate, options.differs)
    return data
