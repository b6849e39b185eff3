"""Whether each predictor's hazard ratio holds over time."""

from typing import cast

import numpy as np
import pandas as pd

from workup.core.cohort import Cohort
from workup.core.words import counted, listing
from workup.models.encoding import Encoder
from workup.models.regression.fitting import with_ridge
from workup.outcomes.time.cox import cut_at
from workup.outcomes.time.families import CUT
from workup.outcomes.time.outcome import TimeToEvent
from workup.outcomes.time.proportional import Schoenfeld
from workup.report.blocks import Block, Folded, Table, Text
from workup.report.cells import numbers

EVENTS_A_TERM = 5
"""With fewer, an unpenalised fit, and so the test, cannot be trusted."""
LEVEL = 0.05
LEAST_RIDGE = 1e-4
"""Keeps the coefficient finite where a category has no event."""


def proportional_hazards(cohort: Cohort) -> list[Block]:
    """For a Cox regression of the event on every predictor, over the time that the models use."""
    outcome, heading = cast(TimeToEvent, cohort.schema.outcome), "Proportional hazards"
    cohort = cohort.take(np.unique(cohort.patient, return_index=True)[1])
    until, encoder = CUT * max(outcome.horizons), Encoder.fit(cohort)
    cox = outcome.response(cut_at(cohort.y, until), np.ones(len(cohort))).likelihoods[0]
    terms = encoder(cohort.x)
    if len(cox.cases) < EVENTS_A_TERM * max(terms.shape[1], 4):
        text = f"The events are too few to test {counted(terms.shape[1], 'term')} for them."
        return [Folded(heading, [Text(text, "note")])]
    fit = with_ridge(cox, terms, encoder.source, LEAST_RIDGE)
    check = Schoenfeld(cox, terms, fit.score)
    own = {
        column.title: found
        for k, column in enumerate(cohort.schema.columns)
        if len(found := np.flatnonzero((encoder.source == k) & ~encoder.gap))
    }
    data, whole = check.frame(own), check.test()
    # A drift against the log hazard ratio's own sign is an effect that fades.
    ways = (data.drift * [fit.coefficients[found[0]] for found in own.values()]).map(_way)
    is_clear = (data.p < LEVEL / len(data)) & (whole[2] < LEVEL)
    changing = [f"{n}{w and f' ({w})'}" for n, w in zip(data.predictor, ways, strict=True)]
    text = _verdict([n for n, clear in zip(changing, is_clear, strict=True) if clear], whole[2])
    data.loc[len(data)] = ("all together", *whole, np.nan)
    shown = {"Predictor": data.predictor, "χ²": numbers(data.chi_square, ".1f")}
    shown |= {"Degrees of freedom": numbers(data.df, ".0f"), "p": numbers(data.p, _p)}
    caption = (
        "Grambsch and Therneau’s test of the Schoenfeld residuals, in an unpenalised Cox "
        f"regression of the first {outcome.followup.span(until)}. A predictor is marked where "
        f"p < {LEVEL} for all together, and for itself after allowing for their number."
    )
    marked = np.flatnonzero(is_clear).tolist()
    table = Table("proportional-hazards", caption, data, pd.DataFrame(shown), marked)
    return [Folded(heading, [Text(text), table])]


def _way(change: float) -> str:
    return "fades" if change < 0 else "grows" if change > 0 else ""


def _p(p: float) -> str:
    return "undefined" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _verdict(changing: list[str], p: float) -> str:
    overall = f"p {_p(p)}" if p < 0.001 else f"p = {_p(p)}"
    if not p < LEVEL:
        return f"No hazard ratio was shown to change over time (all together, {overall})."
    which = f"The effect changes over time for {listing(changing)}"
    return (
        f"{which if changing else 'The effects change over time, though no one clearly does'} "
        f"(all together, {overall}). Read the hazard ratios as averages over the follow-up. "
        "Calibration on held-out patients shows whether the risks suffer."
    )
