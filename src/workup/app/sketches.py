"""A column at a glance. It is for the user's own screen, and is never written to a file."""

from typing import Any

import numpy as np
import pandas as pd

from workup.core.words import counted, listing

BARS = 16


def sketch(values: pd.Series) -> dict[str, Any]:
    """Its `type`, its `gaps`, the counts of its `bars`, and a `caption` for them."""
    known = values.dropna()
    gaps = {"gaps": len(values) - len(known), "rows": len(values)}
    if isinstance(values.dtype, pd.CategoricalDtype):
        return {"type": "category", **gaps, **_categories(known)}
    is_date = values.dtype.kind == "M"
    numbers = known.to_numpy().astype("datetime64[D]" if is_date else float).astype(float)
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        return {"type": "number", **gaps, "bars": [], "caption": "empty"}
    ends = numbers.min(), numbers.max()
    texts = (str(np.datetime64(int(end), "D")) if is_date else _short(end) for end in ends)
    caption = " to ".join(dict.fromkeys(texts))
    return {"type": "date" if is_date else "number", **gaps, "bars": _bars(numbers)} | {
        "caption": caption
    }


def _categories(known: pd.Series) -> dict[str, Any]:
    counts = known.value_counts(sort=False)
    if len(counts) > BARS:
        caption = counted(len(counts), "different value")
        return {"bars": counts.nlargest(BARS).tolist(), "caption": caption}
    return {"bars": counts.tolist(), "caption": listing(map(str, counts.index), 4) or "empty"}


def _bars(numbers: Any) -> list[int]:
    """The end bars take in the extremes, since one wild value would flatten all the rest."""
    low, high = np.quantile(numbers, [0.005, 0.995], method="nearest")
    numbers = numbers.clip(low, high)
    if (numbers % 1 == 0).all() and high - low < 1e6:  # Each bar holds as many whole numbers.
        width = (high - low) // BARS + 1
        return list(np.bincount(((numbers - low) // width).astype(int)).tolist())
    places = (numbers - low) / ((high - low) or 1)
    return list(np.histogram(places, BARS, (0, 1))[0].tolist())


def _short(number: float) -> str:
    return (f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.4g}").replace("-", "−")
