"""Odds ratios, in the table's own units."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tests import simulate
from tests.runs import studied
from workup.report.blocks import Folded, Text


def cautions(evidence):
    blocks = evidence.regression.blocks
    if isinstance(blocks[0], Folded):
        blocks = blocks[0].blocks
    return " ".join(block.text for block in blocks if isinstance(block, Text))


def test_odds_ratios_agree_with_statsmodels_in_the_tables_own_units():
    table = simulate.patients(500)[["age", "sex", "smoker", "outcome"]].assign(
        dose=np.arange(500) % 7
    )
    ratios = studied(table).odds_ratios.frame.set_index("contrast")
    terms = {
        "for each 10 more": table.age / 10,
        "male against female": table.sex == "male",
        "current against never": table.smoker == "current",
        "former against never": table.smoker == "former",
        "for each 1 more": table.dose,
    }
    design = sm.add_constant(pd.DataFrame(terms).astype(float))
    fit = sm.Logit(table.outcome == "Yes", design).fit(disp=0)
    theirs = np.exp(np.column_stack([fit.params, fit.conf_int()]))[1:]
    np.testing.assert_allclose(
        ratios.loc[list(terms), ["unpenalised", "low", "high"]], theirs, 1e-5
    )
    np.testing.assert_allclose(ratios.penalised, ratios.unpenalised, rtol=0.06)


def test_odds_ratios_own_up_to_separation_width_and_repeated_patients():
    table = simulate.patients()
    rare = np.where((table.outcome == "Yes") & (table.index < 25), "present", "absent")
    separated = studied(table.assign(sign=rare))
    ratios = separated.odds_ratios.frame
    assert ratios.unpenalised.isna().tolist() == (ratios.predictor == "sign").tolist()
    assert "Separation" in cautions(separated)

    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 80))).add_prefix("gene")
    wide = studied(genes.assign(outcome=table.outcome[:60]))
    assert wide.odds_ratios.frame.low.isna().all()
    assert "no unpenalised refit" in cautions(wide)

    once, thrice = (studied(pd.concat([table] * k), group="patient").odds_ratios for k in (1, 3))
    widths = [np.log(each.frame.high / each.frame.low).median() for each in (once, thrice)]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)
