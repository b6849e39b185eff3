"""Whether synthetic data helps, how good it is, and what it gives away."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from workup.core.words import counted, figure, listing
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.cells import intervals, numbers
from workup.report.plots import synthetic as plots
from workup.studies.synthetic import Synthetic
from workup.studies.synthetic.changes import FAILED, HARMS, HELPS
from workup.studies.synthetic.resemblance import Resemblance
from workup.synthesis.privacy import CLEAR_LEAK, NO_GUARANTEE

_GENERATORS = {
    "copula": "draws patients with each outcome’s own distributions and correlations.",
    "copula-parametric": "is a copula with smooth curves in place of the observed distributions.",
    "copula-pooled": "is one copula for all outcomes, as is common in papers.",
    "cart": "draws each value from real patients who resemble the row so far.",
    "smote": "makes patients between two similar real ones.",
    "adasyn": "is SMOTE, concentrated where the outcomes overlap.",
    "oversample": "repeats real patients of the rarer outcome.",
    "undersample": "drops real patients of the commoner outcome.",
    "bins": "adds no patients: each number is added again, cut into bands.",
    "weights": "adds no patients: those of the rarer outcome count for more.",
    "threshold": "leaves the model as it is, and moves the risk at which one acts.",
}


def section(result: Synthetic) -> Section:
    blocks = [
        *_changes(result),
        *_models(result),
        *_leaky(result),
        *_fidelity(result.resemblance),
        *_privacy(result.resemblance),
        *_limits(result),
    ]
    return Section("synthetic", "Synthetic data", result.lead, blocks)


def _changes(result: Synthetic) -> Iterator[Block]:
    yield Text(
        "A generator makes up patients who resemble the real ones. The model was trained on "
        "those, and then tested on real patients whom neither it nor the generator had seen."
    )
    yield Text(" ".join(text for text in result.sentences() if text not in result.lead))
    yield Figure(
        "synthetic-changes",
        f"Change from training on real rows alone, for {result.model}",
        "'Only' replaces the real rows with as many synthetic ones; '+ 100%' adds one for each "
        "real row; 'to balance' adds rows of the rarer outcome. Bars are 95% intervals; "
        f"sensitivity and specificity are {result.decision}. "
        f"A verdict allows for all {len(result.changes)} comparisons, so it needs more than an "
        "interval that misses zero. A higher Brier score means less accurate risks, and a lower "
        "intercept means higher ones.",
        partial(plots.changes, result.of_chosen),
    )
    tried = set(result.changes.generator)
    if known := [f"{name} {what}" for name, what in _GENERATORS.items() if name in tried]:
        yield Folded("What each method does", [Points(known)])
    own = result.scored[result.scored.model == result.model].set_index("training")
    pair = own.reindex(["real + smote to balance", "threshold moved"])
    if pair.auc.notna().all():
        smote, moved = (
            f"sensitivity by {figure(row.sensitivity_change, '+.2f')} and specificity by "
            f"{figure(row.specificity_change, '+.2f')}"
            for row in pair.itertuples()
        )
        yield Text(
            f"Balancing with SMOTE changes {smote}. Moving the threshold, which needs no synthetic "
            f"row and leaves the risks as they are, changes {moved}."
        )


def _models(result: Synthetic) -> Iterator[Block]:
    rows, sensitive = result.scored, result.sensitive
    if rows.model.nunique() > 1:
        yield Heading("Which models are sensitive")
        sentences = [
            f"The AUC {moves} for "
            + listing(
                f"{row.model} ({figure(row.change, '+.3f')} with {row.training!r})"
                for row in sensitive[sensitive.verdict == verdict]
                .drop_duplicates("model")
                .itertuples()
            )
            + "."
            for verdict, moves in ((HELPS, "rises"), (HARMS, "falls"))
            if (sensitive.verdict == verdict).any()
        ]
        yield Text(" ".join(sentences) or "No model’s AUC changed by more than chance would give.")
        yield Figure(
            "synthetic-models",
            "Change in AUC for each model, in hundredths",
            "−1.0 is a fall from 0.80 to 0.79. A star marks a change beyond chance, allowing for "
            "all comparisons. An empty cell was not tried or could not run.",
            partial(plots.by_model, rows[rows.generator != "threshold"], sensitive),
        )
    rows = result.changes
    shown = pd.DataFrame(
        {
            "Model": rows.model,
            "Trained on": rows.training,
            "Verdict": rows.verdict,
            "AUC": intervals(rows, "change", spec="+.3f"),
            "Brier score": numbers(rows.brier_change, "+.3f"),
            "Slope": numbers(rows.slope_change, "+.2f"),
            "Intercept": numbers(rows.intercept_change, "+.2f"),
            "Sensitivity": numbers(rows.sensitivity_change, "+.2f"),
        }
    )
    caption = "Changes from training on real rows alone. The file has a 95% interval for each."
    yield Folded("Every model and training set", [Table("synthetic", caption, rows, shown)])


def _leaky(result: Synthetic) -> Iterator[Block]:
    rows = result.highest_leaky
    if rows.empty:
        return
    yield Heading("The leaky score: what generating before the split would claim")
    yield Text(
        "Do not report the leaky figures. When rows are generated first and split afterwards, a "
        "model is scored on copies and near-copies of its own training rows, and can look "
        "excellent even on shuffled outcomes. They are here so that you can recognise the mistake "
        "in other papers. They have no part in the headline or the saved model.",
        "warning",
    )
    shown = pd.DataFrame(
        {
            "Leaky protocol": rows.protocol,
            "Model": rows.model,
            "Leaky AUC": numbers(rows.leaky_auc),
            "Honest AUC": numbers(rows.real_auc),
            "Leaky accuracy": numbers(rows.leaky_accuracy),
            "Honest accuracy": numbers(rows.real_accuracy),
        }
    )
    caption = (
        "The highest-scoring model under each protocol, in three folds, beside the same model "
        "trained and scored on real patients. Accuracy is for the likeliest outcome."
    )
    yield Table("synthetic-leaky", caption, result.leaky, shown)


def _fidelity(found: Resemblance) -> Iterator[Block]:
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
            partial(plots.violins, found.violins),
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
    shown = furthest.map(figure).reset_index(names="Column")
    yield Folded("Each column", [Table("synthetic-columns", caption, found.columns, shown)])


def _privacy(found: Resemblance) -> Iterator[Block]:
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
            "Copies": rows.copies.map("{:.1%}".format),
            "Copies by chance": rows.copies_by_chance.map("{:.1%}".format),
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


def _limits(result: Synthetic) -> Iterator[Block]:
    failed = result.changes[result.changes.verdict == FAILED]
    causes = [
        f"{training!r} could not run for {listing(rows.model)}: {rows.reason.iloc[-1]}."
        for (training, _), rows in failed.groupby(
            ["training", failed.reason.str.replace(r"its member [^:]*: ", "", regex=True)],
            sort=False,
        )
    ]
    if causes or result.notes:
        yield Heading("What was left out")
        yield Points([*causes, *result.notes])
