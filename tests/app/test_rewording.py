"""No message names a flag, and each names a control that the page has."""

import ast
import re
from dataclasses import fields
from pathlib import Path

import pytest

import workup
from tests.app.support import FLAG
from workup.app import rewording
from workup.app.controls import CONTROLS, WITHHELD
from workup.app.rewording import Rewording
from workup.cli import COMMANDS
from workup.core.options import Options
from workup.core.options.base import flag

FRAMES = ["{} is wrong.", "Add {} COL.", "Give {} 'a b', or leave out {}.", "Use it ({}).", "{}: x"]


def texts(node):
    """Every string of the source that is no docstring, with `x` for what it is filled with."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
    elif isinstance(node, ast.Constant):
        yield str(node.value)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


@pytest.fixture(scope="module")
def messages():
    root = Path(workup.__file__).parent
    paths = [p for p in root.rglob("*.py") if p.relative_to(root).parts[0] not in ("app", "cli")]
    return [text for path in paths for text in texts(ast.parse(path.read_bytes()))]


@pytest.mark.parametrize("name", [f.name for f in fields(Options) if f.name not in WITHHELD])
def test_every_option_leads_to_a_control(name):
    for frame in FRAMES:
        pieces = Rewording().pieces(frame.replace("{}", flag(name)))
        links = [piece for piece in pieces if isinstance(piece, dict)]
        assert len(links) == frame.count("{}")
        assert {link["step"] for link in links} == {CONTROLS[name].step}


def test_no_flag_of_any_command_gets_through(command):
    flags = {f for name in COMMANDS for f in re.findall(r"--[a-z-]+", command(name, "--help").out)}
    assert {"--target", "--trust", "--no-browser"} <= flags
    said = [Rewording().text(frame.replace("{}", each)) for each in flags for frame in FRAMES]
    assert list(filter(FLAG.search, said)) == []


def test_no_message_of_the_source_keeps_a_flag(messages):
    flagged = [text for text in messages if FLAG.search(text) and "var(--" not in text]
    assert len(flagged) > 100
    assert list(filter(FLAG.search, map(Rewording().text, flagged))) == []


def test_every_phrase_that_is_reworded_is_still_said(messages):
    """Otherwise its message has changed, and may now read oddly in the app."""
    whole = "\n".join([*messages, *(control.help for control in CONTROLS.values())])
    for phrase, instead in rewording.PHRASES.items():
        assert phrase in whole
        whole = whole.replace(phrase, instead)


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        (
            "If it is known, add --keep los.",
            "If it is known, tick “Known when you predict” for los.",
        ),
        ("If they are real, add --keep bmi.", "If they are real, tick “Use as it is” for bmi."),
        ("If not, add --drop 'a b'.", "If not, untick “Known when you predict” for a b."),
        ("Add --missing y=9 to go on.", "Fill in “Missing codes” for y (9) to go on."),
        ("Or add '--units.follow up' UNIT.", "Or fill in “Unit” for follow up."),
        ("Then try --horizon 2.5.", "Then enter “2.5” under “Horizon”."),
        ("--subgroup names the outcome.", "“Subgroups” names the outcome."),
        ("Leave out --sheet.", "Clear “Sheet”."),
        ("A range such as 1--2, or pre--op.", "A range such as 1--2, or pre--op."),
    ],
)
def test_a_sentence_says_what_to_do_on_the_page(message, wanted):
    assert Rewording(set_aside={"los"}).text(message) == wanted


def test_a_page_keeps_its_code_and_its_escaping():
    kept = "<style>a { color: var(--blue) }</style><pre>workup run --config c</pre>"
    page = Rewording().page(f"{kept}<p>Add --keep &#39;&lt;b&gt;&#39;.</p>")
    assert page == f"{kept}<p>Tick “Use as it is” for &lt;b&gt;.</p>"
