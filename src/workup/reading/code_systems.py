"""Classifications of diseases, drugs and operations, in which a code's start names its group."""

import re
from bisect import bisect_right

from workup.reading.spelling import fold

SYSTEMS = ICD10, ICD9, ATC, OPCS = "icd-10", "icd-9", "atc", "opcs"

_CHAPTERS = (
    # The name, then the first category in ICD-10 and in ICD-9.
    ("Infectious diseases", "a00", "001"),
    ("Neoplasms", "c00", "140"),
    ("Blood diseases", "d50", "280"),
    ("Endocrine and metabolic diseases", "e00", "240"),
    ("Mental disorders", "f00", "290"),
    ("Nervous diseases", "g00", "320"),
    ("Eye diseases", "h00", "360"),
    ("Ear diseases", "h60", "380"),
    ("Circulatory diseases", "i00", "390"),
    ("Respiratory diseases", "j00", "460"),
    ("Digestive diseases", "k00", "520"),
    ("Skin diseases", "l00", "680"),
    ("Musculoskeletal diseases", "m00", "710"),
    ("Genitourinary diseases", "n00", "580"),
    ("Pregnancy and childbirth", "o00", "630"),
    ("Perinatal conditions", "p00", "760"),
    ("Congenital anomalies", "q00", "740"),
    ("Symptoms and signs", "r00", "780"),
    ("Injury and poisoning", "s00", "800"),
    ("Codes for special purposes", "u00", ""),
    ("External causes", "v00", "e000"),
    ("Contact with health services", "z00", "v00"),
)
"""ICD-9 has one chapter for the nerves, the eye and the ear. It is split as in ICD-10, so that a
column can hold both."""
_STARTS = {
    ICD10: sorted((start, name) for name, start, _ in _CHAPTERS),
    ICD9: sorted((start, name) for name, _, start in _CHAPTERS if start),
}
_FORMS = {
    ICD10: re.compile(r"([a-z]\d[\dab])\.?([\da-z]{0,4})"),
    ICD9: re.compile(r"(?!0+$)(\d{3}|\d{1,2}(?=\.|$)|v\d\d|e\d{3})\.?(\d{0,2})"),
}
_ATC = re.compile(r"[abcdghjlmnprsv]\d\d(?:[a-z](?:[a-z](?:\d\d)?)?)?")
_NO_CODE = re.compile(r"\d\d?|9+")
"""Beside ICD-10, these stand for none or unknown, and are not from ICD-9."""
_AFTER = re.compile(r"(?:[ :-]+[^\W\d]{2}.*|[†*+!.-]+)$")
"""The name of the disease, or a dagger or an asterisk."""


def bare(cell: str) -> str:
    return _AFTER.sub("", fold(cell))


def lineage(cell: str, system: str) -> tuple[str, ...]:
    """A code in its usual form, then ever wider groups. Empty for a cell that is no code.

    I210 gives I21.0, I21 and the chapter. Either revision of ICD also reads the other's codes.
    """
    code = bare(cell)
    if system == ATC:
        if not _ATC.fullmatch(code):
            return ()
        groups = (code[:length].upper() for length in (7, 5, 4, 3))
        return (*dict.fromkeys(groups), f"ATC group {code[0].upper()}")
    if system == OPCS:
        line = lineage(cell, ICD10) if _FORMS[ICD10].fullmatch(code) else ()
        return (*line[:-1], f"Chapter {code[0].upper()}") if line else ()
    if system == ICD10 and _NO_CODE.fullmatch(code):
        return ()
    for revision in (system, ICD9 if system == ICD10 else ICD10):
        if found := _FORMS[revision].fullmatch(code):
            category, detail = found[1].zfill(3), found[2]
            starts = _STARTS[revision]
            chapter = starts[max(bisect_right(starts, category, key=lambda s: s[0]) - 1, 0)][1]
            groups = (f"{category}.{part}".rstrip(".").upper() for part in (detail, detail[:1], ""))
            return (*dict.fromkeys(groups), chapter)
    return ()


def written_in(code: str) -> str:
    """The system whose form a `bare` code has; empty for none. E and V codes count as ICD-10."""
    if len(code) > 4 and code[3:5].isalpha() and _ATC.fullmatch(code):
        return ATC
    return next((system for system, form in _FORMS.items() if form.fullmatch(code)), "")
