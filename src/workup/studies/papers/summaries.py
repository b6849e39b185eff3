"""Rows that sum up several arms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workup.core.estimate import Estimate
from workup.stats.selection import select
from workup.studies.papers.results import Key, Results, Row


def best_of(
    results: Results, dataset: str, condition: str, models: Sequence[str], name: str
) -> Iterator[Row]:
    """The most accurate model of each split; leak-free, an AUC that pays for the choosing."""
    scored = {
        model: outcome.leak_free
        for model in models
        if (outcome := results.outcomes[dataset, condition, model]).protocol and outcome.leak_free
    }
    rows = {
        m: [results[dataset, condition, model, m] for model in scored] for m in ("accuracy", "auc")
    }
    shared = min(len(row.splits) for row in rows["auc"])
    accuracy, auc = (np.array([row.splits[:shared] for row in each]) for each in rows.values())
    winners = accuracy.argmax(axis=0), np.arange(shared)
    scorer = results.scorer(next(iter(scored.values())).resampling.cohort)
    aucs = {row.key.model: row.leak_free for row in rows["auc"]}
    yield Row(Key(dataset, condition, name, "accuracy"), accuracy[winners])
    yield Row(
        Key(dataset, condition, name, "auc"), auc[winners], select(scorer, scored, aucs, None).auc
    )


def across(key: Key, rows: Sequence[Row], reduce: Callable[..., Any]) -> Row:
    """The lowest, highest or mean of several rows: on each split, and on each bootstrap draw."""
    ran = [row for row in rows if len(row.splits)]
    if not ran:
        return Row(key, not_run=rows[0].not_run)
    absent = sorted({row.key.model for row in rows} - {row.key.model for row in ran})
    estimates = [[row.leak_free.value, *row.leak_free.draws] for row in ran]
    row = Row(
        key, reduce([row.splits for row in ran], axis=0), Estimate.of(reduce(estimates, axis=0))
    )
    return replace(row, note=f"Ours are without {', '.join(absent)}.") if absent else row
