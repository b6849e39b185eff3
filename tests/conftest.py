from pathlib import Path
from types import SimpleNamespace

import pytest

import workup
from tests import simulate
from workup.cli import main


@pytest.fixture(scope="session")
def shared():
    """Public tables kept beside the checkout. Tests that need them skip where they are absent."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public tables are absent")
    return folder


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A quick run of every study on simulated patients, with its table and its folder."""
    home = tmp_path_factory.mktemp("finished")
    table = home / "patients.csv"
    simulate.patients().to_csv(table, index=False)
    options = {"models": "vote,lr,dt,dummy", "effort": "quick", "jobs": 1}
    result = workup.run(table, "outcome", out=home / "results", **options)
    return SimpleNamespace(table=table, folder=home / "results", result=result)


@pytest.fixture
def command(capsysbinary):
    """Runs the command line in this process."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return SimpleNamespace(status=status, out=out.decode(), err=err.decode())

    return run


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are built but come out empty. Setting them out and drawing is most of a small run."""
    monkeypatch.setattr("workup.report.plots.canvas.Plot.draw", lambda *_: None)
    monkeypatch.setattr("matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda *_: None)
