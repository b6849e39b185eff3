"""The app as a whole: who may reach it, and its life from start to stop."""

import hmac
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from filelock import FileLock, Timeout
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from workup.app import routes
from workup.app.desk import Desk
from workup.app.folders import Workspace
from workup.app.review import problem
from workup.app.scoring import ScoringPage
from workup.core.errors import OutputError, WorkupError
from workup.files import atomic, writing
from workup.serve import Access
from workup.serve.app import PRIVATELY, Lane
from workup.serve.guard import Guard
from workup.serve.replies import reply

SHORTCUT = "open-workup.html"
_NO_SECRET = (
    "This address lacks workup's secret, which is new at each start. Open the whole link that "
    f"workup printed, or {SHORTCUT} in its folder."
)


@dataclass(frozen=True, repr=False)
class Secret:
    """It is the first part of every path. A cookie would go to any other port of this machine."""

    app: ASGIApp
    secret: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given, slash, _ = scope["path"][1:].partition("/")
        if not (slash and hmac.compare_digest(given.encode(), self.secret.encode())):
            return await PlainTextResponse(_NO_SECRET, 403)(scope, receive, send)
        return await self.app({**scope, "root_path": f"/{self.secret}"}, receive, send)


def create_app(desk: Desk, secret: str) -> FastAPI:
    app = FastAPI(openapi_url=None, **PRIVATELY)
    for refusal in (WorkupError, HTTPException, RequestValidationError):
        app.add_exception_handler(refusal, _refused)
    app.state.desk = desk
    quick, slow = Lane(), Lane()  # Saving a choice never waits for a table to be read.
    app.include_router(routes.page())
    app.include_router(routes.analyses(desk, quick, slow))
    app.include_router(routes.results(desk, quick, slow))
    app.mount("/analyses/{analysis}/score", ScoringPage())
    app.mount("/analyses/{analysis}/validation-{validation:int}/score", ScoringPage())
    app.add_middleware(Secret, secret=secret)
    app.add_middleware(
        Guard,
        access=Access(),
        most_table_bytes=routes.MOST_UPLOAD_BYTES,
        right_address="Open the link that workup printed.",
    )
    return app


async def _refused(_: Request, error: Exception) -> Response:
    """Without the input that FastAPI would send back."""
    if isinstance(error, WorkupError):
        return reply(problem(error), 422)
    if isinstance(error, HTTPException):
        return reply(problem(WorkupError(error.detail)), error.status_code)
    return reply(problem(WorkupError("workup cannot use that value.")), 422)


@contextmanager
def opened(path: Path, address: str) -> Iterator[tuple[FastAPI, str, Path]]:
    """The app in a process of its own, its link, and a file that leads a browser there.

    A browser that is started with the link itself would show it in the list of processes.
    """
    with writing(path):
        workspace = Workspace(path)
        lock, shortcut = FileLock(workspace.path / ".lock", mode=0o600), workspace.path / SHORTCUT
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise OutputError(
                f"workup app is running on {workspace.path} already.",
                f"Open {shortcut} in a browser, or choose another --folder.",
            ) from None
    workspace.clear_scratch()
    tempfile.tempdir = os.environ["TMPDIR"] = str(workspace.scratch)
    os.environ.setdefault("MPLCONFIGDIR", str(workspace.path / ".fonts"))
    desk, secret = Desk(workspace), secrets.token_hex(16)
    link = f"{address}{secret}/"
    try:
        with atomic(shortcut, private=True) as stream:
            refresh = f'<meta http-equiv="refresh" content="0;url={link}">'
            stream.write(f'<!doctype html>{refresh}<a href="{link}">Open workup</a>'.encode())
        for folder in workspace:
            desk.jobs.resume(folder)
        yield create_app(desk, secret), link, shortcut
    finally:
        desk.jobs.close()
        shortcut.unlink(missing_ok=True)
        lock.release()
