"""A Matplotlib figure that shows itself in a notebook without pyplot."""

from matplotlib.figure import Figure

from workup.plots.style import render


class Plot(Figure):
    def _repr_svg_(self) -> str:
        return render(self).decode()
