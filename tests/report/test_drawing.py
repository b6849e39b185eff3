"""What is drawn: each figure once, and of many classes the commonest."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.report.papers import paper_of, with_every_study
from tests.runs import analysed
from workup.report.blocks import Table, unfolded
from workup.report.manuscript.paper import with_paper
from workup.report.page import figures_in

CLASSES = [f"kind {letter}" for letter in "abcdefghijklm"]
RARER = ["kind a", "kind f", "kind m"]
COMMONEST = [name for name in CLASSES if name not in RARER]


@pytest.fixture(scope="module")
def many():
    sizes = [15 if name in RARER else 20 for name in CLASSES]
    rng, codes = np.random.default_rng(0), np.repeat(range(len(CLASSES)), sizes)
    x = rng.normal(size=(len(CLASSES), 2))[codes] + rng.normal(size=(len(codes), 2))
    table = pd.DataFrame(x, columns=["u", "v"]).assign(outcome=np.take(CLASSES, codes))
    return analysed(table.sample(frac=1, random_state=0))


def named(blocks, name):
    return next(block for block in blocks if block.name == name)


def table_of(result, name):
    blocks = (block for section in result.sections for block in unfolded(section.blocks))
    return named((block for block in blocks if isinstance(block, Table)), name).data


def classes_in(figure):
    drawn = figure.draw()
    legends = filter(None, [*drawn.legends, *(axes.get_legend() for axes in drawn.axes)])
    texts = [text.get_text() for legend in legends for text in legend.get_texts()]
    texts += [axes.get_title("left") for axes in drawn.axes]
    return [name for name in CLASSES if name in "\n".join(texts)]


def test_of_many_classes_a_figure_shows_the_commonest_and_says_so(many):
    on_page, in_paper = figures_in(many.sections), paper_of(many).manuscript.figures
    names = "discrimination", "calibration", "decision-curve", "histograms"
    for figure in (*(named(on_page, name) for name in names), named(in_paper, "roc")):
        assert classes_in(figure) == COMMONEST
        assert "Shown are the 10 commonest of the 13 outcomes." in figure.caption


def test_of_many_classes_the_tables_keep_all(many):
    for name in ("roc", "calibration", "decision-curve", "risk-by-outcome"):
        assert list(table_of(many, name).curve.unique()) == CLASSES
    assert list(table_of(many, "by-outcome").outcome.unique()) == CLASSES


def test_counts_that_find_no_room_in_a_confusion_matrix_are_in_a_table(many):
    assert not named(figures_in(many.sections), "confusion").draw().axes[0].texts
    rows = many.predictions.query("model == 'lr'")
    risks = rows[[next(c for c in rows.columns if c.endswith(name)) for name in CLASSES]]
    wanted = pd.crosstab(rows.outcome, np.take(CLASSES, risks.to_numpy().argmax(axis=1)))
    found = table_of(many, "confusion").pivot(index="outcome", columns="decision", values="rows")
    np.testing.assert_allclose(found, wanted.reindex(columns=CLASSES, fill_value=0))


def test_each_figure_is_drawn_once_and_the_further_studies_first():
    Image.new("RGB", (9, 9)).save(picture := io.BytesIO(), "png")
    result, batches = with_every_study(), []

    def spread(work):
        batches.append([each.args[0] for each in work])
        return [dict.fromkeys(each.args[1], picture.getvalue()) for each in work]

    files = with_paper(result, spread)
    on_page, in_paper = figures_in(result.sections), paper_of(result).manuscript.figures
    assert batches[0] == [figure.draw for figure in figures_in(result.further_sections)]
    assert sum(map(len, batches)) == len(on_page) + len(in_paper)
    assert {f"figures/{figure.name}.svg" for figure in on_page} < files.keys()
