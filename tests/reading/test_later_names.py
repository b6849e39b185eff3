"""Names that sound later and are not, and later columns under names less plain."""

import numpy as np
import pytest

from tests.reading.helpers import read
from tests.reading.test_known_later import LATER, N, beside_outcome, cases, people


@pytest.mark.parametrize(
    ("name", "kind"),
    cases(
        mark="""post_cardiac_arrest, post_mi, post_transplant, admitted_after_hours, after_hours,
        FHx_sudden_death, sudden_death_in_relatives, chemo_last_30d, hf_admission_12m, stroke_6m,
        antibiotics_90d, steroids_30d, elective_post_op, nursing_home_stay, relapsed_refractory""",
        amount="""eq5d, EQ-5D-5L, EQ5D_VAS, SF-6D, lvef_3d, 2D echo EF, 24h urine protein,
        fetal_weight_32w, uterine_pi_week_12,
        6 minute walk, days_post_transplant, post_arrest_lactate, hours_after_onset, crp_last_7d""",
    ),
)
def test_predicting_well_is_no_sign_of_being_later(name, kind):
    assert beside_outcome(name, kind).excluded == {}


@pytest.mark.parametrize("name", ["eq5d_6m", "EQ-5D-5L at 12 months", "pain_post", "final_score"])
def test_a_measurement_afterwards_is_still_later(name):
    assert beside_outcome(name, "amount").excluded == {name: LATER}


@pytest.mark.parametrize("name", ["antibiotics_v3", "post_procedure_mi", "bleeding_after_pci"])
def test_a_yes_at_a_later_visit_or_after_treatment(name):
    assert beside_outcome(name, "mark").excluded == {name: LATER}


def test_an_event_at_the_horizon_of_the_outcome_is_later():
    rng, table = people()
    table = table.assign(stroke_1y=rng.random(N) < 0.2 + 0.3 * table.outcome)
    assert read(table).excluded == {}
    table = table.rename(columns={"outcome": "death_1y"})
    assert read(table, target="death_1y").excluded == {"stroke_1y": LATER}


@pytest.mark.parametrize(
    ("name", "shift"), [("disease_duration_years", 0.5), ("disease_duration", 0), ("duration", 0.5)]
)
def test_the_length_of_an_illness_is_not_follow_up(name, shift):
    rng, table = people()
    table[name] = rng.lognormal(2 + shift * table.outcome, 0.8).round(1)
    assert read(table.rename(columns={"outcome": "died"}), target="died").excluded == {}


@pytest.mark.parametrize(
    ("name", "kind"),
    cases(
        amount="""Length of hospitalization, hospitalization_days, days_hospitalized, VFD28,
        Duration of hospitalisation (days), Duration of mechanical ventilation, total_payment,
        dias_hospitalizacion, dias_uci, tempo_internação, Krankenhaustage, durée d'hospitalisation,
        住院天数, 住院费用, Beatmungsdauer, Verweildauer""",
        mark="""hospital_expire_flag, adverse_event, Complications, SAE, Mortalidad, mortalité,
        Mortalität, décédé, décès, gestorben, decesso, overleden, 死亡, смерть, Óbito""",
    ),
)
def test_stays_deaths_and_costs_by_their_stems(name, kind):
    assert beside_outcome(name, kind).excluded == {name: LATER}


@pytest.mark.parametrize(
    ("name", "kind"),
    cases(
        amount="""hospitalizations, hospitalizations_12m, hours_to_hospitalization, 住院次数,
        age_at_hospitalization, riesgo_mortalidad, dias_hospitalizacion_previa, minute_ventilation,
        time_to_hospital, 死亡风险评分, 凝血酶原时间""",
        mark="""diabetic_complications, mechanical_ventilation, hospitalized, 家族猝死亡史,
        antecedente_muerte_subita, payment, adverse_cytogenetics""",
    ),
)
def test_the_same_stems_in_honest_names(name, kind):
    assert beside_outcome(name, kind).excluded == {}


def repeated(*names):
    rng, table = people()
    level = rng.normal(350, 90, N)
    return table.assign(**{name: (level + rng.normal(0, 60, N)).round() for name in names})


@pytest.mark.parametrize(
    ("first", "repeats"),
    [
        ("cd40 cd80", "cd420 cd496 cd820"),
        ("hb0", "hb6 hb12"),
        ("cd10 cd117 cd40 cd45", ""),
        ("glucose0 glucose30 glucose120", ""),
        ("item0 item1 item2 item10", ""),
        ("hz500 hz5000 dose_1.0 dose_1.5", ""),
    ],
)
def test_numbers_after_a_zero(first, repeats):
    table = repeated(*first.split(), *repeats.split())
    assert read(table).excluded == dict.fromkeys(repeats.split(), LATER)


def test_who_came_back_to_be_measured():
    table = repeated("psa0", "psa12")
    table["psa12"] = table.psa12.where(table.sex == "male")
    assert read(table).excluded == {"psa12": LATER}
    table["r"] = table.psa12.notna() & table.pop("sex").notna()
    assert read(table).excluded == {"psa12": LATER, "r": LATER}


def test_labels_that_name_a_later_year():
    labels = {name: f"{name} in 1971" for name in ("age", "sex", "bmi")}
    _, table = people()
    assert read(table, labels=labels | {"sbp": "PRESSURE IN 1982"}).excluded == {"sbp": LATER}
    for label in ("Pressure in 1965", "Pressure (ESC 2018)"):
        assert read(table, labels=labels | {"sbp": label}).excluded == {}


def test_what_a_transplant_study_watches_for():
    rng, table = people()
    had, honest = rng.random((2, N)) < 0.3
    table = table.assign(aGvHDIIIIV=had, gvhd_prophylaxis=honest, hr_recovery=rng.poisson(20, N))
    assert read(table).excluded == {}
    after = {
        "time_to_aGvHD_III_IV": np.where(had, rng.integers(10, 100, N), np.nan),
        "ANCrecovery": rng.poisson(15, N),
    }
    assert read(table.assign(**after)).excluded == dict.fromkeys([*after, "aGvHDIIIIV"], LATER)


def test_follow_up_from_start_to_stop():
    rng, table = people()
    start = rng.integers(1, 90, N) * (rng.random(N) < 0.4)
    table = table.assign(start=start, stop=start + rng.integers(1, 900, N))
    assert read(table, outcome_kind="classes").excluded == {
        "start": LATER,
        "stop": "follow-up-time",
    }


def test_the_course_of_a_cancer():
    for name in ("NEW_TUMOR_EVENT_AFTER_INITIAL_TREATMENT", "offtrt"):
        assert beside_outcome(name, "mark").excluded == {name: LATER}
    rng, table = people()
    status = np.where(rng.random(N) < 0.2 + 0.4 * table.outcome, "WITH TUMOR", "TUMOR FREE")
    name = "PERSON_NEOPLASM_CANCER_STATUS"
    assert read(table.assign(**{name: status})).excluded == {name: LATER}
    assert read(table.assign(margin_status=status)).excluded == {}
