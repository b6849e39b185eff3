"""What a reviewer would query: a name, a mark or a method that is not what it seems."""

import io
import re

import docx
import numpy as np
import pandas as pd
from docx.oxml.ns import qn
from docx.oxml.table import CT_TblPr, CT_TcPr
from docx.oxml.text.parfmt import CT_PPr

from tests.report.papers import paper_of, run_of, text_of, with_every_study
from tests.runs import analysed
from tests.simulate import patients
from workup.report.blocks import Figure, Heading, Table, Text, unfolded
from workup.report.manuscript.document import Document, Passage
from workup.report.manuscript.word import as_word
from workup.report.plots.style import ORANGE


def test_the_supplement_names_models_by_their_methods():
    said = []
    for block in paper_of(with_every_study()).supplement.elements:
        if isinstance(block, Table) and block.on_page and block.name != "settings":
            said += [block.caption, *(str(row[0]) for row in block.grid.rows)]
            assert "Short name" not in block.grid.head
        elif isinstance(block, Text | Figure):
            said.append(block.text if isinstance(block, Text) else block.caption)
    assert said.count("Linear discriminant") > 5
    assert re.findall(r"\b(?:lr|lda|dummy)\b", " ".join(said)) == []


def test_the_sample_size_says_which_terms_it_leaves_out():
    result = analysed(patients(600), models=["spline"], interaction=["age:glucose"])
    count = len(result.regression.equation.regression.basis.curved)
    assert count > 1
    methods = text_of(result, "Methods")
    assert f"the regression’s {count} spline terms and 1 interaction term," in methods
    assert re.search(r"restricted cubic, with up to \d knots", methods)
    assert "without splines or interactions" in text_of(result, "Results")
    assert "leaves out" not in text_of(run_of("two classes"), "Methods")


def test_numbers_that_were_used_as_they_are_are_not_said_to_be_winsorised():
    assert "winsorised" not in text_of(analysed(patients(), unpenalised=True), "Methods")
    assert "winsorised" in text_of(run_of("two classes"), "Methods")


def test_a_knot_or_a_limit_at_zero_is_printed_as_zero():
    table, rng = patients(400), np.random.default_rng(0)
    risen = table.outcome == "Yes"
    for k in range(6):
        table[f"count{k}"] = rng.poisson(1.5 + k / 7 + risen) * rng.integers(1, 4, 400)
    equation = analysed(table, models=["spline"]).regression.equation
    assert (equation.knots == 0).any()
    assert not re.search(r"e-1[4-9]", str(equation.derived | equation.fillings))


def test_only_a_figure_that_quotes_the_auc_speaks_of_its_correction():
    figures = paper_of(run_of("two classes")).manuscript.figures
    assert [each.name for each in figures if "its choice among" in each.caption] == ["roc"]


def test_a_group_is_marked_only_in_the_measure_in_which_it_fares_worse():
    table, rng = patients(1500), np.random.default_rng(1)
    table["centre"] = rng.choice(["north", "south", "west"], len(table))
    thinned = (table.centre == "west") & (table.outcome == "Yes") & (rng.random(len(table)) < 0.7)
    section = analysed(table[~thinned], site="centre").evidence.sites.section
    (figure,) = (block for block in unfolded(section.blocks) if isinstance(block, Figure))
    marked = [any(line.get_color() == ORANGE for line in ax.lines) for ax in figure.draw().axes]
    assert marked == [False, True, False]


def test_after_a_fall_it_is_clear_which_figure_was_cross_validated():
    elsewhere = patients(400, seed=1)
    elsewhere["glucose"] = elsewhere.glucose.to_numpy()[::-1]
    said = " ".join(analysed(patients(600), external=elsewhere).sentences)
    assert "place or time. The higher figure comes from" in said


def written(*body):
    return docx.Document(io.BytesIO(as_word(Document(body), {})))


WIDE = Table("wide", "Wide.", pd.DataFrame({f"Measurement{k}": ["0.123456"] for k in range(12)}))


def test_a_heading_turns_the_page_with_its_table():
    file = written(Passage(("Before.",)), Passage(("Part",), "Heading 1"), Heading("Topic"), WIDE)
    texts = ["|" if p._p.xpath(".//w:sectPr") else p.text for p in file.paragraphs]
    assert texts[:4] == ["Before.", "|", "Part", "Topic"]


def test_the_elements_of_a_table_are_in_the_order_that_word_requires():
    """python-docx inserts each property where the schema has it."""
    body = written(WIDE).element.body
    for tag, kind in (("tblPr", CT_TblPr), ("tcPr", CT_TcPr), ("pPr", CT_PPr)):
        for own in body.iter(qn(f"w:{tag}")):
            assert isinstance(own, kind)
            before = [child.tag for child in own]
            for child in list(own):
                if insert := getattr(own, f"_insert_{child.tag.partition('}')[2]}", None):
                    own.remove(child)
                    insert(child)
            assert [child.tag for child in own] == before
