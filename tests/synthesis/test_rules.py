"""A shared table keeps the real one's rules, and is refused if it shows who was in that."""

from dataclasses import replace

import numpy as np
import pytest

import workup
from tests import simulate
from workup.synthesis.catalogue import GENERATORS
from workup.synthesis.discovery import find_constraints
from workup.synthesis.oversampling import Smote

BOXES = ["home", "ward", "icu"]


def ruled(n=400):
    table, rng = simulate.patients(n).drop(columns="patient"), np.random.default_rng(1)
    table["lowest"] = table.glucose - rng.integers(0, 25, n)
    table["highest"] = table.glucose + rng.integers(0, 25, n)
    table["width"] = table.highest - table.lowest
    table[BOXES] = np.eye(3, dtype=int)[rng.choice(3, n, p=[0.6, 0.3, 0.1])]
    table["pregnancies"] = rng.poisson(2, n) * (table.sex == "female")
    table["packs"] = rng.gamma(3, 5, n).round(1)
    table.loc[table.smoker == "never", "packs"] = np.nan
    return table


@pytest.mark.parametrize("generator", GENERATORS)
def test_every_row_keeps_the_rules_and_the_shares_hold(generator):
    real = ruled()
    options = {"generator": generator, "rows": 2000, "allow_disclosure": True}
    made = workup.synthesize(real, target="outcome", **options).table
    assert ((made.lowest <= made.glucose) & (made.glucose <= made.highest)).all()
    assert (made.width == made.highest - made.lowest).all()
    boxes = made[BOXES].astype(int)
    assert (boxes.sum(axis=1) == 1).all()
    assert not made.pregnancies[made.sex == "male"].any()
    assert (made.packs.isna() == (made.smoker == "never")).all()
    if generator != "smote":  # It gives a row its neighbours' commonest category.
        assert boxes.mean().to_numpy() == pytest.approx(real[BOXES].mean().to_numpy(), abs=0.06)


def test_sums_that_share_a_column_are_all_kept():
    real = simulate.patients().assign(a=np.random.default_rng(0).normal(size=300))
    real = real.assign(b=real.a + 1, c=real.a + 2, d=real.a + 3)
    made = workup.synthesize(real, target="outcome", keep=list("abcd")).table
    assert np.allclose(made[list("bcd")].sub(made.a, axis=0), [1, 2, 3])


def test_independent_columns_yield_no_rule():
    tables = (simulate.cohort(80, signal=0, seed=seed) for seed in range(100))
    assert sum(bool(find_constraints(rows, rows)) for rows in tables) <= 3


def test_a_bound_is_not_the_outermost_patients_value():
    rows = simulate.cohort(300, gaps=0)
    x = rows.x.copy()
    x[:, 4] = np.digitize(x[:, 0], [-0.5, 0.5])
    rules = find_constraints(replace(rows, x=x), replace(rows, x=x))
    bounds = [end for rule in rules for end in (rule.low, rule.high) if np.isfinite(end)]
    assert len(bounds) >= 4
    assert not np.isin(bounds, x).any()


@pytest.mark.parametrize("constant", [3, 4])
def test_smote_keeps_the_categories_of_a_class_whose_numbers_are_constant(constant):
    rows = simulate.cohort(300, gaps=0)
    x = rows.x.copy()
    x[rows.y == 1, :constant] = 0.3
    made = Smote().draw(replace(rows, x=x), np.array([50, 900]), np.random.default_rng(0))
    assert made.counts.tolist() == [50, 900]
    real, new = (np.bincount(c.x[c.y == 1, 4].astype(int)) / c.counts[1] for c in (rows, made))
    assert new == pytest.approx(real, abs=0.12)


def test_a_table_that_shows_its_members_is_refused(command, tmp_path):
    simulate.patients().to_csv(tmp_path / "real.csv", index=False)
    out = tmp_path / "made.csv"
    given = ("synthesize", tmp_path / "real.csv", "--target=outcome", "--generator=smote")
    refused = command(*given, "--out", out)
    assert (refused.status, out.exists()) == (2, False)
    assert "--generator copula," in " ".join(refused.err.split())
    assert command(*given, "--out", out, "--allow-disclosure").status == 0
    assert out.exists()
