"""Matrices of association among the predictors and the outcome."""

import numpy as np
import pandas as pd

from workup.core.association import categories, cramers_v
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.stats import masking


def correlations(cohort: Cohort) -> pd.DataFrame:
    """Pearson's matrix of the predictors that have an order, and of the outcome if it has one."""
    schema = cohort.schema
    # With a column that one patient dominates, a correlation is that patient's other value.
    blank = _telling(cohort) | [masking.is_dominated(values) for values in cohort.x.T]
    frame = pd.DataFrame(np.where(blank, np.nan, cohort.x), columns=schema.names)
    frame = frame[[c.name for c in schema.columns if c.ordered or len(c.levels) <= 2]]
    if (outcome := schema.outcome).event:
        frame[schema.target] = np.where(outcome.scorable(cohort.y), cohort.cases, np.nan)
    elif all(c.ordered or not c.is_category for c in outcome.columns):
        frame[schema.target] = np.nan if masking.is_dominated(cohort.y) else cohort.y
    return frame.corr(min_periods=SMALLEST_GROUP)


def v_matrix(cohort: Cohort, *, banded: bool = True) -> pd.DataFrame:
    """Bias-corrected Cramér's V of every pair, among the rows where both were measured."""
    strata = np.where(cohort.schema.outcome.scorable(cohort.y), cohort.row_strata, -1)
    codes = np.column_stack([categories(cohort, banded=banded), strata])
    v = np.array([cramers_v(codes, other) for other in codes.T])
    measured = (codes >= 0).astype(np.float64)
    blank = np.append(_telling(cohort), False)
    v[(measured.T @ measured < SMALLEST_GROUP) | blank | blank[:, None]] = np.nan
    names = [*cohort.schema.names, cohort.schema.target]
    return pd.DataFrame(v, index=names, columns=names)


def _telling(cohort: Cohort) -> np.ndarray:
    """Columns in which only a few patients differ from the rest. Their associations would give
    away those patients' other values, so they are left blank."""
    frame = pd.DataFrame(cohort.x)
    differs = frame.notna() & (frame != frame.quantile(0.5, interpolation="lower"))
    return np.asarray(differs.groupby(cohort.patient).any().sum() < SMALLEST_GROUP)
