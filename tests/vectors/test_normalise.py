import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.vectors.normalise import Normalisation


@pytest.mark.parametrize(
    ("plain", "forms"),
    [
        ('"', ["``", "''", "“", "”", "«"]),
        ("(", ["-LRB-", "-lrb-"]),
        ("n't", ["N’T"]),
        ("café", ["Cafe\u0301"]),
        ("new_york", ["New York", "new\xa0york"]),
        ("<num>", ["7", "1,200.50", "-3", ".5", "10 000", "12:30", "1/2", "٣"]),
        ("1990s", ["1990S"]),
    ],
)
def test_spellings_meet(plain, forms):
    assert set(map(Normalisation(), forms)) == {plain}


def test_case_and_numbers_can_be_kept():
    assert list(map(Normalisation(False, False), ["Ann", "12", "-LRB-"])) == ["Ann", "12", "("]


@given(st.text("aÉ1.,-_ `'’“—…<>"))
def test_a_normalised_form_is_left_alone(form):
    normalise = Normalisation()
    assert normalise(normalise(form)) == normalise(form)
