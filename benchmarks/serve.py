"""The server's latency beside its bare model, and its soundness under load.

It starts `workup serve` on a free port of 127.0.0.1, and sends requests to that server alone.
Times are by the wall clock, from a client on the same machine: run it when the machine is quiet.
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
from common import data_folder
from threadpoolctl import threadpool_limits

import workup
from workup.predictor.patients import read_patients
from workup.serve.guard import MOST_JSON_BYTES

CLIENTS, REQUESTS, STAGES = 20, 10_000, 5
FLAT_MB = 5
"""Growth after the first stage, which loads the readers, that is still the allocator's noise."""


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes
    status: int
    risk: float | None = None
    headers: dict[str, str] = field(default_factory=dict)

    def send(self, connection: HTTPConnection) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json", **self.headers}
        connection.request("POST", self.path, self.body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()

    def is_answered_by(self, status: int, content: bytes) -> bool:
        if status != self.status or self.risk is None:
            return status == self.status
        (found,) = next(iter(json.loads(content).values()))
        return abs(found["risk"] - self.risk) < 1e-6


def asking(*patients: dict) -> bytes:
    return json.dumps({"patients": patients}).encode()


@contextmanager
def serving(model: workup.Predictor) -> Iterator[tuple[int, psutil.Process]]:
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.workup"))
        command = [sys.executable, "-m", "workup", "serve", str(path), "--port", "0"]
        environment = {k: v for k, v in os.environ.items() if k != "WORKUP_TOKEN"}
        environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                port = urlsplit(server.stdout.readline().split()[1]).port
                yield port, psutil.Process(server.pid)
            finally:
                server.terminate()


def milliseconds(work, *arguments) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def latency(name: str, model: workup.Predictor, patients: list, port: int, server) -> None:
    """The bare model is timed on rows that are already read, in turn with the server."""
    x = read_patients(patients, model.schema, model.profile).x

    def ask(path: str, patient: dict) -> None:
        status, content = Request(path, asking(patient), 200).send(connection)
        assert status == 200, content

    def report(job: str, times: list[float], cpu: float, limit: float) -> None:
        median, slow = np.percentile(times, [50, 95])
        print(
            f"{name}, {job}: median {median:.1f} ms, 95th percentile {slow:.1f} ms, server CPU "
            f"{1000 * cpu / len(times):.1f} ms (target {limit:.1f}: {verdict(median < limit)})"
        )

    with closing(HTTPConnection("127.0.0.1", port)) as connection, threadpool_limits(1):
        ask("/explain", patients[0])
        bare, served, start = [], [], sum(server.cpu_times()[:2])
        for row, patient in enumerate(patients[:300]):
            bare.append(milliseconds(model.fitted.predict, x[[row]]))
            served.append(milliseconds(ask, "/predict", patient))
        middle, own = sum(server.cpu_times()[:2]), float(np.median(bare))
        report(f"one prediction (bare model {own:.2f} ms)", served, middle - start, 2 * own + 5)
        explained = [milliseconds(ask, "/explain", patient) for patient in patients[:20]]
        report("with its explanation", explained, sum(server.cpu_times()[:2]) - middle, 300)


def mixture(model: workup.Predictor, patients: list) -> list[Request]:
    """Half good and half bad. Identifiers differ, so that anything kept of a request would show."""
    rng, column = np.random.default_rng(0), next(iter(patients[0]))
    risks = model.predict(patients).risk
    table = pd.DataFrame(patients[:50]).to_csv(index=False).encode()
    large = b" " * (MOST_JSON_BYTES + 1)

    def choices(number: int) -> list[tuple[float, Request]]:
        row = rng.integers(len(patients))
        patient = patients[row] | {"patient_id": f"P{number}"}
        good, lacking = asking(patient), {k: v for k, v in patient.items() if k != column}
        return [
            (46, Request("/predict", good, 200, risks[row])),
            (2, Request("/predict", asking(*[patient] * 2), 200)),
            (1, Request("/explain", good, 200, risks[row])),
            (1, Request("/predict/table", table, 200)),
            (10, Request("/predict", asking(patient | {column: f"word{number}"}), 422)),
            (8, Request("/predict", asking(lacking), 422)),
            (5, Request("/predict", asking(patient | {column: [number]}), 422)),
            (5, Request("/explain", asking(patient | {column: 1e12}), 422)),
            (8, Request("/predict", good[: rng.integers(1, len(good))], 422)),
            (4, Request("/predict", b"\xff" + rng.bytes(50), 400)),
            (1.8, Request("/predict/table", f"a,b\n{number},2\n".encode(), 422)),
            (4, Request("/predict", good, 400, headers={"Host": "wrong.invalid"})),
            (4, Request(f"/{number}", good, 404)),
            (0.2, Request("/predict", large, 413)),
        ]

    def draw(number: int) -> Request:
        shares, requests = zip(*choices(number), strict=True)
        return requests[rng.choice(len(requests), p=np.divide(shares, sum(shares)))]

    return [draw(number) for number in range(REQUESTS)]


def load(requests: list[Request], port: int, server: psutil.Process) -> None:
    def client(own: list[Request]) -> list[tuple[int, bool]]:
        with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
            replies = [request.send(connection) for request in own]
        return [(r[0], request.is_answered_by(*r)) for request, r in zip(own, replies, strict=True)]

    answers, memory, start = [], [], time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        for stage in (requests[k::STAGES] for k in range(STAGES)):
            for part in pool.map(client, [stage[k::CLIENTS] for k in range(CLIENTS)]):
                answers += part
            memory.append(server.memory_info().rss / 1e6)
    statuses = Counter(status for status, _ in answers)
    failed = sum(count for status, count in statuses.items() if status >= 500)
    wrong = sum(not right for _, right in answers)
    print(
        f"{len(answers):,} requests from {CLIENTS} clients in {time.perf_counter() - start:.0f} s, "
        f"{dict(sorted(statuses.items()))}: {failed} with a 5xx, {wrong} with an unexpected status "
        f"or risk ({verdict(not failed and not wrong)})"
    )
    print(
        f"Memory after each {REQUESTS // STAGES:,}: {', '.join(f'{mb:.1f}' for mb in memory)} MB "
        f"(within {FLAT_MB} MB of the first: {verdict(max(memory) - memory[0] < FLAT_MB)})"
    )


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def main() -> None:
    for file, target, positive in (("wdbc.csv", "diagnosis", "M"), ("pima.csv", "Outcome", 1)):
        table = pd.read_csv(data_folder() / file)
        quick = {"studies": ["compare"], "effort": "quick", "models": ["vote"], "jobs": 1}
        model = workup.run(table, target, positive=positive, **quick).model
        scorable = table.loc[model.predict(table).risk.notna(), model.schema.names]
        patients = json.loads(scorable.to_json(orient="records"))
        with serving(model) as (port, server):
            latency(f"{file}, {model.name}", model, patients, port, server)
            if file == "pima.csv":
                load(mixture(model, patients), port, server)


if __name__ == "__main__":
    main()
