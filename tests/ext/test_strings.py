"""The loops over lists of strings, and over words' codes, against plain Python."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.ext.text.strings import (
    CAPITALS,
    OTHER_CASE,
    SMALL_WORD,
    hashes,
    letter_cases,
    numbered,
    picked,
    shapes,
)
from rbmfeat.ext.transition.templates import spread_codes

texts = st.lists(st.text("aB1-\néΣ٣ǅ²中😀\ud800") | st.text(max_size=5) | st.just("Ab" * 100))


@given(texts)
def test_shapes(strings):
    def shape(string):
        signs = ("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in string)
        return re.sub(r"(.)\1{2,}", r"\1\1", "".join(signs))

    assert shapes(strings) == list(map(shape, strings))


@given(texts)
def test_numbered_strings_are_picked_again(strings):
    ids, distinct = numbered(strings)
    assert distinct == list(dict.fromkeys(strings))
    assert picked(distinct, ids.astype(np.int64)) == strings
    assert hashes(strings).tolist() == [hash(string) ^ len(string) for string in strings]


def test_places_count_as_in_a_list():
    assert picked(["a", "b"], np.int64([-1, -2])) == ["b", "a"]
    for place in (2, -3):
        with pytest.raises(IndexError):
            picked(["a", "b"], np.int64([place]))


@pytest.mark.parametrize("n_words", [0, 1, 300])
def test_each_word_gets_the_codes_of_its_type(n_words):
    random = np.random.default_rng(0)
    codes, rows = (
        random.integers(99, size=(7, 2), dtype=np.int32),
        random.integers(7, size=n_words, dtype=np.int32),
    )
    columns = np.zeros((3, n_words), np.int32)
    spread_codes(codes, rows, columns, np.intp([2, 0]))
    np.testing.assert_array_equal(columns, [codes[rows, 1], 0 * rows, codes[rows, 0]])
    if n_words:
        with pytest.raises(IndexError):
            spread_codes(codes, rows + 7, columns, np.intp([2, 0]))


@given(texts)
def test_letter_cases(strings):
    def case(string):
        if string[:1].islower() and string[:1].isalpha():
            return SMALL_WORD
        return CAPITALS if string.isupper() else OTHER_CASE

    assert letter_cases(strings).tolist() == list(map(case, strings))


@given(texts.filter(len), st.data())
def test_only_the_strings_in_use_are_numbered(strings, data):
    used = data.draw(st.lists(st.integers(0, len(strings) - 1)))
    ids, distinct = numbered(strings, np.int32(used))
    assert distinct == list(dict.fromkeys(strings[i] for i in used))
    assert [distinct[i] for i in ids] == [strings[i] for i in used]
    with pytest.raises((IndexError, ValueError)):
        numbered(strings, np.int32([len(strings)]))
