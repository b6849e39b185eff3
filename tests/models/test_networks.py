import pickle
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import workup
from tests.simulate import cohort, patients
from workup.core.arrays import seed_for
from workup.core.errors import ModelError, OptionError
from workup.core.protocols import Failure, Job
from workup.models.encoding import Encoder
from workup.outcomes.classes.networks import NETWORKS, devices, network, text
from workup.outcomes.classes.networks.member import Member
from workup.report.classes.networks import sections

torch = pytest.importorskip("torch")

GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def tiny_bert(folder, seed=0):
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = [*"abcdefghijklmnopqrstuvwxyz0123456789"]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,-", *letters]
    words += [f"##{letter}" for letter in letters]
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 128}
    config = BertConfig(vocab_size=len(words), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    BertTokenizer({word: place for place, word in enumerate(words)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("secret-project") / "tiny")


@pytest.fixture
def make(bert):
    def make(name, device="cpu", **settings):
        return network(name, device, **({"weights": bert} if name == "bert" else {}), **settings)

    return make


def fit(learner, rows, seed=0):
    return learner.fit_many([Job(rows, seed)])[0]


def uneven_jobs(classes):
    """They differ in rows, in encoded width, in weights and in seed."""
    rows = cohort(140, classes)
    tables = [rows.take(np.arange(n)) for n in (140, 139, 137, 70)]
    tables += [rows.select("abc"), rows.select("a"), replace(rows, weights=1.0 + rows.y)]
    return [Job(table, seed) for seed, table in enumerate(tables)]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_stacked_member_equals_the_same_network_alone(make, name, classes, device):
    learner = make(name, device, epochs=10, patience=2)
    jobs = uneven_jobs(classes)
    stacked = learner.fit_many(jobs)
    slack = 1e-4 if device == "cpu" else 2e-3  # A GPU picks its order of summing by size.
    for job, model in zip(jobs, stacked, strict=True):
        alone = learner.fit_many([job])[0]
        assert model.notes()["epoch"] == alone.notes()["epoch"]
        assert model.predict(job.train.x) == pytest.approx(alone.predict(job.train.x), abs=slack)
    assert len({model.notes()["epoch"] for model in stacked}) > 1


def plain_pytorch(member, epochs):
    """The same start, batches and dropout, through torch.nn, autograd and torch.optim."""
    shape, functional = member.shape, torch.nn.functional
    weights = [torch.tensor(array, requires_grad=True) for array in member.weights]
    optimiser = torch.optim.Adam(weights, member.settings.learning_rate)

    def forward(x, noise=None):
        for layer, rate in enumerate(shape.rates):
            matrix, bias = weights[2 * layer].T, weights[2 * layer + 1][0]
            if shape.kernel and not layer:
                x = functional.conv1d(x[:, None], matrix[:, None], bias).mT.flatten(1).relu()
            else:
                x = functional.linear(x, matrix, bias).relu()
            if rate and noise is not None:
                x = x * (noise.split(shape.dropped, 1)[layer] >= round(256 * rate)) / (1 - rate)
        output = x @ weights[-2] + weights[-1]
        return functional.pad(output, (int(output.shape[1] == 1), 0))

    x, y, w = map(torch.tensor, (member.training.x, member.training.y, member.training.weights))
    for _ in range(epochs):
        for rows, noise in zip(member.order(), torch.tensor(member.noise()), strict=True):
            real = rows < len(y)
            rows = rows[real]
            losses = functional.cross_entropy(
                forward(x[rows], noise[real]), y[rows], reduction="none"
            )
            optimiser.zero_grad()
            ((losses * w[rows]).sum() / member.batch).backward()
            optimiser.step()
    return forward(x).softmax(1).detach().numpy()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["dnn-small", "dnn2", "cnn"])
def test_training_matches_plain_pytorch(name, classes):
    rows = cohort(90, classes)
    rows = replace(rows, weights=np.random.default_rng(0).uniform(0.5, 2, 90))
    learner = network(name, "cpu", epochs=3, validation=0, batch=16)
    z = Encoder.fit(rows).filled(rows.x).drawn(rows.patient)
    twin = Member(learner.settings, rows, z, seed_for(0, name))
    assert fit(learner, rows)._risks(z) == pytest.approx(plain_pytorch(twin, 3), abs=1e-3)


@pytest.mark.parametrize("name", NETWORKS[:4])
def test_the_defaults_learn_the_signal_and_nothing_from_noise(name):
    for signal, least, most in ((1.5, 0.76, 0.86), (0, 0.45, 0.55)):
        rows = cohort(2400, signal=signal)
        risk = fit(network(name), rows.take(np.arange(400))).predict(rows.x[400:])
        assert least < roc_auc_score(rows.y[400:], risk[:, 1]) < most
        assert risk[:, 1].mean() == pytest.approx(rows.y.mean(), abs=0.07)


def test_row_weights_move_the_risks_as_they_move_the_prevalence():
    rows = cohort(600, signal=0)
    weights = np.where(rows.y == 1, 4.0, 1.0)
    risk = fit(network("dnn-small"), replace(rows, weights=weights)).predict(rows.x)
    assert risk[:, 1].mean() == pytest.approx(np.average(rows.y, weights=weights), abs=0.04)


def test_the_rows_that_stop_training_belong_to_other_patients():
    rows = cohort(50, gaps=0).take(np.repeat(np.arange(50), 3))
    member = Member(network("dnn1").settings, rows, rows.x, 0)
    assert len(member.validation.y) == 30
    assert not set(member.validation.x[:, 0]) & set(member.training.x[:, 0])


def test_the_weights_kept_are_those_of_the_best_epoch():
    rows = cohort(150)
    stopped = fit(network("dnn2", "cpu", patience=4), rows)
    best, losses = stopped.notes()["epoch"], stopped.notes()["curve"]["validation loss"]
    assert len(losses) == best + 4
    assert losses[best - 1] == pytest.approx(min(losses), abs=1e-4)
    exact = fit(network("dnn2", "cpu", patience=0, epochs=best), rows)
    assert stopped.predict(rows.x) == pytest.approx(exact.predict(rows.x), abs=1e-12)


def test_the_curve_is_the_loss_of_the_model():
    rows = cohort(200, gaps=0)
    learner = network("cnn", "cpu", epochs=4, patience=0)
    model = fit(learner, rows)
    watched = Member(
        learner.settings, rows, np.arange(200.0)[:, None], seed_for(0, "cnn")
    ).validation
    risk = model.predict(rows.x[watched.x[:, 0].astype(int)])
    last = {measure: values[-1] for measure, values in model.notes()["curve"].items()}
    loss = -np.log(risk[np.arange(len(risk)), watched.y]).mean()
    assert last["validation loss"] == pytest.approx(loss, abs=1e-4)
    assert last["validation accuracy"] == pytest.approx((risk.argmax(1) == watched.y).mean(), 1e-4)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_failure_leaves_the_rest_of_the_stack_alone():
    rows, learner = cohort(100), network("dnn1", "cpu", epochs=3)
    broken = replace(rows, weights=np.full(100, np.inf))
    tables = (broken, rows, rows.take(rows.y == 0))
    diverged, sound, single = learner.fit_many([Job(table, 0) for table in tables])
    assert "learning_rate" in diverged.cause
    assert single == Failure("The training rows hold only one outcome.")
    assert sound.predict(rows.x) == pytest.approx(fit(learner, rows).predict(rows.x), abs=1e-6)


@pytest.mark.parametrize("name", NETWORKS)
def test_odd_tables_give_one_risk_a_class(make, name):
    rows = cohort(80, classes=3)
    two_patients = rows.take(np.array([rows.y.argmin(), rows.y.argmax()]))
    for table in (two_patients, rows.take(rows.y != 1), replace(rows, x=rows.x * np.nan)):
        model = fit(make(name, epochs=2), table)
        assert model.predict(rows.x).sum(axis=1) == pytest.approx(np.ones(80))
        assert model.predict(rows.x[:1]) == pytest.approx(model.predict(rows.x)[:1], abs=1e-5)
        assert model.predict(rows.x[:0]).shape == (0, 3)


def test_the_papers_shapes():
    from safetensors.numpy import load

    rows = cohort(40, gaps=0)
    units = {"dnn-small": [16, 8], "dnn1": [32, 16, 8], "dnn2": [256, 128, 64, 32]}
    for name, expected in (units | {"cnn": [32, 128, 64]}).items():
        saved = load(fit(network(name, epochs=1), rows).weights)
        assert [saved[str(k)].shape[1] for k in range(0, len(saved), 2)] == [*expected, 1]
    assert network("dnn2").settings.rates == (0.3, 0.3, 0.3, 0)
    assert network("dnn2", layers=64).settings.rates == (0.3,)


def test_settings_may_be_text_and_every_tuning_value_is_valid(make):
    typed = network("dnn1", layers="64,32", dropout="0.1,0.2", epochs="7", learning_rate="1e-2")
    assert typed == network("dnn1", layers=[64, 32], dropout=(0.1, 0.2), epochs=7).using(
        learning_rate=0.01
    )
    assert typed.grids[0] == {}
    assert list(network("cnn", dropout=0).grids[0]) == ["kernel", "learning_rate"]
    for learner in (*map(make, NETWORKS), typed, network("dnn-small", layers=(8, 8, 8))):
        for setting, values in learner.grids[0].items():
            assert len({learner.using(**{setting: value}) for value in values}) == len(values)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"kernel": 3}, "no setting 'kernel'"),
        ({"epochs": 2.5}, "whole number"),
        ({"layers": "64,0"}, "such as 64,32"),
        ({"layers": []}, "such as 64,32"),
        ({"dropout": 1}, "from 0 to 0.9"),
        ({"dropout": (0.1, 0.2)}, "one for each hidden layer"),
        ({"learning_rate": "nan"}, "above 0"),
        ({"device": "gpu"}, "cuda:N"),
        ({"device": "cuda:99"}, "Leave --device out"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cure(settings, words):
    with pytest.raises(OptionError, match=words):
        network("dnn1", **settings)


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda module: None)
    with pytest.raises(ModelError, match=r"cnn needs torch.*\[deep\]"):
        network("cnn")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
def test_a_trained_network_scores_without_pytorch(device, tmp_path):
    rows = cohort(60)
    model = fit(network("cnn", device, epochs=2), rows)
    (tmp_path / "job").write_bytes(pickle.dumps((model, rows.x, model.predict(rows.x))))
    script = (
        "import pickle, sys\n"
        "model, x, risk = pickle.load(open(sys.argv[1], 'rb'))\n"
        "assert abs(model.predict(x) - risk).max() < 1e-9 and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "job"], check=True)


@GPU
@pytest.mark.parametrize("name", NETWORKS)
def test_the_gpu_trains_the_network_that_the_cpu_trains(make, name):
    rows, risks = cohort(200), []
    for device in ("cpu", "auto"):
        text._reader.cache_clear()
        risks.append(fit(make(name, device, epochs=3), rows).predict(rows.x))
    assert devices.choose("auto") == "cuda:0"
    assert risks[1] == pytest.approx(risks[0], abs=1e-3)


def test_rows_become_sentences():
    rows = cohort(10)
    x = np.array([[1.5, np.nan, 3, -0.25, 2]])
    assert text.sentences(rows.schema, x, True) == ["a 1.5, b not measured, c 3, d -0.25, kind z"]
    assert text.sentences(rows.schema, x, False) == ["1.5 not measured 3 -0.25 z"]


@pytest.mark.parametrize("tokens", [128, 12])
def test_embeddings_match_transformers_own(make, bert, tokens):
    from transformers import AutoModel, AutoTokenizer

    rows = cohort(30)
    model = fit(make("bert", epochs=1, tokens=tokens), rows)
    batch = AutoTokenizer.from_pretrained(bert)(
        text.sentences(rows.schema, Encoder.fit(rows).filled_raw(rows.x, rows.schema), True),
        padding=True,
        truncation=True,
        max_length=tokens,
        return_tensors="pt",
    )
    mask = batch["attention_mask"][..., None]
    means = (AutoModel.from_pretrained(bert)(**batch)[0] * mask).sum(1) / mask.sum(1)
    encoder = model.encoder
    assert encoder(rows.x) * encoder.scale + encoder.centre == pytest.approx(
        means.detach().numpy(), abs=1e-5
    )
    assert model.notes()["rows cut short"] == (tokens == 12)


def test_each_distinct_row_is_embedded_once(make):
    learner, rows, embedded = make("bert", epochs=1), cohort(40, gaps=0, seed=9), []
    text._reader.cache_clear()
    model = text._reader(learner.bert)._model
    model.register_forward_pre_hook(lambda _, inputs: embedded.append(len(inputs[0])))
    jobs = [Job(rows.take(np.arange(100) % n), n) for n in (30, 35, 20)]
    for fitted in learner.fit_many(jobs):
        fitted.predict(rows.x)
    assert sum(embedded) == 40


def test_a_model_names_its_bert_by_content_and_asks_for_it_when_it_is_gone(
    bert, tmp_path, monkeypatch
):
    folder = shutil.copytree(bert, tmp_path / "secret-project" / "mine")
    text._reader.cache_clear()
    learner, rows = network("bert", "cpu", weights=folder, epochs=1), cohort(30)
    model = fit(learner, rows)
    risk = model.predict(rows.x)
    assert b"secret-project" not in pickle.dumps((model, learner.described, repr(learner)))

    moved = folder.rename(tmp_path / "moved")
    text._reader.cache_clear()
    monkeypatch.setenv("WORKUP_BERT", str(tiny_bert(tmp_path / "other", seed=1)))
    with pytest.raises(ModelError, match=r"'mine'.*WORKUP_BERT"):
        model.predict(rows.x)
    monkeypatch.setenv("WORKUP_BERT", str(moved))
    assert model.predict(rows.x) == pytest.approx(risk, abs=1e-5)


def test_a_worker_finds_the_folder_that_the_recipe_names(make, monkeypatch):
    learner, rows = make("bert", epochs=1), cohort(30)
    here = fit(learner, rows).predict(rows.x)
    monkeypatch.setattr(text, "_seen", {})
    text._reader.cache_clear()
    assert fit(learner, rows).predict(rows.x) == pytest.approx(here, abs=1e-5)


def test_absent_or_broken_weights_are_refused_with_the_cure(bert, tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="save_pretrained"):
        network("bert", weights=tmp_path)
    for broken in ("model.safetensors", "tokenizer.json", "config.json"):
        folder = shutil.copytree(bert, tmp_path / f"bert-{broken}")
        (folder / broken).write_bytes(b"damaged")
        with pytest.raises(ModelError, match="cannot be loaded"):
            network("bert", weights=folder)
    (folder / "config.json").write_bytes((bert / "config.json").read_bytes())
    (folder / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        network("bert", weights=folder)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    text._published.cache_clear()
    with pytest.raises(ModelError, match=r"could not be downloaded.*bert\.weights=FOLDER"):
        network("bert")


@pytest.mark.parametrize("name", ["cnn", "bert"])
def test_a_network_is_compared_reported_saved_and_loaded(name, bert, tmp_path, undrawn):
    table = patients(120)
    settings = [f"{name}.epochs=3", *([f"bert.weights={bert}"] if name == "bert" else [])]
    options = {"studies": ["compare"], "effort": "quick", "folds": 2, "jobs": 1, "out": tmp_path}
    result = workup.run(table, "outcome", models=[name], set=settings, **options)
    loaded = workup.load(tmp_path / "model.workup")
    assert list(loaded.predict(table).risk) == pytest.approx(list(result.model.predict(table).risk))
    curves = pd.read_csv(tmp_path / "tables" / "learning-curves.csv")
    assert len(curves) == 2 * 3 * 4
    with zipfile.ZipFile(tmp_path / "model.workup") as archive:
        shared = [archive.read(member) for member in archive.namelist()]
    shared += [(tmp_path / file).read_bytes() for file in ("report.html", "summary.json")]
    assert not any(b"secret-project" in content for content in shared)


def test_the_section_is_absent_without_networks_and_warns_of_rows_cut_short(make):
    assert sections({"lr": [{}, {"tuned": {}}]}) == []
    notes = fit(make("bert", epochs=1, tokens=8), cohort(30)).notes()
    [found] = sections({"lr": [{}], "bert": [notes]})
    said = " ".join(getattr(block, "text", "") for block in found.blocks)
    assert "bert read only the start of 100% of the rows" in said
    assert "--set bert.epochs" in said
