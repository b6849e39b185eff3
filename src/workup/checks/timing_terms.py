"""A name in the plain English words that the checks of timing know."""

import re

from workup.checks.labels import plain
from workup.reading import names

_MISREAD = {
    r"(?-i:mRS)": "Mrs",
    r"eq[\W_]?5[\W_]?d([\W_]?[35]l)?": " euroqol ",
    r"(sf|aqol|chu)[\W_]?[4-9]d(?![a-z])": r" \1 utility ",
}
"""Terms that splitting at capitals and digits would break. The 5D of EQ-5D is not five days."""

_SYNONYMS = {
    "to": r"\b(from|since|between) .*?\b(to|until|till|and)\b",
    "death by": r"\b(death|died|dead|expired) (before|prior to)\b",
    "post": r"\bfrom baseline\b",
}
_PATTERNS = [(re.compile(pattern), f" {word} ") for word, pattern in _SYNONYMS.items()]


def plain_words(text: str) -> list[str]:
    """Without accents. In "days from entry to death", where the count starts is of no account."""
    for term, meaning in _MISREAD.items():
        text = re.sub(term, meaning, text, flags=re.IGNORECASE)
    text = " ".join(names.words(text))
    text = text if text.isascii() else plain(text)
    for pattern, word in _PATTERNS:
        text = pattern.sub(word, text)
    return text.split()
