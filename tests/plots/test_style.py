"""Figures as files, against what plain `savefig` gives."""

import io
import re

import numpy as np
import pytest
from matplotlib import rc_context

from workup.report.plots.style import DPI, laid_out, panels, render, styled


@styled
def drawn():
    """With a shared axis, a bare one, a legend outside, and a colour bar, which is a bitmap."""
    figure, (left, right) = panels(2, 2, sharey=True)
    left.plot([0, 1500], [0, 3], label="a line")
    left.set(title="Title", xlabel="Across", ylabel="Two\nlines")
    figure.colorbar(right.pcolormesh(np.eye(3)))
    figure.legend(loc="outside lower center")
    return figure


@styled
def saved(stream):
    figure = drawn()
    figure.savefig(stream, format="svg", dpi=DPI, metadata={"Date": None, "Creator": None})
    return figure


def as_svg(draw):
    return render(laid_out(draw))


def without_ids(svg):
    """They hash coordinates to their last bit."""
    return re.sub(rb"\b(p|m|image)[0-9a-f]{10}\b", b"", svg)


@pytest.mark.parametrize("quick", [as_svg, lambda draw: render(draw())], ids=["as_svg", "render"])
def test_one_drawing_gives_what_savefig_does(quick):
    saved(stream := io.BytesIO())
    assert without_ids(quick(drawn)) == without_ids(stream.getvalue())
    assert quick(drawn) == quick(drawn)


def test_a_figure_that_was_shown_can_still_be_saved():
    figure = drawn()
    before = figure.dpi, figure.canvas
    assert "<svg" in figure._repr_svg_()
    assert (figure.dpi, figure.canvas) == before
    assert render(figure, "png").startswith(b"\x89PNG")
    assert render(figure, "pdf").startswith(b"%PDF")


def test_the_report_draws_each_figure_once():
    figure, draws = drawn(), []
    figure.canvas.mpl_connect("draw_event", draws.append)
    as_svg(lambda: figure)
    assert len(draws) == 1


def test_the_users_settings_do_not_crop_a_figure():
    with rc_context({"savefig.bbox": "tight"}):
        theirs = as_svg(drawn)
    assert theirs == as_svg(drawn)
