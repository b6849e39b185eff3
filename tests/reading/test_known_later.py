"""What is known only later is set aside, and what only sounds so stays."""

import numpy as np
import pandas as pd
import pytest

import workup
from tests.reading.helpers import codes, read

N = 600
LATER, AWAY, FOLLOW_UP = "known-later", "gives-outcome-away", "follow-up-time"


def people(seed=0, n=N):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(30, 86, n),
            "sex": rng.choice(["female", "male"], n),
            "sbp": rng.normal(135, 17, n).round(),
            "bmi": rng.normal(27, 4, n).round(1),
        }
    )
    return rng, table.assign(outcome=(rng.logistic(size=n) < (table.age - 66) / 16).astype(int))


def followed(seed=0):
    rng, table = people(seed)
    event, last_seen = (
        rng.exponential(1500 * np.exp((58 - table.age) / 30)),
        rng.exponential(3000, N),
    )
    days = np.ceil(np.minimum(event, last_seen))
    return rng, table.assign(outcome=(event <= last_seen).astype(int)), days


def with_relapse():
    rng, table, days = followed()
    relapse = np.ceil(days * rng.uniform(0.1, 2 - 0.8 * table.outcome))
    return table, days, np.minimum(relapse, days), (relapse < days).astype(int)


def beside_outcome(name, kind, **options):
    """A column that goes with the outcome, as honest predictors do too."""
    rng, table = people()
    values = {
        "amount": np.ceil(rng.lognormal(2 + 0.5 * table.outcome, 0.8)),
        "mark": (rng.random(N) < 0.2 + 0.3 * table.outcome).astype(int),
        "scale": rng.binomial(6, 0.3 + 0.15 * table.outcome),
        "chance": rng.beta(2, 2 + 2 * table.outcome).round(3),
    }[kind]
    return read(table.assign(**{name: values}), **options)


def cases(**names):
    return [(name.strip(), kind) for kind, text in names.items() for name in text.split(",")]


@pytest.mark.parametrize(
    ("name", "kind"),
    cases(
        amount="""los, ICU_LOS, iculos, Length of stay (days), hospital_days, time_in_hospital,
        ventilator_days, total_cost, totchg, hospital charges, bill, sbp_v2, sbp_visit3, sbp_6m,
        month6_score, egfr_week12, pain at 3 months, post_bmi, postop_creatinine, discharge_weight,
        hb_at_discharge, fu_weight, Verweildauer, qol_12m, sbp_t2, crp_day7, score_visit2,
        Change from baseline in pain""",
        mark="""died, vital_status, hospdead, in_hospital_death, mortality_30d, alive_1yr, relapse,
        recurrence, readmitted, readmit30, mace, stroke_90d, discharged_home, secondary_outcome,
        OS_STATUS, PFS, lost_to_followup, postop_complication, disease_progression,
        died_before_discharge""",
        scale="rankin_90d, mRS90, gose_6m, discharge_mrs, nihss_day90",
    ),
)
def test_later_columns_are_set_aside_with_a_reason(name, kind):
    reading = beside_outcome(name, kind)
    assert reading.excluded == {name: LATER}
    assert f"{name} (" in codes(reading)[LATER].message
    assert reading.with_leaks.schema.names[-1] == name
    assert beside_outcome(name, kind, keep=name).excluded == {}


@pytest.mark.parametrize(
    ("name", "kind"),
    cases(
        amount="""days_of_symptoms, symptom_duration, prior_admissions, admissions_12m,
        previous_los, cost_last_year, days_in_hospital_before_icu, hospital_day, weight_loss_6m,
        walk_6m, years_since_relapse, time_since_diagnosis, diabetes_duration, onset_to_door_time,
        sbp_v1, glucose_2h, urine_24h, post_bronchodilator_fev1, postprandial_glucose, vitamin_d3,
        free_t4, T3, cd4, ca125, il6, V2, st_v2, t2_signal, sofa_day1, mortality_risk_score,
        weight_loss, gestational_weeks, pack_years, sleep_time, clotting_time, end_diastolic_volume,
        bill_length, doses_5fu, event_rate, relapses_2y, exercise_time, cost_of_living_index,
        end_systolic_time, father_age_at_death, age_at_menopause, falls_12m, hr_1, sbp2,
        age_at_diagnosis""",
        mark="""previous_stroke, stroke, prior_relapse, hx_recurrence, family_history_sudden_death,
        mother_alive, vaginal_discharge, nipple discharge, discharge, post_menopausal,
        smoking_status, marital_status, er_status, heart_failure, recurrent_uti, metastasis, M1,
        age_over_65y, fetal_death_history, life_event, alcohol_30d, cervical_os_open, chemo_5fu,
        mi_last_6_months, readmitted_last_year, posterior_wall, type2_diabetes, fu_chemo""",
        scale="baseline_mrs, premorbid_rankin, mrs, performance_status, apgar5, stressful_events",
        chance="surv2m, predicted_mortality, mortality_risk, survival_6m",
    ),
)
def test_honest_columns_stay(name, kind):
    assert beside_outcome(name, kind).excluded == {}


def test_a_change_goes_with_the_repeat_that_it_needs():
    rng, table = people()
    change = rng.normal(0, 9, N).round()
    table = table.assign(sbp_change=change, weight_change=rng.normal(size=N))
    assert read(table).excluded == {}
    assert set(read(table.assign(sbp_6m=table.sbp + change)).excluded) == {"sbp_6m", "sbp_change"}


def test_a_study_may_start_on_its_third_day():
    rng, table = people()
    table = table.assign(**{f"{n}_day3": rng.normal(size=N) for n in "abcef"}, q=rng.normal(size=N))
    assert read(table, labels={"q": "Average workload, days 3-25"}).excluded == {"q": LATER}


def test_a_label_is_read_as_a_name_is():
    assert beside_outcome("q7", "amount").excluded == {}
    assert beside_outcome("q7", "amount", labels={"q7": "Length of stay"}).excluded == {"q7": LATER}
    assert not beside_outcome(
        "relapse", "mark", labels={"relapse": "Relapse before entry"}
    ).excluded
    _, table, days = followed()
    labels = {"q7": "Days from baseline to death or last contact"}
    assert read(table.assign(q7=days), labels=labels).excluded == {"q7": FOLLOW_UP}


def test_the_stay_is_known_when_readmission_is_predicted():
    rng, table = people()
    table = table.rename(columns={"outcome": "readmitted"}).assign(
        time_in_hospital=rng.poisson(5, N), discharge_to=rng.choice(["home", "rehab"], N)
    )
    assert read(table, target="readmitted").excluded == {}


def test_the_left_eye_is_not_overall_survival():
    rng, table = people()
    eyes = {
        e: rng.normal(15 + 4 * table.outcome, 3).round() for e in ("OD", "OS", "iop_od", "iop_os")
    }
    assert read(table.assign(**eyes)).excluded == {}
    assert read(table.assign(OS=followed()[2])).excluded == {"OS": FOLLOW_UP}


def test_intensive_care():
    rng, table = people(n=1500)
    died = table.outcome.to_numpy()
    dead = died | (rng.random(1500) < 0.4)
    stay = np.ceil(rng.lognormal(2.3 - 0.5 * died, 0.7))
    after = {
        "los": stay,
        "bill": (stay * rng.lognormal(7.5 + 0.7 * died, 0.3)).round(),
        "vital_status": dead,
        "obs_days": stay + (1 - died) * np.ceil(rng.exponential(np.where(dead, 150, 900))),
        "function": np.where(dead & (rng.random(1500) < 0.6), "died", "independent"),
    }
    reading = read(table.assign(**after))
    assert reading.excluded == dict.fromkeys(after, LATER)
    assert "obs_days (the time of vital_status)" in codes(reading)[LATER].message
    for name in after:
        assert set(read(table.assign(**after), drop=name).excluded) == set(after)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *((n, "outcome") for n in ("survt", "registry_survival_time", "exit_time", "time")),
        *(("time", "status"), ("months", "event"), ("pgtime", "pgstat"), ("dtime", "death")),
        *(("time_to_infection", "infection"), ("T", "E"), ("t.dm", "e.dm"), ("tstop", "status")),
    ],
)
def test_follow_up_says_that_the_outcome_is_censored(name, target):
    _, table, days = followed()
    table = table.rename(columns={"outcome": target}).assign(**{name: days})
    assert workup.check(table, target=target).excluded == {name: FOLLOW_UP}
    timed = read(table, target=target, drop=name, outcome_kind="time")
    assert timed.cohort.y[:, 0].tolist() == days.tolist()
    as_classes = read(table, target=target, drop=name, outcome_kind="classes")
    assert "is censored" in codes(as_classes)[FOLLOW_UP].message


@pytest.mark.parametrize(
    "names",
    [
        ("dtime", "outcome", "rtime", "relapsed"),
        ("os_months", "death", "pfs_months", "progression"),
        ("futime", "status", "q1", "q2"),
        ("t1", "d1", "t2", "d2"),
        ("srv", "srvstat", "rel", "relstat"),
    ],
)
def test_only_the_outcomes_own_time_is_its_follow_up(names):
    time, event, other_time, other_event = names
    table, *columns = with_relapse()
    table = table.rename(columns={"outcome": event})
    table = table.assign(**dict(zip((time, other_time, other_event), columns, strict=True)))
    wanted = {time: FOLLOW_UP, other_time: LATER, other_event: LATER}
    assert read(table, target=event).excluded == wanted
    if event != "outcome":
        wanted = {other_time: FOLLOW_UP, time: LATER, event: LATER}
        assert read(table, target=other_event).excluded == wanted


def test_two_times_that_could_be_the_outcomes_are_both_named():
    table, days, shorter, _ = with_relapse()
    table = table.assign(fu_days=days, time_to_event=shorter)
    finding = codes(read(table, outcome_kind="classes"))[FOLLOW_UP]
    assert finding.columns == ("fu_days", "time_to_event")
    assert "own time is this or time_to_event" in finding.message


def test_follow_up_in_other_units_and_the_age_at_its_end():
    _, table, days = followed()
    table = table.assign(
        fu_days=days, fu_years=(days / 365).round(1), age2=(table.age + days / 365).round(1)
    )
    assert read(table).excluded == {"fu_days": FOLLOW_UP, "fu_years": LATER, "age2": LATER}


def test_an_outcome_at_a_set_day_is_not_censored():
    _, table, days = followed()
    table = table.assign(os_days=days, death_1y=table.pop("outcome") * (days < 365))
    assert FOLLOW_UP not in codes(read(table, target="death_1y"))
    assert "os_days" in read(table, target="death_1y").excluded


def test_a_time_that_ends_on_one_day_is_follow_up_by_any_unit():
    _, table, days = followed()
    table = table.assign(week=np.minimum(days // 20 + 1, 52), arrest=days < 1020)
    assert read(table.drop(columns="outcome"), target="arrest").excluded == {"week": FOLLOW_UP}


def test_a_time_within_follow_up_and_what_is_filled_in_with_it():
    rng, table, days = followed()
    had = rng.random(N) < 0.3
    table = table.assign(
        futime=days,
        q1=np.where(had, np.ceil(days * rng.random(N)), np.nan),
        q2=np.where(had, rng.choice(list("abcde"), N), None),
    )
    assert read(table).excluded == {"futime": FOLLOW_UP, "q1": LATER, "q2": LATER}


def test_years_of_a_habit_are_not_its_follow_up():
    rng, table, days = followed()
    smokes = rng.integers(0, 2, N)
    table = table.assign(futime=days, smokes=smokes, smokes_years=smokes * rng.integers(1, 40, N))
    assert read(table).excluded == {"futime": FOLLOW_UP}
    kinds = np.array(["current", "former"])[smokes]
    table = table.assign(smoking_status=kinds, smoking_years=rng.integers(1, 40 - 20 * smokes))
    assert read(table).excluded == {"futime": FOLLOW_UP}


@pytest.mark.parametrize(("name", "excluded"), [("q9", True), ("icu", True), ("male", False)])
def test_a_column_that_every_case_has(name, excluded):
    rng, table = people()
    wider = table.outcome | (rng.random(N) < 0.5)
    assert read(table.assign(**{name: wider})).excluded == ({name: LATER} if excluded else {})
    nearly = wider & (np.arange(N) % 25 > 0)
    assert read(table.assign(**{name: nearly})).excluded == {}


@pytest.mark.parametrize("drop", [(), "pattern"])
def test_indicators_go_with_their_column(drop):
    rng, table = people()
    pattern = rng.integers(0, 8, N)
    boxes = {f"p{k}": (pattern == k).astype(int) for k in range(8)}
    grade = np.array([1, 1, 1, 1, 2, 2, 3, 3])[pattern]
    reading = read(table.assign(pattern=pattern, **boxes, outcome=grade), drop=drop)
    assert reading.cohort.schema.names == ["age", "sex", "sbp", "bmi"]


def test_copies_go_with_a_dropped_column_but_its_bands_only_with_a_leak():
    rng, table = people()
    q = np.ceil(rng.lognormal(2.5, 0.8, N))
    made = {
        "hours": 24 * q,
        "long": q > 14,
        "band": np.array(["b", "a", "c"])[np.digitize(q, [7, 20])],
    }
    assert read(table.assign(los=q, **made)).excluded == dict.fromkeys(["los", *made], LATER)
    dropped = read(table.assign(q=q, **made), drop="q")
    assert dropped.excluded == {"q": "dropped", "hours": "copy-of-dropped"}
    assert read(table.assign(los=q, **made), keep="los").excluded == {}


def test_a_first_measurement_is_no_copy_of_its_repeat():
    _, table = people()
    assert read(table.assign(bmi_v2=table.bmi)).excluded == {"bmi_v2": LATER}


def definitions():
    rng, table = people()
    a, b, c = (rng.random((3, N)) < 0.12).astype(int)
    low, first = rng.normal(82, 9, N).round(), rng.lognormal(0, 0.3, N).round(2)
    second = (first * rng.lognormal(0.2, 0.3, N)).round(2)
    items = rng.binomial(3, rng.beta(2, 4, N), (7, N))
    return {
        "any": table.assign(a=a, b=b, c=c, outcome=a | b | c),
        "either limit": table.assign(a=low, outcome=(table.sbp >= 150) | (low >= 90)),
        "ratio": table.assign(a=first, b=second, outcome=second / first >= 1.5),
        "sum": table.assign(**dict(zip("abcdefg", items, strict=True)), outcome=items.sum(0) > 8),
    }


@pytest.mark.parametrize(
    ("kind", "parts"),
    [("any", "abc"), ("either limit", ["sbp", "a"]), ("ratio", "ab"), ("sum", "abcdefg")],
)
def test_columns_that_together_settle_the_outcome(kind, parts):
    table = definitions()[kind]
    assert read(table).excluded == dict.fromkeys(parts, AWAY)
    assert set(read(table, drop="a").excluded) == set(parts)


def test_two_strong_columns_do_not_hide_each_other():
    rng, table = people()
    table = table.assign(**{n: rng.normal(2.2 * table.outcome) for n in "ab"})
    assert set(read(table).dominant) == {"a", "b"}
    assert read(table, drop="a").dominant == ("b",)


HONEST_NAMES = """age weight duration days_of_symptoms stroke status event_count score_6m response
icu time_to_surgery grade marker sbp_v1 failure relapse_score years"""


def honest_table(seed):
    """Measurements, counts, marks and categories with gaps; every other table has a signal."""
    rng = np.random.default_rng(seed)
    n, width = int(rng.choice([30, 60, 150, 400, 1000])), int(rng.choice([5, 15, 40]))
    hidden = rng.normal(size=(n, width)) + rng.normal(size=(n, 1)) * rng.uniform(0, 0.8)
    logit = hidden[:, :4] @ rng.uniform(0, 1, 4) * (seed % 2) + rng.logistic(size=n)
    shapes = (
        lambda z: (50 + 10 * z).round(1),
        lambda z: np.ceil(np.exp(2 + z)),
        lambda z: z > rng.uniform(0, 1.5),
        lambda z: np.array(list("abcd"))[np.digitize(z, [-1, 0, 1])],
        lambda z: np.digitize(z, [-1, -0.3, 0.3, 1, 1.6]),
    )
    table = pd.DataFrame({f"x{k}": shapes[rng.integers(5)](hidden[:, k]) for k in range(width)})
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0, 0.1, 0.3], width))
    if seed % 2 == 0:
        table = table.rename(
            columns=dict(zip(table, rng.permutation(HONEST_NAMES.split()), strict=False))
        )
    return table.assign(outcome=logit > np.quantile(logit, rng.uniform(0.5, 0.85)))


def removed_by_chance(seeds):
    reasons = {seed: set(read(honest_table(seed)).excluded.values()) for seed in seeds}
    return [seed for seed, found in reasons.items() if found & {LATER, AWAY, FOLLOW_UP}]


def test_chance_removes_a_column_from_under_one_table_in_100():
    assert len(removed_by_chance(range(120))) <= 1


def test_the_research_cases(shared):
    def excluded(name, **options):
        return read(shared / f"cases/research/{name}.csv", **options).excluded

    assert set(excluded("icu")) == {"los", "bill", "vital_status", "obs_days", "rankin_90d"}
    assert FOLLOW_UP not in excluded("icu").values()
    assert len(excluded("indicators")) == 9
    assert excluded("bracketed_gaps", missing="[Not Available]") == {"cause_of_death": AWAY}
    assert excluded("two_endpoints") == {"rtime": LATER, "relapsed": LATER, "dtime": FOLLOW_UP}
    assert excluded("eyes") == {}
    for name in ("survt", "registry_survival_time", "exit_time"):
        assert excluded(f"followup_{name}") == {name: FOLLOW_UP}


@pytest.mark.parametrize(
    ("name", "years", "is_later"),
    [("age_at_stroke", 1, True), ("age_at_menopause", -1, False), ("carer_age", 1, False)],
)
def test_the_age_at_an_event_is_later_if_it_is_above_the_age_at_entry(name, years, is_later):
    rng, table = people()
    table[name] = (table.age + years * rng.integers(1, 15, N)).mask(rng.random(N) < 0.6)
    assert (name in workup.check(table, target="outcome").excluded) == is_later


def test_confirming_a_first_measurement_does_not_admit_the_later_one():
    rng, table = people()
    table["age_at_stroke"] = (table.age + rng.integers(1, 15, N)).mask(rng.random(N) < 0.6)
    table = table.assign(sbp12=table.sbp + rng.normal(0, 8, N)).rename(columns={"sbp": "sbp0"})
    found = workup.check(table, target="outcome", keep="age,sbp0")
    assert {"age_at_stroke", "sbp12"} <= set(found.excluded)


@pytest.mark.parametrize("options", [{}, {"positive": "home"}], ids=str)
@pytest.mark.parametrize("merged", [["home", "ward"], ["hospice"]], ids=str)
def test_a_regrouping_of_the_outcome_gives_it_away_and_a_strong_sign_does_not(merged, options):
    rng, table = people()
    fate = rng.choice(["home", "ward", "hospice", "abroad", "prison"], N)
    q1 = np.isin(fate, merged) ^ (np.arange(N) == 0)
    q2 = rng.random(N) < np.where(fate == "abroad", 0.9, 0.02)
    found = read(table.assign(outcome=fate, q1=q1, q2=q2), **options)
    assert found.excluded == {"q1": AWAY}
