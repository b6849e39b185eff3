"""The main figures of a manuscript: their size, their lettering and what their legends say."""

import re
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from sklearn.metrics import roc_auc_score

import workup
from tests.contracts.tables import TABLES, measured
from tests.runs import analysed
from tests.simulate import patients
from workup.report.blocks import Figure, unfolded
from workup.report.manuscript.figures import of_run, of_validation
from workup.report.plots.lettering import fitted
from workup.report.regression.ticks import width

LONG = "Concentration of $x$ at the </script> first visit after an overnight fast"
SCORE = "_Old $x$ score </script> of the regional network for the care of diabetes"
CURVES = ["flow", "roc", "calibration", "decision-curve"]
NAMES = {
    "two classes": [*CURVES, "predictors", "nomogram"],
    "awkward": [*CURVES, "predictors", "nomogram"],
    "three classes": [*CURVES, "predictors", "nomogram-1", "nomogram-2", "nomogram-3"],
    "a time": [*CURVES, "risk-groups", "predictors", "nomogram"],
    "competing events": [
        *[*CURVES, "risk-groups", "predictors"],
        *["nomogram-1", "nomogram-2", "nomogram-chart"],
    ],
    "a number": ["flow", "calibration", "predictors", "nomogram"],
    "ordered classes": ["flow", "roc", "calibration", "predictors", "nomogram"],
}


def awkward(n, seed):
    table, rng = patients(n, seed), np.random.default_rng(seed)
    table[SCORE] = (table.age + rng.normal(0, 15, n)).round().mask(rng.random(n) < 0.1)
    table["year"] = rng.integers(2010, 2020, n)
    return table.rename(columns={"age": LONG, "bmi": "WWW_BODY_MASS_INDEX_WHEN_MEASURED_MMM"})


@cache
def result_of(kind):
    if kind == "awkward":
        others = {"baseline": [SCORE], "time": "year", "external": awkward(200, 1)}
        table, options = awkward(400, 0), {"models": ["nb", "lda"], **others}
        return workup.run(table, "outcome", effort="quick", studies=[], jobs=1, **options)
    if kind == "three classes":
        table = measured(300)
        table["outcome"] = pd.qcut(table.outcome, 3, ["ward", "home", "hospice"]).astype(str)
        return analysed(table)
    table, options = TABLES[kind]
    return analysed(table(300), **options)


@cache
def drawn(kind):
    return {figure.name: figure.draw() for figure in of_run(result_of(kind))}


def lettering(drawing):
    """Each text that is drawn, with its box."""
    found, draw = [], Text.draw

    def noting(text, renderer):
        if text.get_visible() and text.get_text().strip():
            found.append((text, text.get_window_extent(renderer)))
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        FigureCanvasAgg(drawing).draw()
    return found


def said(drawing):
    return " ".join(" ".join(text.get_text().split()) for text in drawing.findobj(Text))


def interval(row, name):
    return "{:.2f} ({:.2f} to {:.2f})".format(row[name], row["low"], row["high"])


@pytest.mark.parametrize("kind", NAMES)
def test_each_kind_has_its_figures_at_a_column_or_two_and_every_word_can_be_read(kind):
    assert list(drawn(kind)) == NAMES[kind]
    for name, drawing in drawn(kind).items():
        across, down = drawing.get_size_inches() * 25.4
        assert round(across) in (85, 175), name
        assert down < 250, name
        texts, page = lettering(drawing), drawing.bbox.padded(0.5)
        for text, box in texts:
            assert text.get_fontsize() >= 7, (name, text)
            assert page.count_contains(box.corners()) == 4, (name, text)
        level = [(text, box.padded(-1)) for text, box in texts if text.get_rotation() % 90 == 0]
        for (one, first), (other, second) in combinations(level, 2):
            assert not first.overlaps(second), (name, one, other)


@pytest.mark.parametrize("kind", NAMES)
def test_the_legend_has_the_headline_to_the_digit(kind):
    result = result_of(kind)
    headline, measure = result.summary()["headline"], result.model.schema.outcome.primary
    figure = drawn(kind)["calibration" if kind == "a number" else "roc"]
    assert f"{measure.title} {interval(headline, measure.name)}" in said(figure)


@pytest.mark.parametrize("kind", NAMES)
def test_a_caption_stands_alone_and_speaks_to_no_user(kind):
    for figure in of_run(result_of(kind)):
        text = f"{figure.title}. {figure.caption}"
        assert not re.search(r"--[a-z]|\b([Yy]our?|lr|nb|lda|cox|saved|undefined)\b", text)
        assert figure.name == "flow" or re.search(r"[34]00 patients", text)
        assert "AUC" not in text or "AUC, area under" in text


def test_every_validation_and_the_existing_score_have_a_panel_with_their_own_figures():
    summary, roc = result_of("awkward").summary(), drawn("awkward")["roc"]
    legends = {axes.get_title("left")[4:]: said(axes.get_legend()) for axes in roc.axes}
    assert interval(summary["external"], "auc") in legends["External validation"]
    assert interval(summary["temporal"], "auc") in legends["Temporal validation"]
    score = legends["Patients with the existing score"]
    assert "_Old $x$ score </script>" in score
    assert f"(refitted) AUC {summary['baseline']['auc']:.2f}" in score
    assert "Logistic regression" in legends["Internal validation"]
    assert "Temporal validation" in said(drawn("awkward")["flow"])


def test_the_nomogram_and_the_predictors_carry_the_figure_of_the_regression_itself():
    result = result_of("awkward")
    own, saved = (interval(result.summary()[name], "auc") for name in ("regression", "headline"))
    assert own != saved
    for figure in of_run(result)[-2:]:
        for text in (figure.caption, said(drawn("awkward")[figure.name])):
            assert own in text
            assert saved not in text


@pytest.mark.parametrize("kind", ["awkward", "three classes", "ordered classes"])
def test_no_two_lines_of_a_legend_differ_by_colour_alone(kind):
    for name in ("roc", "calibration"):
        for legend in filter(None, (axes.get_legend() for axes in drawn(kind)[name].axes)):
            looks = [(line.get_linestyle(), line.get_marker()) for line in legend.get_lines()]
            assert len(set(looks)) == len(looks) > 1


def test_the_reports_own_figures_name_a_model_by_its_method():
    sections = result_of("awkward").comparison.sections
    blocks = unfolded([block for section in sections for block in section.blocks])
    texts = {block.name: said(block.draw()) for block in blocks if isinstance(block, Figure)}
    assert not re.search(r"\b(nb|lda)\b", " ".join(texts.values()))
    assert all("Naive Bayes" in texts[name] for name in ("models", "discrimination", "confusion"))


def test_supplied_risks_get_their_curves_and_a_score_its_roc_curve_alone():
    rng = np.random.default_rng(0)
    risk = rng.beta(2, 4, 400)
    table = pd.DataFrame({"outcome": (rng.random(400) < risk) * 1, "risk": risk})
    table["points"] = (300 * risk).round()
    figures = of_validation(workup.assess(table, "outcome", risk="risk"))
    assert [figure.name for figure in figures] == CURVES
    assert f"risk, AUC {roc_auc_score(table.outcome, risk):.2f}" in said(figures[1].draw())
    assert f"O/E {table.outcome.mean() / risk.mean():.2f}" in said(figures[2].draw())
    assert f"1: {table.outcome.sum()} patients" in said(figures[0].draw())
    ranked = of_validation(workup.assess(table, "outcome", risk="points"))
    assert [figure.name for figure in ranked] == ["flow", "roc"]


@pytest.mark.parametrize("kind", TABLES)
def test_a_saved_model_on_another_table_has_the_figures_of_its_performance(kind):
    found = workup.validate(result_of(kind).model, TABLES[kind][0](200, 1))
    figures, measure = of_validation(found), found.numbers.model.schema.outcome.primary.name
    wanted = [name for name in NAMES[kind] if not name.startswith(("predictors", "nomogram"))]
    assert [figure.name for figure in figures] == wanted
    assert "200 patients at external validation" in figures[1].caption
    legend = said(figures[1].draw())
    assert interval(found.summary()["headline"], measure) in legend
    assert " regression" in legend


def test_an_update_gets_a_panel_with_its_own_calibration():
    found = workup.validate(result_of("two classes").model, patients(300, 1), update=True)
    after = of_validation(found)[2].draw().axes[1]
    assert after.get_title("left") == "(B) After recalibration"
    assert f"{found.numbers.update.after.scores['slope']}" in said(after.get_legend())


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("abWM _()$1.", max_size=120), st.floats(0.3, 3))
def test_fitted_lines_fit_and_lose_no_letter(text, room):
    lines = fitted(text, room)
    assert all(width(line) <= room for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_a_name_breaks_between_its_words_and_an_interval_stays_whole():
    assert fitted("DiabetesPedigreeFunction", 1.2) == ["DiabetesPedigree", "Function"]
    assert fitted("AUC 0.85 (0.81 to 0.88)", 1.1) == ["AUC 0.85", "(0.81 to 0.88)"]


def test_the_same_patients_are_put_into_risk_groups_only_once():
    table = TABLES["a time"][0](300, 1)
    figures = of_validation(workup.validate(result_of("a time").model, table, update=True))
    assert "after recalibration" in figures[2].caption
    assert figures[-1].name == "risk-groups"
    assert "after recalibration" not in figures[-1].caption
