from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rbmfeat.ext.text.symbols import KeyCounter, SymbolTable, distinct, find_symbols


@given(st.lists(st.lists(st.text("abé", max_size=20)), max_size=3))
@example([[f"word number {i % 1500}" for i in range(2000)], ["x" * 10_000, "word number 7"]])
def test_numbers_equal_those_of_a_dictionary(batches):
    table, expected = SymbolTable(), {}
    for words in batches:
        starts = np.cumsum([0, *(len(word.encode()) + 1 for word in words)])
        numbers = table.number("\t".join(words).encode(), np.stack([starts[:-1], starts[1:]], axis=1), 0)
        assert numbers.tolist() == [expected.setdefault(word, len(expected)) for word in words]
        assert table.strings() == list(expected)


@given(st.lists(st.text("abé我𝄞", max_size=12)))
@example(["x" * 600 + str(i % 100) for i in range(300)])
def test_spans_of_a_text_are_numbered_as_their_strings(pieces):
    codes = np.array(list(map(ord, "".join(pieces))), np.uint32)
    edges = np.cumsum([0, *map(len, pieces)])
    table, expected = SymbolTable(), {}
    numbers = table.number_spans(codes, edges[:-1], edges[1:])
    assert numbers.tolist() == [expected.setdefault(piece, len(expected)) for piece in pieces]
    assert table.strings() == list(expected)
    with pytest.raises(ValueError, match="out of range"):
        table.number_spans(codes, edges[:1], edges[-1:] + 1)


@given(st.lists(st.integers(0, 5)) | st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 50)))
def test_distinct_keys_are_numbered_as_by_a_dictionary(keys):
    numbers, found = distinct(np.array(keys, np.int64))
    expected = {}
    assert numbers.tolist() == [expected.setdefault(key, len(expected)) for key in keys]
    assert found.tolist() == list(expected)


STRINGS = st.lists(st.text("ab\0é我\ud800", max_size=12) | st.text("ab\0", max_size=12))


@given(STRINGS, STRINGS, st.integers(-9, 9))
@example([f"word number {i}" for i in range(100)], [np.str_("word number 7"), "word"], 0)
def test_finding_affixes_equals_slicing_and_a_dictionary(known, others, affix):
    def cut(string):
        return string[affix:] if affix < 0 else string[: affix or None]

    numbers = {string: number for number, string in enumerate(dict.fromkeys(map(cut, known)), 5)}
    table = SymbolTable(map(cut, known))
    found = np.zeros((len(known + others), 2), np.int32)
    find_symbols(found, [(1, table, known + others, affix)], 5, 3)
    assert found.tolist() == [[0, numbers.get(cut(string), 3)] for string in known + others]
    assert len(table) == len(numbers)


@pytest.mark.parametrize(("column", "strings"), [(2, ["a"]), (-1, ["a"]), (0, ["a", "b"]), (0, None)])
def test_a_query_that_does_not_fit_is_refused(column, strings):
    with pytest.raises(ValueError, match="does not fit"):
        find_symbols(np.zeros((1, 2), np.int32), [(column, SymbolTable(), strings, 0)], 5, 3)


@given(st.lists(st.text("abé我", max_size=12)), st.text("ab"))
@example([f"word number {i % 150}" for i in range(200)], "")
def test_a_table_of_a_text_has_each_string_that_ends(strings, unended):
    text = "".join(f"{string}\0" for string in strings) + unended
    assert SymbolTable.of_text(text.encode()).strings() == list(dict.fromkeys(strings))


@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 5)), max_size=4))
@example([list(range(-500, 500)), list(range(3000))])
def test_keys_are_numbered_and_counted_as_by_a_counter(batches):
    counter, expected = KeyCounter(), Counter()
    for keys in batches:
        known = len(expected)
        numbers, new = counter.number(np.array(keys, np.int64))
        expected.update(keys)
        in_order = list(expected)
        assert [in_order[number] for number in numbers] == keys
        assert new.tolist() == [keys.index(key) for key in in_order[known:]]
        counter = KeyCounter(*counter.counted())
        assert list(zip(*counter.counted(), strict=True)) == list(expected.items())
