"""The manual is true: its examples run, its links lead somewhere, and it names every option."""

import re
import shlex
import shutil
from dataclasses import fields
from pathlib import Path

import pytest

from tests.simulate import patients
from workup.core.options import Options
from workup.core.options.base import flag
from workup.models.catalogue import FAMILIES

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLES = [
    pytest.param(language, code, id=f"{path.stem}-{position}")
    for path, text in PAGES.items()
    for position, (language, code) in enumerate(
        re.findall(r"^```(sh|python|toml)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    )
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(language, code, finished, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("workup.api.run.cpu_count", lambda: 1)
    shutil.copy(finished.table, "patients.csv")
    shutil.copytree(finished.folder, "results", ignore=shutil.ignore_patterns("cache"))
    patients(20, seed=9).drop(columns="outcome").to_csv("new.csv", index=False)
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


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[path])
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_every_option_and_setting_is_in_the_reference():
    reference, models = PAGES[ROOT / "docs/reference.md"], PAGES[ROOT / "docs/models.md"]
    assert [f.name for f in fields(Options) if f"`{flag(f.name)}" not in reference] == []
    for name, family in FAMILIES.items():
        row = next(line for line in models.splitlines() if f"`{name}`" in line.partition(" | ")[0])
        assert all(f"`{setting}`" in row for setting in family.defaults)
