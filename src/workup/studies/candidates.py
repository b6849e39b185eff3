"""From the options to the learners that are compared."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from workup.core.errors import OptionError, nearest
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.protocols import Learner
from workup.models.calibration import Calibrated
from workup.models.family import FamilyLearner
from workup.models.narrowing import Pruned
from workup.models.regression.basis import KNOTS
from workup.models.regression.families import regression, ridge
from workup.models.screening import AtMost, Screen
from workup.models.tuning import tuned
from workup.models.vote import Vote, each
from workup.models.wrappers import Augmented, Transformed, Wrapper
from workup.synthesis.catalogue import augmenter_for

VOTE, LASSO = "vote", "lasso"


@dataclass(frozen=True)
class Candidates:
    plain: Mapping[str, Learner]
    learners: Mapping[str, Learner]
    """`plain`, inside what the options wrap around every model."""
    savable: tuple[str, ...]
    """Those that may be saved. One that holds patients' rows must have been asked for by name."""
    default: str | None = None
    """It is chosen unless another is clearly better."""

    @property
    def select(self) -> bool:
        """Whether whichever is saved will have chosen among the predictors."""
        return all(_selects(self.learners[name]) for name in self.savable)


def _selects(learner: Learner) -> bool:
    match learner:
        case Vote():
            return all(map(_selects, learner.members))
        case Pruned() | Transformed(step=AtMost() | Screen()):
            return True
    return isinstance(learner, Wrapper) and _selects(learner.learner)


def candidates(options: Options, outcome: Outcome) -> Candidates:
    alone = (outcome.regression,) if options.unpenalised else ()
    wanted, named = _wanted(options.models or alone, outcome)
    make = _Maker(options, outcome, wanted)
    plain = {name: make(name) for name in wanted}
    for name in make.unused:
        raise OptionError(f"--set names {name!r}, which is not run.", nearest(name, plain))
    if (options.vote or options.voting == "hard") and VOTE not in wanted.values():
        raise OptionError("The vote is set, but it is not among --models.", "Add vote to them.")
    learners = dict(plain)
    for wrap in (make.pruned, *_wrappers(options)):
        learners = {name: each(learner, wrap) for name, learner in learners.items()}
    savable = [
        name
        for name, learner in plain.items()
        if wanted[name] != "dummy" and (name in named or not keeps_rows(learner))
    ]
    default = next((name for name in savable or plain if isinstance(plain[name], Vote)), None)
    return Candidates(plain, learners, tuple(savable or plain), default)


def is_regression(learner: Learner) -> bool:
    return isinstance(learner, FamilyLearner) and learner.family.is_regression


def keeps_rows(learner: Learner) -> bool:
    if isinstance(learner, Vote):
        return any(map(keeps_rows, learner.members))
    return isinstance(learner, FamilyLearner) and learner.family.keeps_rows


def _wanted(models: tuple[Any, ...], outcome: Outcome) -> tuple[dict[str, Any], set[str]]:
    """Each model's name with a catalogue name or an estimator, and the names that the user gave."""
    usual = (*outcome.models, VOTE)
    further = outcome.further_models if all(map(find_spec, outcome.further_needs)) else ()
    wanted: dict[str, Any] = {} if models else {name: name for name in usual}
    named = {VOTE}
    for model in models:
        if model == "all":
            wanted |= {name: name for name in (*usual, *further)}
            continue
        if isinstance(model, str):
            model = (model.lower(), model.lower())
        name, what = model if isinstance(model, tuple | list) else (type(model).__name__, model)
        if wanted.setdefault(str(name), what) is not what and not isinstance(what, str):
            raise OptionError(f"Two models are called {name!r}.", "Give a dict that names each.")
        named.add(str(name))
    return wanted, named


class _Maker:
    def __init__(self, options: Options, outcome: Outcome, wanted: Mapping[str, Any]) -> None:
        self._options, self._outcome, self._wanted = options, outcome, wanted
        self._settings = _settings(options.set)
        self._made: dict[str, Learner] = {}

    @property
    def unused(self) -> set[str]:
        return self._settings.keys() - self._made.keys()

    def __call__(self, name: str) -> Learner:
        if name not in self._made:
            self._made[name] = self._make(name, self._wanted.get(name, name))
        return self._made[name]

    def _make(self, name: str, what: Any) -> Learner:
        settings, outcome = self._settings.get(name, {}), self._outcome
        known = (*outcome.models, VOTE, *outcome.further_models)
        if isinstance(what, str) and what not in known:
            raise OptionError(f"There is no model {what!r}.", nearest(what, known))
        is_vote = isinstance(what, str) and what == VOTE
        if settings and (is_vote or not isinstance(what, str)):
            raise OptionError(f"--set cannot change {name!r}.", "It changes catalogue models only.")
        if is_vote:
            return self._vote(name)
        if isinstance(what, str) and what in outcome.models:
            learner = outcome.learner(name, what, self._options.device)
            if isinstance(learner, FamilyLearner) and learner.family.is_regression:
                return self._specified(learner).using(**settings)
        return outcome.learner(name, what, self._options.device, **settings)

    def _specified(self, learner: FamilyLearner) -> FamilyLearner:
        """With the user's interactions, and without a penalty if that was asked for."""
        options, family = self._options, learner.family
        settings: dict[str, Any] = (
            {"interactions": options.interaction} if options.interaction else {}
        )
        if options.unpenalised and not self._is_lasso(learner):
            settings |= {"penalty": 0} | ({"knots": KNOTS} if "knots" in family.defaults else {})
            learner = replace(learner, scaled="only")
        if settings.keys() - family.defaults:  # A library's regression, which has neither.
            learner = replace(learner, family=regression(family.title, ridge))
        return learner.using(**settings)

    def pruned(self, learner: Learner) -> Learner:
        return Pruned(learner) if self._is_lasso(learner) else learner

    def _is_lasso(self, learner: Learner) -> bool:
        return is_regression(learner) and self._wanted.get(learner.name, learner.name) == LASSO

    def _vote(self, name: str) -> Vote:
        weights = dict(map(_voter, self._options.vote or self._outcome.voters))
        if any(self._wanted.get(member, member) == VOTE for member in weights):
            raise OptionError("A vote cannot be its own member.", "Leave it out of --vote.")
        hard = self._options.voting == "hard"
        return Vote(tuple(map(self, weights)), tuple(weights.values()), hard, name)


def _pair(given: Any) -> tuple[str, Any]:
    """From NAME=VALUE, or from an item of a mapping."""
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    name, value = given if is_pair else str(given).partition("=")[::2]
    return str(name), value


def _voter(given: Any) -> tuple[str, float]:
    name, weight = _pair(given)
    value = _parsed(weight) if weight != "" else 1
    if not (isinstance(value, int | float) and 0 < value < float("inf")):
        raise OptionError(f"{name}'s weight in the vote is {weight!r}.", "Give a number above 0.")
    return name.strip(), float(value)


def _settings(given: tuple[Any, ...]) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = defaultdict(dict)
    for item in given:
        key, value = _pair(item)
        if isinstance(value, Mapping):
            settings[key] |= value
            continue
        model, _, setting = key.strip().rpartition(".")
        if not model or value == "":
            raise OptionError(f"--set cannot read {item!r}.", "Write it like rf.trees=500.")
        settings[model][setting] = _parsed(value)
    return settings


def _parsed(value: Any) -> Any:
    """A number or list where the text is one."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(f"[{value}]" if "," in value and "[" not in value else value)
    except ValueError:
        return None if value.lower() == "none" else value


def _wrappers(options: Options) -> list[Callable[[Learner], Learner]]:
    """From the innermost out: tuning and calibration redo all the rest in their inner folds."""
    wrappers: list[Callable[[Learner], Learner]] = []
    if options.augment is not None:
        change: Any = augmenter_for(options.augment)
        wrapper = Augmented if callable(change) else Transformed
        wrappers.append(lambda learner: wrapper(learner, change))
    if options.max_predictors:
        step = AtMost(options.max_predictors, options.interacting)
        wrappers.append(partial(Transformed, step=step))
    if options.screen is not None:
        screen = Screen(options.screen, first=options.interacting)
        wrappers.append(partial(Transformed, step=screen))
    if options.tunes:
        wrappers.append(tuned)
    if options.recalibrate or options.augment is not None:  # Made-up rows distort the risks.
        wrappers.append(Calibrated)
    return wrappers
