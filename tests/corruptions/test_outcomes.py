"""`workup corrupt` on times, numbers and levels: the copy, read again, holds the damage."""

import numpy as np
import pandas as pd
import pytest

import workup
from tests import simulate
from tests.outcomes.time import followed
from workup.core.arrays import rng_for
from workup.core.options.reading import ReadOptions
from workup.corruptions import KINDS
from workup.dataset import prepare


def timed(layout):
    """A table, and its columns of follow-up."""
    rows = followed.table(200, competing=True)
    days, ended = (rows.pop("years") * 365).round() + 20, rows.status != "alive"
    if layout == "one time":
        return rows.assign(days=days), "days"
    if layout == "two units":
        months = (days / 30.4375).round(4).where(rows.status == "relapsed")
        seen = days + 90 * (rows.status == "relapsed")
        return rows.assign(relapse_months=months, seen_days=seen), "relapse_months,seen_days"
    if layout == "ages":
        return rows.assign(age_in=rows.age, age_out=rows.pop("age") + days / 400), "age_in,age_out"
    start = pd.Timestamp("1990-01-01") + pd.to_timedelta(rows.index * 3, "D")
    end = start + pd.to_timedelta(days, "h" if layout == "hours" else "D")
    form = {"hours": "%Y-%m-%d %H:%M", "day first": "%d/%m/%Y"}.get(layout, "%Y-%m-%d")
    rows["entered"] = start.strftime(form)
    if layout != "three dates":
        return rows.assign(left=end.dt.strftime(form)), "entered,left"
    seen = (end + pd.to_timedelta(60 * ended, "D")).dt.strftime(form)
    return rows.assign(ended=end.dt.strftime(form).where(ended), seen=seen), "entered,ended,seen"


def damaged_and_read(table, kind, level, path, **reading):
    """The outcomes as they were, as the damage makes them, and as the written copy gives them."""
    clean = prepare(table, ReadOptions(**reading)).cohort
    wanted = type(KINDS[kind])(level)(clean, clean, rng_for(0, kind))
    workup.corrupt(table, kind=kind, level=level, out=path, **reading)
    return clean.y, wanted.y, prepare(path, ReadOptions(**reading)).cohort.y


@pytest.mark.parametrize("kind", ["noisy-times", "missed-events", "lost-to-follow-up"])
@pytest.mark.parametrize(
    "layout", ["one time", "two units", "ages", "two dates", "day first", "three dates", "hours"]
)
def test_a_follow_up_is_damaged_in_whichever_columns_hold_it(layout, kind, tmp_path):
    table, columns = timed(layout)
    reading = {"target": "status", "positive": "relapsed", "competing": "died"}
    path = tmp_path / "copy.csv"
    clean, wanted, read = damaged_and_read(table, kind, 0.3, path, followup=columns, **reading)
    assert (clean != wanted).any(axis=1).mean() > 0.05
    is_daily = "date" in layout or layout == "day first"
    assert read == pytest.approx(wanted, abs=0.5 if is_daily else 1e-2)
    same, copy = (clean == wanted).all(axis=1), pd.read_csv(path)
    pd.testing.assert_frame_equal(copy[same], table[same], check_dtype=False)
    if layout == "three dates":
        assert not (copy.seen < copy.ended).any()
        assert (copy.ended.isna() == (copy.status == "alive")).all()


@pytest.mark.parametrize(
    ("kind", "level"),
    [("outcome-noise", 0.2), ("outcome-rounding", 0.25), ("level-off", 0.2), ("level-low", 0.2)],
)
def test_so_is_a_number_or_a_level(kind, level, tmp_path):
    table, is_level = simulate.patients(200).drop(columns="outcome"), kind.startswith("level")
    value = table.glucose + np.random.default_rng(1).normal(0, 20, 200).round(1)
    table["result"] = pd.qcut(value, 4, labels=False) if is_level else value
    reading = {"target": "result", "outcome_kind": "ordered" if is_level else "number"}
    clean, wanted, read = damaged_and_read(table, kind, level, tmp_path / "copy.csv", **reading)
    assert (clean != wanted).mean() > 0.1
    assert read == pytest.approx(wanted)
