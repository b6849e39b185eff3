"""Who may use the app, and what it may touch."""

from pathlib import Path
from unittest.mock import Mock

import pytest
from starlette.testclient import TestClient

from tests.app.support import FLAG, SECRET, Opened, said
from workup.app import desk as desks
from workup.app import routes
from workup.app.folders import file_name
from workup.app.server import create_app
from workup.reading.formats import Source

ROOT = "http://127.0.0.1:8000"


@pytest.mark.parametrize("start", ["", f"/{SECRET[:-1]}", f"/{SECRET}0", "/é"])
@pytest.mark.parametrize("path", ["/", "/analyses", "/static/app.js"])
def test_nothing_is_served_without_the_secret(client, start, path):
    assert client.get(f"{ROOT}/{SECRET}{path}").status_code == 200
    refused = client.get(f"{ROOT}{start}{path}")
    assert (refused.status_code, SECRET in refused.text) == (403, False)


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Host": "example.org"}, 400), ({"Origin": "http://127.0.0.1:9"}, 403)],
)
def test_another_host_or_origin_changes_nothing(client, headers, status):
    before = client.get("analyses").json()
    refused = client.post("analyses/example/time", headers=headers)
    assert (refused.status_code, FLAG.search(refused.text)) == (status, None)
    assert client.get("analyses").json() == before


def test_the_page_may_load_only_from_the_app(client):
    policy = client.get("").headers["content-security-policy"]
    assert {part.split()[1] for part in policy.split(";")} == {"'none'", "'self'", "'script'"}


def test_an_upload_over_the_limit_leaves_nothing(desk, monkeypatch):
    monkeypatch.setattr(routes, "MOST_UPLOAD_BYTES", 1000)
    small = TestClient(create_app(desk, SECRET), f"{ROOT}/{SECRET}/")
    before = sorted(desk.workspace.path.rglob("*"))
    for content in (b"a" * 1001, iter([b"a" * 600] * 2)):
        refused = small.post("analyses/table?name=a.csv", content=content)
        assert refused.status_code == 413
        assert "workup predict" not in said(refused.json()["message"])
    assert sorted(desk.workspace.path.rglob("*")) == before


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../ward.csv", "ward.csv"),
        ("C:\\data\\ward.csv", "ward.csv"),
        ("..", "table"),
        (".hidden.csv", "hidden.csv"),
        ("NUL.csv", "_NUL.csv"),
        ("con .csv", "_con .csv"),
        ("a:b?.sav", "a_b_.sav"),
        ("é" * 200 + ".xlsx", "é" * 57 + ".xlsx"),
    ],
)
def test_a_files_name_is_only_a_name(given, kept):
    assert file_name(given) == kept


@pytest.mark.parametrize("name", ["out", "config", "external", "dictionary", "scheduler", "table"])
def test_no_option_leads_out_of_the_folder(client, tmp_path, name):
    Opened.of(client).set(422, **{name: str(tmp_path)})


def test_a_config_that_was_edited_to_name_an_outside_file_is_not_followed(client, tmp_path):
    analysis, outside = Opened.of(client), tmp_path / "outside.csv"
    outside.write_text("a,b\n1,2\n")
    Path(analysis.state["folder"], "config.toml").write_text(f"table = '{outside}'")
    message = said(analysis.state["problem"]["message"])
    assert "outside its folder" in message
    assert not FLAG.search(message)
    analysis.ask("GET", "/steps/table", 422)


def test_a_folder_that_the_app_did_not_make_is_left_alone(client, desk):
    (desk.workspace.path / "thesis").mkdir()
    assert client.delete("analyses/thesis").status_code == 404
    assert (desk.workspace.path / "thesis").is_dir()


@pytest.mark.parametrize("error", [MemoryError, ImportError("failed to map segment")])
def test_a_table_that_exhausts_the_memory_gets_a_message(client, monkeypatch, error):
    analysis = Opened.of(client)
    with monkeypatch.context() as patch:
        patch.setattr(Source, "read", Mock(side_effect=error))
        patch.setattr("python_calamine.CalamineWorkbook", None)  # Without memory it would abort.
        assert "too little memory" in analysis.ask("GET", "/steps/table", 503).json()["detail"]
    assert analysis.step("table")["rows"] == 150


def test_a_failure_logs_no_value(client, caplog, monkeypatch):
    analysis, value = Opened.of(client), "Zq" + str(7731)

    def fail(*_):
        raise ValueError(value)

    monkeypatch.setattr(desks.Desk, "state", fail)
    reply = analysis.ask("GET", status=500)
    assert "ValueError" in caplog.text
    assert value not in caplog.text + reply.text
