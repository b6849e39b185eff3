from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import SGDClassifier

from tests.simulate import cohort
from tests.studies.test_papers_sources import made_up
from workup.core.arrays import rng_for
from workup.core.estimate import Estimate
from workup.core.experiment import Experiment, FoldResult, Predictions
from workup.core.resampling import Fold, Resampling
from workup.engine import Engine
from workup.models.wrappers import Augmented
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.networks import devices
from workup.report.blocks import Table
from workup.report.cells import Number
from workup.report.papers.sections import figure_block, grouped, section, verdict
from workup.report.papers.tables import shown, worded
from workup.report.papers.texts import TEXTS, PaperText
from workup.stats.association import v_matrix
from workup.stats.scorer import Scorer
from workup.studies.papers import PAPERS, corrupted_features, male_fertility
from workup.studies.papers.arms import PAPER_EFFORTS, NotRun, PaperEffort, PaperSetup
from workup.studies.papers.claims import Claim, Support, below, gains, reaches
from workup.studies.papers.corrupted_features import across
from workup.studies.papers.learners import unscaled, with_defaults
from workup.studies.papers.measures import by_split, from_counts, with_intervals
from workup.studies.papers.paper import Reproduction
from workup.studies.papers.protocols import changed_first, folds, once, shuffled
from workup.studies.papers.results import Key, Row, published
from workup.studies.papers.sources import SOURCES
from workup.studies.papers.synthetic_data import TWICE

TINY = PaperEffort("quick", splits=2, repeats=1, bert=False, tunes=False)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, source in SOURCES.items():
        made_up(name).to_csv(folder / source.file, index=False)
    loaded = {name: source.load(folder) for name, source in SOURCES.items()}
    return {n: t.take(np.arange(0, len(t), 1 + len(t) // 150)) for n, t in loaded.items()}


class Hasty(Engine):
    """Stands one cheap model in for all, so that a whole declaration can be walked through."""

    cheap = by_name("dt")

    def run(self, experiments, label=""):
        return super().run([replace(each, learner=self.cheap) for each in experiments])

    def fit(self, learner, cohort, seed=0):
        return super().fit(self.cheap, cohort, seed)


@pytest.mark.parametrize("name", PAPERS)
def test_every_published_value_has_our_figure_or_the_reason_for_none(name, tables, monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda module: None)
    result = PAPERS[name].reproduce(PaperSetup(tables, TINY), Hasty())
    rows = worded(result.rows)
    printed = rows.set_index(list(Key._fields)).loc[list(published(name))]
    assert printed.published.tolist() == [row["published"] for row in published(name).values()]
    unexplained = printed[printed.as_published.isna() & (printed.not_run == "")]
    assert set(unexplained.index.get_level_values("metric")) <= {"mcc", "ppv", "sensitivity", "auc"}
    assert len(unexplained) < 0.05 * len(printed)

    networks = rows[rows.model.isin(["dnn-small", "dnn1", "dnn2", "cnn"])]
    networks = networks[~networks.condition.str.endswith("tuned")]
    if len(networks):
        assert networks.not_run.str.contains(".[deep]", regex=False).all()
        assert set(shown(networks)["As published"]) == {"not run"}
    assert section(result).lead.startswith("Our run ")
    assert all(note.endswith(".") for note in rows.note if note)
    assert all(isinstance(cell, Number) for cell in shown(printed.reset_index())["Published"])
    blocks = [figure_block(name, data) for data in result.figures]
    assert len({block.name for block in blocks}) == len(blocks)
    for block in blocks[-2:]:
        assert isinstance(block, Table) or block.draw().axes


@pytest.mark.parametrize("name", PAPERS)
def test_leak_free_figures_score_each_real_patient_and_no_other(name, tables):
    for arm in PAPERS[name].arms(PaperSetup(tables, TINY)):
        resampling, real = arm.leak_free.resampling, tables[arm.dataset]
        if "shuffled" not in arm.condition:
            assert resampling.cohort.y.tolist() == real.y.tolist()
            assert resampling.cohort.x[:, 0].tolist() == real.x[:, 0].tolist()


def test_the_leaky_protocol_scores_on_noise_and_its_twin_does_not():
    noise, forest = cohort(300, signal=0, gaps=0), with_defaults("et", n_estimators=10)
    leaky = Experiment(changed_first(noise, TWICE, folds(5), 2, 0), forest)
    honest = Experiment(changed_first(noise, shuffled, folds(5), 8, 0), Augmented(forest, TWICE))
    leaked, held_out = Engine().run([leaky, honest])
    assert by_split(leaked, False)["auc"].min() > 0.9
    auc = with_intervals(Scorer(held_out.resampling.cohort), held_out)["auc"]
    assert auc.value == pytest.approx(0.5, abs=0.05)


def test_each_repeat_of_a_protocol_keeps_to_its_own_table():
    table = cohort(100, gaps=0)
    resampling = changed_first(table, None, folds(10, 0.3), 3, 0)
    for fold in resampling.folds:
        rows = np.sort([*fold.train, *fold.test])
        assert rows.tolist() == list(range(70 * fold.repeat, 70 * fold.repeat + 70))
    splits = changed_first(table, None, once(0.3), 20, 0)
    assert {len(fold.test) for fold in splits.folds} == {30}
    assert len({splits.cohort.y[fold.test].sum() for fold in splits.folds}) > 3


def test_measures_of_each_split_match_scikit_learn():
    table, rng = cohort(120), np.random.default_rng(0)
    tests = np.array_split(np.arange(120), 3)
    risks = [np.clip(0.3 * table.y[rows] + 0.7 * rng.random(40), 0, 1) for rows in tests]
    resampling = Resampling(table, tuple(Fold(rows, rows, 0, k) for k, rows in enumerate(tests)))
    predictions = Predictions(
        resampling, tuple(FoldResult(np.column_stack([1 - r, r])) for r in risks)
    )
    ours = by_split(predictions, by_fold=True)
    for k, (rows, risk) in enumerate(zip(tests, risks, strict=True)):
        given = table.y[rows], risk > 0.5
        assert ours["auc"][k] == pytest.approx(metrics.roc_auc_score(given[0], risk))
        assert ours["f1_negative"][k] == pytest.approx(metrics.f1_score(*given, pos_label=0))
        mean_precision = metrics.precision_score(*given, average="macro")
        assert ours["mean_predictive_value"][k] == pytest.approx(mean_precision)
    assert by_split(predictions, False)["accuracy_sd"] == pytest.approx([ours["accuracy"].std()])


@pytest.mark.parametrize(
    ("model", "counts"), [("rf", [[38, 2], [1, 16]]), ("cnn", [[35, 1], [0, 21]])]
)
def test_our_names_for_the_printed_measures_give_the_printed_values(model, counts):
    ours = from_counts(np.array(counts, dtype=float)[..., None])
    printed = published("corrupted-features")
    for key in [key for key in printed if key[1:3] == ("set 1", model) and key.metric in ours]:
        assert ours[key.metric][0] == pytest.approx(printed[key]["published"], abs=6e-4)


def test_equation_8_gives_the_printed_kappa():
    printed = {
        key.metric: row["published"]
        for key, row in published("synthetic-data").items()
        if key[:3] == ("pima", "original", "dnn1")
    }
    false_alarms, misses = 1 / printed["specificity"] - 1, 1 / printed["npv"] - 1
    found = 2 * printed["balanced_accuracy"] - printed["specificity"]
    counts = np.array([[1, false_alarms], [misses, misses * found / (1 - found)]])[..., None]
    ours = from_counts(counts)
    assert ours["kappa_eq8_negative"][0] == pytest.approx(printed["kappa_eq8_negative"], abs=0.005)


def test_a_row_says_where_the_published_value_falls():
    key = Key("", "", "", "")
    row = Row(key, np.array([0.8, 0.9, 53 / 57, 1, np.nan]), published=0.93)
    assert (row.below, row.record()["splits"]) == (0.625, 4)
    rows = [Row(key, np.array(splits)) for splits in ([0.5, 0.9], [0.7, 0.8])]
    assert across(key, rows, np.min).splits.tolist() == [0.5, 0.8]


def test_a_failed_fit_and_a_missing_model_are_put_into_words():
    failure = NotRun("failed", "2 of 5 fits failed ({odd} columns)")
    failed = Row(Key("", "", "qda", ""), not_run=failure)
    mean = across(failed.key, [failed, Row(Key("", "", "rf", ""), np.ones(2))], np.mean)
    rows = worded(pd.DataFrame([failed.record(), replace(mean, note="unchanged").record()]))
    assert list(rows.not_run) == ["2 of 5 fits failed ({odd} columns).", ""]
    assert list(rows.note) == ["", "Ours are without qda. Given as unchanged."]


def test_a_claim_is_never_worded_as_our_conclusion(monkeypatch):
    text = PaperText("", (), {"noise": ("Noise helps.", ""), "age": ("Age counts.", "")})
    monkeypatch.setitem(TEXTS, "male-fertility", text)
    claims = Claim("noise", Support.DOES_NOT_HOLD), Claim("age", Support.CANNOT_TELL)
    result = Reproduction(male_fertility.PAPER, "quick", None, None, claims, ())
    assert verdict(result) == (
        "Our run contradicts the paper's main claim, which is that noise helps. Of the 1 other "
        "claims that we checked, it supports 0, contradicts 0 and cannot tell for 1."
    )
    assert list(grouped(claims).items()) == [
        ("The paper's claims that do not hold in our run", [claims[0]]),
        ("The paper's claims on which our run cannot tell", [claims[1]]),
    ]


def test_any_model_that_gains_from_false_columns_would_support_that_claim(tables):
    class Figures:
        setup = PaperSetup(tables, TINY)

        def __init__(self, gaining):
            self.gaining = gaining

        def __getitem__(self, key):
            value = 0.9 if key[1:3] == ("set 7", self.gaining) else 0.8
            return Row(Key(*key), leak_free=Estimate.of(np.full(200, value)))

    assert next(corrupted_features.claims(Figures("svm"))).support == Support.HOLDS
    assert next(corrupted_features.claims(Figures(None))).support == Support.DOES_NOT_HOLD


def spread(value, by):
    return Estimate(value, value + by * np.linspace(-1, 1, 201))


@pytest.mark.parametrize(
    ("value", "by", "support"),
    [
        (0.90, 0.01, Support.HOLDS),
        (0.90, 0.10, Support.CANNOT_TELL),
        (0.80, 0.15, Support.CANNOT_TELL),
        (0.80, 0.05, Support.DOES_NOT_HOLD),
        (np.nan, 0, Support.CANNOT_TELL),
    ],
)
def test_a_printed_figure_is_judged_by_our_whole_interval(value, by, support):
    assert reaches(spread(value, by), published=0.9) == support


@pytest.mark.parametrize("name", PAPERS)
def test_a_wider_interval_makes_no_claim_hold(name, tables):
    class Figures:
        setup = PaperSetup(tables, TINY)

        def __init__(self, seed, by):
            self.seed, self.by = seed, by

        def __getitem__(self, key):
            rng = rng_for(self.seed, *key)
            value, printed = rng.uniform(0.6, 0.9, 2)
            ours = Estimate(value, value + self.by * rng.uniform(-1, 1, 100))
            return Row(Key(*key), np.array([printed]), ours, published=printed)

    def holding(seed, by):
        claims = PAPERS[name].claims(Figures(seed, by))
        return {claim.name for claim in claims if claim.support == Support.HOLDS}

    narrow, wide, widest = ([holding(s, by) for s in range(4)] for by in (0.001, 0.05, 2))
    assert any(narrow)
    assert all(a >= b for a, b in zip(narrow, wide, strict=True))
    assert not any(widest)


def test_a_gain_is_ruled_out_only_by_a_narrow_interval():
    found = [gains(spread(*each)) for each in ((0.05, 0.02), (0.05, 0.1), (0, 0.02))]
    assert found == [Support.HOLDS, Support.CANNOT_TELL, Support.DOES_NOT_HOLD]
    assert [below(spread(0, 0.1), bar) for bar in (0.2, 0, -0.2)] == found


def test_the_papers_models_predict_as_the_libraries_do():
    table = cohort(150, gaps=0)
    table = table.select(
        [column.name for column in table.schema.columns if column.kind == "number"]
    )
    table = replace(table, x=1000 * table.x)
    train, x = table.take(np.arange(100)), table.x[100:]
    for name, kind in (("rf", RandomForestClassifier), ("gbc", GradientBoostingClassifier)):
        settings = {"n_estimators": 5, "random_state": 1}
        ours = Engine().fit(with_defaults(name, **settings), train).predict(x)
        assert ours == pytest.approx(kind(**settings).fit(train.x, train.y).predict_proba(x))
    svm = SGDClassifier(random_state=1)
    risk = Engine().fit(unscaled("svm", svm), train).predict(x)[:, 1]
    assert (risk > 0.5).tolist() == svm.fit(train.x, train.y).predict(x).tolist()
    assert risk.argsort().tolist() == svm.decision_function(x).argsort().tolist()


def test_the_sets_are_spoilt_cumulatively(tables):
    sets = corrupted_features.tables(PaperSetup(tables, TINY))
    for k in range(2, 8):
        for name in (f"set {k}", f"set n{k}"):
            changed = (sets[name].x != sets["set 1"].x).any(axis=0)
            assert changed.tolist() == [False] * (11 - k) + [True] * (k - 1)
        assert (sets[f"set {k}"].x[:, 11 - k :] == sets["set 7"].x[:, 11 - k :]).all()
    assert 0 < sets["set 7"].x[:, 4:].min() < sets["set 7"].x[:, 4:].max() < 1
    assert len(sets["set 8"].schema.columns) == 4


def test_quick_leaves_out_bert_and_tuning_and_thorough_tunes(tables):
    def arms(effort):
        return list(corrupted_features.arms(PaperSetup(tables, effort)))

    pytest.importorskip("torch")
    for arm in arms(PAPER_EFFORTS["quick"]):
        left_out = arm.model == "bert" or "tuned" in arm.condition
        assert isinstance(arm.leak_free.learner, NotRun) == left_out
    thorough = arms(replace(TINY, tunes=True))
    runs = [arm.protocol for arm in thorough if arm.condition == "set 8, tuned"]
    one_fold = replace(runs[0].resampling, folds=runs[0].resampling.folds[:1])
    quick = [run for run in runs if getattr(run.learner, "name", "") in ("knn", "svm-rbf", "cnn")]
    done = Engine().run([replace(run, resampling=one_fold).experiment for run in quick])
    assert ["tuned" in each.records[0].notes for each in done] == [True] * 3


def test_the_real_tables_give_the_papers_own_descriptions(shared):
    tables = {name: SOURCES[name].load(shared / "data") for name in ("cervical", "fertility")}
    v = v_matrix(tables["cervical"], banded=False).ca_cervix
    assert list(v.index[v == 0]) == ["attitude_consistency", "attitude_spontaneity"]
    for key, row in published("cervical-ensemble").items():
        if key.metric.startswith("V of"):
            assert v[key.metric.split()[2]] == pytest.approx(row["published"], abs=0.005)
    rows = male_fertility.PAPER.reproduce(PaperSetup(tables, TINY), Hasty()).rows
    described = rows[rows.source.isin(["Table 2", "Table 3", "Table 4"])]
    differing = described[~np.isclose(described.published, described.as_published, atol=1e-5)]
    assert list(differing.metric) == ["minimum of alcohol"]
