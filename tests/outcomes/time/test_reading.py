"""From a table and options to a time to an event."""

import shlex

import numpy as np
import pandas as pd
import pytest

import workup
from workup.api.config import resolve, run_config
from workup.cli import main
from workup.core.errors import DataError, OptionError
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.outcomes.time import round_times, units
from workup.reading.formats import Source

N = 400
RNG = np.random.default_rng(0)
BASE = pd.DataFrame({"age": RNG.integers(30, 86, N), "sbp": RNG.normal(135, 17, N).round()})
_EVENT, _LAST = RNG.exponential(1500 * np.exp((58 - BASE.age) / 30)), RNG.uniform(1, 3500, N)
DAYS = pd.Series(np.ceil(np.minimum(_EVENT, _LAST)))
DIED = (_EVENT <= _LAST).astype(int)
STATE = DIED * RNG.choice([1, 2], N, p=[0.7, 0.3])
TABLE = BASE.assign(fu_days=DAYS, status=DIED)
ENTRY = pd.Timestamp("2005-01-01") + pd.to_timedelta(RNG.integers(0, 900, N), "D")
END = pd.Series(ENTRY + pd.to_timedelta(DAYS, "D"))


def read(table=TABLE, target="status", **options):
    return prepare(table, ReadOptions(target=target, **options))


def outcome(reading):
    return reading.cohort.schema.outcome


def codes(reading):
    return {finding.code: finding for finding in reading.findings}


def holds(reading, states=DIED):
    return np.array_equal(reading.cohort.y, np.column_stack([DAYS, states]))


def test_a_plain_follow_up_is_the_default_and_classes_the_way_back():
    found, told = read(), read(followup="fu_days")
    assert holds(found)
    assert (outcome(found), found.findings) == (outcome(told), told.findings)
    assert outcome(found).horizons == (1095,)
    assert "horizon is 1095 days" in codes(found)["time-to-event"].message
    assert found.with_leaks is None
    old = read(outcome_kind="classes")
    assert np.array_equal(old.cohort.y, DIED)
    assert "horizon" not in codes(old)["follow-up-time"].advice


@pytest.mark.parametrize("target", ["death_30d", "hospital_death"])
def test_an_outcome_at_a_fixed_horizon_stays_a_class(target):
    assert read(TABLE.rename(columns={"status": target}), target).cohort.y.ndim == 1


@pytest.mark.parametrize(
    ("name", "words", "options"),
    [
        ("status", ["0:LIVING", "1:DECEASED"], {}),
        ("outcome", ["censored", "relapse"], {}),
        ("alive", [1, 0], {}),
        ("CNSR", [1, 0], {}),
        ("cens", [0, 1], {"positive": 1}),
        ("censored", [0, 1], {"positive": 1, "censored": 0}),
        ("status", [1, 2], {"positive": 2}),
        ("status", ["alive", "relapse", "died"], {"positive": "relapse"}),
        ("status", ["Lost to follow-up", "relapse", "transplant"], {"competing": "transplant"}),
        ("status", [0, 2, 1], {"competing": 1}),
        ("status", [2, 1, 3], {"positive": 1, "competing": 3}),
    ],
)
def test_the_states(name, words, options):
    states = STATE if len(words) == 3 else DIED
    table = BASE.assign(fu_days=DAYS, **{name: np.array(words)[states]})
    reading = read(table, name, **options)
    assert holds(reading, states)
    assert np.array_equal(outcome(reading).encode(Source(table).read()), reading.cohort.y)


def test_those_left_on_the_last_day_are_the_censored():
    days, died = np.minimum(DAYS, 1000), DIED * (DAYS < 1000)
    reading = read(BASE.assign(fu_days=days, cens=1 - died), "cens")
    assert np.array_equal(reading.cohort.y[:, 1], died)
    with pytest.raises(OptionError, match="which is the event"):
        read(BASE.assign(fu_days=days, status=1 - died))


@pytest.mark.parametrize(
    ("table", "target", "options"),
    [
        (TABLE.assign(status=STATE), "status", []),
        (TABLE.assign(status=STATE), "status", ["--positive", "1"]),
        (TABLE.assign(status=DIED + 1), "status", []),
        (BASE.assign(fu_days=DAYS, cens=DIED), "cens", []),
        (BASE.assign(fu_days=DAYS, survived=1 - DIED), "survived", ["--positive", "1"]),
        (TABLE.assign(status=np.where(DIED, "dead", "alive")), "status", ["--positive", "alive"]),
        (BASE.assign(duration=RNG.permutation(DAYS), status=DIED), "status", []),
        (TABLE.assign(time_to_event=np.ceil(DAYS * RNG.uniform(0.3, 3, N))), "status", []),
    ],
)
def test_a_doubt_stops_a_run_with_commands_that_work(table, target, options, tmp_path, capsys):
    table.to_csv(path := tmp_path / "my table.csv", index=False)
    typed = [str(path), "--target", target, *options]
    assert main(["run", *typed, "--out", str(tmp_path / "out")]) == 2
    assert "--outcome-kind classes" in capsys.readouterr().err
    assert main(["check", *typed]) == 0
    lines = capsys.readouterr().out.splitlines()
    commands = [shlex.split(line) for line in lines if line.strip().startswith("workup run")]
    assert len(commands) > 1
    for command in commands:
        assert main(["check", *command[2:], "--json"]) == 0
        assert "follow-up-unclear" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "columns",
    [
        {"entry_date": ENTRY, "last_contact_date": END},
        {"entry_date": ENTRY, "death_date": END.where(DIED == 1), "last_seen": END.mask(DIED == 1)},
        {
            "entry_date": ENTRY,
            "last_seen": END - pd.to_timedelta(DIED, "D"),
            "death_date": END.where(DIED == 1),
        },
        {"days_to_death": DAYS.where(DIED == 1), "days_to_last_followup": DAYS.mask(DIED == 1)},
    ],
)
def test_follow_up_in_several_columns(columns, tmp_path):
    table = BASE.assign(died=DIED, q7=DAYS / 7, **columns)
    found = workup.check(table, target="died", write_dictionary=tmp_path / "d.csv")
    told = read(table, "died", followup=",".join(reversed(columns)))
    for reading in (found, told, read(table, "", dictionary=tmp_path / "d.csv")):
        assert holds(reading)
        assert reading.cohort.schema.names == ["age", "sbp"]
    assert np.array_equal(outcome(told).encode(Source(table).read()), told.cohort.y)


def test_a_horizon_may_name_its_unit():
    assert outcome(read(horizon=["2y", 90])).horizons == (730.5, 90)
    dated = read(BASE.assign(status=DIED, a=ENTRY, b=END), followup="a,b", horizon="2 years")
    assert outcome(dated).followup.span(outcome(dated).horizons[0]) == "2 years"
    assert dated.cohort.y[:, 0] == pytest.approx(DAYS / 365.25)


@pytest.mark.parametrize("options", [{}, {"outcome_kind": "classes"}])
def test_the_written_dictionary_gives_the_same_analysis(options, tmp_path):
    first = workup.check(TABLE, target="status", write_dictionary=tmp_path / "d.csv", **options)
    assert outcome(read(target="", dictionary=tmp_path / "d.csv")) == outcome(first)


def test_the_config_repeats_the_options(tmp_path):
    TABLE.to_csv(path := tmp_path / "t.csv")
    given = {"target": "s", "followup": "a,b", "horizon": [5, "9y"], "competing": 2, "censored": 0}
    options = resolve(path, given)[1]
    (tmp_path / "c.toml").write_text(run_config(path, options, tmp_path).shared)
    again = resolve(None, {"config": tmp_path / "c.toml"})[1]
    assert all(getattr(again, name) == getattr(options, name) for name in given)


def test_leaks_are_judged_by_the_recorded_status():
    table = BASE.assign(
        status=STATE,
        q0=DAYS,
        q1=np.where(STATE == 1, "a", "b"),
        q2=np.where(STATE == 2, "a", "b"),
        q3=(DAYS / 30.4).round(1),
        q4=BASE.age + DAYS / 365.25,
    )
    reading = read(table, followup="q0", horizon=90, competing=2)
    assert reading.cohort.schema.names == ["age", "sbp"]


def test_rows_without_a_usable_time_are_a_step_of_the_flow():
    table = TABLE.copy()
    table.loc[:5, "fu_days"] = [np.nan, np.nan, -4, 0, 0, 5]
    table.loc[3:4, "status"] = [0, 1]
    reading = read(table)
    assert reading.flow == {"read": N, "no follow-up time": 2, "negative follow-up time": 1}
    assert reading.cohort.y[:2].tolist() == [[0, 0], [0, 1]]
    assert reading.odd_cells.row.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (TABLE, {"horizon": 5000}, "followed until 5000 days"),
        (TABLE, {"horizon": 1}, "Too few events"),
        (TABLE, {"horizon": -1}, "above 0"),
        (TABLE, {"horizon": "5 parsecs"}, "has the unit"),
        (TABLE, {"horizon": 5, "outcome_kind": "classes"}, "one of the two"),
        (TABLE, {"followup": "fu_days", "keep": "fu_days"}, "cannot be a predictor"),
        (TABLE.drop(columns="fu_days"), {"horizon": 5}, "Add --followup"),
        (TABLE.assign(t=DAYS.where(DIED == 1)), {"followup": "t"}, "Everyone needs a time"),
        (TABLE.assign(t=END), {"followup": "t"}, "START,END"),
        (TABLE.assign(t="long"), {"followup": "t"}, "neither times nor dates"),
        (TABLE.assign(t=0), {"followup": "t"}, "0 for every patient"),
        (TABLE.assign(status=(BASE.index < 3) * 1), {}, "Too few events"),
    ],
)
def test_one_clear_message(table, options, cause):
    with pytest.raises(workup.WorkupError, match=cause):
        read(table, **options)


def test_rows_that_are_periods_or_visits_are_refused_and_two_eyes_are_not():
    whole = TABLE.assign(patient_id=BASE.index)
    visits = whole.loc[whole.index.repeat(np.ceil(DAYS / 400))].reset_index(drop=True)
    visits["day"] = 400 * visits.groupby("patient_id").cumcount()
    with pytest.raises(DataError, match="--include 'day <= 0'"):
        read(visits, followup="fu_days", group="patient_id")
    assert holds(read(visits, followup="fu_days", group="patient_id", include="day <= 0"))
    stop = np.minimum(visits.day + 400, visits.fu_days)
    periods = visits.assign(stop=stop, status=visits.status * (stop == visits.fu_days))
    periods = periods.drop(columns="fu_days")
    with pytest.raises(DataError, match="cut into several rows"):
        read(periods.rename(columns={"day": "start"}), group="patient_id")
    with pytest.raises(DataError, match="each visit or period"):
        read(periods.drop(columns="day"), followup="stop", group="patient_id")
    assert holds(read(TABLE.assign(patient_id=BASE.index // 2), group="patient_id"))


def test_another_table_is_converted_where_it_states_its_unit_and_else_refused():
    months = BASE.assign(status=DIED, fu_months=DAYS / 30.4375)
    trained = outcome(read(months))

    def times(**column):
        return trained.encode(Source(BASE.assign(status=DIED, **column)).read())[:, 0]

    assert times(fu_days=DAYS) == pytest.approx(months.fu_months)
    assert times(fu_months=[f"{day:g} days" for day in DAYS]) == pytest.approx(months.fu_months)
    for column, cause in (
        ({"fu_months": DAYS}, "times as long"),
        ({"fu_months": DAYS / 365}, "followed until 36 months"),
        ({"fu_months": months.fu_months.where(DIED == 1)}, "Everyone needs a time"),
        ({"other": DAYS}, "lacks the follow-up"),
    ):
        with pytest.raises(DataError, match=cause):
            times(**column)


def test_units():
    names = {"os_months": "months", "fu_y": "years", "pyears": "years", "d.time": "", "time": ""}
    names |= {"5-year survival (days)": "days", "Überleben in Monate": "months", "dayslink": "days"}
    assert {name: units.unit_in(name) for name in names} == names


@pytest.mark.parametrize("unit", ["", *units.DAYS])
@pytest.mark.parametrize("scale", [0.004, 0.3, 4, 60, 900, 50_000])
def test_round_times_at_any_scale(unit, scale):
    times = np.random.default_rng(1).exponential(scale, N)
    horizon = round_times.default_horizon(np.column_stack([times, DIED]), unit)
    grid = round_times.grid(times, [horizon], unit)
    assert np.mean(times >= horizon) >= 0.15
    assert np.mean(times[DIED == 1] <= horizon) >= 1 / 3
    assert 8 <= len(grid) <= 12
    assert (np.diff(grid) > 0).all()
    assert not {horizon, *times} & {*grid}
    assert grid[0] < horizon / 3
    assert horizon < grid[-1] <= 1.5 * horizon + 1e-9


def test_the_public_tables(shared):
    mgus = read(shared / "data/mgus.csv", positive="progressed")
    assert outcome(mgus).horizons == (120,)
    assert mgus.cohort.rate == pytest.approx(0.06372, abs=1e-5)
    germany = read(shared / "data/breast_germany.csv", "rfs", horizon=5)
    assert germany.cohort.rate == pytest.approx(0.50836, abs=1e-5)
    assert outcome(read(shared / "cases/research/two_endpoints.csv", "outcome")).horizons
    assert read(shared / "cases/research/icu.csv", "outcome").cohort.y.ndim == 1


def test_a_large_table_is_read_alike(monkeypatch):
    usual = read()
    monkeypatch.setattr("workup.dataset.outcome.LARGE", 100)
    assert (outcome(read()), read().findings) == (outcome(usual), usual.findings)


DATED = BASE.assign(died=DIED, entry_date=ENTRY)


@pytest.mark.parametrize(
    "columns",
    [
        {"Last clinic visit": END},
        {"Last seen": (END - pd.Timestamp("1899-12-30")).dt.days},
    ],
)
def test_a_last_contact_as_clinics_keep_it(columns):
    assert holds(read(DATED.assign(**columns), "died"))


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"Date of status": END}, "--followup 'entry_date,Date of status'"),
        ({"death_date": END.where(DIED == 1)}, "until when the other patients were followed"),
    ],
)
def test_dates_that_show_unequal_follow_up_stop_a_run(columns, said):
    with pytest.raises(OptionError) as stop:
        read(DATED.assign(**columns), "died")
    assert said in f"{stop.value.message} {stop.value.hint}"
    assert read(DATED.assign(**columns), "died", outcome_kind="classes").cohort.y.ndim == 1


def test_dates_of_one_stay_leave_a_death_a_class():
    left = pd.Series(ENTRY + pd.to_timedelta(DAYS % 30 + 1, "D"))
    table = DATED.assign(operation_date=left, death_date=left.where(DIED == 1))
    assert read(table, "died").cohort.y.ndim == 1


def test_a_date_as_the_target_is_told_the_way():
    with pytest.raises(OptionError, match="holds dates"):
        read(BASE.assign(entry_date=ENTRY, death_date=END.where(DIED == 1)), "death_date")


def test_events_that_are_placed_at_an_earlier_contact_are_told():
    died_on = END.where((DIED == 1) & (np.arange(N) % 4 > 0))
    table = DATED.assign(death_date=died_on, last_seen=END)
    assert "undated-events" not in codes(read(table, "died"))
    table["last_seen"] -= pd.to_timedelta(DIED * (DAYS // 2), "D")
    count = np.sum((DIED == 1) & died_on.isna())
    assert codes(read(table, "died"))["undated-events"].message.startswith(f"{count} of the")


def test_leaving_is_offered_as_censoring():
    table = TABLE.assign(status=np.array(["Alive", "Died", "Transferred"])[STATE])
    with pytest.raises(OptionError) as stop:
        read(table)
    assert "--positive Died --censored Alive --censored Transferred" in stop.value.hint


def test_a_time_is_found_beside_a_short_name_or_a_cause():
    assert holds(read(BASE.assign(edrel=DAYS, rel=DIED), "rel"))
    cause = np.array(["event-free", "AIDS", "SI"])[STATE]
    table = BASE.assign(time=DAYS, status=STATE, cause=cause)
    assert holds(read(table, "cause", positive="AIDS", competing="SI"), STATE)
    with pytest.raises(OptionError, match="censoring or an event that competes"):
        read(table, "cause", positive="AIDS")


def test_a_value_that_only_those_who_lasted_have_is_known_later():
    rng = np.random.default_rng(1)
    values, gaps = pd.Series(rng.normal(12, 2, N).round(1)), rng.random(N) < 0.3
    table = TABLE.assign(hb=values.mask(gaps | (DAYS < 90)), mcv=values[::-1].to_numpy())
    reading = read(table.assign(mcv=table.mcv.mask(rng.random(N) < 0.8)))
    assert reading.excluded["hb"] == "known-later"
    assert "mcv" in reading.cohort.schema.names


@pytest.mark.parametrize(
    ("time", "status"),
    [("OS", "Death"), ("ttr", "relapse"), ("pgtime", "pgstat"), ("TimeToRecurrence", "Recurrence")],
)
def test_a_censored_time_is_not_predicted_as_a_number(time, status):
    with pytest.raises(OptionError, match="seems to be a follow-up time"):
        read(BASE.assign(**{time: DAYS, status: DIED}), time)


def test_a_stay_beside_a_death_is_a_number_with_no_classes():
    data = read(BASE.assign(los_days=DAYS, died=DIED), "los_days").summary()["data"]
    assert (data["outcome"]["kind"], data["classes"]) == ("number", None)


def in_the_first_year(n=2000):
    """Months to a rare event. A third leave early, and the rest are last seen at 12."""
    rng = np.random.default_rng(0)
    event, last = rng.exponential(150, n), np.minimum(rng.uniform(0, 36, n), 12)
    table = pd.DataFrame({"age": rng.integers(18, 40, n), "score": rng.normal(size=n)})
    return table, np.floor(np.minimum(event, last)), (event < last).astype(int)


@pytest.mark.parametrize(("name", "target"), [("q7", "died"), ("months", "hospital")])
def test_a_time_that_only_its_values_show_is_asked_about(name, target):
    table, months, event = in_the_first_year()
    table = table.assign(**{name: months, target: event})
    with pytest.raises(OptionError, match=f"whether {name} is the time to") as stop:
        read(table, target)
    assert f"--followup {name}" in stop.value.hint
    assert name in read(table, target, keep=name).cohort.schema.names
    assert name not in read(table, target, outcome_kind="classes").cohort.schema.names


@pytest.mark.parametrize("slope", [1, 2, 3])
def test_a_score_with_a_ceiling_is_no_time(slope):
    rng = np.random.default_rng(0)
    health = rng.normal(size=3000)
    died = (rng.logistic(size=3000) > 3 + slope * health).astype(int)
    table = pd.DataFrame({"barthel": 5 * np.round(21 + 8 * health).clip(0, 20), "died": died})
    assert read(table, "died").cohort.schema.names == ["barthel"]


def test_censoring_without_a_known_time_is_asked_about():
    table = BASE.assign(spell=DAYS, censor=1 - DIED)
    with pytest.raises(OptionError, match="says who was censored"):
        read(table, "censor")
    assert holds(read(table, "censor", followup="spell", positive="0"))


def test_an_age_after_that_at_entry_is_asked_about():
    table = BASE.assign(ageentry=BASE.age, age=(BASE.age + DAYS / 365).round(1), death=DIED)
    with pytest.raises(OptionError, match="could be ageentry,age or age"):
        read(table, "death")
