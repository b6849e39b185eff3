"""AUC and Brier score of the default saved model on patients that the whole run never saw."""

import numpy as np
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from tables import TABLES, table

import workup


def scores(frame):
    for train, test in StratifiedKFold(3, shuffle=True, random_state=7).split(frame, frame.outcome):
        model = workup.run(frame.iloc[train], "outcome", studies="compare", jobs=1).model
        risk, truth = model.predict(frame.iloc[test]).risk, frame.outcome.iloc[test]
        unscored = risk.isna().sum()
        risk = risk.fillna(frame.outcome.iloc[train].mean())  # A refusal earns no credit.
        yield roc_auc_score(truth, risk), brier_score_loss(truth, risk), unscored


if __name__ == "__main__":
    means = []
    for name in sorted(TABLES.keys() - {"cardio"}):
        auc, brier, unscored = np.mean(list(scores(table(name))), axis=0)
        print(
            f"{name}: AUC {auc:.3f}, Brier {brier:.3f}, {3 * unscored:.0f} rows refused", flush=True
        )
        means.append((auc, brier))
    print("mean: AUC {:.3f}, Brier {:.3f}".format(*np.mean(means, axis=0)))
