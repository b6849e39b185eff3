"""The nomogram and the points score as a reader gets them."""

import re
from functools import cache, partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy.special import expit, logit

from tests import runs
from tests.outcomes.time import followed
from tests.runs import awkward
from tests.simulate import patients
from workup.report.blocks import Figure, Text
from workup.report.plots.style import render
from workup.report.regression import axes
from workup.report.regression.ticks import Ruler, plain

analysed = partial(runs.analysed, studies=["score"])


def graded(n, seed):
    table = patients(n, seed)
    noise = np.random.default_rng(seed + 99).normal(size=n)
    return table.assign(outcome=(table.age / 12 + table.glucose / 20 + noise).round(2))


def in_three(n, seed, labels="ABC"):
    table = graded(n, seed)
    return table.assign(outcome=np.array([*labels])[np.digitize(table.outcome, [10, 12])])


TIME = {"target": "status", "followup": "years", "positive": ["relapsed"], "horizon": [5, 2]}
KINDS = {
    "two classes": (patients, {}),
    "three classes": (in_three, {}),
    "a time": (followed.table, TIME),
    "competing": (lambda n, seed: followed.table(n, seed, True), TIME | {"competing": ["died"]}),
    "a number": (graded, {}),
    "ordered": (lambda n, seed: in_three(n, seed, "123"), {"outcome_kind": "ordered"}),
}
ONE_SCORE = ["two classes", "a time", "a number", "ordered"]


@cache
def regression_of(kind):
    make, options = KINDS[kind]
    return analysed(make(900, 0), models=["spline"], **options).regression


def by_hand(points, patient):
    """The totals, from nothing but the words of the printed bands."""

    def holds(band, value):
        if pd.isna(value) or band == "not measured":
            return pd.isna(value) and band == "not measured"
        if isinstance(value, str):
            return value in re.split(", | or ", band)
        ends = [float(n) for n in re.findall(r"-?[\d.]+", band.replace("−", "-"))]
        is_above = band.startswith("under") or value >= ends[0]
        return is_above and (band.endswith("more") or value < ends[-1])

    taken = points[[holds(row.band, patient[row.predictor]) for row in points.itertuples()]]
    assert taken.predictor.tolist() == points.predictor.unique().tolist()
    return taken.iloc[:, 2:].sum().to_numpy()


def from_the_scales(scales, table):
    def points(name, own):
        if isinstance(own.value.iloc[0], str):
            return table[name].map(dict(zip(own.value, own.points, strict=True)))
        return np.interp(table[name], own.value.astype(float), own.points)

    return sum(points(name, own) for name, own in scales.groupby("predictor"))


@pytest.mark.parametrize("kind", KINDS)
def test_the_nomograms_tables_give_what_predict_gives(kind):
    found, new = regression_of(kind), KINDS[kind][0](200, 1)
    scales, totals, scores = found.nomogram.frame(), found.nomogram.totals(), []
    predicted, views = found.model.predict(new), found.model.schema.outcome.reported
    for label, own in totals.groupby("outcome", sort=False):
        total = from_the_scales(scales[scales.outcome == label], new)
        scores.append(np.interp(total, own.total, own.score))
    for view in views:
        read = found.equation.linked(np.column_stack(scores))[:, view.output]
        if kind in ONE_SCORE:
            read = np.interp(total, totals.total, totals[view.heading])
        margin = 0.02 if kind == "a number" else 0.006
        assert read == pytest.approx(predicted[view.heading], abs=margin)


@pytest.mark.parametrize("kind", ONE_SCORE)
def test_a_ruler_laid_on_the_figure_gives_what_predict_gives(kind):
    """A patient stands on a labelled tick of every scale."""
    found, rng = regression_of(kind), np.random.default_rng(0)
    rows = found.nomogram.blocks[0].draw.args[0]

    def marks(row):
        ticks = [*row.dots, *(t for s in row.strokes for t in (*s.above, *s.below))]
        return sorted((tick.at, tick.label) for tick in ticks if tick.label)

    def read(row):
        places, labels = zip(*marks(row), strict=True)
        values = [float(label.rstrip("%")) / (100 if "%" in label else 1) for label in labels]
        return np.array(values), np.array(places)

    end = [row.title for row in rows].index("Total points")
    new, total = {}, 0
    for row in rows[1:end]:
        places, labels = map(np.array, zip(*marks(row), strict=True))
        picked = rng.integers(len(places), size=60)
        new[row.title], total = labels[picked], total + places[picked] * 100 / axes.LENGTH
    at = np.interp(total, *read(rows[end]), left=np.nan, right=np.nan)
    predicted = found.model.predict(pd.DataFrame(new))
    views = found.model.schema.outcome.reported[-len(rows[end + 1 :]) :]
    for row, view in zip(rows[end + 1 :], views, strict=True):
        values, places = read(row)
        evenly, back = (np.asarray, np.asarray) if kind == "a number" else (logit, expit)
        given = back(np.interp(at, places, evenly(values), left=np.nan, right=np.nan))
        assert np.isfinite(given).sum() > 30
        assert np.nanmax(np.abs(given - predicted[view.heading])) < 0.012


@pytest.mark.parametrize("kind", KINDS)
def test_adding_by_hand_gives_the_validated_prediction(kind):
    score, new = regression_of(kind).score, KINDS[kind][0](25, 1)
    new.loc[:4, "glucose"] = np.nan
    points, table = score.frame(), score.totals().set_index("total")
    predicted = score.predict(new[points.predictor.unique()])
    for row, patient in new.iterrows():
        totals = by_hand(points, patient)
        assert totals.tolist() == predicted.filter(like="total").loc[row].tolist()
        read = table.loc[totals.clip(table.index[0], table.index[-1])].to_numpy()
        read = read[0] if len(totals) == 1 else np.diag(read) / np.trace(read)
        assert read == pytest.approx(predicted.loc[row].iloc[len(totals) : -1].to_numpy(float))


@pytest.mark.parametrize("kind", KINDS)
def test_the_table_is_calibrated_on_new_patients_and_the_figure_holds(kind):
    make, options = KINDS[kind]
    found = analysed(make(1500, 0), models=["spline"], external=make(4000, 1), **options).regression
    outside = found.points.external
    assert outside["slope"].value == pytest.approx(1, abs=0.2)
    for view in outside.views:
        assert outside.on(view)["intercept"].value == pytest.approx(0, abs=0.25)
    assert found.points.headline.value == pytest.approx(outside.primary.value, abs=0.04)


def test_the_figures_are_the_regressions_and_never_the_saved_models():
    result = analysed(patients(300), models=["nb"])
    found, summary = result.regression, result.summary()["regression"]
    assert f"{found.model.card.headline}" in found.nomogram.validation
    assert f"{result.model.card.headline}" not in found.nomogram.validation
    score = summary["score"]
    assert score["auc_difference"] == pytest.approx(score["auc"] - summary["auc"])
    assert score["auc_difference_low"] < score["auc_difference"] < score["auc_difference_high"]
    assert score["points"][0].keys() == {"predictor", "band", "points"}


def test_a_true_prevalence_moves_the_table_and_no_points():
    plain_run, rare = (analysed(patients(400), prevalence=p).regression for p in (None, 0.05))
    assert rare.score.frame().equals(plain_run.score.frame())
    assert rare.score.predict(patients(400)).risk.median() < 0.05
    assert rare.points.scores["intercept"].value == pytest.approx(0, abs=0.3)


def test_without_a_signal_neither_is_handed_out():
    table = patients(200).assign(outcome=patients(200, 1).outcome)
    result = analysed(table)
    found = result.regression
    assert (found.nomogram, found.score, result.summary()["regression"]["score"]) == (None,) * 3
    assert "no nomogram and no points score" in found.section.blocks[-1].text


def test_too_many_predictors_get_a_sentence_and_still_a_score():
    noise = np.random.default_rng(0).normal(size=(300, 12)).round(2)
    found = analysed(patients(300).join(pd.DataFrame(noise).add_prefix("lab_"))).regression
    texts = [block.text for block in found.section.blocks if isinstance(block, Text)]
    assert found.nomogram is None
    assert sum("has 18" in text and "--max-predictors 15" in text for text in texts) == 1
    assert found.score


LONG = "Estimated glomerular filtration rate by the creatinine equation at the first visit of all"


@cache
def hostile():
    table, rng = awkward(600), np.random.default_rng(3)
    table["ward"] = rng.choice(
        [f"{c} Ward of the Teaching Hospital $\\frac$" for c in "ABCWM"], 600
    )
    table["platelets"] = rng.normal(250_000, 60_000, 600).round(-3)
    table["tiny"] = rng.lognormal(-7, 1.3, 600)
    names = {"age": "</script>", "bmi": "$x$", "glucose": f"{LONG} (mL/min/1.73 m2)"}
    table = table.rename(columns=names)
    settings = {"spline": {"interactions": [["</script>", "sex"]], "penalty": 0.5}}
    return table, analysed(table, models=["spline"], set=settings)


@pytest.mark.parametrize("kind", [*KINDS, "hostile"])
def test_no_text_of_a_nomogram_meets_another_or_leaves_the_page(kind):
    found = hostile()[1].regression if kind == "hostile" else regression_of(kind)
    figure = found.nomogram.plot()
    figure.set_dpi(200)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [(t.get_text(), t.get_window_extent(renderer)) for t in figure.axes[0].texts]
    assert [(a, b) for (a, x), (b, y) in combinations(boxes, 2) if x.overlaps(y)] == []
    assert [a for a, x in boxes if figure.bbox.count_contains(x.corners()) < 4] == []


def test_names_stay_text_and_a_unit_stays_whole():
    result = hostile()[1]
    svg = render(result.regression.nomogram.plot()).decode()
    words = " ".join(re.findall(r">([^<]+)</text>", svg))
    assert all(text in words for text in ("&lt;/script&gt;", "$x$", "(mL/min/1.73 m2)"))
    html = result.page().html
    assert html.count("</script>") == html.count("<script") < html.count("&lt;/script&gt;")


def test_no_scale_shows_a_patients_extreme():
    table, result = hostile()
    listed = result.regression.nomogram.frame()
    drawn = {t.get_text() for t in result.regression.nomogram.plot().axes[0].texts}
    for name in ("platelets", "tiny"):
        values = listed.value[listed.predictor == name]
        assert table[name].min() < values.min() < values.max() < table[name].max()
        assert not {plain(table[name].min()), plain(table[name].max())} & drawn


def test_two_scores_are_joined_by_a_chart_whose_lines_are_true():
    found = regression_of("competing").nomogram
    figures = [block for block in found.blocks if isinstance(block, Figure)]
    assert [each.name for each in figures] == ["nomogram-1", "nomogram-2", "nomogram-chart"]
    [lines] = figures[-1].draw().axes[0].collections
    for level, path in zip(lines.levels, lines.get_paths(), strict=True):
        by_cause = [own for _, own in found.totals().groupby("outcome", sort=False)]
        pairs = zip(path.vertices.T, by_cause, strict=True)
        lines_of = ((at, np.polyfit(own.total, own.score, 1)) for at, own in pairs)
        scores = np.column_stack([np.polyval(line, at) for at, line in lines_of])
        assert found.equation.linked(scores)[:, 0] == pytest.approx(level / 100, rel=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_ticks_are_round_in_order_and_apart_on_any_scale(seed):
    rng = np.random.default_rng(seed)
    low = rng.normal() * 10.0 ** rng.integers(-4, 6)
    high, bend = low + abs(low) * rng.uniform(0.3, 30), rng.uniform(0.3, 3)
    ruler = Ruler(low, high, lambda v: 4 * ((v - low) / (high - low)).clip(0) ** bend, plain)
    ticks = [tick for tick in ruler.ticks() if tick.label]
    assert len(ticks) >= 4
    assert all(a.span[1] < b.span[0] for a, b in combinations(ticks, 2))
    assert all(len(tick.label.replace(".", "").strip("−0")) <= 4 for tick in ticks)


@pytest.mark.parametrize("unpenalised", [False, True])
def test_the_nomogram_says_what_the_equation_does_past_its_ends(unpenalised):
    table = patients()[["age", "glucose", "outcome"]]
    result = analysed(table, unpenalised=unpenalised)
    scales = result.regression.nomogram.frame()
    last = scales.value[scales.predictor == "age"].max()
    at, past = result.model.predict(pd.DataFrame({"age": [last, last + 5], "glucose": 110})).risk
    [drawn] = [b for b in result.regression.nomogram.blocks if isinstance(b, Figure)]
    assert ("goes no further" in drawn.caption) == (at == pytest.approx(past)) != unpenalised


def test_what_is_copied_out_of_the_report_says_whom_it_is_for():
    regression = analysed(patients(600), prevalence=0.02, include="age >= 45").regression
    for text in (regression.nomogram.validation, regression.score.blocks[2].caption):
        assert "with age >= 45" in text
        assert "2% have the outcome" in text
