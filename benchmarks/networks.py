"""Fifty fits of a network, stacked, beside a plain PyTorch loop over the same folds of Pima."""

import numpy as np
import pandas as pd
import torch
from common import data_folder, ratio, timed
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from torch import nn

from workup.core.cohort import Cohort
from workup.core.protocols import Job
from workup.core.resampling import k_fold
from workup.core.schema import Column, Schema
from workup.outcomes.classes.networks import network
from workup.outcomes.classes.outcome import Classes

EPOCHS, BATCH, RATE = 20, 32, 0.001
TARGETS = {"dnn-small": 15, "dnn2": 2.5}


def stacked(learner, cohort, folds):
    jobs = [Job(cohort.take(fold.train), seed) for seed, fold in enumerate(folds)]
    models = learner.fit_many(jobs)
    return [m.predict(cohort.x[fold.test])[:, 1] for m, fold in zip(models, folds, strict=True)]


def plain(settings, train, held_out):
    scaler = StandardScaler().fit(train.x)
    x = torch.tensor(scaler.transform(train.x), dtype=torch.float32)
    y = torch.tensor(train.y, dtype=torch.float32)
    layers, width = [], x.shape[1]
    for units, rate in zip(settings.layers, settings.rates, strict=True):
        layers += [nn.Linear(width, units), nn.ReLU(), *([nn.Dropout(rate)] if rate else [])]
        width = units
    model = nn.Sequential(*layers, nn.Linear(width, 1))
    optimiser, loss = torch.optim.Adam(model.parameters(), RATE), nn.BCEWithLogitsLoss()
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(x)).split(BATCH):
            optimiser.zero_grad()
            loss(model(x[rows])[:, 0], y[rows]).backward()
            optimiser.step()
    with torch.no_grad():
        return model.eval()(torch.tensor(scaler.transform(held_out), dtype=torch.float32))[:, 0]


def looped(learner, cohort, folds):
    return [plain(learner.settings, cohort.take(f.train), cohort.x[f.test]) for f in folds]


def measure(trainer, learner, cohort, folds):
    """CPU seconds and mean held-out AUC, after one fit that pays for the imports."""
    trainer(learner, cohort, folds[:1])
    seconds, risks = timed(lambda: trainer(learner, cohort, folds))
    aucs = [roc_auc_score(cohort.y[f.test], r) for f, r in zip(folds, risks, strict=True)]
    return seconds, np.mean(aucs)


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    table = pd.read_csv(data_folder() / "pima.csv")
    y = table.pop("Outcome").to_numpy()
    schema = Schema(tuple(map(Column, table)), Classes("Outcome", ("0", "1")))
    cohort = Cohort(schema, table.to_numpy(float), y, np.arange(len(y)))
    folds = k_fold(cohort, 5, repeats=10).folds
    for name, target in TARGETS.items():
        learner = network(name, "cpu", epochs=EPOCHS, batch=BATCH, learning_rate=RATE, validation=0)
        ours, our_auc = measure(stacked, learner, cohort, folds)
        theirs, their_auc = measure(looped, learner, cohort, folds)
        note = f"Held-out AUC {our_auc:.3f} and {their_auc:.3f}."
        ratio(f"50 fits of {name}", ours, "a plain PyTorch loop", theirs, target, note)


if __name__ == "__main__":
    main()
