"""Keeping the predictors that are most associated with the outcome."""

import numpy as np
import pytest

from tests import simulate
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.resampling import k_fold
from workup.core.schema import Column, Schema
from workup.engine import Engine
from workup.models.screening import Screen
from workup.models.wrappers import Transformed
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.outcome import Classes
from workup.stats.scorer import Scorer


def test_screening_keeps_the_signal_and_finds_none_in_noise():
    cohort = simulate.cohort(600)
    assert Screen(1).fit(cohort).schema.names == ["a"]
    assert Screen(0.99).fit(cohort).schema.names == ["a"]
    assert len(Screen(50).fit(cohort).places) == 5

    columns = tuple(Column(f"gene{j}") for j in range(1500))
    x = np.random.default_rng(0).normal(size=(100, 1500))
    noise = Cohort(Schema(columns, Classes("y", ("0", "1"))), x, np.arange(100) % 2, np.arange(100))
    leaked = noise.select(Screen(10).fit(noise).schema.names)
    honest, leaky = Engine().run(
        [
            Experiment(k_fold(noise, 5, 2), Transformed(by_name("lr"), Screen(10))),
            Experiment(k_fold(leaked, 5, 2), by_name("lr")),
        ]
    )
    assert Scorer(noise)(honest)["auc"].low < 0.5 < Scorer(noise)(leaky)["auc"].low


@pytest.mark.parametrize("screen", [-1, 2.5, "many", True, float("nan"), float("inf")])
def test_a_bad_screen_is_refused(screen):
    with pytest.raises(OptionError, match="--screen"):
        Options(screen=screen)
