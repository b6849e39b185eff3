"""Each model's settings, and what tuning made of them."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from workup.core.protocols import Fitted, Learner
from workup.models.calibration import without_line
from workup.models.family import FamilyLearner
from workup.models.vote import Vote, Voters
from workup.report.learners import title
from workup.studies.final import FinalModel


def settings_table(final: FinalModel, learners: Mapping[str, Learner]) -> pd.DataFrame:
    """Before any tuning; `tuned` is what tuning changed in the saved model."""
    rows = [(name, title(r), _listed(settings_of(r))) for name, r in learners.items()]
    frame = pd.DataFrame(rows, columns=["model", "method", "settings"])
    if final.choice.options.tunes:
        tuned = dict(_tuned(final.choice.plain, without_line(final.fitted)))
        frame["tuned"] = [_listed(tuned.get(name, {})) for name in learners]
    return frame


def members(learner: Learner) -> tuple[Learner, ...]:
    return learner.members if isinstance(learner, Vote) else ()


def settings_of(learner: Learner) -> dict[str, Any]:
    if isinstance(learner, Vote):
        return {
            f"weight of {m.name}": w for m, w in zip(learner.members, learner.weights, strict=True)
        }
    if isinstance(learner, FamilyLearner):
        return learner.family.defaults | dict(learner.settings)
    return dict(getattr(learner, "described", {}))


def _listed(settings: dict[str, Any]) -> str:
    """A user's own object could hold anything, so only its type is named."""

    def shown(value: Any) -> str:
        if isinstance(value, tuple | list) and not value:
            return "none"
        plain = isinstance(value, str | int | float | tuple | list)
        return "automatic" if value is None else str(value) if plain else type(value).__name__

    return ", ".join(f"{name} = {shown(value)}" for name, value in settings.items())


def _tuned(learner: Learner, model: Fitted) -> Iterator[tuple[str, dict[str, Any]]]:
    models = model.members if isinstance(model, Voters) else (model,)
    for member, fitted in zip(members(learner) or (learner,), models, strict=True):
        yield member.name, dict(fitted.notes().get("tuned", {}))
