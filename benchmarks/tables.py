"""The public tables that the benchmarks use, and how each is to be read."""

import pandas as pd
from common import data_folder

# name: file, target, positive outcome, columns that no tool should use
TABLES = {
    "pima": ("pima.csv", "Outcome", 1, []),
    "wdbc": ("wdbc.csv", "diagnosis", "M", ["id"]),
    "sobar72": ("sobar72.csv", "ca_cervix", 1, []),
    "heart_failure": ("heart_failure.csv", "DEATH_EVENT", 1, ["time"]),
    "ilpd": ("ilpd.csv", "Selector", 1, []),
    "stroke": ("stroke.csv", "stroke", 1, ["id"]),
    "coimbra": ("coimbra.xlsx", "Classification", 2, []),
    "cardio": ("cardio_train.csv", "cardio", 1, ["id"]),
}


def table(name: str) -> pd.DataFrame:
    """Predictors, and a 0/1 column `outcome`."""
    file, target, positive, unused = TABLES[name]
    path = data_folder() / file
    if path.suffix == ".xlsx":
        frame = pd.read_excel(path, engine="calamine")
    else:
        frame = pd.read_csv(path, sep=";" if name == "cardio" else ",")
    outcome = (frame.pop(target) == positive).astype(int)
    return frame.drop(columns=unused).dropna(axis=1, how="all").assign(outcome=outcome)
