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
_IN_REASON = re.compile(r"\(([^()]*(,|\b(and|by|needs|of|or|plus|with)) )?$")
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
class ColumnLabels:
    """`labels["lac"]` is "Lactate". A column that has no label goes by its name."""

    by_name: Mapping[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self.by_name.get(name) or name

    def with_name(self, name: str) -> str:
        return with_name(self[name], name)

    def listing(self, names: Iterable[str], most: int = 8) -> str:
        """ColumnLabels that hold commas are parted by semicolons."""
        labels = [self[name] for name in names]
        return listing(labels, most, "; " if any(", " in label for label in labels) else ", ")

    def finding(self, finding: Finding) -> Finding:
        """With "Label [name]" where its message names its columns. The advice keeps the names."""
        message = finding.message
        labelled = [name for name in self.by_name if self[name] != name and name in message]
        if not labelled:
            return finding
        # Longer texts come first, so that no name is found within another or within its label.
        texts = {*labelled, *map(self.with_name, labelled), *finding.columns}
        pattern = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
        mentions = list(re.finditer(rf"(?<![\w-])(?:{pattern})(?![\w-])", message))
        clearest = {m[0]: m for m in sorted(mentions, key=_clarity) if _clarity(m) >= 0}
        for mention in reversed(mentions):
            name = mention[0]
            is_own = name in finding.columns and self.with_name(name) not in clearest
            if (is_own and clearest.get(name) is mention) or _is_in_reason(mention):
                start, end = mention.span()
                message = message[:start] + self.with_name(name) + message[end:]
        return replace(finding, message=message)


def _is_in_reason(mention: re.Match[str]) -> bool:
    """As in "months (a copy of age)"."""
    before, after = mention.string[: mention.start()], mention.string[mention.end() :]
    return bool(_IN_REASON.search(before)) and after.startswith((")", ", ", " and ", " plus "))


def _clarity(mention: re.Match[str]) -> int:
    """How surely a word stands for the column of that name; negative where it does not."""
    before, after = mention.string[: mention.start()], mention.string[mention.end() :]
    if _NOUN.search(before):
        return -1
    return bool(_OPENS.search(before)) + bool(_CLOSES.match(after))
