import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from workup.core.findings import Finding
from workup.report.blocks import Figure, Folded, Heading, Section, Table, Text, unfolded
from workup.report.folding import folded
from workup.report.worries import worst_first

LEAVES = st.one_of(
    st.builds(Text, st.text(max_size=3), st.sampled_from(["plain", "warning"])),
    st.builds(Figure, st.sampled_from("abc"), st.just(""), st.just(""), st.just(None)),
    st.builds(Table, st.sampled_from("abc"), st.just(""), st.builds(pd.DataFrame)),
)
BLOCKS = (
    LEAVES | st.builds(Heading, st.just("x")) | st.builds(Folded, st.just("y"), st.lists(LEAVES))
)


@settings(derandomize=True, deadline=None)
@given(st.lists(BLOCKS))
def test_folding_loses_nothing_and_shows_one_figure_or_table(blocks):
    after = folded(Section("name", "Title", "Lead.", blocks)).blocks
    content = [block for block in unfolded(blocks) if not isinstance(block, Heading)]
    assert sorted(map(id, unfolded(after))) == sorted(map(id, content))
    shown = [sum(isinstance(b, Figure | Table) for b in each) for each in (blocks, after)]
    assert shown[1] == min(shown[0], 1)


def test_a_section_can_name_what_it_opens_on():
    blocks = [Figure("flow", "", "", None), Table("patients", "", pd.DataFrame())]
    assert folded(Section("", "", "", blocks)).blocks[0] is blocks[0]
    assert folded(Section("", "", "", blocks, opens_on="patients")).blocks[0] is blocks[1]


def test_worries_come_in_the_order_of_their_consequences():
    codes = ["no-signal", "external-validation", "wide-interval", "miscalibrated", "wild-values"]
    note = Finding("overlap-unchecked", (), "", level="note")
    found = worst_first([note, *(Finding(code, (), "") for code in reversed(codes))])
    assert [finding.code for finding in found] == [*codes, note.code]
