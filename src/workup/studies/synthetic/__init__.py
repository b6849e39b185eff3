"""Does synthetic data help? Every answer is scored on real patients whom no generator has seen."""

from workup.studies.synthetic.result import Synthetic, plan, study

__all__ = ["Synthetic", "plan", "study"]
