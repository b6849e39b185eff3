import pytest
from starlette.testclient import TestClient

from tests.app.support import SECRET
from workup.app.desk import Desk
from workup.app.folders import Workspace
from workup.app.server import create_app


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk = Desk(Workspace(tmp_path_factory.mktemp("app") / "analyses"))
    yield desk
    desk.jobs.close()


@pytest.fixture(scope="module")
def client(desk):
    """Of the app object: no socket is opened."""
    return TestClient(create_app(desk, SECRET), f"http://127.0.0.1:8000/{SECRET}/")
