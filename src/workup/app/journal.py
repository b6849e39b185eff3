"""What has happened to a job, a line an event. It outlasts the job's process and the app's."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

UNFINISHED = ("waiting", "running")


@dataclass(frozen=True)
class Journal:
    """It is only ever added to, since Windows replaces no file that another process is reading."""

    path: Path

    def begin(self, **request: Any) -> None:
        self.path.write_bytes(b"")
        self.add(status="waiting", request=request)

    def add(self, **event: Any) -> None:
        """An event is `work` under a label, or else facts that replace the earlier ones."""
        with self.path.open("a", encoding="ascii") as stream:
            stream.write(f"\n{json.dumps(event)}")

    def read(self) -> dict[str, Any]:
        """Its `status` is one of `UNFINISHED`, "done", "cancelled" or "failed"."""
        state: dict[str, Any] = {"status": "cancelled"}
        work: dict[str, list[int]] = {}
        for line in self.path.read_bytes().splitlines():
            with suppress(ValueError):  # A process may have ended in the middle of it.
                if "work" in (event := json.loads(line)):
                    label, added, done = event["work"]
                    so_far = work.get(label, [0, 0])
                    work[label] = [so_far[0] + added, so_far[1] + done]
                else:
                    state |= event
        return state | {"work": [[label, *amounts] for label, amounts in work.items()]}
