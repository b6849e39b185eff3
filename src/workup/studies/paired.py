"""Scores that are set beside those of the same model on the real rows, as they are."""

from workup.core.experiment import Predictions
from workup.core.resampling import Resampling
from workup.stats import Estimate, Scorer
from workup.stats.repeats import Threshold
from workup.studies.comparison.thresholds import as_sampled, fixed
from workup.studies.context import Context


def threshold_of(context: Context, resampling: Resampling, model: str) -> Threshold:
    """As in the comparison, `--sensitivity` apart, for risks at the table's own share of cases."""
    options = context.options
    return as_sampled(fixed(options, context.plain[model]), resampling, options.prevalence)


def measures(scorer: Scorer, predictions: Predictions, threshold: Threshold) -> dict[str, Estimate]:
    decisions = scorer.decisions(predictions, threshold)
    return {
        "auc": scorer.auc(predictions),
        **scorer.calibration(predictions),
        "brier": scorer.brier(predictions),
        **{name: decisions[name] for name in ("sensitivity", "specificity", "accuracy")},
    }


def spread(change: Estimate, measure: str = "auc") -> dict[str, float]:
    """A change and its interval as cells of a table. Those of the AUC have no prefix."""
    prefix = "" if measure == "auc" else f"{measure}_"
    ends = {"change": change.value, "low": change.low, "high": change.high}
    return {prefix + name: value for name, value in ends.items()}
