"""What a kind of outcome tells the regressions, which are written once for every kind."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol

import numpy as np

from workup.core.arrays import Floats

Let = Callable[[str, str], str]
"""Gives an expression a line of its own, under about that name, and returns its symbol."""


class Link(Protocol):
    """From columns of numbers to predictions: from a regression's scores, or in recalibration from
    a model's own predictions. A frozen dataclass, saved with the model.

    Subclass this to inherit the defaults.
    """

    is_joint: ClassVar[bool] = False
    """Whether a score means something only beside the others, and so has no effects of its own."""

    def __call__(self, columns: Floats, /) -> Floats: ...

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        """The same as an expression for each output, given a symbol for each column.

        An expression holds symbols, numbers, brackets, + - * / and exp, ln, min and max of two.
        """

    def folded(self, link: "Link") -> "tuple[Floats, Floats, Link] | None":
        """Where it follows a regression's `link` and can be taken into the coefficients: an
        intercept and a slope for each score, and the one link that is left."""
        return None


def held(expression: str, low: float, high: float) -> str:
    """Written within these ends, of which either may be infinite."""
    above = f"max({expression}, {low})" if np.isfinite(low) else expression
    return f"min({above}, {high})" if np.isfinite(high) else above


class Likelihood(Protocol):
    """Of one score a row, with some parameters of its `own` that are never penalised, such as an
    intercept. Subclass this to inherit the defaults."""

    @property
    def start(self) -> Floats:
        """Its own parameters where every score is 0."""

    def loss(self, own: Floats, score: Floats) -> float:
        """Minus the log likelihood; for least squares, half their sum."""

    def residuals(self, own: Floats, score: Floats) -> Floats:
        """By row, minus the slope of the loss in each of `own`, and then in the row's score."""

    def information(self, own: Floats, score: Floats, terms: Floats) -> Floats:
        """The curvature of the loss in `own`, and then in the coefficients of `terms`."""

    def pulls(self, own: Floats, score: Floats, terms: Floats) -> Floats:
        """Each row's part of the slope in those same parameters, on which robust errors rest."""
        residuals = self.residuals(own, score)
        return np.hstack([residuals[:, :-1], residuals[:, -1:] * terms])

    def dispersion(self, loss: float, parameters: float) -> float:
        """What multiplies the variances: for least squares, that of the residuals."""
        return 1.0


class Response(Protocol):
    """The outcomes of some rows, as a regression learns them."""

    @property
    def likelihoods(self) -> Sequence[Likelihood]:
        """One for each score, which is fitted apart from the others."""

    def link(self, own: Sequence[Floats], scores: Floats) -> tuple[Floats, Link]:
        """An intercept for each of the fitted `scores`, and the link that their sum goes into."""
