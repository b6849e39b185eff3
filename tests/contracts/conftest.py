import pytest

from tests.contracts import numbers
from workup.predictor.parts import PARTS, TAGS
from workup.report.kinds import WORDINGS


@pytest.fixture(autouse=True)
def _numbers_are_a_kind(monkeypatch):
    monkeypatch.setitem(WORDINGS, numbers.Numbers, numbers.NumberWording())
    for tag, part in numbers.PARTS.items():
        monkeypatch.setitem(PARTS, tag, part)
        monkeypatch.setitem(TAGS, part, tag)
