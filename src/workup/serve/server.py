"""The socket and the process."""

import asyncio
import errno
import socket
import warnings
from typing import Any

import uvicorn
from fastapi import FastAPI

from workup.core.errors import OptionError


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket, and the address of its page. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise OptionError(
            f"workup cannot listen on {host}, port {port}: {error}.",
            "Choose another --port (0 takes a free one), or check --host.",
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if family == socket.AF_INET6 else host
    return listener, f"http://{name}:{listener.getsockname()[1]}/"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Until interrupted. Addresses of requests and libraries' warnings may quote a patient."""
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", server_header=False, ws="none", lifespan="off"
    )
    # Windows' default loop stops listening for good if a client hangs up before it is accepted.
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
    with warnings.catch_warnings(action="ignore"), runner:
        runner.get_loop().set_exception_handler(_log_unless_hung_up)
        runner.run(uvicorn.Server(config).serve([listener]))


def _log_unless_hung_up(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    if getattr(context.get("exception"), "errno", None) not in (errno.ECONNRESET, errno.ENOTCONN):
        loop.default_exception_handler(context)
