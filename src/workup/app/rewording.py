"""Messages are written for the command line. Here each flag in one becomes its control."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from workup.app.controls import CONTROLS, Control
from workup.core.options.base import flag
from workup.core.shell import split
from workup.core.words import capital
from workup.report.card import HOW_TO_CONFIRM

Piece = str | dict[str, str]
"""Text, or a link: its `text`, the `control` and `step` that it leads to, and any `column`."""

OF_THE_OUTCOME = ("outcome_kind", "positive", "competing", "censored", "followup", "horizon")
PHRASES = {
    HOW_TO_CONFIRM: "No check can tell when a value becomes known. To confirm the predictors, go "
    "through the ticks under --known, and press the button below them.",
    "a run lists the cells under private/": "see --odd-cells",
    "workup check --write-dictionary FILE": "--write-dictionary",
    "Mend or remove that row.": "Remove that row under --known.",
    "Repeat --include for each rule.": "Add one rule at a time.",
    "by repeating --positive": "by ticking several under --positive",
    " and no --outcome-kind": " and choose “Time to an event” under --outcome-kind",
    ", or two dates as --followup START,END": ", with one column or two dates",
    "Leave out --no-recalibrate": "Set --recalibrate back to its default",
    "run: workup explain model.workup TABLE --row N": "use --score.",
    "workup validate MODEL TABLE --update": "add --update under --validate",
    " with --decimal . or --decimal ,": " under --decimal.",
    " with --drop": " by unticking --known",
    ", or --keep": ", or add --keep",
    "workup predict": "--score",
    "workup serve": "workup",
    "Send it in parts, or use --score.": "Split it, or remove what you do not need.",
    "Split it, or use --score.": "Split it.",
    "workup validate": "--validate",
    "workup synthesize": "--synthesize",
    "; repeat it for more": "",
}
_WITHOUT_CONTROL = {"out": "folder", "training": "the training table", "config": "the settings"}
_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'"]*[^\s'".,;:)])+|[.,](?= or|$)"""
_FLAG = re.compile(
    r"(?:\b(?P<verb>(?i:add|give|give only|use|try|leave out)) |(?P<lead>\b(?:as in|with|under) ))?"
    r"""(?<![\w'"-])(?P<quote>['"])?--(?P<name>[a-z]+(?:-[a-z]+)*)(?![\w-])"""
    r"(?:\.(?P<column>(?(quote)(?:(?!(?P=quote)).)+|\w[^\s,;]*)))?(?(quote)(?P=quote))"
    rf"(?: (?P<value>(?!--)(?:{_WORD})))?"
)
_SECOND_FLAG = re.compile(rf"(\b(?i:add|use) --[a-z-]+ (?:{_WORD})) (?=--)")
_PLACEHOLDER = re.compile(r"COL|NAME|FILE|UNIT|T|N|START,END|a,b")
_PROSE = {"to", "and", "or", "if", "only", "too", "out", "for", "records", "which", "with", "under"}
_WAY = re.compile(r"\n(.+):\n  (workup run .*)")
_PASSED = re.compile(r"(<(?:script|style|pre|code)\b.*?</(?:script|style|pre|code)>|<[^>]*>)", re.S)


@dataclass(frozen=True)
class Rewording:
    """
    Examples
    --------
    >>> Rewording().text("If not, add --drop lactate.")
    'If not, untick “Known when you predict” for lactate.'
    """

    set_aside: Collection[str] = ()
    """The columns that are no predictors. A tick restores one, where the flag is --keep."""
    is_after_run: bool = False
    """The last step has controls of its own for some options, such as the sheet."""
    is_elsewhere: bool = False
    """The message stands on a page without the controls, so it says where they are."""

    def pieces(self, message: str) -> list[Piece]:
        for phrase, instead in PHRASES.items():
            message = message.replace(phrase, instead)
        message = _SECOND_FLAG.sub(r"\1 and use ", message)
        message, found, end = _WAY.sub("", message), list[Piece](), 0
        for mention in _FLAG.finditer(message):
            found += [message[end : mention.start()], mention["lead"] or "", *self._said(mention)]
            end = mention.end()
        return [piece for piece in (*found, message[end:]) if piece]

    def text(self, message: str) -> str:
        return "".join(p if isinstance(p, str) else p["text"] for p in self.pieces(message))

    def page(self, markup: str) -> str:
        """Code that a page quotes stays as it is."""
        parts = _PASSED.split(markup)
        for place in range(0, len(parts), 2):
            if (said := self.text(text := html.unescape(parts[place]))) != text:
                parts[place] = html.escape(said)
        return "".join(parts)

    def _said(self, mention: re.Match[str]) -> list[Piece]:
        name, verb = mention["name"].replace("-", "_"), mention["verb"] or ""
        value, rest = _value(mention)
        if name == "keep" and (value in self.set_aside or not value):
            name = "known"
        names = [f"use.{name}", name] if self.is_after_run else [name, f"use.{name}"]
        if (key := next((each for each in names if each in CONTROLS), None)) is None:
            words = _WITHOUT_CONTROL.get(name, name.replace("_", " "))
            return [" ".join(filter(None, [verb, words, value])), rest]
        control = CONTROLS[key]
        link = {"text": f"“{control.label}”", "control": control.same_as or key}
        link["step"] = control.step
        if control.verb:
            column, _, value = (mention["column"] or value).partition("=")
            before, after = _of_a_column(control, verb, column, value)
            link["column"] = column
        else:
            shown = capital(value) if name == "outcome_kind" else value
            before, after = _of_an_option(control, verb, shown)
        if self.is_elsewhere:
            after += f" in the app’s step “{capital(control.step)}”"
        return [capital(before) if verb[:1].isupper() else before, link, after + rest]


def _value(mention: re.Match[str]) -> tuple[str, str]:
    """What is given to the flag, and else the word that follows it as part of the sentence."""
    word = mention["value"] or ""
    if not word or _PLACEHOLDER.fullmatch(word):
        return "", ""
    is_given = mention["lead"] or (mention["verb"] or "leave out").lower() != "leave out"
    if not is_given or word in _PROSE:
        return "", f" {word}"
    return "".join(split(word)) if word[0] in "'\"" else word, ""


def _of_a_column(control: Control, verb: str, column: str, value: str) -> tuple[str, str]:
    after = f" for {column}" if column else ""
    return f"{control.verb} " if verb else "", after + (
        f" ({value})" if value not in ("", "VALUE") else ""
    )


def _of_an_option(control: Control, verb: str, value: str) -> tuple[str, str]:
    if not verb:
        return "", f": {value}" if value else ""
    if verb.lower() == "leave out":
        return "clear ", ""
    if value and control.widget in ("text", "number", "list") and control != CONTROLS["positive"]:
        return f"enter “{value}” under ", ""
    if value:
        return f"choose “{value}” under ", ""
    return {"tick": "tick ", "own": "use "}.get(control.widget, "set "), ""


def ways(advice: str) -> Iterator[dict[str, Any]]:
    """Where a message offers whole commands to choose from: what each means, and its options."""
    names = {flag(name): name for name in (*OF_THE_OUTCOME, "keep")}
    for meaning, command in _WAY.findall(advice):
        given: dict[str, list[str]] = {name: [] for name in names.values()}
        for word, value in pairwise(split(command)):
            if word in names:
                given[names[word]] += value.split(",") if word == "--followup" else [value]
        kind = "".join(given["outcome_kind"]) or None
        yield {"meaning": meaning, "options": {**given, "outcome_kind": kind}}
