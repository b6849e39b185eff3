"""How the neural networks learned."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import mean, median
from typing import Any

from workup.core.words import counted, listing
from workup.outcomes.classes.networks.curves import learning_curves
from workup.report.blocks import Figure, Section, Table, Text
from workup.report.plots.networks import learning

Notes = Mapping[str, Sequence[Mapping[str, Any]]]


def sections(notes: Notes) -> list[Section]:
    """From each model's notes, fold by fold. Empty if no network was trained."""
    curves = learning_curves(notes)
    if curves.empty:
        return []
    notes = {name: [n for n in notes[name] if "curve" in n] for name in curves.model.unique()}
    kept = [f"{median(n['epoch'] for n in fits):g} for {name}" for name, fits in notes.items()]
    at_kept = curves[curves.kept].assign(measure=curves.rows + " " + curves.measure)
    means = at_kept.pivot_table("value", "model", "measure", sort=False).reset_index()
    section = Section(
        "networks",
        "Learning curves",
        f"Over the folds, the median epoch whose weights were kept was {listing(kept)}.",
        [
            *_cautions(notes),
            Figure(
                "learning-curves",
                "Learning curves",
                "A line for each of up to five folds. The validation rows are training patients "
                "set aside to choose when to stop; the held-out patients take no part. Validation "
                "loss that rises while training loss falls is overfitting. Training rows are "
                "measured with dropout on, which can make them look worse.",
                partial(learning, curves),
            ),
            Table(
                "learning-curves",
                "Means over the folds at the epoch that was kept. The file has every epoch.",
                curves,
                means.rename(columns=str.capitalize).round(3),
            ),
        ],
    )
    return [section]


def _cautions(notes: Notes) -> Iterator[Text]:
    for name, fits in notes.items():
        unfinished = sum(fit["epoch"] == len(fit["curve"]["loss"]) for fit in fits)
        if 2 * unfinished > len(fits):
            yield Text(
                f"{name} kept its last epoch in {unfinished} of {counted(len(fits), 'fit')}, so "
                f"longer training may change it: try a larger --set {name}.epochs.",
                "note",
            )
        if cut := mean(fit.get("rows cut short", 0) for fit in fits):
            yield Text(
                f"{name} read only the start of {max(cut, 0.01):.0%} of the rows: their text has "
                "more tokens than it takes, so it did not see their last columns.",
                "warning",
            )
