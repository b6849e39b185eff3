import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from workup.cli import main
from workup.core.errors import DataError
from workup.studies.papers.sources import SOURCES, cache_folder


def made_up(name):
    """A table with the real one's columns and counts, on a scale from 1 to 9."""
    source, rng = SOURCES[name], np.random.default_rng(0)
    case = np.arange(source.rows) < source.cases
    x = rng.integers(1, 7, (source.rows, len(source.predictors)))
    x[:, ::3] += 3 * case[:, None]
    other = {"M": "B", "O": "N", "1": "0"}[source.positive]
    outcome = np.where(case, source.positive, other)
    return pd.DataFrame(x, columns=source.predictors).assign(**{source.target: outcome})


def as_published(name):
    table = made_up(name)
    if name != "pima":
        return table.to_csv(index=False, header=name == "cervical").encode()
    head = [f"@attribute 'c{j}' real" for j in range(8)]
    head += ["@attribute 'class' { tested_negative, tested_positive}", "@data", ""]
    table["Outcome"] = table.Outcome.map({"0": "tested_negative", "1": "tested_positive"})
    body = table.to_csv(index=False, header=False)
    return ("% A comment\n@relation pima\n" + "\n".join(head) + body).encode()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Every download is pointed at this server, which starts with made-up tables."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            self.send_response(200 if self.path in served.files else 404)
            self.end_headers()
            self.wfile.write(served.files.get(self.path, b""))

        def log_message(self, *_):
            pass

    served = HTTPServer(("127.0.0.1", 0), Handler)
    served.files, served.asked = {}, []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("pima", "cervical", "fertility"):
        source, content = SOURCES[name], as_published(name)
        checksum = source.download.sha256 and hashlib.sha256(content).hexdigest()
        if source.download.member:
            with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
                zipped.writestr(source.download.member, content)
            content = archive.getvalue()
        served.files[f"/{name}"] = content
        url = f"http://127.0.0.1:{served.server_port}/{name}"
        download = replace(source.download, url=url, sha256=checksum)
        monkeypatch.setitem(SOURCES, name, replace(source, download=download))
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


@pytest.mark.parametrize("name", ["pima", "cervical", "fertility"])
def test_a_table_is_downloaded_once(server, name):
    first, again, expected = SOURCES[name].load(), SOURCES[name].load(), made_up(name)
    assert server.asked == [f"/{name}"]
    for cohort in (first, again, SOURCES[name].load(cache_folder())):
        assert cohort.x.tolist() == expected.iloc[:, :-1].to_numpy().tolist()
        assert cohort.y.tolist() == (expected.iloc[:, -1] == SOURCES[name].positive).tolist()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("pima", b"something else", "checksum"),
        ("fertility", b"<html>Sign in</html>", "not a zip"),
        ("cervical", None, "Not Found"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(server, name, content, words):
    del server.files[f"/{name}"]
    server.files |= {f"/{name}": content} if content else {}
    with pytest.raises(DataError, match=f"{words}.*--data FOLDER"):
        SOURCES[name].load()
    assert not cache_folder().exists()


def test_without_a_network_the_command_says_what_to_do(server, tmp_path, capsys):
    server.shutdown()
    server.server_close()
    assert main(["reproduce", "male-fertility", "--out", str(tmp_path / "out")]) == 2
    assert "as fertility.csv in the folder that --data" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_folder_must_hold_the_published_table(tmp_path):
    source, table = SOURCES["fertility"], made_up("fertility")
    with pytest.raises(DataError, match="not a folder"):
        source.load(tmp_path / "absent")
    with pytest.raises(DataError, match=r"Could not read .*fertility\.csv"):
        source.load(tmp_path)
    for wrong, words in (
        (table.head(99), "99 rows"),
        (table.drop(columns="age"), "no column 'age'"),
        (table.assign(age="?"), "0 complete"),
    ):
        wrong.to_csv(tmp_path / source.file, index=False)
        with pytest.raises(DataError, match=words):
            source.load(tmp_path)


def test_the_shipped_wisconsin_table_is_the_published_one(shared):
    shipped, published = SOURCES["wdbc"].load(), SOURCES["wdbc"].load(shared / "data")
    assert shipped.x == pytest.approx(published.x)
    assert shipped.y.tolist() == published.y.tolist()


def test_the_command_downloads_runs_and_writes(server, tmp_path, capsys):
    out = tmp_path / "out"
    arguments = ["--effort", "quick", "--jobs", "1", "--out", str(out)]
    assert main(["reproduce", "cervical-ensemble", *arguments]) == 0
    table = pd.read_csv(out / "results.csv")
    first = "dataset condition model metric published as_published leak_free"
    assert " ".join(table.columns[:7]) == first
    vote = table.query("condition == 'all columns' and model == 'vote' and metric == 'auc'").iloc[0]
    assert vote.published == 0.98
    assert vote.leak_free_low < vote.leak_free <= vote.leak_free_high
    assert vote.as_published_low <= vote.as_published <= vote.as_published_high
    assert vote.leak_free > 0.9
    assert "What we had to infer" in (out / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(out / "tables" / "cervical-ensemble-surrogates.csv").patients.min() >= 5
    assert "claims on which our run cannot tell:\n  The vote tells" in capsys.readouterr().out


def test_an_unknown_paper_gets_the_nearest_name(capsys):
    assert main(["reproduce", "fertility"]) == 2
    assert "Did you mean 'male-fertility'?" in capsys.readouterr().err
