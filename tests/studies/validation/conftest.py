"""A model, and the table that it was made from."""

import pytest

from tests import simulate
from tests.runs import analysed


@pytest.fixture(scope="module")
def training():
    return simulate.patients(600)


@pytest.fixture(scope="module")
def model(training):
    return analysed(training).model
