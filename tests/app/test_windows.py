"""The app where files that are open cannot be moved, and messages have other quotes."""

from pathlib import Path

import pytest

from tests.app.support import Opened, said
from workup.app.rewording import Rewording, ways
from workup.core import shell


@pytest.fixture
def held(monkeypatch):
    """How many more times a file or folder of each name cannot be moved or deleted."""
    times = {}

    def unless_held(change):
        def changing(path, *arguments, **options):
            if times.get(path.name):
                times[path.name] -= 1
                raise PermissionError
            return change(path, *arguments, **options)

        return changing

    for name in ("unlink", "replace"):
        monkeypatch.setattr(Path, name, unless_held(getattr(Path, name)))
    monkeypatch.setattr("time.sleep", lambda _: None)
    return times


def test_a_file_that_is_open_for_a_moment_is_waited_for(client, held):
    analysis = Opened.of(client, b"a,b\n1,2\n", "old.csv")
    held |= {"old.csv": 3, analysis.id: 3}
    assert analysis.give("table", b"c,d\n1,2\n", "new.csv").json()["files"] == {"table": "new.csv"}
    analysis.ask("DELETE")
    analysis.ask("GET", status=404)


def test_a_table_that_stays_open_stays_the_only_one(client, desk, held):
    analysis = Opened.of(client, b"a,b\n1,2\n", "old.csv")
    held["old.csv"] = 1000
    refusal = analysis.give("table", b"c,d\n1,2\n", "new.csv", 422).json()
    assert "close it" in said(refusal["message"])
    table, _ = desk.workspace.find(analysis.id).read()
    assert [path.name for path in table.parent.iterdir()] == [table.name] == ["old.csv"]


@pytest.mark.parametrize("on_windows", [False, True])
def test_advice_is_understood_in_the_quotes_of_either_system(monkeypatch, on_windows):
    monkeypatch.setattr(shell, "ON_WINDOWS", on_windows)
    advice = "Add --drop {}. Or add {} UNIT.".format(*map(shell.quote, ["it's a", "--units.b c"]))
    assert Rewording().text(advice) == (
        "Untick “Known when you predict” for it's a. Or fill in “Unit” for b c."
    )
    command = shell.join(
        ["workup", "run", "C:\\a b\\t.csv", "--positive", "Crohn's", "--keep", "a\\b"]
    )
    (way,) = ways(f"\nIf so:\n  {command}")
    assert (way["options"]["positive"], way["options"]["keep"]) == (["Crohn's"], ["a\\b"])
