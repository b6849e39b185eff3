"""Long names in figures."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workup.report.plots.style import panels, render, short, short_apart, styled

WORDS = [
    "systolic_blood_pressure",
    "seated",
    "left",
    "right",
    "visit",
    "1",
    "2",
    "(mmHg)",
    "x" * 30,
]
NAMES = st.builds(
    str.join, st.sampled_from([" ", "_", ""]), st.lists(st.sampled_from(WORDS), min_size=1)
)
LONG = "Change in the risk of death from any cardiovascular cause or a stay in hospital by 5 years"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(NAMES, min_size=1, max_size=12), st.integers(12, 48))
def test_names_that_differ_are_cut_to_labels_that_differ(names, most):
    cut = short_apart(names, most)
    assert len(set(cut)) == len(set(names))
    assert max(map(len, cut)) <= most
    assert all(own == name for own, name in zip(cut, names, strict=True) if len(name) <= most)


@pytest.mark.parametrize("most", [20, 26, 32])
def test_the_label_holds_what_differs(most):
    parts = list(product(["left", "right"], ["pre", "post"]))
    names = [f"systolic_blood_pressure_{a}_arm_when_seated_{b}_operation_mmhg" for a, b in parts]
    for label, words in zip(short_apart(names, most), parts, strict=True):
        assert all(word in label for word in words)


def test_a_label_is_not_taken_for_a_column_that_is_not_shown():
    shown, other = (f"Concentration of receptor, {a} (fmol/l cytosol)" for a in ("PgR", "ER"))
    assert "PgR" in short_apart([shown], 28, among=[other])[0]


def test_a_very_short_cut_keeps_both_ends():
    assert short("abcdefghijklmnop", 7) == "abc…nop"


@styled
def labelled(count, text):
    figure, each = panels(count, 3, height=2.2)
    for axes in each:
        axes.set(xlabel=text, ylabel=text[:50], title=text[:60])
    each[0].set_yticks([0.5], ["a tick label that takes much room"])
    figure.supylabel(text)
    return figure


@pytest.mark.parametrize("count", [1, 2])
def test_a_long_label_stays_inside_the_figure_and_off_its_neighbour(count):
    figure = labelled(count, f"{LONG} (percentage points, from the average)")
    render(figure, "png")
    figure.draw_without_rendering()
    labels = [*figure.texts, *(a.label for axes in figure.axes for a in (axes.xaxis, axes.yaxis))]
    boxes = [label.get_window_extent() for label in labels]
    assert all(figure.bbox.padded(1).contains(*corner) for b in boxes for corner in b.get_points())
    assert all(box.count_overlaps(boxes[1::2]) == 1 for box in boxes[1::2])
    assert " ".join(figure.axes[0].get_xlabel().split()).startswith(LONG)


def test_a_label_that_fits_stays_on_one_line():
    figure = labelled(1, "Predicted risk")
    render(figure)
    assert figure.axes[0].get_xlabel() == figure.axes[0].get_ylabel() == "Predicted risk"
