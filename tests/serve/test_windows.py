"""The server where open files cannot be deleted, and the default event loop is another."""

import asyncio
import errno
import shutil
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import uvicorn

from tests import simulate
from workup.serve import run

TABLE = simulate.patients(400)


def run_apart(app):
    """The browser's tests leave an event loop running in the main thread."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run, app, None).result()


@pytest.mark.parametrize(
    ("path", "table", "status"),
    [("/page/table/row?row=1", TABLE, 200), ("/predict/table", TABLE.drop(columns="age"), 422)],
    ids=["one row", "a refusal"],
)
def test_an_upload_is_closed_before_it_is_deleted(client, monkeypatch, path, table, status):
    still_open, remove = [], shutil.rmtree

    def removing(folder, **options):
        still_open.append([f.path for f in psutil.Process().open_files() if folder in f.path])
        remove(folder, **options)

    monkeypatch.delattr("os.memfd_create", raising=False)
    monkeypatch.setattr("workup.reading.limits.BLOCK_CELLS", 1)
    monkeypatch.setattr(shutil, "rmtree", removing)
    assert client.post(path, content=table.to_csv(index=False)).status_code == status
    assert still_open == [[]]


def test_the_event_loop_is_not_left_to_the_system(client, monkeypatch):
    loops = []

    async def serve(server, sockets):
        loops.append(asyncio.get_running_loop())

    class Chosen(asyncio.SelectorEventLoop):
        pass

    monkeypatch.setattr(uvicorn.Server, "serve", serve)
    monkeypatch.setattr(uvicorn.Server, "run", None)  # It takes the proactor on Windows.
    monkeypatch.setattr(asyncio, "SelectorEventLoop", Chosen)
    run_apart(client.app)
    assert [type(loop) for loop in loops] == [Chosen]


def test_a_client_that_hangs_up_at_once_is_not_logged(client, monkeypatch, caplog):
    async def serve(server, sockets):
        for code in (errno.ECONNRESET, errno.ENOTCONN, errno.EMFILE):
            asyncio.get_running_loop().call_exception_handler({"exception": OSError(code, "")})

    monkeypatch.setattr(uvicorn.Server, "serve", serve)
    run_apart(client.app)
    assert [record.exc_info[1].errno for record in caplog.records] == [errno.EMFILE]
