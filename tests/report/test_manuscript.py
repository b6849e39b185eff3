"""paper/: what the manuscript and the supplement say, and what becomes of their files."""

import io
import re
import shutil
import subprocess
import zipfile
from itertools import pairwise

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import workup
from tests.report.papers import KINDS, REPORTS, paper_of, passages, run_of, table_of, text_of
from tests.runs import analysed
from tests.simulate import patients
from workup.api import validate as validating
from workup.api.analysis import Analysis
from workup.report.blocks import Figure, Table
from workup.report.manuscript.document import Blank, Document, Passage
from workup.report.manuscript.references import cited
from workup.report.manuscript.word import as_word
from workup.report.sections.tripod import ITEMS

QUICK = {"models": "lr", "studies": "compare", "effort": "quick", "jobs": 1}
OF_THE_TOOL = r"--[a-z]|\b([Yy]our?|lr|cox|dummy|gbc|rf|vote|saved model|nan)\b|\b95% interval"
every_report = pytest.mark.parametrize(
    ("command", "kind"), [(command, kind) for kind in KINDS for command in REPORTS]
)


def words_of(source):
    """Of a Word file, a line for each paragraph."""
    with zipfile.ZipFile(source) as parts:
        body = parts.read("word/document.xml").decode().replace("</w:p>", "\n")
    return re.sub("<[^>]+>", "", body).replace("\N{NO-BREAK SPACE}", " ")


def prose(report):
    """What the manuscript states, without its blanks and references."""
    said = (text for part, _, text in passages(paper_of(report).manuscript) if part != "References")
    return re.sub(r"\[.*?\]", "", "\n".join(said))


def first_authors(report):
    return {work.split()[0] for work in paper_of(report).manuscript.works}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("DrQuux")
    patients(200).to_csv(out / "table.csv", index=False)
    options = QUICK | {"studies": "compare,explain"}
    workup.run(out / "table.csv", "outcome", out=out / "results", **options)
    return out / "results"


@every_report
def test_tables_and_figures_are_cited_in_order_and_follow_their_citations(command, kind):
    paper = paper_of(REPORTS[command](kind))
    text = "\n".join(text for *_, text in passages(paper.manuscript))
    for word, own in (("table", paper.manuscript.tables), ("figure", paper.manuscript.figures)):
        numbers = dict.fromkeys(map(int, re.findall(rf"(?i)\b{word} (\d+)", text)))
        assert [*numbers] == list(range(1, len(own) + 1))
        assert own
    assert {"flow", "calibration"} <= {figure.name for figure in paper.manuscript.figures}
    supplementary = [int(number) for number in re.findall(r"table S(\d+)", text)]
    assert all(number <= len(paper.supplement.tables) for number in supplementary)
    assert not {t.name for t in paper.manuscript.tables} & {t.name for t in paper.supplement.tables}


@every_report
def test_it_reads_as_a_paper(command, kind):
    report = REPORTS[command](kind)
    paper, text = paper_of(report), prose(report)
    shown = [*paper.manuscript.tables, *paper.manuscript.figures]
    captions = " ".join(f"{block.title} {block.caption}" for block in shown)
    assert re.findall(OF_THE_TOOL, f"{text} {captions}") == []
    assert [f.code for f in report.findings if "-" in f.code and f.code in text] == []
    assert command == "run" or "within a fold" not in text
    extras = [e for e in paper.supplement.elements if isinstance(e, Table | Figure)]
    assert all(len(block.title.split()) > 1 and "?" not in block.title for block in extras)
    assert not re.search(r"--[a-z]|\byou\b|private/", " ".join(block.caption for block in extras))


def test_the_headings_are_in_the_order_of_the_checklist():
    paper = paper_of(run_of("two classes"))
    checklist = paper.supplement.tables[-1].data.set_index("Item")["Where it is reported"]
    assert [*checklist.index] == [*ITEMS]
    headings = dict.fromkeys(f"{part}: {head}" for part, head, _ in passages(paper.manuscript))
    body = checklist.drop(["1", "2"]).drop(index=checklist.filter(regex="^18").index)
    places = [[*headings].index(where) for where in body]
    assert places == sorted(places)


def test_what_only_the_authors_know_is_a_highlighted_blank(folder):
    paragraphs = docx.Document(folder / "paper/manuscript.docx").paragraphs
    for before, paragraph in pairwise(paragraphs):
        marked = [run.text for run in paragraph.runs if run.font.highlight_color]
        assert marked == re.findall(r"\[.*?\]", paragraph.text)
        if before.text in ("Background", "Ethical approval", "Interpretation", "Funding"):
            assert marked == [paragraph.text]


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        ("two classes", {"Vickers"}),
        ("three classes", {"Vickers", "Pate"}),
        ("a time", {"Vickers", "Cox", "McLernon", "Uno", "Grambsch"}),
        ("a number", {"Vovk"}),
        ("ordered classes", {"McCullagh"}),
    ],
)
def test_the_references_are_those_of_the_methods_used(kind, own):
    shared = {"Collins", "Riley", "van", "Tibshirani", "Tsamardinos", "Austin", "Steyerberg"}
    assert first_authors(run_of(kind)) - {"Rubin"} == own | shared | {"Pedregosa"}
    assert ("Rubin" in first_authors(run_of(kind))) == (
        "crp" in run_of(kind).regression.model.schema.names
    )
    works = " ".join(paper_of(run_of(kind)).manuscript.works)
    assert ("continuous outcomes" in works) == (kind == "a number") != ("Part II" in works)


def test_a_method_that_did_not_run_has_no_reference():
    assert first_authors(analysed(patients())) == {
        *("Collins", "Riley", "Austin", "Vickers", "Pedregosa")
    }
    assert "van Geloven" in " ".join(paper_of(run_of("competing events")).manuscript.works)


def test_citations_are_numbered_as_they_first_come():
    first = "We used extra trees, a random forest (Smith et al. 2001) and LightGBM."
    document = Document([Passage(tuple(cited(text))) for text in (first, "And a random forest.")])
    assert [text for *_, text in passages(document)][:2] == [
        "We used extra trees,1 a random forest2 and LightGBM.3",
        "And a random forest.2",
    ]
    assert [work.split()[0] for work in document.works] == ["Geurts", "Breiman", "Ke"]


def test_the_methods_state_what_workup_chose():
    table = patients(260)
    table.loc[:9, "glucose"], table.loc[10:19, "outcome"] = 0, None
    result = analysed(pd.concat([table, table[100:160]]), include=["age >= 40"])
    methods, results = text_of(result, "Methods"), text_of(result, "Results")
    for words in (
        "We included the rows with age >= 40.",
        "Rows that shared their patient were joined as one patient.",
        "Codes for “not measured” in glucose were read as missing.",
        "we set aside patient (identifier)",
        "Confirm that the leading predictors",
    ):
        assert words in methods
    kept = table[(table.age >= 40) & table.outcome.notna()]
    assert f"We analysed {len(kept)} patients" in results
    assert "(no outcome recorded)" in results


def test_the_abstract_says_when_there_is_no_signal():
    noise = patients().assign(outcome=np.random.default_rng(5).choice(["Yes", "No"], 300))
    result = analysed(noise)
    assert not result.model.card.signal
    abstract = text_of(result, "Abstract")
    assert "No predictive signal was shown" in abstract
    assert "should not be used in patient care" in abstract
    assert "nomogram" not in prose(result)
    assert "No predictive signal" not in text_of(run_of("two classes"), "Abstract")


def test_the_abstract_says_when_the_model_fell_elsewhere():
    elsewhere = patients(400, seed=1)
    elsewhere["glucose"] = elsewhere.glucose.to_numpy()[::-1]
    result = analysed(patients(600), external=elsewhere)
    assert "Performance fell at external validation" in text_of(result, "Abstract")
    assert "lower than the" in text_of(result, "Abstract")
    later = workup.validate(result.model, elsewhere)
    assert "Performance was lower than at development" in text_of(later, "Abstract")


def test_a_table_that_overlaps_the_training_one_is_not_called_a_validation():
    table = patients(200)
    result = analysed(table, external=pd.concat([table[:150], patients(3, seed=1)]))
    assert "this is not a validation" in text_of(result, "Abstract")
    assert "Development and internal validation" in prose(result)
    assert not any("external" in head for head in paper_of(result).manuscript.tables[-1].data)


def test_a_users_words_stay_as_they_are(tmp_path):
    names = {
        "glucose": "Do you take the saved model --daily? [yes] <w:b/> & \x07",
        "age": "a random forest",
        "bmi": "{{ 7 * 7 }} (table 9)",
    }
    table = patients(250).rename(columns=names)
    workup.run(table, "outcome", out=tmp_path, **QUICK | {"studies": "compare,explain"})
    question = "Do you take the saved model --daily? [yes] &lt;w:b/&gt; &amp;"
    manuscript = words_of(tmp_path / "paper/manuscript.docx")
    assert f"depended most on {question}" in manuscript
    assert names["bmi"] in manuscript
    assert "Breiman" not in manuscript
    assert f"leans most on {question}" in words_of(tmp_path / "paper/supplement.docx")


def test_a_long_table_moves_to_the_supplement():
    table = patients(300)
    table = table.join(
        pd.DataFrame(np.random.default_rng(0).normal(size=(300, 24))).add_prefix("v")
    )
    paper = paper_of(result := analysed(table))
    assert "characteristics" in [table.name for table in paper.supplement.tables]
    assert re.search(r"characteristics \(supplementary table S\d+\)", prose(result))


def test_each_figure_is_also_a_file_for_the_journal(folder):
    paper = folder / "paper"
    count = len(re.findall(r"(?m)^Figure \d+\.", words_of(paper / "manuscript.docx")))
    figures = {f"figure-{n}.{form}" for n in range(1, count + 1) for form in ("pdf", "png")}
    assert count == 6
    assert {path.name for path in paper.glob("[!.]*")} == {
        *figures,
        *("manuscript.docx", "supplement.docx"),
    }
    file = docx.Document(paper / "manuscript.docx")
    for number, shape in enumerate(file.element.xpath("//a:blip/@r:embed"), 1):
        picture = paper / f"figure-{number}.png"
        assert file.part.related_parts[shape].blob == picture.read_bytes()
        assert Image.open(picture).info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_neither_file_names_a_patient_or_a_folder(folder):
    for name in ("manuscript", "supplement"):
        with zipfile.ZipFile(folder / f"paper/{name}.docx") as parts:
            content = b"".join(map(parts.read, parts.namelist()))
        assert b"logistic regression" in content.lower()
        assert not re.search(rb"DrQuux|P0-\d{5}", content)


def test_a_document_is_the_same_file_whenever_it_is_written():
    written = as_word(Document([Passage(("Text", Blank("more")))]), {})
    dates = {part.date_time for part in zipfile.ZipFile(io.BytesIO(written)).infolist()}
    assert dates == {(1980, 1, 1, 0, 0, 0)}


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_both_and_counts_as_we_do(folder, tmp_path):
    files = sorted((folder / "paper").glob("*.docx"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "txt:Text (encoded):UTF8"]
    subprocess.run([*command, "--outdir", tmp_path, *files], check=True, timeout=300)
    for file in files:
        read = (tmp_path / f"{file.stem}.txt").read_text("utf-8-sig").replace("\xa0", " ")
        numbered = r"(?i)\b(?:table|figure) S?\d+"
        assert re.findall(numbered, read) == re.findall(numbered, words_of(file)) != []


def test_a_later_run_removes_the_figures_that_it_has_not(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "again")
    (mine := out / "paper/cover-letter.docx").write_text("Dear editor")
    workup.run(table_of("a number"), "outcome", out=out, **QUICK | {"models": "linear"})
    count = len(re.findall(r"(?m)^Figure \d+\.", words_of(out / "paper/manuscript.docx")))
    assert len(list(out.glob("paper/figure-*.png"))) == count < 6
    assert mine.exists()


@pytest.mark.parametrize("name", ["manuscript.docx", "supplement.docx", "figure-2.pdf"])
def test_an_edited_file_stops_a_run_before_any_work(folder, tmp_path, monkeypatch, name):
    out = shutil.copytree(folder, tmp_path / "again")
    (edited := out / "paper" / name).write_bytes(b"A week of writing")
    monkeypatch.setattr(Analysis, "run", lambda *_: pytest.fail("The work began."))
    with pytest.raises(workup.WorkupError, match=f"{name} exists.*changed since"):
        workup.run(patients(200), "outcome", out=out, **QUICK)
    assert edited.read_bytes() == b"A week of writing"


def test_validate_and_assess_write_a_paper_and_spare_an_edited_one(folder, tmp_path, monkeypatch):
    table, model = patients(150, seed=1), folder / "model.workup"
    workup.validate(model, table, out=tmp_path)
    assert "Validation of a model" in words_of(tmp_path / "paper/manuscript.docx")
    workup.assess(table, "outcome", "glucose", out=tmp_path)
    edited = tmp_path / "paper/manuscript.docx"
    assert "Validation of glucose" in words_of(edited)
    edited.write_bytes(b"A week of writing")
    monkeypatch.setattr(validating, "validate_saved", lambda *_, **__: pytest.fail("It began."))
    with pytest.raises(workup.WorkupError, match=r"manuscript\.docx exists"):
        workup.validate(model, table, out=tmp_path)
    with pytest.raises(workup.WorkupError, match=r"manuscript\.docx exists"):
        workup.assess(table, "outcome", "no such column", out=tmp_path)
    assert edited.read_bytes() == b"A week of writing"
