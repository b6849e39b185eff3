"""What every kind of outcome says alike of Riley's criteria."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from workup.report.blocks import Table
from workup.report.cells import numbers


def verdict(parameters: str, needed: int, patients: int) -> str:
    return (
        f"By Riley’s criteria, a model with {parameters} needs at least {needed:,} patients, and "
        f"there are {patients:,}: {'enough' if patients >= needed else 'too few'}."
    )


def aims(rows: Iterable[tuple[str, str, int]], patients: int) -> Table:
    """From each method, its aim, and the patients that this needs."""
    data = pd.DataFrame(rows, columns=["method", "aim", "needed"])
    data["met"] = data.needed <= patients
    shown = data.assign(needed=numbers(data.needed, ",.0f"), met=np.where(data.met, "yes", "no"))
    shown.columns = ["Method", "Aim", "Patients needed", "Met"]
    caption = f"The patients that each aim needs; there are {patients:,}."
    return Table("sample-size", caption, data, shown)
