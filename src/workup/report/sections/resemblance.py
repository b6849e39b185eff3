"""How like the real rows synthetic ones are, and what they give away."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from workup.core.schema import Schema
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
        yield Figure(
            "synthetic-violins",
            "Real, synthetic and mixed rows",
            "For the numbers that differ most between the outcomes. The left of each violin is "
            "the generator’s own rows, and the right is those mixed with the real ones. Each is "
            "cut off where fewer than five patients lie beyond.",
            partial(plots.violins, titled(schema, found.violins, "column")),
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
    caption = (
        "The first row sets one half of the patients against the other: a perfect generator would "
        "match it. Distances are means, and 0 is equal. An AUC of 0.50 says that a classifier "
        "cannot tell the rows from real ones. A generator that makes only the rarer outcome is "
        "compared with those patients alone, so chance gives it larger distances."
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


def privacy(found: Resemblance) -> Iterator[Block]:
    rows = found.privacy
    if rows.empty:
        return
    yield Heading("What they give away")
    revealing = listing(rows.generator[rows.membership_low > CLEAR_LEAK])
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
    caption = (
        "Copies of a training row, and the median distance to the closest one, beside the same for "
        "held-out patients. Membership is how well nearness to a synthetic row picks out the "
        "training patients; 0.50 is guessing. To share a table, use workup synthesize, which also "
        "removes copies, extreme values and rare categories."
    )
    yield Table("synthetic-privacy", caption, rows, shown)
