"""What the models are called."""

from collections import Counter
from collections.abc import Iterable

from workup.core.protocols import Learner
from workup.core.words import capital, counted, listing
from workup.models.family import FamilyLearner
from workup.models.vote import Vote
from workup.studies.setup import Setup

EPONYMS = ("Cox ",)
SHORT_NAME = "Short name"
"""The heading of the names that options take, which a paper leaves out."""


def title(learner: Learner) -> str:
    if isinstance(learner, Vote):
        members = ", ".join(member.name for member in learner.members)
        return f"{'Hard' if learner.hard else 'Soft'} vote of {members}"
    if isinstance(learner, FamilyLearner):
        return learner.family.title
    return "A neural network" if learner.stacks else "Your own pipeline"


def in_words(learner: Learner) -> str:
    """A model's name within a sentence: "a random forest"."""
    if isinstance(learner, Vote):
        kind = "a majority vote" if learner.hard else "an average"
        return f"{kind} of {listing(map(in_words, learner.members))}"
    name = title(learner)
    is_plain = name.partition(" ")[0][1:].islower() or name.startswith("A ")
    if is_plain and not name.startswith(EPONYMS):
        name = name[0].lower() + name[1:]
    things = ("classifier", "discriminant", "machine", "tree", "forest", "perceptron")
    return f"a {name}" if name.endswith(things) else name


def method(learner: Learner) -> str:
    """A model's name in a figure: short, in words, and fit for print."""
    return method_named(title(learner))


def method_named(text: str) -> str:
    """The same from its `title`, which is all that a saved model keeps."""
    kind, is_vote, members = text.partition(" vote of ")
    if is_vote:
        count = counted(len(members.split(", ")), "model")
        return f"{'Majority vote' if kind == 'Hard' else 'Average'} of {count}"
    return capital(text.removeprefix("A ").replace("Your own", "Custom"))


def methods(learners: Iterable[Learner]) -> dict[str, str]:
    """By their short names, which also tell apart those of one method."""
    found = {learner.name: method(learner) for learner in learners}
    counts = Counter(found.values())
    return {name: own if counts[own] == 1 else f"{own} ({name})" for name, own in found.items()}


def methods_in(setup: Setup) -> dict[str, str]:
    """Of every model of a run, for its tables and legends."""
    return methods(setup.candidates.plain.values())
