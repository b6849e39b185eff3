"""The manual is true: its examples run, its links lead somewhere, and it names every option."""

import doctest
import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest

import workup
from tests.simulate import patients
from tests.studies.test_papers_sources import made_up
from workup.cli import COMMANDS
from workup.corruptions import Corruption
from workup.explain.forest import forest_shapley
from workup.explain.shapley import shapley
from workup.outcomes.classes.catalogue import FAMILIES
from workup.serve import create_app
from workup.studies.papers.arms import PaperEffort
from workup.studies.papers.sources import SOURCES

TINY = PaperEffort("quick", splits=2, repeats=1, bert=False, tunes=False)
ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "docs/reference"
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
PUBLIC = [
    *(getattr(workup, name) for name in workup.__all__),
    create_app,
    shapley,
    forest_shapley,
    Corruption,
]
EXAMPLES = [
    pytest.param(language, code, id=f"{path.stem}-{position}")
    for path, text in PAGES.items()
    for position, (language, code) in enumerate(
        re.findall(r"^```(sh|python|toml)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    )
]


@pytest.fixture
def _examples_files(finished, tmp_path, monkeypatch, undrawn):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("workup.api.run.cpu_count", lambda: 1)
    monkeypatch.setattr("workup.api.reproduce.PAPER_EFFORTS", {"quick": TINY})
    shutil.copy(finished.table, "patients.csv")
    shutil.copytree(finished.folder, "results", ignore=shutil.ignore_patterns("cache"))
    patients(20, seed=9).drop(columns="outcome").to_csv("new.csv", index=False)
    patients(100, seed=8).to_csv("later.csv", index=False)
    Path("public").mkdir()
    made_up("fertility").to_csv(Path("public", SOURCES["fertility"].file), index=False)


@pytest.mark.usefixtures("_examples_files")
@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_a_public_name_explains_its_parameters_and_its_example_runs(public):
    text = inspect.getdoc(public)
    if inspect.isfunction(public):
        explained = " ".join(re.findall(r"(?m)^[\w*, ]+$(?=\n    )", text))
        assert {*inspect.signature(public).parameters} <= {*re.findall(r"\w+", explained)}
    example = doctest.DocTestParser().get_doctest(
        text, {"workup": workup, public.__name__: public}, "", None, 0
    )
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried
    assert not failed


@pytest.mark.usefixtures("_examples_files")
@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(language, code, command):
    if language == "python":
        exec(code, {"__name__": "example"})
        return
    if language == "toml":
        Path("example.toml").write_text(code)
        code = "workup run --config example.toml"
    for line in code.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        done = command(*arguments)
        assert (program, done.status) == ("workup", 0), done.err


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        target = (path.parent / name).resolve() if name else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    linked = {index.parent / name for name in re.findall(r"\]\(([^)#]+)", PAGES[index])}
    assert {path for path in PAGES if path.parent != ROOT} - linked == {index}


def test_every_finding_is_in_the_reference():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("src/workup/**/*.py"))
    found = re.findall(r'Finding\(\s*"([a-z-]+)"|"([a-z-]+)": \(\s*"(?:warning|note)"', source)
    listed = " ".join(re.findall(r"(?m)^\|([^|]*)", PAGES[REFERENCE / "findings.md"]))
    assert len(found) > 25
    assert [code for code in map("".join, found) if f"`{code}`" not in listed] == []


def test_every_command_option_and_python_name_is_in_the_reference(command):
    reference = PAGES[REFERENCE / "commands.md"] + PAGES[REFERENCE / "python.md"]
    wanted = [f"workup.{name}" for name in workup.__all__]
    for name in COMMANDS:
        wanted += [name, *re.findall(r"(?m)^\W[ *]+(--[a-z-]+)", command(name, "--help").out)]
    assert "--factor" in wanted
    assert [name for name in wanted if not re.search(rf"`{name}[` (]", reference)] == []


def test_every_setting_is_in_the_catalogue():
    models = PAGES[REFERENCE / "models.md"]
    for name, family in FAMILIES.items():
        row = next(line for line in models.splitlines() if f"`{name}`" in line.partition(" | ")[0])
        assert all(f"`{setting}`" in row for setting in family.defaults)


@pytest.mark.parametrize(
    ("page", "first"), [("stress", "`tolerances`"), ("explanations", "`importance`")]
)
def test_a_result_has_the_parts_that_its_page_lists(page, first, finished):
    rows = PAGES[REFERENCE / f"{page}.md"].partition(f"\n| {first} |")[2].partition("\n\n")[0]
    names = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\|([^|]*)", rows)))
    assert len(names) > 4
    assert [name for name in names if not hasattr(getattr(finished.result, page), name)] == []
