"""A REDCap data dictionary describes the columns of its export."""

import pandas as pd
import pytest

from tests.reading.layouts import people, predictors, raw, study, trained
from workup.core.dictionary import Entry
from workup.core.errors import DataError
from workup.reading.formats import Source
from workup.reading.layouts import redcap_dictionary, reshape

DOWNLOADED = [
    *("Variable / Field Name", "Form Name", "Field Type", "Field Label"),
    *("Choices, Calculations, OR Slider Labels", "Field Note"),
    *("Text Validation Type OR Show Slider Number", "Identifier?"),
]
FROM_THE_API = [
    *("field_name", "form_name", "field_type", "field_label", "select_choices_or_calculations"),
    *("field_note", "text_validation_type_or_show_slider_number", "identifier"),
]
FIELDS = [
    ("record_id", "intake", "text", "Record ID"),
    ("kin", "intake", "text", "Next of kin", "", "", "", "y"),
    ("seen", "intake", "text", "Date", "", "dd/mm/yyyy", "date_dmy"),
    ("age", "intake", "text", "<p><b>Age</b>&nbsp;if <90 or >18:</p>", "", "(years)", "integer"),
    ("sbp", "intake", "text", "Pressure", "", "mmHg", "number"),
    ("bmi", "intake", "calc", "BMI", "[weight]/[height]^2", "Worked out for you"),
    ("sex", "intake", "radio", "Sex", "1, Male | 2, Female, or other"),
    ("pain", "intake", "dropdown", "Pain", "3, Severe | 1, Mild | 2, Moderate | 9, Unknown"),
    ("race", "intake", "checkbox", "Race", "A, Asian | -1, Other"),
    ("weight", "day_30", "text", "Pressure", "", "in kg"),
    ("outcome", "result", "yesno", "Died"),
]


def sheet(headings=DOWNLOADED):
    return raw(pd.DataFrame([(*f, *[""] * (8 - len(f))) for f in FIELDS], columns=headings))


def export(*names):
    return raw(pd.DataFrame(1, index=[0], columns=list(names)))


@pytest.mark.parametrize("headings", [DOWNLOADED, FROM_THE_API])
def test_each_column_gets_its_entry(headings):
    names = [field[0] for field in FIELDS if field[0] != "race"]
    book = redcap_dictionary(sheet(headings), export(*names, "race___a", "race____1", "extra"))
    assert [name for name in book if book[name].role == "identifier"] == ["record_id", "kin"]
    assert book["seen"] == Entry(type="date", label="Date")
    assert book["age"] == Entry(type="number", label="Age if <90 or >18", unit="years")
    assert (book["sbp"].unit, book["bmi"].unit, book["weight"].unit) == ("mmHg", "", "kg")
    assert book["sex"].values == {"1": "Male", "2": "Female, or other"}
    assert book["pain"].type == "ordered"
    assert (list(book["pain"].values), book["pain"].missing) == (["1", "2", "3"], ("9",))
    assert book["outcome"] == Entry("", "category", "Died", values={"0": "No", "1": "Yes"})
    assert (book["race___a"].label, book["race____1"].label) == ("Race: Asian", "Race: Other")
    assert book["extra"] == Entry()


def test_a_labelled_export_is_matched_by_its_labels(tmp_path):
    (path := tmp_path / "labels.csv").write_text(
        "Record ID,Next of kin,Pressure,Sex,Race (choice=Asian),Pressure,Died\n"
        "1,Ann,120,Male,Checked,80,Yes\n2,Bo,130,Male,Unchecked,70,No\n"
    )
    table = Source(path).read()
    book = redcap_dictionary(sheet(), table)
    assert book["Next of kin"].role == "identifier"
    assert (book["Pressure"].unit, book["Pressure_2"].unit) == ("mmHg", "kg")
    assert book["Sex"].values["Male"] == "Male"
    assert book["Race (choice=Asian)"].values == {"Unchecked": "No", "Checked": "Yes"}
    kept = predictors(reshape(table, "Died", book), "Died")
    assert kept == ["Pressure", "Sex", "Race (choice=Asian)"]


def test_it_gives_the_forms_of_a_report_that_has_no_statuses():
    report = people().assign(weight=80)[["record_id", "weight", "outcome", "age"]]
    book = redcap_dictionary(sheet(), raw(report))
    assert predictors(trained(report, declared=book)) == ["age"]


def test_its_entries_follow_the_columns_to_their_new_names():
    frame = study(people()).assign(kin=lambda t: t.weight)
    declared = trained(frame, declared=redcap_dictionary(sheet(), raw(frame))).declared
    assert declared["sbp@day_90"].label == "Pressure (day_90)"
    assert (declared["sbp@day_90"].role, declared["kin"].role) == ("later", "identifier")
    assert (declared["outcome"].label, declared["outcome"].role) == ("Died", "")


def test_another_sheet_is_not_taken_for_one():
    assert redcap_dictionary(export("column", "role", "label"), export("age")) is None


def test_the_dictionary_of_another_project_is_refused():
    with pytest.raises(DataError, match="describes none"):
        redcap_dictionary(sheet(), export("height", "died_at"))
