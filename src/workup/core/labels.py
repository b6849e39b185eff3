"""What a reader calls the columns. Options, files and programs keep to their names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from workup.core.findings import Finding
from workup.core.words import listing

_NOUN = re.compile(r"\b(the|an?|no|each|every|one|this|its|their|some|any) $", re.IGNORECASE)
"""What follows is a word of the sentence, even where a column is called `outcome` or `time`."""
_OPENS = re.compile(r"(^|[:,] |\b(and|in|of|by|with|without) )$", re.IGNORECASE)
_CLOSES = re.compile(r"$|[.,:;)]| \(| and ")


def with_name(label: str, name: str) -> str:
    """'Lactate [lac]', for a reader who may have to type the name."""
    if not label or label == name:
        return name
    return label if label.endswith(f" [{name}]") else f"{label} [{name}]"


def told_apart(labels: Mapping[str, str]) -> dict[str, str]:
    """By name, each label on one line. One that another column goes by as well gets its name."""
    tidy = {name: " ".join(label.split()) for name, label in labels.items()}
    uses = Counter((label or name).casefold() for name, label in tidy.items())
    return {
        name: with_name(label, name) if label and uses[label.casefold()] > 1 else label
        for name, label in tidy.items()
    }


@dataclass(frozen=True)
class Labels:
    """`labels["lac"]` is "Lactate". A column that has no label goes by its name."""

    by_name: Mapping[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self.by_name.get(name) or name

    def with_name(self, name: str) -> str:
        return with_name(self[name], name)

    def listing(self, names: Iterable[str], most: int = 8) -> str:
        """Labels that hold commas are parted by semicolons."""
        labels = [self[name] for name in names]
        return listing(labels, most, "; " if any(", " in label for label in labels) else ", ")

    def finding(self, finding: Finding) -> Finding:
        """With "Label [name]" where its message names its columns. The advice keeps the names."""
        message = finding.message
        names = sorted((n for n in finding.columns if n in message), key=len, reverse=True)
        if all(self[name] == name for name in names):
            return finding
        told = [self.with_name(name) for name in names if self[name] != name]
        pattern = "|".join(map(re.escape, [*told, *names]))
        mentions = list(re.finditer(rf"(?<![\w-])(?:{pattern})(?![\w-])", message))
        best = {m[0]: m for m in sorted(mentions, key=_clarity) if _clarity(m) >= 0}
        for name, found in sorted(best.items(), key=lambda item: -item[1].start()):
            if name in names and self.with_name(name) not in best:
                message = message[: found.start()] + self.with_name(name) + message[found.end() :]
        return replace(finding, message=message)


def _clarity(mention: re.Match[str]) -> int:
    """How surely a word stands for the column of that name; negative where it does not."""
    before, after = mention.string[: mention.start()], mention.string[mention.end() :]
    if _NOUN.search(before):
        return -1
    return bool(_OPENS.search(before)) + bool(_CLOSES.match(after))
