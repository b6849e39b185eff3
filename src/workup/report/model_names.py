"""What a paper calls the models: their methods, in words."""

from collections import Counter
from collections.abc import Iterable, Mapping

from workup.core.protocols import Learner
from workup.core.words import listing
from workup.models.vote import Vote
from workup.report.learners import in_words, title

MOST = 40
NULL_MODEL = "dummy"


class ModelNames:
    """`names["rf"]` is "a random forest". Models of one method keep their short names too."""

    def __init__(self, learners: Mapping[str, Learner]) -> None:
        self._learners = learners
        self._uses = Counter(map(_brief, learners.values()))

    @classmethod
    def of(cls, learner: Learner) -> str:
        return cls({learner.name: learner}).described(learner.name)

    def __getitem__(self, name: str) -> str:
        brief = _brief(self._learners[name])
        return f"{brief} ({name})" if self._uses[brief] > 1 else brief

    def described(self, name: str) -> str:
        """With the members of an ensemble."""
        if not isinstance(learner := self._learners[name], Vote):
            return self[name]
        return f"{self[name].replace('the', 'an', 1)} ({_ours(in_words(learner))})"

    def listing(self, names: Iterable[str]) -> str:
        return listing((self[name] for name in names), MOST)


def _brief(learner: Learner) -> str:
    if isinstance(learner, Vote):
        return "the ensemble"
    if learner.name == NULL_MODEL:
        return f"a null model ({title(learner).lower()})"
    return _ours(in_words(learner))


def _ours(words: str) -> str:
    return words.replace("your own", "our own")
