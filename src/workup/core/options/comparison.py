"""Options on which models are compared, and how."""

from dataclasses import dataclass
from typing import Any, Literal

from workup.core.errors import OptionError
from workup.core.options.base import Group
from workup.core.options.effort import EFFORTS, Effort

STUDIES = ("compare", "stability", "stress", "synthetic", "explain", "sizes", "score")
EXCLUSIVE = (("folds", "holdout"), ("threshold", "sensitivity"))


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(Group):
    models: tuple[Any, ...] = ()
    """Names such as vote,lr,rf,xgb, or "all". Default: every model but the networks."""
    studies: tuple[str, ...] = STUDIES
    """Run compare and any of stability, stress, synthetic, explain, sizes, score. Default: all."""
    effort: Literal["quick", "standard", "thorough"] = "standard"
    """How many repeats and levels; thorough also tunes. Default: standard."""
    folds: int | None = None
    """Folds of cross-validation. Default: 5, or fewer when events are few."""
    repeats: int | None = None
    """How often the folds are drawn. Default: set by --effort and the table's size."""
    holdout: float | None = None
    """Hold out this share of the patients once, in place of cross-validation."""
    vote: tuple[Any, ...] = ()
    """The vote's members, with weights if they differ: lr=2,rf. Default: lr,spline,rf,et,gbc."""
    voting: Literal["soft", "hard"] = "soft"
    """Average the members' risks (soft, the default), or count their likeliest outcomes."""
    set: tuple[Any, ...] = ()
    """MODEL.SETTING=VALUE: change one setting of a model, such as rf.trees=500."""
    max_predictors: int | None = None
    """Use at most this many predictors, chosen inside the training folds."""
    interaction: tuple[Any, ...] = ()
    """A:B: in the regressions, let A's effect depend on B. Repeat it for several pairs."""
    unpenalised: bool = False
    """Fit a prespecified regression: no penalty, no recalibration, and numbers as they are."""
    tune: bool = False
    """Search each model's settings inside the training folds."""
    recalibrate: bool | None = None
    """Calibrate in inner folds, a vote's members too; or never. Default: on held-out risks."""
    threshold: float | None = None
    """The risk at which one would act. Default: the outcome's frequency in the training rows."""
    sensitivity: float | None = None
    """Choose the threshold, on training rows, that reaches this sensitivity."""
    prevalence: float | None = None
    """The true frequency of the outcome, if the table is a case-control sample."""
    seed: int = 0
    """Seeds everything that is random."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("models", "studies", "vote"):
            self._many(name, commas=True)
        self._many("set")
        self._many("interaction")
        self._typed(bool, "true or false", "tune", "unpenalised")
        self._typed(bool | None, "true or false", "recalibrate")
        self._typed(str, "one word", "effort", "voting")
        self._among("studies", STUDIES)
        self._among("effort", EFFORTS)
        self._among("voting", ("soft", "hard"))
        for name, least in (("folds", 2), ("repeats", 1), ("seed", 0), ("max_predictors", 1)):
            self._whole(name, least)
        for name in ("holdout", "threshold", "sensitivity", "prevalence"):
            self._share(name)
        if self.voting == "hard" and self.prevalence:
            raise OptionError(
                "A hard vote gives no risks for --prevalence to move.", "Use a soft one."
            )
        for one, other in EXCLUSIVE:
            if getattr(self, one) and getattr(self, other):
                raise OptionError(f"--{one} and --{other} exclude each other.", "Give one of them.")

    @property
    def work(self) -> Effort:
        return EFFORTS[self.effort]

    @property
    def interacting(self) -> tuple[str, ...]:
        """The predictors in an interaction, once each has been read as a pair of names."""
        return tuple(dict.fromkeys(name for pair in self.interaction for name in pair))

    @property
    def tunes(self) -> bool:
        return self.tune or self.work.tune
