"""The page of `workup serve`, for each finished analysis's model, and each recalibrated one."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workup.api.predictor import load
from workup.app.rewording import Rewording
from workup.app.routes import found
from workup.serve import create_app
from workup.serve.replies import Refusal

_REWORDING = Rewording(is_after_run=True, is_elsewhere=True)


@lru_cache(maxsize=2)
def _served(model: Path, version: int, differs: tuple[str, ...]) -> ASGIApp:
    return create_app(load(model), differs=differs)


class ScoringPage:
    """Its replies are reworded on their way out, like every other message of the app."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        folder = found(Request(scope), scope["path_params"]["analysis"])
        number = scope["path_params"].get("validation")
        model = folder.path / (f"validation-{number}/updated.workup" if number else "model.workup")
        if not model.is_file():
            raise Refusal("The analysis has no model yet.", status=404)
        differs = tuple(folder.notes["settings"].get("use.differs", ()))
        app = await run_in_threadpool(_served, model, model.stat().st_mtime_ns, differs)
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await app(scope, receive, keep)
        start, *parts = messages
        headers = MutableHeaders(scope=start)
        body = _reworded(b"".join(part["body"] for part in parts), headers.get("content-type", ""))
        headers["content-length"] = str(len(body))
        await send(start)
        await send({"type": "http.response.body", "body": body})


def _reworded(body: bytes, media_type: str) -> bytes:
    if media_type.startswith("text/html"):
        return _REWORDING.page(body.decode()).encode()
    if media_type == "application/json" and (b"--" in body or b"workup " in body):
        return json.dumps(_each_message(json.loads(body))).encode()
    return body


def _each_message(value: Any) -> Any:
    """A message is a sentence. A cell, or a table of them, stays as it is."""
    if isinstance(value, dict):
        return {key: _each_message(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_each_message, value))
    is_message = isinstance(value, str) and " " in value and not value.startswith("\ufeff")
    return _REWORDING.text(value) if is_message else value
