"""The many ways of writing one word, or nothing."""

import re
import unicodedata
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

_BLANKS = frozenset(
    {"", "?", "??", "???", "-", "--", "---", "–", "—", "*", "na", "n/a", "n.a", "nan", "nat"}
    | {"null", "\\n", "missing", "not available", "not recorded", "not reported", "'--"}
    | {"not measured", "no data", "#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!"}
    | {"#name?", "#nv", "k.a", "not_available", "not_recorded", "not_reported"}
)

UNKNOWNS = frozenset(
    {"unknown", "unk", "not known", "not done", "nd", "n.d", "nr", "pending", "unbekannt", "n.b"}
    | {"inconnu", "desconocido", "desconhecido", "sconosciuto", "onbekend", "неизвестно", "不详"}
    | {"not applicable", "not evaluated", "not assessed", "not performed", "not tested"}
    | {"not collected", "not specified", "not provided", "unavailable", "ignorado", "ns/nc"}
)
"""These are gaps among numbers, and categories like any other among words."""

_PLACEHOLDERS = (_BLANKS - {"-", "–"}) | UNKNOWNS | {"blank", "empty", "discrepancy"}
GAPS = _BLANKS | {
    f"{left}{word}{right}" for word in _PLACEHOLDERS for left, right in ("[]", "()", "<>", "{}")
}
"""Folded cells that mean "not measured" in any column. Brackets, as in [Unknown], show that a word
is the database's own placeholder and no answer."""

NO_ANSWER = re.compile(
    r"\brefus(ed|al)|declined to|n.?t know|not sure|no answer|\bmissing|lost to follow"
    r"|not (applic|asked|stated|assessed|evalu)|^ltfu$|^declined$|prefer not to"
    r"|\bn(o|ão|on) (sabe|sa|so|respon[ds]\w+|contesta|aplica|se aplica)\b|ne sai[st] pas"
    r"|weiss nicht|keine angabe|weet (het )?niet"
)
"""In a folded value label or outcome: that there is no value."""

YES = frozenset(
    {"yes", "y", "true", "t", "1", "positive", "pos", "+", "checked", "ja", "oui", "si", "sí", "sì"}
    | {"sim", "tak", "evet", "да", "是", "wahr", "vrai", "verdadero", "vero", "positiv", "positivo"}
)
NO = frozenset(
    {"no", "n", "false", "f", "0", "negative", "neg", "unchecked", "nein", "nee", "nej", "non"}
    | {"não", "nie", "hay\u0131r", "нет", "否", "falsch", "faux", "falso", "negativ", "negativo"}
)
SYNONYMS = (
    (NO, YES),
    (
        frozenset({"female", "f", "woman", "women", "w", "weiblich", "femme", "femenino"}),
        frozenset({"male", "m", "man", "men", "männlich", "homme", "masculino"}),
    ),
)
"""Pairs of categories, each with its spellings."""

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u2060\ufeff]")
_NUMBER = re.compile(r"[+-]?\d{1,15}(?:\.\d+|,\d{1,2})?(?:e[+-]?\d{1,2})?", re.ASCII)
SPELLED_CODE = r"0\d{3,}(?:\.\d+)?|\d{3,}\.\d+0"
_SPELLED_CODE = re.compile(SPELLED_CODE, re.ASCII)
_GENOTYPE = re.compile(r"([a-hj-z])\1", re.IGNORECASE)


def tidy(text: str) -> str:
    """Without stray spaces and invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The same for any letter case, character width or closing full stop."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().rstrip(".")


def key(text: str) -> str:
    """The same for all spellings of a category: 1.0 is 1, but the genotype Aa is not AA."""
    if _GENOTYPE.fullmatch(text.strip()):
        return text.strip()
    folded = fold(text)
    return as_text(float(folded.replace(",", "."))) if _NUMBER.fullmatch(folded) else folded


def code_key(text: str) -> str:
    """Like `key`, but zeros count in a long code: 0117 is not 117, and 345.10 is not 345.1."""
    return text.strip() if _SPELLED_CODE.fullmatch(text.strip()) else key(text)


def says_no_value(folded: str) -> bool:
    return folded in GAPS or folded in UNKNOWNS or bool(NO_ANSWER.search(folded))


def as_text(value: object) -> str:
    """A cell of a workbook, a frame or a record, as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value + 0).removesuffix(".0")
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        return as_text(value / timedelta(days=1))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
