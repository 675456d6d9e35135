import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.ext.text import conll, writing
from rbmfeat.parser.treebank.columns import Column, offsets
from rbmfeat.parser.treebank.rows import encoded
from tests.strategies import tables, text_of, values


def scan(text, final=True):
    return conll.Scanner(10, (6, 8), True, False, 100).scan(text.encode(), final)


def cells(data, fields):
    return [[data[a : b - 1].decode() for a, b in zip(row, row[1:], strict=False)] for row in fields]


@given(tables())
def test_scanning_equals_splitting(table):
    text = text_of(table)
    consumed, data, fields, lines, starts, bounds = scan(text)
    assert data == text.encode() and consumed == len(data)
    assert cells(data, fields) == sum(table, [])
    assert lines.tolist() == [number for number, line in enumerate(text.split("\n"), 1) if line]
    assert np.diff(starts).tolist() == [len(rows) for rows in table]
    assert np.diff(bounds).tolist() == [len(text_of([rows]).encode()) for rows in table]


@given(tables())
def test_an_unfinished_sentence_is_left_for_the_next_chunk(table):
    text = text_of(table)
    consumed, data, fields, *_ = scan(text + "# next\n1" + "\t_" * 9 + "\n", final=False)
    assert (consumed, data, len(fields)) == (len(text.encode()), text.encode(), sum(map(len, table)))


@given(tables(), st.sets(st.integers(0, 9)), st.lists(values, min_size=1))
def test_replacing_equals_assigning(table, columns, texts):
    _, data, fields, *_ = scan(text_of(table))
    columns, rows = sorted(columns), sum(table, [])
    choices = np.random.default_rng(0).integers(len(texts), size=(len(columns), len(rows)))
    for column, chosen in zip(columns, choices, strict=True):
        for row, choice in zip(rows, chosen, strict=True):
            row[column] = texts[choice]
    lines = "".join(f"{text}\0" for text in texts).encode()
    changes = [writing.Cells(ids.astype(np.int32), lines) for ids in choices]
    moved = np.empty_like(fields)
    new = writing.replace(data, fields, list(columns), changes, moved)
    assert (new.decode(), cells(new, moved)) == (text_of(table), rows)
    assert writing.replace(data, fields, list(columns), changes, None) == new


@pytest.mark.parametrize(
    "changes", [[(1, [0, 0])], [(1, [1])], [(1, [-1])], [(10, [0])], [(-1, [0])], [(2, [0]), (2, [0])]]
)
def test_replacing_refuses_what_does_not_fit(changes):
    _, data, fields, *_ = scan("1" + "\t_" * 9 + "\n")
    with pytest.raises((IndexError, ValueError)):
        new = [writing.Cells(np.array(ids, np.int32), b"x\0") for _, ids in changes]
        writing.replace(data, fields, [column for column, _ in changes], new, None)


def test_only_short_runs_of_digits_are_numbers():
    heads = ["0", "17", "999999999", "4294967297", "-1", "1.0", "_", "٣"]
    _, data, fields, *_ = scan("".join(f"1\t_\t_\t_\t_\t_\t{head}\t_\n\n" for head in heads))
    assert conll.numbers(data, fields, 6).tolist() == [0, 17, 999999999, -1, -1, -1, -1, -1]


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("count", [conll.MAX_COLUMNS + 1, 5000])
def test_too_many_columns_are_refused(separator, count):
    with pytest.raises(conll.ScanError, match="columns"):
        conll.Scanner(4, (2, 4), False, True, 100).scan(separator.join("x" * count).encode() + b"\n", True)


@pytest.mark.parametrize("filler", ["x", "é", "x y", "\x01"])
def test_lines_of_any_length_are_split_at_their_tabs(filler):
    rows = [[str(i), filler * i, *"_" * 7, filler * (101 - i)] for i in range(1, 101)]
    _, data, fields, *_ = scan(text_of([rows]))
    assert cells(data, fields) == rows


@given(st.integers(0, 600), st.text("ab", max_size=12), st.text("ab", max_size=5))
def test_holds_is_in(padding, text, wanted):
    data = b"." * padding + text.encode()
    assert conll.holds(data, wanted.encode()) == (wanted.encode() in data)


@given(st.lists(st.lists(st.tuples(st.text("aé我", max_size=20), st.booleans()), max_size=4), max_size=4))
def test_sentence_texts_are_forms_with_their_spaces(sentences):
    words = [word for sentence in sentences for word in sentence]
    forms, is_spaced = encoded(Column.of([form for form, _ in words])), np.uint8([flag for _, flag in words])
    starts = offsets(list(map(len, sentences)))
    expected = ["".join(form + " " * flag for form, flag in sentence) for sentence in sentences]
    assert writing.sentence_texts(forms, is_spaced, starts) == expected
    with pytest.raises(ValueError, match="out of range"):
        writing.sentence_texts(forms, is_spaced, np.append(starts, len(words) + 1))
