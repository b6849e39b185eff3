import pytest
from starlette.testclient import TestClient

from tests.serve import models
from workup.serve import create_app


@pytest.fixture(scope="session")
def connect():
    """A client of the app object: no socket is opened."""
    return lambda model, access=None: TestClient(create_app(model, access), "http://127.0.0.1:8000")


@pytest.fixture(scope="session")
def client(connect):
    return connect(models.with_range())


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("serve") / "model.workup"
    models.with_range().save(path)
    return path
