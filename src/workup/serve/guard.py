"""What every request passes first, and every reply last."""

import logging
import traceback
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workup.core.errors import NO_MEMORY, shortage
from workup.serve.access import Access
from workup.serve.replies import Refusal, refuse

MOST_JSON_BYTES = 5_000_000
MOST_TABLE_BYTES = 25_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="workup: the password is the token"'}
_NO_MEMORY = (
    "This computer has too little memory free for that table. Close other programs and reload "
    "the page, or remove the rows and columns that you do not need."
)

log = logging.getLogger("workup.serve")


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access
    most_table_bytes: int | None = None
    """In place of `MOST_TABLE_BYTES`."""
    right_address: str = "Use the address that workup serve printed, or start it with --name."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def sealed(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update({name: HEADERS[name] for name in HEADERS if name not in headers})
            await send(message)

        app = self._turned_away(Headers(scope=scope)) or self.app
        try:
            await app(scope, _limited(scope, receive, self.most_table_bytes), sealed)
        except Exception as error:  # noqa: BLE001  Its message may quote a patient.
            if lack := shortage(error):
                text = _NO_MEMORY if str(lack) == NO_MEMORY else str(lack)
                return await refuse(text, None, 503)(scope, receive, sealed)
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A request failed with %s at:\n%s", type(error).__name__, frames)
            failure = refuse("workup failed on this request. Its log says where.", None, 500)
            await failure(scope, receive, sealed)

    def _turned_away(self, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self.access.answers_to(host):
            cure = self.right_address
            return refuse(f"The Host header does not name this server. {cure}", "Host", 400)
        if origin is not None and not self.access.is_own_page(origin, host):
            return refuse("Pages of another Origin may not use this server.", "Origin", 403)
        if not self.access.admits(headers.get("authorization", "")):
            how = "Send 'Authorization: Bearer TOKEN', or in a browser give it as the password."
            return refuse(f"This server needs its token. {how}", "Authorization", 401, _CHALLENGE)
        return None


def _limited(scope: Scope, receive: Receive, most_table_bytes: int | None) -> Receive:
    """Refuses a body that is announced as too large unread, and any other once it proves so."""
    route = scope["path"].removeprefix(scope.get("root_path", ""))
    most = (most_table_bytes or MOST_TABLE_BYTES) if "/table" in route else MOST_JSON_BYTES
    announced = Headers(scope=scope).get("content-length", "")
    size = 0

    def check(found: float) -> None:
        if found > most:
            limit = f"The body is larger than {most / 1e6:g} MB, which is the limit."
            raise Refusal(f"{limit} Send it in parts, or use workup predict.", "body", 413)

    async def counted() -> Message:
        nonlocal size
        check(float(announced) if announced.isdecimal() else 0)
        message = await receive()
        size += len(message.get("body", b""))
        check(size)
        return message

    return counted
