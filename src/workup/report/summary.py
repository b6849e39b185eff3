"""`summary.json`."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

FORMAT = 1


def plain(value: Any) -> Any:
    """As JSON holds it: a figure that is undefined is None."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def summary_file(summary: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False)}\n".encode()
