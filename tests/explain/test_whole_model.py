import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests import simulate
from workup.core.cohort import Cohort
from workup.core.schema import Column, Schema
from workup.explain.background import summarise
from workup.explain.overview import Probe, correlated, pooled
from workup.explain.surrogate import cluster_surrogates, surrogate
from workup.outcomes.classes.influence import influence
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.permutation import importance, lost_pairs

THREE_COLUMNS = Schema(tuple(map(Column, "abc")), Classes("y", ("0", "1")))


def logistic(x):
    risk = expit(1.5 * x[:, 0] + 0.5 * x[:, 1])
    return np.column_stack([1 - risk, risk])


def fold(rng, count, copies=1):
    """The model leans on the second column, which the outcome ignores."""
    x = rng.normal(size=(count, 3))
    y = (rng.random(count) < expit(1.5 * x[:, 0] - 1)).astype(int)
    lost = lost_pairs(logistic, x, y, rng)
    rows = Cohort(THREE_COLUMNS, x, y, rng.random(count))
    return rows.take(np.repeat(np.arange(count), copies)), np.repeat(lost * copies, copies, 0)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_fall_is_that_of_scikit_learns_auc(classes):
    def risk(z):
        return softmax(
            np.outer(z[:, 0].round(), np.arange(classes)) + z[:, :classes].round(), axis=1
        )

    def auc(z):
        return np.mean([roc_auc_score(y == k, risk(z)[:, k].round(12)) for k in range(classes)])

    cohort = simulate.cohort(80, classes, gaps=0)
    x, y = cohort.x, cohort.y
    lost = lost_pairs(risk, x, y, np.random.default_rng(0), shuffles=1)
    shuffled = np.random.default_rng(0).permuted(x.T, axis=1).T
    falls = [auc(x) - auc(np.where(np.arange(5) == j, shuffled, x)) for j in range(5)]
    assert importance([(cohort, lost)]).fall.tolist() == pytest.approx(falls, abs=1e-12)


def test_intervals_hold_the_true_fall():
    rng = np.random.default_rng(0)
    truth = importance([fold(rng, 40_000)]).fall
    runs = [importance([fold(rng, 60), fold(rng, 60)]) for _ in range(200)]
    held = np.mean([(run.low <= truth) & (truth <= run.high) for run in runs], axis=0)
    assert held[:2] == pytest.approx(0.95, abs=0.04)
    assert runs[0].fall[2] == runs[0].high[2] == 0


def test_copies_do_not_narrow_the_interval():
    once, often = (importance([fold(np.random.default_rng(0), 80, copies)]) for copies in (1, 4))
    assert often.low.tolist() == pytest.approx(once.low.tolist())


def test_without_a_case_the_fall_is_undefined():
    nobody = Cohort(THREE_COLUMNS, np.zeros((4, 3)), np.zeros(4, int), np.arange(4))
    assert np.isnan(importance([(nobody, np.zeros((4, 3, 2)))]).fall).all()


@pytest.mark.parametrize(
    ("classes", "width", "visits"), [(2, 5, 1), (3, 4, 1), (2, 4, 3), (2, 160, 1)]
)
def test_influence_matches_leaving_each_patient_out(classes, width, visits):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(150, width)) / (1 if width < 150 else 8)
    y = (z[:, :classes] + rng.gumbel(size=(150, classes))).argmax(axis=1)
    patients, new = np.arange(150) // visits, z[:3].sum(axis=0) / 2

    def risk(kept):
        return LogisticRegression(C=0.3, tol=1e-9).fit(z[kept], y[kept]).predict_proba([new])[0]

    truth = risk(patients >= 0) - np.array([risk(patients != p) for p in np.unique(patients)])
    assert np.abs(influence(z, y, patients, new, c=0.3) - truth).max() < 0.05 * np.abs(truth).max()


def test_a_probe_ranks_columns_within_its_budget():
    asked = []

    def risk(z):
        asked.append(len(z))
        return logistic(z)

    sizes = Probe.of(simulate.cohort(500, gaps=0), 2000)(risk)
    assert sum(asked) <= 2000
    assert sizes[0] > 2 * sizes[1] > 0 == sizes[2:].max()


def test_a_dot_is_the_mean_of_five_patients():
    columns = (Column("n"), Column("c", "category", ("a", "b", "c")))
    x = np.column_stack([[*range(10), np.nan, np.nan], [0] * 6 + [1] * 3 + [2] * 3])
    dots = pooled(Schema(columns, Classes("y", ("0", "1"))), x, np.tile(np.arange(12.0), (2, 1)).T)
    assert dots.predictor.tolist() == ["n", "n", "c", "c"]
    assert dots.contribution.tolist() == [2, 7, 8.5, 2.5]
    assert dots.level.tolist() == pytest.approx([2 / 9, 7 / 9, np.nan, np.nan], nan_ok=True)


def test_columns_that_share_credit_are_found():
    cohort = simulate.cohort(300, gaps=0)
    x = cohort.x.copy()
    x[:, 2] = np.exp(-3 * x[:, 0])
    x[:, 3] = (x[:, 4] == 1) + x[:, 3] / 10
    assert correlated(cohort.schema, cohort.x) == []
    assert correlated(cohort.schema, x) == [[0, 2], [3, 4]]


def test_a_surrogate_finds_the_rules_of_a_model_made_of_rules():
    cohort = simulate.cohort(400, gaps=0.1)
    x = cohort.x
    risks = np.where(np.isnan(x[:, 1]), 0.9, 0.1 + 0.3 * (x[:, 4] == 2))
    tree = surrogate(cohort.schema, x, risks, summarise(cohort).rows)
    assert [leaf.rule for leaf in tree.leaves] == [
        "b not measured",
        "b measured; kind is z",
        "b measured; kind is not z",
    ]
    assert [leaf.risk for leaf in tree.leaves] == pytest.approx([0.9, 0.4, 0.1])
    assert tree.fidelity == pytest.approx(1)


def test_fidelity_is_measured_on_other_patients():
    cohort = simulate.cohort(100)
    noise = np.random.default_rng(0).random(100)
    tree = surrogate(cohort.schema, cohort.x, noise, summarise(cohort).rows)
    assert tree.fidelity < 0.05
    assert min(leaf.patients for leaf in tree.leaves) >= 5


def test_each_cluster_gets_a_tree_of_its_own():
    cohort = simulate.cohort(300, gaps=0)
    x = cohort.x
    x[:100, :3] += 8
    risks = expit(np.where(np.arange(300) < 100, x[:, 3], 3 * (x[:, 4] == 0)))
    low, high = cluster_surrogates(cohort.schema, x, risks, summarise(cohort).rows, clusters=2)
    assert (low.who.count("lower"), high.who.count("higher")) == (3, 3)
    assert low.leaves[0].rule == "kind is x"
    assert high.leaves[0].rule.startswith("d above")
    assert cluster_surrogates(cohort.schema, x[:30], risks[:30], x[30:40]) == []
