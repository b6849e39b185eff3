"""Settings for other addresses are tested as values and on the app object, never on a socket."""

import signal
import socket
import subprocess
import sys

import httpx2
import pytest

from tests.serve import models
from tests.serve.models import PATIENT, TOKEN
from workup.cli import main
from workup.core.errors import OptionError
from workup.serve import Access, guard, records

ASKED = {"patients": [PATIENT]}
BEARER = {"Authorization": f"Bearer {TOKEN}"}
SECRET = "Zq7731"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_names_are_answered(client, host):
    assert client.get("/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host",
    [
        "example.org",
        "localhost.example.org",
        "127.0.0.1.example.org",
        "a@localhost",
        "192.0.2.1",
        "",
    ],
)
def test_other_hosts_are_refused(client, host):
    for reply in (
        client.get("/", headers={"Host": host}),
        client.post("/predict", json=ASKED, headers={"Host": host}),
    ):
        assert (reply.status_code, reply.json()["field"]) == (400, "Host")


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://127.0.0.1:8000", 200),
        ("http://127.0.0.1:8001", 403),
        ("https://example.org", 403),
        ("null", 403),
    ],
)
def test_only_our_own_page_may_ask(client, origin, status):
    assert client.post("/predict", json=ASKED, headers={"Origin": origin}).status_code == status


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "clinic.example.org"])
def test_another_address_needs_a_token(host):
    with pytest.raises(OptionError, match=r"needs a token.*WORKUP_TOKEN"):
        Access(host)


@pytest.mark.parametrize(
    "settings",
    [
        {"names": ("risk.example.org",)},
        {"token": ""},
        {"token": "short"},
        {"token": TOKEN, "names": ("https://risk.example.org",)},
    ],
)
def test_unsafe_settings_are_refused(settings):
    with pytest.raises(OptionError):
        Access(**settings)


def test_a_token_guards_every_route(connect):
    client = connect(models.plain(), Access("192.0.2.1", TOKEN))
    for path in ("/", "/model", "/openapi.json", "/static/page.js", "/predict", "/page/table"):
        assert client.get(path).status_code == client.post(path).status_code == 401
    for wrong in (TOKEN, f"Bearer {TOKEN}x", "Bearer", "Basic a", "Basic", b"Bearer \xff"):
        assert client.get("/", headers={"Authorization": wrong}).status_code == 401
    assert client.get("/", auth=(TOKEN, "")).status_code == 401
    assert client.get("/", auth=("anyone", TOKEN)).status_code == 200
    assert client.post("/predict", json=ASKED, headers=BEARER).status_code == 200


def test_with_a_token_the_host_is_still_checked(connect):
    client = connect(models.plain(), Access("192.0.2.1", TOKEN, ("Risk.example.org",)))
    for host, status in (("192.0.2.1:80", 200), ("risk.example.org", 200), ("example.org", 400)):
        assert client.get("/", headers=BEARER | {"Host": host}).status_code == status
    proxied = BEARER | {"Origin": "https://risk.example.org"}
    assert client.post("/predict", json=ASKED, headers=proxied).status_code == 200


@pytest.mark.parametrize(
    ("path", "most"),
    [("/predict", guard.MOST_JSON_BYTES), ("/predict/table", guard.MOST_TABLE_BYTES)],
)
@pytest.mark.parametrize("announced", [True, False])
def test_a_large_body_is_refused(client, path, most, announced):
    body = b" " * (most + 1)
    reply = client.post(path, content=body if announced else iter([body]))
    assert (reply.status_code, reply.json()["field"]) == (413, "body")


def test_every_reply_forbids_caching_and_outside_content(client):
    replies = [client.get("/"), client.get("/nothing"), client.get("/", headers={"Host": "x"})]
    for reply in [*replies, client.post("/predict", json=ASKED)]:
        assert reply.headers["cache-control"] == "no-store"
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


def test_a_failure_is_logged_without_its_message(client, monkeypatch, caplog):
    def failing(model, patients, over_time):
        raise ValueError(patients)

    monkeypatch.setattr(records, "predictions", failing)
    reply = client.post("/predict", json={"patients": [PATIENT | {"patient": SECRET}]})
    assert reply.status_code == 500
    assert "ValueError" in caplog.text
    assert "in failing" in caplog.text
    assert SECRET not in caplog.text + reply.text


def test_the_command_serves_logs_no_value_and_stops(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKUP_TOKEN", TOKEN)
    command = [sys.executable, "-m", "workup", "serve", str(saved), "--port", "0"]
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **piped) as server:
        try:
            address = server.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:")
            with httpx2.Client(
                base_url=address, headers=BEARER, trust_env=False, timeout=60
            ) as web:
                replies = [
                    web.post("/predict", json={"patients": [PATIENT | {"patient": SECRET}]}),
                    web.post("/explain", json={"patients": [PATIENT | {"age": SECRET}]}),
                    web.post("/predict/table", content=f'age\n"{SECRET}'),
                    web.get(f"/{SECRET}?age={SECRET}"),
                    web.get("/", headers={"Authorization": SECRET}),
                ]
        finally:
            server.send_signal(signal.SIGINT)
            log = server.communicate(timeout=60)[0]
    assert [reply.status_code for reply in replies] == [200, 422, 422, 404, 401]
    assert server.returncode == 0
    assert not any(word in log for word in (SECRET, TOKEN, "Traceback"))
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_has_a_cure(saved, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", str(saved), "--port", str(taken.getsockname()[1])]) == 2
    assert "another --port" in capsys.readouterr().err


def test_another_address_is_refused_before_anything_is_opened(capsys, monkeypatch):
    monkeypatch.delenv("WORKUP_TOKEN", raising=False)
    assert main(["serve", "absent.workup", "--host", "192.0.2.1"]) == 2
    assert "needs a token" in capsys.readouterr().err
