"""Who is who depends neither on the roles of columns nor on the name of the identifier."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler

import workup
from tests.reading.helpers import read
from workup.core.errors import OptionError


def labs(rows=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (rows, 8)).round(1)).add_prefix("lab")
    flags = pd.DataFrame(rng.integers(0, 2, (rows, 3))).add_prefix("sign")
    return table.join(flags).assign(outcome=rng.random(rows) < 0.2)


def with_noise(table):
    return table.assign(draw=np.random.default_rng(1).normal(50, 10, len(table)).round(2))


def series(people=60, each=6):
    """Numbered with gaps, and with a flag that changes halfway."""
    rng = np.random.default_rng(0)
    who, visit = np.divmod(np.arange(people * each), each)
    values = rng.normal(10, 1, (people, 5))[who] + rng.normal(0, 0.4, (len(who), 5))
    fixed = {
        "nr": np.sort(rng.choice(np.arange(2, 2 * people), people, replace=False)),
        "age": rng.integers(40, 80, people),
        "sex": rng.integers(0, 2, people),
        "first_count": rng.integers(50, 900, people),
        "outcome": rng.integers(0, 2, people),
    }
    table = pd.DataFrame(values.round(2)).add_prefix("lab")
    table = table.assign(treated=(visit >= rng.integers(0, each, people)[who]).astype(int))
    return table.assign(**{name: held[who] for name, held in fixed.items()})


@pytest.mark.parametrize("sampler", [SMOTE, RandomOverSampler])
def test_few_predictors_do_not_hide_oversampling(sampler):
    table = labs()
    more, outcome = sampler(random_state=0).fit_resample(table.iloc[:, :-1], table.outcome)
    more = more.round(1).assign(outcome=outcome)
    added = read(more).flow["oversampled"]
    assert read(more, predictors="sign0,sign1").flow["oversampled"] == added
    for options in ({"drop": "draw"}, {"predictors": "lab0,lab1,lab2,lab3,lab4"}):
        found = read(with_noise(more), **options).flow["oversampled"]
        assert found == pytest.approx(added, abs=10)


@pytest.mark.parametrize("options", [{"drop": "age,first_count"}, {"predictors": "lab0,lab1"}])
def test_visits_are_found_whatever_the_predictors(options):
    table = series().drop(columns="nr")
    assert read(table).cohort.patients <= 60
    np.testing.assert_array_equal(read(table, **options).cohort.groups, read(table).cohort.groups)


@pytest.mark.parametrize("options", [{"drop": "draw"}, {"predictors": "sign0,sign1"}])
def test_leaving_out_a_column_that_hides_copies_shows_them(options):
    table = with_noise(pd.concat([labs(), labs().head(40)]))
    assert read(table, **options).cohort.patients == 400


def test_a_dictionary_gives_the_same_patients(tmp_path):
    table = pd.concat([labs(), labs().head(2)])
    table["length_of_stay"] = np.random.default_rng(1).integers(1, 30, 402)
    first = workup.check(table, target="outcome", write_dictionary=tmp_path / "d.csv")
    again = workup.check(table, dictionary=tmp_path / "d.csv")
    assert "length_of_stay" in first.excluded
    np.testing.assert_array_equal(again.cohort.groups, first.cohort.groups)


def with_people():
    table = series()
    births = pd.date_range("1950-01-03", periods=60, freq="97D").strftime("%Y-%m-%d")
    return table.assign(
        surgeon=np.resize(["Dr Okafor", "Dr Lindqvist", "Dr Okafor", "Dr Marchetti"], 360),
        dob=births.repeat(6),
        notes=[f"seen at home by daughter number {k}, feels well" for k in range(360)],
    )


@pytest.mark.parametrize("rule", ["surgeon != Dr Okafor", "surgeon = Dr Okafor"])
def test_no_role_lets_a_rule_name_a_person(rule, tmp_path):
    table, sheet = with_people(), tmp_path / "d.csv"
    workup.check(table, target="outcome", write_dictionary=sheet)
    for options in ({}, {"drop": "surgeon"}, {"predictors": "age,lab0"}, {"dictionary": sheet}):
        with pytest.raises(OptionError, match="may name people"):
            read(table, include=rule, **options)


@pytest.mark.parametrize(
    "rule",
    [
        "dob != 1950-01-03",
        f"first_count != {series().first_count[0]}",
        "notes != seen at home by daughter number 7, feels well",
    ],
)
def test_a_rule_cannot_name_one_patients_value(rule):
    """Even where that patient has six rows."""
    with pytest.raises(OptionError, match="quotes each rule"):
        read(with_people(), include=rule)


@pytest.mark.parametrize("rule", ["dob >= 1951-01-01", "sex != 0", "age != 200"])
def test_ranges_and_common_values_are_allowed(rule):
    assert read(with_people(), include=rule).cohort.patients > 20


@pytest.mark.parametrize("each", [4, 200])
@pytest.mark.parametrize("shuffled", [False, True])
def test_numbers_under_any_heading_are_patients(each, shuffled):
    table = series(60, each).sample(frac=1, random_state=0) if shuffled else series(60, each)
    table.columns = [name if name == "outcome" else f"v{k}" for k, name in enumerate(table)]
    reading = read(table)
    assert (reading.excluded, reading.cohort.patients) == ({"v6": "identifier"}, 60)


def test_a_flag_that_changes_does_not_split_a_patient():
    table = series(60, 100)
    table["weight"] = np.random.default_rng(1).normal(80, 12, 120).round(1)[table.nr]
    reading = read(table.drop(columns="nr"))
    assert pd.Series(reading.cohort.groups).groupby(table.nr).nunique().max() == 1
    assert reading.cohort.patients >= 55


def test_a_site_and_a_sorted_age_are_no_patients():
    rng, table = np.random.default_rng(2), labs(3000)
    place, years = np.sort(rng.integers(1, 41, 3000)), np.sort(rng.integers(20, 90, 3000))
    beds, region = rng.integers(100, 900, 41)[place], rng.integers(1, 6, 41)[place]
    for more in (
        {"v": place, "beds": beds, "w": region},
        {"v": years, "decade": years // 10, "w": 2020 - years},
    ):
        reading = read(table.assign(**more))
        assert (reading.excluded, reading.cohort.patients) == ({}, 3000)


def test_words_that_describe_are_no_names():
    words = ["faint", "coarse", "diluted", "drop_like", "grainy", "stripped", "no", "reticular"]
    assert read(labs().assign(v=np.resize(words, 400))).excluded == {}
    people = ["saeed", "waleed", "javed", "khaled", "majed", "naveed", "fareed", "rasheed"]
    assert read(labs().assign(v=np.resize(people, 400))).excluded == {"v": "possible-names"}
