"""A REDCap export becomes one row a record, and nothing later predicts."""

import numpy as np
import pandas as pd
import pytest

from tests.reading.layouts import (
    EVENT,
    FORM,
    INSTANCE,
    at,
    cells,
    new,
    notes,
    numbers,
    people,
    predictors,
    raw,
    stacked,
    study,
    trained,
)
from workup.core.errors import DataError, OptionError
from workup.reading.formats import Source
from workup.reading.layouts import is_reshaped, reshape, reshape_new
from workup.reading.layouts.occasions import Occasion

P = people()


def assert_baseline(table, frame=P):
    order = np.argsort(numbers(table, next(iter(table.columns))))
    np.testing.assert_array_equal(numbers(table, "sbp")[order], frame.sbp)


def two_visits(first, last, **dates):
    """The same form at both, so only the events' names, dates or order can tell them apart."""
    early, late = ({name: pair[k] for name, pair in dates.items()} for k in (0, 1))
    return stacked(
        at(f"{first}_arm_1", P, sbp=P.sbp, **early),
        at(f"{last}_arm_1", P, sbp=P.sbp + 1000, outcome=P.outcome, **late),
    )


def test_predictors_come_from_the_first_event():
    table = trained(study(P))
    assert_baseline(table)
    assert predictors(table) == ["age", "sbp"]
    np.testing.assert_array_equal(numbers(table, "outcome"), P.outcome)
    assert {name: entry.role for name, entry in table.declared.items()} == {
        "record_id": "identifier",
        **dict.fromkeys(["intake_complete", "vitals_complete", "status_complete"], "unused"),
        **dict.fromkeys(["weight", "sbp@day_90"], "later"),
    }
    assert "60 records in 120 rows" in notes(table)["redcap-export"].message
    assert notes(table)["redcap-later"].level == "note"


def test_typed_columns_give_the_same():
    assert_baseline(reshape(Source(study(P)).read(), "outcome", {}))


def test_an_export_saved_by_r_gives_the_same(tmp_path):
    study(P).to_csv(path := tmp_path / "export.csv", na_rep="NA")
    table = reshape(Source(path).read(), "outcome", {})
    assert_baseline(table)
    assert predictors(table) == ["age", "sbp"]


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("baseline", "3_months"),
        ("week_2", "week_10"),
        ("visit_2", "visit_10"),
        ("week_6", "month_3"),
        ("screening", "end_of_study"),
        ("preop", "postop"),
        ("surgery", "discharge"),
        ("day_minus_7", "day_1"),
        ("t0", "t1"),
        ("pregnancy_week_12", "pregnancy_week_20"),
        ("visit_one", "visit_two"),
        ("enrollment", "post_baseline"),
        ("admission", "readmission"),
        ("basal", "seguimiento"),
        ("30_day_followup", "month_6"),
    ],
)
def test_names_order_the_events_of_a_shuffled_file(first, last):
    assert_baseline(trained(two_visits(first, last).sample(frac=1, random_state=0)))


def test_dates_order_events_whose_names_say_nothing():
    export = two_visits("ward", "clinic", seen=("2024-01-05", "2024-03-01"))
    assert_baseline(trained(export.sample(frac=1, random_state=0)))


def test_so_does_redcaps_own_order_and_the_first_form():
    assert_baseline(trained(two_visits("ward", "clinic")))
    shuffled = study(P, "ward_arm_1", "clinic_arm_1").sample(frac=1, random_state=0)
    assert_baseline(trained(shuffled))


@pytest.mark.parametrize(
    "export",
    [
        two_visits("ward", "clinic").sort_values(["record_id", EVENT]),
        two_visits("ward", "clinic").sample(frac=1, random_state=0),
        two_visits("baseline", "day_90", seen=("2024-03-01", "2024-01-05")),
        study(P, "day_14_arm_1", "day_7_arm_1"),
    ],
    ids=["sorted", "shuffled", "contradicted", "without-its-minus"],
)
def test_an_unclear_first_event_is_refused(export):
    with pytest.raises(DataError, match="do not show which of"):
        trained(export)


def test_a_missing_first_event_is_not_filled_from_a_later_one():
    table = trained(study(P).drop(index=[0, 2]))
    assert cells(table, "sbp")[:3] == ["", "", str(P.sbp[2])]
    assert "absent from 2 records" in notes(table)["redcap-export"].message


def test_an_event_for_the_few_who_failed_screening_is_not_the_first():
    export = stacked(at("baseline_screen_fa_arm_1", people(70)[60:], age=50), study(P))
    assert numbers(trained(export), "sbp")[:60].tolist() == P.sbp.tolist()


def test_each_arm_has_its_own_first_event():
    export = stacked(study(P[:30]), study(P[30:], "enrolment_arm_2", "last_call_arm_2b"))
    table = trained(export)
    assert_baseline(table)
    assert predictors(table) == ["age", "sbp"]
    assert cells(table, "redcap_arm") == ["1"] * 30 + ["2"] * 30
    np.testing.assert_array_equal(numbers(table, "outcome"), P.outcome)


def test_an_arm_without_its_beginning_has_no_first_event():
    table = trained(stacked(study(P[:30]), study(P[30:], last="day_90_arm_2")[1::2]))
    assert set(cells(table, "sbp")[30:]) == {""}


def test_arms_that_records_pass_through_have_one_first_event():
    table = trained(study(P, "screening_arm_1", "treatment_arm_2").drop(index=0))
    assert cells(table, "sbp")[:2] == ["", str(P.sbp[1])]


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (stacked(study(P), study(P[:1].assign(age=99))), "Rows 1 and 3 .* differ in 'age'"),
        (study(P).drop(columns="record_id"), "no column names the record"),
        (study(P).assign(record_id=lambda t: t.record_id.mask(t.index == 3)), "Row 4 .* has no"),
    ],
)
def test_rows_that_cannot_be_given_to_one_record_are_refused(export, message):
    with pytest.raises(DataError, match=message):
        trained(export)


def visits():
    return stacked(
        at("baseline_arm_1", P, age=P.age, outcome=P.record_id % 2),
        at("day_30_arm_1", P, outcome=(P.record_id <= 10).astype(int)),
        at("day_90_arm_1", P, outcome=P.outcome),
    )


def test_an_outcome_at_several_events_needs_a_choice():
    with pytest.raises(DataError, match=r"--target outcome@day_90, or use outcome@any"):
        trained(visits())
    with pytest.raises(OptionError, match="Did you mean 'day_90'"):
        trained(visits(), "outcome@day_91")


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("outcome@day_90", P.outcome),
        ("Outcome@Day 90", P.outcome),
        ("outcome@day_90_arm_1", P.outcome),
        ("outcome@any", P.outcome | (P.record_id <= 10)),
    ],
)
def test_the_chosen_event_gives_the_outcome_and_its_baseline_predicts(target, expected):
    table = trained(visits(), target)
    np.testing.assert_array_equal(numbers(table, table.find(target)), expected)
    assert predictors(table, table.find(target)) == ["age", "outcome"]


def test_an_outcome_chosen_at_the_first_event_does_not_predict_itself():
    assert predictors(trained(visits(), "outcome@baseline"), "outcome@baseline") == ["age"]


def classic(**forms):
    table = P[["record_id"]]
    for form, fields in forms.items():
        table = table.assign(**{name: P.get(name, P.age) for name in fields.split()})
        table[f"{form}_complete"] = 2
    return table


@pytest.mark.parametrize(
    ("forms", "expected"),
    [
        ({"all": "age sbp outcome bmi"}, "age sbp bmi"),
        ({"contact": "surname phone", "clinic": "age outcome sbp", "bills": "cost"}, "age sbp"),
        ({"intake": "age", "labs": "sbp", "result": "stay outcome", "bills": "cost"}, "age sbp"),
        ({"intake": "age", "day_30": "sbp", "discharge": "stay", "result": "outcome"}, "age"),
        ({"consent": "age", "baseline": "sbp outcome", "medical_history": "bmi"}, "age sbp bmi"),
    ],
)
def test_in_a_classic_project_the_forms_show_what_is_later(forms, expected):
    kept = predictors(trained(classic(**forms)))
    assert [name for name in kept if name not in ("surname", "phone")] == expected.split()


def test_so_they_do_for_an_outcome_at_the_first_event():
    export = classic(intake="age", result="stay outcome").assign(**{EVENT: "baseline_arm_1"})
    table = trained(stacked(export, at("day_90_arm_1", P, age=1)))
    assert predictors(table) == ["age"]
    assert notes(table)["redcap-later"].level == "warning"


def repeating(form, frame, instance, **fields):
    own = {"record_id": frame.record_id, FORM: form, INSTANCE: instance}
    return pd.DataFrame(own | fields | {f"{form}_complete": 2})


def test_only_the_first_instance_of_a_form_that_all_have_predicts():
    export = stacked(
        classic(intake="age"),
        repeating("vitals", P, 2, sbp=P.sbp + 1000),
        repeating("vitals", P, 1, sbp=P.sbp),
        repeating("transfusions", P[P.outcome == 1], 1, units=2),
        repeating("adverse_events", P, 1, grade=3),
        repeating("check", P, 1, outcome=0),
        repeating("check", P, 2, outcome=P.outcome),
    )
    with pytest.raises(DataError, match="outcome@first or outcome@last"):
        trained(export)
    for target in ("outcome@last", "outcome@any"):
        table = trained(export, target)
        assert_baseline(table)
        assert predictors(table, target) == ["age", "sbp"]
        np.testing.assert_array_equal(numbers(table, target), P.outcome)


def test_of_a_repeating_event_the_first_instance_predicts():
    export = stacked(
        at("visit_arm_1", P, sbp=P.sbp + 1000, outcome=P.outcome, **{INSTANCE: 2}),
        at("visit_arm_1", P, sbp=P.sbp, **{INSTANCE: 1}),
    )
    assert_baseline(trained(export))


def test_a_later_instance_does_not_bring_its_form_forward():
    export = stacked(
        at("visit_arm_1", P, age=P.age, intake_complete=2, sbp=P.sbp, **{INSTANCE: 1}),
        at("visit_arm_1", P, sbp=1, outcome=P.outcome, vitals_complete=2, **{INSTANCE: 2}),
    )
    assert predictors(trained(export)) == ["age", "sbp"]


def boxes():
    return pd.DataFrame(
        {
            "record_id": [1, 2, 3, 4, 5],
            "age": 50,
            "intake_complete": 2,
            "smoker": [None, None, 1, None, None],
            "drug___1": [1, 0, 0, 0, 0],
            "drug___2": 0,
            "drug___nask": [0, 0, 0, 0, 1],
            "history_complete": [0, 2, 0, 0, 2],
            "outcome___1": [1, 0, 0, 0, 0],
            "result_complete": [2, 2, 2, 0, 2],
        }
    )


def test_an_empty_box_is_an_answer_only_on_a_form_that_was_opened():
    table = trained(boxes(), "outcome___1")
    assert cells(table, "drug___1") == ["1", "0", "0", "", ""]
    assert cells(table, "outcome___1") == ["1", "0", "0", "", "0"]
    assert "drug___nask" not in predictors(table)
    assert cells(new(boxes(), ["drug___1"]), "drug___1") == ["1", "0", "0", "", ""]


def test_empty_boxes_stay_where_nobody_sets_a_status():
    export = boxes().assign(intake_complete=0, history_complete=0, result_complete=0)
    assert cells(trained(export, "outcome___1"), "outcome___1") == ["1", "0", "0", "0", "0"]


def test_zeros_at_events_without_the_form_are_no_outcome():
    export = study(P).rename(columns={"outcome": "outcome___1"}).fillna({"outcome___1": 0})
    table = trained(export.fillna({"status_complete": 0}), "outcome___1")
    np.testing.assert_array_equal(numbers(table, "outcome___1"), P.outcome)


def test_missing_data_codes_are_gaps_but_words_like_them_stay():
    export = boxes().assign(
        age=["50", "NI", "NASK", "MSK", "61"], smoker=["MSK", "GI", "INV", "ASKU", "GI"]
    )
    table = trained(export, "outcome___1")
    assert cells(table, "age") == ["50", "", "", "", "61"]
    assert cells(table, "smoker") == ["MSK", "GI", "INV", "", "GI"]


def test_what_redcap_adds_is_no_predictor():
    export = classic(intake="intake_timestamp age outcome")
    export.insert(1, "redcap_survey_identifier", "someone")
    export.insert(1, "redcap_data_access_group", "north")
    table = trained(export)
    assert predictors(table) == ["age"]
    assert table.declared["redcap_survey_identifier"].role == "identifier"
    assert cells(table, "redcap_data_access_group")[0] == "north"


LABELLED = """\
Study ID,Event Name,Repeat Instrument,Repeat Instance,Survey Timestamp,Weight,\
Race (choice=Asian),Race (choice=White),Complete?,Weight,Died?,Complete?
1,Day 90 (Arm 1: Drug),,,,,,,,70,Yes,Complete
1,Baseline (Arm 1: Drug),,,2024-01-01 10:00:00,80,Checked,Unchecked,Complete,,,
2,Baseline (Arm 2: Control),,,[not completed],,Unchecked,Unchecked,Incomplete,,,
2,Day 90 (Arm 2: Control),,,,,,,,75,No,Unverified
3,Baseline (Arm 2: Control),,,,90,Unchecked,Checked,Complete,,,
"""


@pytest.mark.parametrize("ticks_are_names", [False, True])
def test_a_labelled_export(tmp_path, ticks_are_names):
    text = LABELLED
    if ticks_are_names:
        text = text.replace("80,Checked", "80,Asian").replace(",Checked", ",White")
        text = text.replace("Unchecked", "")
    (path := tmp_path / "labels.csv").write_text(text)
    table = reshape(Source(path, expected=["Died?"]).read(), "Died?", {})
    assert predictors(table, "Died?") == ["Weight", "Race (choice=Asian)", "Race (choice=White)"]
    assert cells(table, "Race (choice=Asian)") == ["Checked", "", "Unchecked"]
    assert cells(table, "Died?") == ["Yes", "No", ""]
    assert not table.repeats


@pytest.mark.parametrize(
    "frame",
    [
        P,
        P.assign(chemo_complete=P.outcome),
        P.assign(chemo_complete=P.outcome, radiation_complete=1).rename(
            columns={"record_id": "id"}
        ),
        P.assign(chemo_complete=P.outcome, radiation_complete=1),
        P.assign(event_name="stroke"),
        P.rename(columns={"record_id": "patient", "age": "Event Name"}),
        P.assign(race___1=1),
    ],
)
def test_other_tables_are_left_alone(frame):
    table = raw(frame)
    assert reshape(table, "outcome", {}) is table
    assert reshape_new(table, ["sbp"], "outcome") is table
    assert not is_reshaped(table, ["sbp"])


@pytest.mark.parametrize(
    "export",
    [
        study(P),
        study(P).drop(columns="outcome"),
        study(P).query(f"{EVENT} == 'baseline_arm_1'"),
        study(P).sample(frac=1, random_state=0),
    ],
)
def test_new_patients_get_the_same_columns(export):
    assert is_reshaped(raw(export), ["age", "sbp"])
    assert_baseline(new(export, ["age", "sbp"]))


def test_a_new_patients_gap_is_not_filled_from_a_later_event():
    export = study(P[:1])
    export.loc[0, "sbp"] = None
    assert cells(new(export, ["age", "sbp"]), "sbp") == [""]
    with pytest.raises(DataError, match="Export the project's first event"):
        new(export[1:], ["age", "sbp"])


def test_later_columns_that_the_user_kept_are_found_in_new_patients():
    kept = ["age", "weight", "sbp@day_90"]
    table = new(study(P), kept)
    assert cells(table, "weight")[0] == "80"
    np.testing.assert_array_equal(numbers(table, "sbp@day_90"), P.sbp + 1000)
    assert cells(new(study(P)[:1], kept), "sbp@day_90") == [""]


def test_new_patients_have_the_outcome_only_where_it_is_clear():
    table = new(visits(), ["age", "outcome"], "outcome@day_90")
    np.testing.assert_array_equal(numbers(table, "outcome@day_90"), P.outcome)
    assert "outcome" not in new(visits(), ["age"]).columns


@pytest.mark.parametrize(
    "form", ["patient_reported_outcomes", "posttraumatic_stress", "past_30_days", "phq9", "sf_36"]
)
def test_a_baseline_questionnaire_is_not_later(form):
    assert not Occasion.named(form).is_later
