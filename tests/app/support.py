"""The app on a folder of its own, and what a page would ask of it."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

from tests import simulate

SECRET = "0123456789abcdef" * 2
CHEAP = {"effort": "quick", "models": ["lr"], "studies": ["compare"], "jobs": 1}
FLAG = re.compile(r"(?<![\w-])--[a-z]")


def csv(table):
    return table.to_csv(index=False).encode()


def said(pieces):
    return "".join(piece if isinstance(piece, str) else piece["text"] for piece in pieces)


class Opened:
    """One analysis."""

    def __init__(self, client, name):
        self.client, self.id = client, name

    @classmethod
    def of(cls, client, table=None, name="patients.csv", **options):
        table = simulate.patients(150) if table is None else table
        content = table if isinstance(table, bytes) else csv(table)
        made = client.post("analyses/table", params={"name": name}, content=content)
        opened = cls(client, made.json()["id"])
        opened.set(**options)
        return opened

    def ask(self, method, path="", status=200, **request):
        reply = self.client.request(method, f"analyses/{self.id}{path}", **request)
        assert reply.status_code == status, reply.text
        return reply

    @property
    def state(self):
        return self.ask("GET").json()

    def step(self, name):
        return self.ask("GET", f"/steps/{name}").json()

    def set(self, status=200, **options):
        return self.ask("PATCH", status=status, json={"options": options}).json()

    def edit(self, columns, status=200):
        return self.ask("PATCH", status=status, json={"columns": columns}).json()

    def give(self, slot, content, name, status=200):
        return self.ask("POST", f"/tables/{slot}", status, params={"name": name}, content=content)

    def column(self, name):
        return next(row for row in self.step("columns")["columns"] if row["name"] == name)

    def until(self, holds, job="run"):
        deadline = time.monotonic() + 300
        while not holds(state := self.state["jobs"][job]):
            assert time.monotonic() < deadline, state
            time.sleep(0.1)
        return state

    def ended(self, job="run"):
        return self.until(lambda state: state["status"] not in ("waiting", "running"), job)


@contextmanager
def command(folder):
    """`workup app` in a process of its own, and the link that it prints."""
    words = [sys.executable, "-m", "workup", "app", "--no-browser", "--folder", folder]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()
