from collections import Counter

import pytest

import workup
from tests.engine.test_engine import DESIGN, LR, Faulty
from tests.simulate import patients
from workup.core.experiment import Experiment
from workup.engine import Engine, WorkAdded, WorkDone


def test_every_listener_hears_of_labelled_work_until_the_engine_closes():
    first, second = [], []
    with Engine(listeners=[first.append, second.append]) as engine:
        engine.call([int, int], "Drawing")
        engine.call([int])
        engine.call([], "Nothing")
    engine.call([int], "Later")
    assert first == second == [WorkAdded("Drawing", 2), *[WorkDone("Drawing", 1)] * 2]


def test_work_done_comes_to_work_added_though_workers_die():
    events, left = [], Counter()
    with Engine(jobs=2, listeners=[events.append]) as engine:
        engine.side_by_side(
            lambda: engine.run([Experiment(DESIGN, Faulty("die"))], "Dying"),
            lambda: engine.run([Experiment(DESIGN, LR)], "Sound"),
        )
    for event in events:
        left[event.label] += event.amount if isinstance(event, WorkAdded) else -event.amount
        assert left[event.label] >= 0
    assert dict(left) == {"Dying": 0, "Sound": 0}


@pytest.mark.parametrize("terminal", [True, False])
def test_a_run_draws_bars_in_a_terminal_only(terminal, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    workup.run(patients(90), "outcome", models="lr", studies="compare", effort="quick", jobs=1)
    shown = capsys.readouterr().err
    assert ("Comparing models" in shown) == ("100%" in shown) == bool(shown) == terminal
