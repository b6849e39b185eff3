"""Each check finds its fault, and leaves honest columns alone."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.metrics import roc_auc_score

import workup
from tests.reading.helpers import codes, column, read, score
from tests.simulate import patients
from workup.checks.crosstable import Concordance
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare

N = 300
TABLE = patients(N).drop(columns="patient")
ILL = (TABLE.outcome == "Yes").to_numpy()
RNG = np.random.default_rng(1)
FIRST = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kim", "Lu"]
LAST = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak", "Pine", "Yew", "Larch", "Lime"]


def flipped(share):
    return ILL ^ (RNG.random(N) < share)


def unique(low, high):
    return low + RNG.choice(high - low, N, replace=False)


SET_ASIDE = {
    "identifier": {
        "record": np.argsort(np.argsort(ILL, kind="stable")) + 1001,
        "k": RNG.permutation(N),
        "q": np.sort(unique(1, 5000)),
        "n1": pd.Series(ILL).groupby(ILL).cumcount() + 1,
        "MRN": unique(1, 10**6),
        "PatientID": unique(1, 10**4),
        "ref2": unique(10**7, 10**8),
        "v": [f"{n:06}" for n in unique(1, 10**5)],
        "hash": [f"{n:x}z" for n in unique(1, 10**9)],
        "who": [f"{RNG.choice(FIRST)} {RNG.choice(LAST)}" for _ in range(N)],
        "Surname": RNG.choice(LAST, N),
        "phone": unique(5550000, 5559999),
    },
    "free-text": {
        "story": [f"seen today with pain for {n} days" for n in range(N)],
        "notes": RNG.choice(["doing well at home", "sent to the ward", "needs more tests"], N),
    },
    "gives-outcome-away": {
        "on_treatment": (ILL & (RNG.random(N) < 0.97)).astype(int),
        "twin": np.where(flipped(0.02), "a", "b"),
        "grade": np.where(ILL, RNG.choice(["I", "II", "III"], N), "none"),
        "severe": ILL & (RNG.random(N) < 0.6),
        "dose": np.where(ILL, RNG.gamma(3, 20, N).round(), 0),
        "destination": np.where(ILL, RNG.choice([2, 5], N), RNG.choice([1, 3, 4, 6], N)),
        "leak": ILL + RNG.normal(0, 0.15, N),
        "tumour_mm": np.where(ILL, RNG.integers(5, 60, N), np.nan),
        "cause": np.where(ILL & (RNG.random(N) < 0.4), RNG.choice(["heart", "lung"], N), None),
        "walk_test": np.where(ILL, np.nan, RNG.normal(400, 50, N)),
        "size": np.where(ILL, RNG.integers(5, 60, N), -99),
        "flag": np.where(ILL, "x", ""),
    },
    "follow-up-time": {
        name: np.where(ILL, RNG.integers(1, 300, N), RNG.integers(100, 700, N))
        for name in ("time", "futime", "Follow-up (days)", "os_months", "days_to_death", "TTE")
    }
    | dict.fromkeys(
        ("TIMEDTH", "fuyrs", "dfs_m", "time_at_risk", "Überlebenszeit", "tiempo_seguimiento"),
        np.where(ILL, 1, 200) + np.arange(N),
    )
    | {"observed_days": np.where(ILL, RNG.integers(1, 365, N), 365)},
    "constant": {"same": 7, "all_but_two": np.where(np.arange(N) < 2, "b", "a")},
    "nearly-empty": {"sparse": np.where(np.arange(N) % 15, np.nan, RNG.normal(size=N))},
    "empty": {"nothing": None},
}
HONEST = {
    "marker": RNG.normal(2.6 * ILL),
    "test": flipped(0.1),
    "sign": ILL & (RNG.random(N) < 0.2),
    "days_of_symptoms": RNG.poisson(4 + 3 * ILL),
    "prothrombin_time": RNG.normal(13 - ILL, 1),
    "time_to_surgery": RNG.exponential(50 - 20 * ILL),
    "duration": RNG.exponential(5 + 4 * ILL),
    "age_days": unique(12000, 30000),
    "platelets": unique(150_000, 450_000),
    "lab7": RNG.normal(250_000, 40_000, N).round(),
    "lab8": np.sort(RNG.normal(5000, 900, N).round()),
    "birth_weight": unique(2800, 3300),
    "year": RNG.integers(2001, 2024, N),
    "PT": RNG.normal(13, 2, N).round(),
    "study": RNG.choice(list("abcdefg"), N),
    "study_id": RNG.integers(1, 8, N),
    "child": RNG.integers(0, 6, N),
    "mobile": RNG.integers(0, 6, N),
    "hospital": np.resize([f"H{n:02}" for n in range(25)], N),
    "time": RNG.integers(0, 24, N),
    "lipid": RNG.normal(size=N),
    "index": RNG.normal(size=N),
    "ward_id": RNG.integers(1, 9, N),
    "drug_name": RNG.choice(LAST, N),
    "often_missing": np.where(RNG.random(N) < 0.3 + 0.4 * ILL, np.nan, RNG.normal(size=N)),
    "pregnancies": RNG.poisson(2, N),
    "pack_years": np.where(RNG.random(N) < 0.3, 0, RNG.normal(30, 5, N).round()),
    "insulin_dose": np.where(RNG.random(N) < 0.3, 0, RNG.normal(40, 6, N).round()),
    "calcium": np.where(RNG.random(N) < 0.4, 0, RNG.lognormal(4, 1.5, N).round()),
    "saturation": np.minimum(RNG.normal(97, 2, N).round(), 99),
    "trend": RNG.integers(-1, 4, N),
    "z": RNG.normal(size=N).round(1),
    "enzyme": RNG.lognormal(5, 1.2, N).round(),
    "bypass_min": np.where(RNG.random(N) < 0.2, 0, RNG.normal(100, 15, N).round()),
    "survival_score": RNG.normal(50 - 10 * ILL, 10),
    "years_at_risk_before": RNG.exponential(5 + 4 * ILL),
    "inos": RNG.exponential(5 + 4 * ILL),
    "gleason": RNG.choice([6, 7, 9], N),
}


@pytest.mark.parametrize(
    ("reason", "name"), [(reason, name) for reason in SET_ASIDE for name in SET_ASIDE[reason]]
)
def test_set_aside(reason, name):
    reading = read(TABLE.assign(**{name: SET_ASIDE[reason][name]}), outcome_kind="classes")
    assert reading.excluded == {name: reason}
    assert codes(reading)[reason].columns == (name,)
    assert reading.cohort.patients == N
    if reason in ("gives-outcome-away", "follow-up-time"):
        assert reading.with_leaks.schema.names == [*reading.cohort.schema.names, name]
        kept = read(TABLE.assign(**{name: SET_ASIDE[reason][name]}), keep=name)
        assert name in kept.cohort.schema.names
        assert kept.with_leaks is None


@pytest.mark.parametrize("name", HONEST)
def test_honest_columns_stay_whole(name):
    reading = read(TABLE.assign(**{name: HONEST[name]}))
    assert reading.excluded == {}
    assert reading.cohort.patients == N
    assert np.isnan(column(reading, name)[1]).sum() == pd.isna(HONEST[name]).sum()
    assert set(codes(reading)) <= {"dominant-column", "informative-gaps"}


@pytest.mark.parametrize("load", [load_breast_cancer, load_iris, load_wine])
def test_strong_real_predictors_stay_in_samples_too(load):
    frame = load(as_frame=True).frame
    for rows in (frame, *(frame.sample(100, random_state=seed) for seed in range(8))):
        assert read(rows, target="target").excluded == {}


def test_with_several_classes_a_column_that_tells_all_is_set_aside_and_a_sign_of_one_is_not():
    kind = np.arange(N) % 3
    sign = (kind == 2) & (np.arange(N) % 10 > 0)
    table = TABLE.assign(outcome=kind, sign=sign, echo=np.array(["a", "b", "c"])[kind])
    assert read(table).excluded == {"echo": "gives-outcome-away"}


def test_one_strong_column_is_named_as_dominant():
    assert read(TABLE.assign(test=flipped(0.09))).dominant == ("test",)
    assert read(TABLE).dominant == ()


def test_the_concordance_is_the_usual_auc():
    values = RNG.integers(0, 9, N) + 2 * ILL
    counts = pd.crosstab(values, ILL).to_numpy()
    assert Concordance.of(*counts.T).value == pytest.approx(roc_auc_score(ILL, values))


def test_chance_sets_no_column_aside():
    removed = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        rows, width = rng.choice([12, 20, 40]), 500 if seed < 2 else 10
        numbers = rng.normal(size=(rows, width))
        numbers[:, ::5] = np.where(
            rng.permuted(np.indices(numbers.shape)[0], axis=0) % 2, numbers, np.nan
        )[:, ::5]
        flags = rng.permuted(np.indices(numbers.shape)[0] % 2, axis=0)
        table = pd.DataFrame(np.hstack([numbers, flags])).assign(outcome=np.arange(rows) % 2)
        removed += bool(read(table).excluded)
    assert removed <= 1


@pytest.mark.parametrize(
    ("name", "code", "count"),
    [
        ("bmi", 0, 3),
        ("glucose", 0, 120),
        ("age", 999, 1),
        ("bmi", 99, 6),
        ("crp", -1, 9),
        ("crp", -999, 1),
    ],
)
@pytest.mark.parametrize("anonymous", [False, True])
def test_codes_are_read_as_gaps_unless_kept(name, code, count, anonymous):
    count = min(count, 60) if anonymous else count
    table = TABLE.assign(**{name: TABLE[name].mask(TABLE.index < count, code)})
    table, name = (table.rename(columns={name: "v"}), "v") if anonymous else (table, name)
    reading = read(table)
    assert np.isnan(column(reading, name)[1]).sum() == count
    assert codes(reading)["missing-codes" if code else "zeros-as-missing"].columns == (name,)
    assert not np.isnan(column(read(table, keep=name), name)[1]).any()


@pytest.mark.parametrize(
    ("real", "written"),
    [([1, 2], [7, 9]), ([1, 2, 3, 4, 5], [8, 9]), (range(9), [-1]), (["no", "yes"], [-99, 999])],
)
def test_codes_beside_a_short_scale_or_words(real, written):
    cells = [*np.resize(written, 20).tolist(), *np.resize(real, N - 20).tolist()]
    reading = read(table := TABLE.assign(v=cells))
    np.testing.assert_array_equal(np.isnan(column(reading, "v")[1]), np.arange(N) < 20)
    assert score(reading, table[:1]).warnings == ["Not measured: v."]


@pytest.mark.parametrize("excuse", ["Don't know", "Lost to follow-up", "unbekannt", "999"])
@pytest.mark.parametrize("options", [{}, {"positive": "Yes"}])
def test_an_excuse_is_neither_a_class_nor_a_negative(excuse, options):
    reading = read(TABLE.assign(outcome=TABLE.outcome.mask(TABLE.index < 30, excuse)), **options)
    assert (reading.cohort.schema.outcome.labels, reading.flow["no outcome"]) == (("No", "Yes"), 30)


def test_a_specific_test_with_a_few_positives_stays():
    ill = np.arange(N) < 22
    assert read(TABLE.assign(outcome=ill, test=np.arange(N) < 10)).excluded == {}


def test_one_giveaway_does_not_shelter_another():
    table = TABLE.assign(a=ILL * 10 + np.arange(N) % 9, b=ILL + np.arange(N) / 999)[:100]
    assert set(read(table).excluded) == {"a", "b"}


def test_wild_values_are_listed_and_do_not_move_the_ranges():
    wild = read(TABLE.assign(glucose=TABLE.glucose.mask(TABLE.index < 12, 11000 + TABLE.age)))
    assert wild.odd_cells.row.tolist() == list(range(1, 13))
    assert column(wild, "glucose")[0].high <= 180
    assert wild.profile.rules[3].range.most < 600


def test_two_units_in_one_column_are_pointed_out():
    table = TABLE.assign(glucose=TABLE.glucose.mask(TABLE.index < 100, TABLE.glucose / 18))
    assert codes(read(table))["mixed-units"].columns == ("glucose",)


def visits(count=3):
    rows = TABLE.loc[TABLE.index.repeat(count)]
    return rows.assign(bmi=rows.bmi + np.random.default_rng(0).normal(0, 0.3, len(rows)))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("patient", "P{:03}"),
        ("id", "{}"),
        ("k", "{}"),
        ("k", "AB-{:04}"),
        ("k", "{:x}zq"),
        ("name", "Ann {:x}son"),
    ],
)
def test_a_repeating_identifier_joins_a_patients_rows(name, form, count, shuffled):
    table = visits(count)
    table[name] = [form.format(number + 1) for number in table.index]
    table = table.sample(frac=1, random_state=0) if shuffled else table
    reading = read(table)
    np.testing.assert_array_equal(reading.cohort.groups, pd.factorize(table.index)[0])
    assert reading.excluded == {name: "identifier"}
    assert "repeated-patients" in codes(reading)


def test_an_unnamed_identifier_is_found_among_uneven_visits():
    table = visits(4).sample(frac=0.7, random_state=0).assign(k=lambda t: 7 * t.index + 5000)
    assert read(table).cohort.patients == table.k.nunique()


def test_a_dropped_identifier_still_joins_rows_and_rows_without_one_are_left_out():
    table = visits().assign(patient=lambda t: [f"P{i}" if i else "unknown" for i in t.index])
    reading = read(table, drop="patient")
    assert (reading.cohort.patients, reading.flow["no-identifier"]) == (N - 1, 3)


def test_the_part_of_a_code_that_names_the_patient_joins_rows():
    table = visits().assign(file=[f"rec_S{k // 3:03}_{k % 3}" for k in range(3 * N)])
    assert read(table).cohort.patients == N
    assert read(table, group="file").cohort.patients == 3 * N
    grouped = read(table, group="file", group_pattern="^(.+)[-_./ ][^-_./ ]+$")
    assert grouped.cohort.patients == N
    assert "possible-groups" not in codes(grouped)
    by_ward = TABLE.assign(file=[f"W{k // 10}-{k}" for k in range(N)])
    assert read(by_ward).cohort.patients == N


def test_a_sorted_measurement_with_derived_columns_is_no_patient_identifier():
    table = TABLE.sort_values("age").assign(born=lambda t: 2024 - t.age, band=lambda t: t.age // 10)
    assert read(table).cohort.patients == N


@pytest.mark.parametrize("copied", [1, 30, N])
def test_copies_are_one_patient_whatever_their_row_numbers(copied):
    measured = TABLE.assign(lab=HONEST["platelets"])
    table = pd.concat([measured, measured[:copied]]).assign(row=range(N + copied))
    reading = read(table)
    np.testing.assert_array_equal(reading.cohort.groups, table.index)
    assert "repeated-rows" in codes(reading)


@pytest.mark.parametrize("signs", [2, 6, 12, 20])
@pytest.mark.parametrize("link", [0, 1, 3])
@pytest.mark.parametrize("with_age", [False, True])
def test_rows_that_repeat_by_chance_are_not_copies(signs, link, with_age):
    rng = np.random.default_rng(signs + link)
    illness = rng.normal(size=(600, 1))
    table = pd.DataFrame(link * illness + rng.logistic(size=(600, signs)) > 0.8)
    table["outcome"] = illness[:, 0] + rng.logistic(size=600) > 0
    if with_age:
        table["age"] = rng.integers(30, 80, 600)
    assert read(table).cohort.patients == 600


def test_size():
    assert "small-sample" in codes(read(TABLE[:70]))
    assert read(TABLE).findings == ()
    few = TABLE.assign(outcome=TABLE.index < 3)
    assert "too-few-events" in codes(
        prepare(few, ReadOptions(target="outcome"), need_positive=False)
    )


def test_a_class_of_few_patients_is_left_out_however_many_rows_they_have():
    table = visits().assign(patient=lambda t: t.index)
    table.loc[table.index < 2, "outcome"] = "Other"
    reading = read(table)
    assert reading.cohort.schema.outcome.labels == ("No", "Yes")
    assert reading.flow["rare outcome"] == 6


def test_columns_that_the_caller_needs_are_not_predictors():
    table = TABLE.assign(site=np.resize(["b", "a"], N), score=ILL * 1.0)
    reading = prepare(table, ReadOptions(target="outcome"), aside=["Site", "score"])
    assert reading.excluded == {"site": "reserved", "score": "reserved"}
    assert reading.values("site").tolist() == table.site.tolist()
    assert reading.findings == ()


def test_those_columns_have_their_codes_and_their_order_read():
    table = TABLE.assign(score=TABLE.age.mask(TABLE.index < 9, 999), site=np.resize([1, 2, 9], N))
    options = ReadOptions(target="outcome", ordinal="smoker=never,former,current")
    reading = prepare(table, options, aside=["score", "site", "smoker"])
    assert [reading.values(name).isna().sum() for name in ("score", "site")] == [9, 0]
    assert list(reading.values("smoker").cat.categories) == ["never", "former", "current"]


def test_a_kept_date_is_shown_as_a_date():
    described, days = column(
        read(TABLE.assign(seen=pd.date_range("2024", periods=N)), keep="seen"), "seen"
    )
    assert described.show(days[0]) == "2024-01-01"


def test_nothing_shareable_quotes_a_patient():
    table = visits(6).reset_index(names="patient").astype({"crp": object})
    table.loc[table.patient == 0, ["smoker", "glucose", "bmi"]] = "Zebra", 231.457, 8765.43
    table.loc[9, "crp"] = "Quagga"
    reading = read(table)
    shared = f"{reading.cohort.schema} {reading.profile} {reading.summary()}".casefold()
    for planted in ("zebra", "quagga", "231.4", "8765"):
        assert planted not in shared
    assert column(reading, "glucose")[0].high < 200
    assert pickle.loads(pickle.dumps(reading.profile)).rules == reading.profile.rules


def test_one_measurement_in_several_forms_makes_no_visits():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.05, 0.6, 600)
    table = pd.DataFrame({f"risk_{k}": 1 - (1 - risk) ** k for k in range(1, 6)})
    table["outcome"] = (rng.random(600) < risk).astype(int)
    assert workup.check(table, target="outcome").summary()["data"]["patients"] == 600
