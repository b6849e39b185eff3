"""Stress tests and explanations for a time, a number and levels, against a known truth."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import workup
from tests.outcomes.time.followed import ends
from workup.explain.background import summarise
from workup.report.blocks import Figure, Folded, Points, Table
from workup.report.plots.style import laid_out, render
from workup.studies.explanations.examples import believable

KINDS = ["time", "competing", "number", "ordered"]
NOISE = ["n1", "n2", "n3"]


def simulated(kind, rows=600, seed=0, unit=1.0, signal=1.0):
    """`strong` counts twice as much as `weak`. A table, and how to read it."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 5)).round(2), columns=[*NOISE, "weak", "strong"])
    score = signal * (1.2 * table.strong + 0.6 * table.weak)
    if kind == "number":
        value = (50 + 10 * (score + rng.normal(size=rows))).round(1) * unit
        return table.assign(result=value), {"units": {"result": "kg"}, "models": ["linear"]}
    if kind == "ordered":
        level = np.digitize(1.5 * score + rng.logistic(size=rows), [-1.5, 0, 1.5])
        return table.assign(result=level), {"outcome_kind": "ordered", "models": ["lr"]}
    time, state = ends(score, rng, 0.05, 0.05 * (kind == "competing")).T
    result = np.array(["alive", "relapsed", "died"])[state.astype(int)]
    reading = {"followup": "years", "horizon": 5, "positive": "relapsed", "models": ["cox"]}
    reading |= {"competing": "died"} if kind == "competing" else {}
    return table.assign(years=time.round(2) + 0.01, result=result), reading


@cache
def analysed(kind, studies=("stress", "explain"), **given):
    table, options = simulated(kind, **given)
    return workup.run(table, target="result", studies=studies, effort="quick", jobs=1, **options)


def said(blocks, drawn=False):
    """Every word of a section."""
    for block in blocks:
        if isinstance(block, Folded):
            yield from (block.title, *said(block.blocks, drawn))
        elif isinstance(block, Figure):
            yield from (block.title, block.caption)
            if drawn:
                yield from re.findall(r">([^<]+)</text>", render(laid_out(block.draw)).decode())
        elif isinstance(block, Table):
            yield from (block.caption, *block.data.columns.map(str))
            yield "" if block.shown is None else block.shown.to_csv()
        else:
            yield from block.items if isinstance(block, Points) else [block.text]


@pytest.mark.parametrize("kind", KINDS)
def test_the_true_predictors_lead_and_noise_does_not(kind):
    found = analysed(kind).explanations
    sizes = found.frame().set_index("predictor").shapley
    assert found.leading == found.helping == ["strong", "weak"]
    assert sizes["strong"] / sizes["weak"] == pytest.approx(2, rel=0.3)
    assert sizes[NOISE].max() < 0.15 * sizes["strong"]
    curve = found.curves.query("predictor == 'strong' and curve == 'ALE'").iloc[:, -1]
    assert curve.is_monotonic_increasing


@pytest.mark.parametrize("kind", KINDS)
def test_sizes_are_of_the_output_that_is_drawn(kind):
    """Not of other times, other levels, or the ends of an interval."""
    found = analysed(kind).explanations
    dots = found.dots.query("predictor == 'strong'").contribution
    assert found.frame().shapley[0] == pytest.approx(dots.abs().mean(), rel=0.02)


def test_a_number_is_explained_in_its_own_units_however_small():
    usual = analysed("number").explanations
    # 12 kg for each SD of a normal predictor, which is on average 0.8 SD from its mean.
    assert usual.frame().shapley[0] == pytest.approx(12 * np.sqrt(2 / np.pi), rel=0.12)
    tiny = analysed("number", ("explain",), unit=1e-9).explanations
    assert tiny.lead == usual.lead
    assert tiny.surrogates.fidelity[0] == pytest.approx(usual.surrogates.fidelity[0], abs=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_true_predictors_are_costly_to_damage(kind):
    found = analysed(kind).stress
    false = found.columns.query("damage == 'false'").set_index("column")
    assert found.costliest == {"lost": ["strong"], "false": ["strong"]}
    assert false.high["weak"] < 0
    assert false.change[NOISE].abs().max() < 0.02


@pytest.mark.parametrize(
    ("kind", "damage", "low", "high"),
    [
        ("time", "missed-events", 0.1, 0.4),
        ("time", "lost-to-follow-up", -0.12, 0.12),
        ("competing", "missed-events", 0.1, 0.4),
        ("ordered", "level-low", 0.15, 0.45),
        ("number", "outcome-noise", -0.05, 0.05),
    ],
)
def test_only_one_sided_damage_to_the_outcome_shifts_the_predictions(kind, damage, low, high):
    [point] = analysed(kind).stress.frame().query("kind == @damage and level > 0").itertuples()
    assert low < point.intercept_change < high
    assert abs(point.change) < 0.02


def test_a_c_index_that_holds_does_not_hide_risks_that_shift():
    found = analysed("ordered").stress
    statement = found.tolerances.set_index("kind").statement["level-low"]
    assert statement.startswith("keeps its C index")
    assert "its risks run too low" in statement


def test_a_rare_level_does_not_stop_a_large_table_from_being_sampled():
    table, options = simulated("ordered", 3000)
    table["result"] = table.result + (table.strong > 2.2)
    options |= {"stress_rows": 600, "stress_kinds": "level-off", "effort": "quick", "jobs": 1}
    plan = workup.run(table, target="result", studies=["stress"], **options).stress.plan
    assert plan.choice.cohort.counts.min() < 60
    assert plan.rows[0] < 700


def test_false_values_take_patients_out_of_their_intervals():
    points = analysed("number").stress.frame().query("kind == 'false-values'")
    assert points.coverage.iloc[0] == pytest.approx(0.95, abs=0.02)
    assert points.coverage_high.iloc[-1] < 0


@pytest.mark.parametrize("kind", KINDS)
def test_the_words_are_those_of_the_kind(kind):
    result = analysed(kind)
    text = "\n".join(
        line
        for part in (result.stress, result.explanations)
        for line in (part.verdict, *said(part.section.blocks, drawn=kind == "number"))
    )
    wrong = r"\blabels?\b(?!\n)|diagnos|For 0 |\bAn [CR]|logistic"
    wrong += r"|(?i:risk)|percentage|\d points" if kind == "number" else ""
    wrong += "|(?i:sensitivity)" if kind in ("number", "ordered") else ""
    assert re.findall(wrong, text) == []
    assert ("Mean Shapley size (kg)" in text) == (kind == "number")


def test_every_curve_starts_from_the_comparison_and_the_caption_says_so():
    table, options = simulated("number", 150)
    options |= {"models": ["linear", "lasso", "gbc"], "stress_kinds": "drift", "jobs": 1}
    result = workup.run(table, target="result", studies=["stress"], stress_sides="test", **options)
    clean = result.stress.frame().query("level == 0").set_index("model").r2
    quoted = {name: result.comparison.quoted(name).primary.value for name in clean.index}
    assert clean.to_dict() == pytest.approx(quoted)
    most = max(map(abs, result.stress.offsets.values()))
    assert f"shifted as a whole, by {most:.3f} at most" in " ".join(
        said(result.stress.section.blocks)
    )


@pytest.mark.parametrize("width", [25, 60])
def test_the_saved_model_ranks_its_predictors_the_same_everywhere(width):
    """Among many of like weight, any second estimate would put them in another order."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(sigma=0.4, size=(300, width)).round(3)).add_prefix("g")
    score = table.iloc[:, :25].sum(axis=1) + rng.normal(size=300)
    options = {"studies": ["explain"], "models": ["lr"], "effort": "quick", "jobs": 1}
    found = workup.run(
        table.assign(ill=score > score.median()), target="ill", **options
    ).explanations
    order = found.frame().predictor.tolist()
    saved = found.rankings.query("role == 'saved'").head(len(order))
    assert saved.predictor.tolist() == order
    assert saved["rank"].tolist() == list(range(1, len(order) + 1))
    assert saved["rank"].between(saved.highest, saved.lowest).all()


@pytest.mark.parametrize("kind", ["number", "time"])
def test_a_made_up_smoker_smokes_and_nobody_else_does(kind):
    def impossible(rows):
        smokes, cigarettes = (rows[:, cohort.schema.index(n)] for n in ("smokes", "cigarettes"))
        return int(((smokes > 0) != (cigarettes > 0)).sum())

    table, options = simulated(kind)
    rng = np.random.default_rng(1)
    table["smokes"] = rng.random(len(table)) < 0.45
    table["cigarettes"] = table.smokes * rng.integers(1, 40, len(table))
    table[list("abcdefgh")] = rng.normal(size=(len(table), 8)).round(2)
    options |= {"studies": ["explain"], "effort": "quick", "jobs": 1}
    found = workup.run(table, target="result", **options).explanations
    cohort = found.choice.cohort
    rows = np.vstack([summarise(cohort, seed).rows for seed in range(5)])
    mended = believable(rows, cohort, np.arange(cohort.x.shape[1]))
    assert impossible(rows) > 0 == impossible(mended)
    assert len(mended) == len(rows)
    assert impossible(np.array([each.patient for each in found.examples.values()])) == 0


def test_no_figure_is_titled_high_risk_of_low_risk():
    table, _ = simulated("ordered", 200)
    table["result"] = np.array(["low risk", "mid risk", "high risk"])[table.result.clip(0, 2)]
    options = {"outcome_kind": "classes", "models": ["lr"], "effort": "quick", "jobs": 1}
    section = workup.run(
        table, target="result", studies=["explain"], **options
    ).explanations.section
    assert "A made-up patient with a high probability of result = low risk" in said(section.blocks)
