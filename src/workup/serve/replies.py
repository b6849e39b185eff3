"""What the server sends back: JSON, or a refusal that names the field at fault."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import HTTPException, Response


class Refusal(HTTPException):
    def __init__(self, detail: str, field: str | None = None, status: int = 422) -> None:
        super().__init__(status, detail)
        self.field = field

    @classmethod
    def at(cls, path: Iterable[str | int], fault: str) -> "Refusal":
        """Of one place in the request, such as `patients[0].age`."""
        field = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path)[1:]
        return cls(f"{field}: {fault}", field)


def reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """As ASCII, because a name that is sent back may be half of a surrogate pair."""
    text = json.dumps(content, allow_nan=False, separators=(",", ":"))
    return Response(text, status, headers, "application/json")


def refuse(
    detail: str, field: str | None, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    return reply({"detail": detail, "field": field}, status, headers)
