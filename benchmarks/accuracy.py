"""AUC and Brier score on patients that a tool never saw, and what workup's lead is worth.

Each table is split by `StratifiedKFold(3, shuffle=True, random_state=7)`. A tool gets two parts,
makes all its choices on them, and gives risks for the third. Scores are means over the three.

  workup     The saved model of `workup.run(studies="compare")`. A refused row gets the prevalence.
  pycaret    The best by AUC of `compare_models`, untuned, in ten folds of all the rows it is given.
  autogluon  Its default preset, `medium_quality`, for the AUC and with no time limit; without
             CatBoost and its neural networks. Its slower presets, which bag and stack, are not run.
  logistic   scikit-learn's at its defaults, after medians for gaps, scaling and one-hot coding.

Risks are kept by tool and table, so `--run workup` reruns one tool and `--run` only prints.
PYCARET_PYTHON and AUTOGLUON_PYTHON are the Pythons of the peers; `make bench` makes them.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import HERE, fresh, out_of_fold, python_of
from scipy.stats import ttest_1samp
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables import IN_VIEW, UNSEEN, table

import workup

TOOLS = ("workup", "pycaret", "autogluon", "logistic")
GROUPS = {
    "Tables in view when the defaults were chosen": IN_VIEW,
    "Tables that chose nothing": UNSEEN,
}
MEASURES = {"AUC": roc_auc_score, "Brier": brier_score_loss}


def _workup(train, test):
    return workup.run(train, "outcome", studies="compare", jobs=1).model.predict(test).risk


def _logistic(train, test):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    model = make_pipeline(encoder, LogisticRegression(max_iter=1000))
    return model.fit(train.drop(columns="outcome"), train.outcome).predict_proba(test)[:, 1]


OWN = {"workup": _workup, "logistic": _logistic}


def risks(path, tool):
    return out_of_fold(path, OWN[tool])


def _split(name):
    frame = table(name).assign(fold=0)
    splits = StratifiedKFold(3, shuffle=True, random_state=7).split(frame, frame.outcome)
    for fold, (_, test) in enumerate(splits):
        frame.loc[test, "fold"] = fold
    return frame


def _run(tool, frame):
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.csv"))
        frame.to_csv(path, index=False)
        if tool in OWN:
            return fresh(sys.executable, "accuracy", "risks", path, tool)
        return fresh(python_of(tool), f"peers.{tool}_side", "risks", path)


def _scores(frame, risks):
    scores = []
    for fold, test in frame.assign(risk=risks).groupby("fold"):
        risk = test.risk.fillna(frame.outcome[frame.fold != fold].mean())
        scores.append({name: measure(test.outcome, risk) for name, measure in MEASURES.items()})
    return pd.DataFrame(scores).mean().to_dict() | {"refused": np.isnan(risks).sum()}


def _lead(gaps):
    """Student's interval, with the table as the unit."""
    low, high = ttest_1samp(gaps, 0).confidence_interval()
    above = f"higher on {(gaps > 0).sum()} of {len(gaps)}"
    return f"{gaps.mean():+.3f} (95% interval {low:+.3f} to {high:+.3f}), {above}"


def show(title, scores):
    """`scores` has a row for each table and tool."""
    print(f"\n{title}")
    for measure in MEASURES:
        wide = scores.set_index(["table", "tool"])[measure].unstack(sort=False)
        means = wide.mean(skipna=False).rename("mean")
        print(f"\n{pd.concat([wide.T, means], axis=1).T.rename_axis(columns=measure).round(3)}")
        for peer in wide.columns.drop("workup") if "workup" in wide else ():
            if len(gaps := (wide.workup - wide[peer]).dropna()) > 1:
                print(f"workup less {peer}: {_lead(gaps)}")
    for row in scores[scores.refused > 0].itertuples():
        print(f"{row.tool} refused {row.refused} rows of {row.table}.")


def main(given):
    for title, group in GROUPS.items():
        scores = []
        for name in (name for name in group if name in given.tables):
            frame = _split(name)
            for tool in TOOLS:
                kept = given.results / tool / f"{name}.json"
                if tool in given.run:
                    kept.parent.mkdir(parents=True, exist_ok=True)
                    kept.write_text(json.dumps(_run(tool, frame)))
                if kept.exists():
                    own = _scores(frame, json.loads(kept.read_text()))
                    scores.append({"table": name, "tool": tool, **own})
        if scores:
            show(title, pd.DataFrame(scores))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [*IN_VIEW, *UNSEEN]
    parser.add_argument("--tables", nargs="+", choices=names, default=names)
    parser.add_argument("--run", nargs="*", choices=TOOLS, default=TOOLS)
    parser.add_argument("--results", type=Path, default=HERE.parent / "build" / "accuracy")
    main(parser.parse_args())
