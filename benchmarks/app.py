"""The CPU time in which `workup app` answers each step before the run, without a browser."""

import tempfile
from pathlib import Path

from common import data_folder, timed
from starlette.testclient import TestClient

from workup.app.desk import Desk
from workup.app.folders import Workspace
from workup.app.server import create_app

TABLES = {"pima.csv": "Outcome", "cardio_train.csv": "cardio", "colon_genes.csv": "column2001"}


def walk(client: TestClient, name: str, target: str) -> dict[str, float]:
    """Each step with the change that leads to it. Nothing is repeated, as a repeat is cached."""
    content = (data_folder() / name).read_bytes()
    sent, made = timed(lambda: client.post(f"analyses/table?name={name}", content=content))
    at, seconds = f"analyses/{made.json()['id']}", {}

    def step(title: str, view: str, **change: object) -> dict:
        def ask() -> dict:
            client.patch(at, json=change).raise_for_status()
            return client.get(f"{at}/{view}").raise_for_status().json()

        seconds[title], answer = timed(ask)
        return answer

    step("table", "steps/table")
    seconds["table"] += sent
    step("outcome", "steps/outcome", options={"target": target})
    rows = step("columns", "steps/columns")["columns"]
    rows = step("a tick", "steps/columns", columns={rows[2]["name"]: {"role": "later"}})["columns"]
    step("run", "steps/run", columns={row["name"]: {"role": row["role"]} for row in rows})
    for effort in ("quick", "standard", "thorough"):
        step(f"estimate, {effort}", f"seconds/{effort}")
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        app = create_app(Desk(Workspace(Path(folder))), "secret")
        for name, target in TABLES.items():
            found = walk(TestClient(app, "http://127.0.0.1/secret/"), name, target)
            print(f"{name}: {'; '.join(f'{step} {s:.2f} s' for step, s in found.items())}")
