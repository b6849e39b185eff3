"""The vote: a weighted mean of other learners' risks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.protocols import Blend, Failure, Fitted, Job, Learner
from workup.models.family import Encoded
from workup.models.imputation import Filled


def _tally(predicted: Sequence[Floats], weights: Sequence[float], hard: bool) -> Floats:
    if hard:
        predicted = [np.eye(own.shape[1])[own.argmax(axis=1)] for own in predicted]
    total = sum(weight * own for weight, own in zip(weights, predicted, strict=True))
    return np.asarray(total / sum(weights))


@dataclass(frozen=True, eq=False)
class Voters(Fitted):
    members: tuple[Fitted, ...]
    weights: tuple[float, ...]
    hard: bool

    def predict(self, x: Floats) -> Floats:
        """On a wide table encoding costs more than the members do, so they share it."""
        encoded: dict[bytes, Filled] = {}

        def of(member: Fitted) -> Floats:
            if not isinstance(member, Encoded) or not member.may_share_rows:
                return member.predict(x)
            if (key := member.encoder.content) not in encoded:
                encoded[key] = member.encoder.filled(x)
            return member.of_filled(encoded[key])

        return _tally(list(map(of, self.members)), self.weights, self.hard)

    def importances(self) -> Floats | None:
        shares = [member.importances() for member in self.members]
        known = [share for share in shares if share is not None]
        return (
            np.average(known, axis=0, weights=self.weights) if len(known) == len(shares) else None
        )


@dataclass(frozen=True)
class Vote(Blend):
    """A hard vote's risk is the weighted share of members that find the class likeliest."""

    voters: tuple[Learner, ...]
    weights: tuple[float, ...]
    hard: bool = False
    name: str = "vote"
    stacks = False

    @property
    def members(self) -> tuple[Learner, ...]:
        return self.voters

    def combine(self, predicted: Sequence[Floats]) -> Floats:
        return _tally(predicted, self.weights, self.hard)

    def seconds(self, rows: int, columns: int) -> float:
        return sum(member.seconds(rows, columns) for member in self.voters)

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        by_member = [member.fit_many(jobs) for member in self.voters]
        return [self.assemble(fitted) for fitted in zip(*by_member, strict=True)]

    def assemble(self, fitted: Sequence[Fitted | Failure]) -> Fitted | Failure:
        members = []
        for learner, model in zip(self.voters, fitted, strict=True):
            if isinstance(model, Failure):
                return Failure(f"its member {learner.name}: {model.cause}")
            members.append(model)
        return Voters(tuple(members), self.weights, self.hard)


def each(learner: Learner, wrap: Callable[[Learner], Learner]) -> Learner:
    """`wrap(learner)`; for a vote, the vote of its wrapped members, which still costs no fit."""
    if isinstance(learner, Vote):
        return replace(learner, voters=tuple(each(member, wrap) for member in learner.voters))
    return wrap(learner)
