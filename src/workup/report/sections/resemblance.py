"""How like the real rows synthetic ones are, and what they give away."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter

import pandas as pd

from workup.core.outcome import Outcome
from workup.core.schema import Column, Schema
from workup.core.words import counted, listing
from workup.report.blocks import Block, Figure, Folded, Heading, Table, Text
from workup.report.cells import Number, intervals, numbers
from workup.report.labels import titled
from workup.report.plots import synthetic as plots
from workup.studies.synthetic.resemblance import Resemblance
from workup.synthesis.privacy import CLEAR_LEAK, NO_GUARANTEE


def fidelity(found: Resemblance, schema: Schema) -> Iterator[Block]:
    if found.privacy.empty:
        return
    yield Heading("How like the real rows they are")
    yield Text(
        f"Here each generator was fitted on {counted(found.rows, 'row')}, a random half of the "
        "patients or of a sample of them, and is compared with the other half."
    )
    if len(found.violins):
        titles = {c.name: _title(c) for c in (*schema.outcome.columns, *schema.columns)}
        yield Figure(
            "synthetic-violins",
            "Real, synthetic and mixed rows",
            "For the numbers that differ most with the outcome. The left of each violin is the "
            "generator’s own rows, and the right is those mixed with the real ones. Each is cut "
            "off where fewer than five patients lie beyond.",
            partial(plots.violins, found.violins.assign(column=found.violins.column.map(titles))),
        )
    rows = found.fidelity
    shown = pd.DataFrame(
        {
            "Rows from": rows.generator,
            "Distance per column": numbers(rows.column_distance, ".3f"),
            "Between correlations": numbers(rows.correlation_distance, ".3f"),
            "Told from real (AUC)": intervals(rows, "detection_auc", "detection_"),
        }
    )
    last = (
        "A generator that makes only the rarer outcome is compared with those patients alone, so "
        "chance gives it larger distances."
    )
    if schema.outcome.has_amount:
        shown.insert(1, "Distance of the outcome", numbers(rows.outcome_distance, ".3f"))
        last = f"The outcome’s distance is {_outcome_distance(schema.outcome)}."
    caption = (
        "The first row sets one half of the patients against the other: a perfect generator would "
        "match it. Distances are 0 for equal rows, and those of columns and correlations are "
        f"means. An AUC of 0.50 says that a classifier cannot tell the rows from real ones. {last}"
    )
    yield Table("synthetic-fidelity", caption, rows, shown)
    wide = found.columns.pivot(index="column", columns="generator", values="distance")
    furthest = wide.loc[wide.max(axis=1).sort_values(ascending=False).index[:30], rows.generator]
    caption = (
        "Kolmogorov–Smirnov distance for numbers, total variation for categories; up to 30 "
        "columns, the furthest first."
    )
    shown = titled(schema, furthest.map(Number).reset_index(names="Column"), "Column")
    yield Folded("Each column", [Table("synthetic-columns", caption, found.columns, shown)])


def _outcome_distance(outcome: Outcome) -> str:
    """What `Fidelity.outcome` is."""
    amount, *category = (
        c.label or c.name for c in sorted(outcome.columns, key=attrgetter("is_category"))
    )
    within = "".join(f", taken for each value of {name} in turn" for name in category)
    return f"the widest gap between the cumulative distributions of {amount}{within}"


def _title(column: Column) -> str:
    """Never "years (years)"."""
    return column.name if column.title == f"{column.name} ({column.name})" else column.title


def privacy(found: Resemblance, outcome: Outcome) -> Iterator[Block]:
    rows = found.privacy
    if rows.empty:
        return
    yield Heading("What they give away")
    lows = rows.filter(["membership_low", "exact_outcomes_low"])
    revealing = listing(rows.generator[lows.max(axis=1) > CLEAR_LEAK])
    who = f"Rows from {revealing} clearly reveal" if revealing else "No generator clearly reveals"
    yield Text(f"{who} who was in the training rows. {NO_GUARANTEE}")
    shown = pd.DataFrame(
        {
            "Rows from": rows.generator,
            "Copies": numbers(rows.copies, ".1%"),
            "Copies by chance": numbers(rows.copies_by_chance, ".1%"),
            "Distance to closest": numbers(rows.distance),
            "For a stranger": numbers(rows.distance_held_out),
            "Membership (AUC)": intervals(rows, "membership_auc", "membership_"),
        }
    )
    exact, removed = "", "copies, extreme values and rare categories"
    if outcome.has_amount:
        shown["Exact outcomes"] = numbers(rows.exact_outcomes, ".0%")
        shown["Exact by chance"] = numbers(rows.exact_outcomes_by_chance, ".0%")
        exact = (
            "Exact outcomes is the share of training patients whose very outcome a synthetic row "
            "has; by chance, that of held-out patients. "
        )
        removed += ", and smooths the outcome"
    caption = (
        "Copies of a training row, and the median distance to the closest one, beside the same for "
        "held-out patients. Membership is how well nearness to a synthetic row picks out the "
        f"training patients; 0.50 is guessing. {exact}To share a table, use workup synthesize, "
        f"which also removes {removed}."
    )
    yield Table("synthetic-privacy", caption, rows, shown)
