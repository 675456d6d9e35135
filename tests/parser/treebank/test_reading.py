import gzip
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.core import files
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.treebank import (
    MAX_SENTENCE_WORDS,
    as_treebank,
    read_treebank,
    read_trees,
    treebank_from_string,
    treebank_from_words,
    well_formed,
)
from tests.strategies import conllu, tables, text_of

BLANKS = "\t_" * 8
CLEAN = (
    f"# text = één\n1-2\tw1w2{BLANKS}\n{conllu([2, 0])[:-1]}2.1\tgap{BLANKS}\n\n# two\n{conllu([0, 1, 1])}"
)

VARIATIONS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "joined files with a bom each": lambda text: "\ufeff" + text.replace("# two", "\ufeff# two"),
    "several blank lines": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n\n"),
    "blank lines of spaces and tabs": lambda text: text.replace("\n\n", "\n \t \n"),
    "no final blank line": lambda text: text[:-1],
    "no final line end": lambda text: text[:-2],
    "spaces for tabs": lambda text: text.replace("\t", "   "),
    "padded cells": lambda text: text.replace("\t", " \t "),
    "empty cells": lambda text: text.replace("_", ""),
    "a tab at the end": lambda text: text.replace("_\n", "_\t\n"),
    "eight columns": lambda text: text.replace("\t_\t_\n", "\n"),
    "a blank line after a comment": lambda text: text.replace("# two\n", "# two\n\n"),
}


@pytest.mark.parametrize("chunk", [1, 1 << 19])
@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_ordinary_variations_read_as_the_clean_file(vary, chunk, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", chunk)
    (tmp_path / "in").write_bytes(vary(CLEAN).encode())
    treebank = read_treebank(tmp_path / "in")
    assert (str(treebank), treebank.lengths.tolist()) == (CLEAN, [2, 3])


@given(tables(), st.integers(1, 200), st.booleans())
def test_chunks_and_compression_change_nothing(tmp_path, monkeypatch, table, chunk, compress):
    monkeypatch.setattr(files, "_CHUNK", chunk)
    text = text_of(table) + "# the end\n"
    (tmp_path / "in").write_bytes(gzip.compress(text.encode()) if compress else text.encode())
    treebank = read_treebank(tmp_path / "in")
    assert str(treebank) == text
    assert [str(sentence) for sentence in treebank] == [text_of([rows]) for rows in table]
    assert treebank.lines.tolist() == treebank_from_string(text).lines.tolist()


@given(
    st.lists(st.sampled_from([*"12#\t\n _-.x", "\n\n", "\ufeff", "1\ta\tb\t0\tc", "\t_" * 9])).map("".join)
)
def test_any_text_is_refused_with_a_line_or_read_stably(text):
    for format in ("conllu", "malttab", "conll2009"):
        try:
            treebank = treebank_from_string(text, format)
        except RbmfeatError as error:
            assert 1 <= error.line <= text.count("\n") + 1
        else:
            assert treebank_from_string(str(treebank), format).lengths.tolist() == treebank.lengths.tolist()


@pytest.mark.parametrize(
    "old, new, line, cause",
    [
        ("3\tw3", "3 w3", 10, "9 tab-separated columns where 10 are needed"),
        ("3\tw3", "3\tw\t3", 10, "11 tab-separated columns where 10 are needed"),
        ("3\tw3\t_\tX\tX\t_\t1\tl3\t_\t_", "3 w3 _ X X _ 1 l3 _ _", 10, "spaces separate the columns here"),
        ("3\tw3", "4\tw3", 10, "word number 4 where 3 is due"),
        ("3\tw3", "\n3\tw3", 11, "stray blank line"),
        ("# text = één", "Some plain text.", 1, "parse --text"),
        ("3\tw3", "x\tw3", 10, "neither a word's number nor #"),
        ("\n\n# two", "\n# two", 7, "is the blank line before this sentence missing"),
        ("2.1", "\n2.1", 6, "the sentence has no words"),
    ],
)
def test_a_broken_line_is_named(old, new, line, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 16)
    (tmp_path / "in").write_text(CLEAN.replace(old, new))
    with pytest.raises(RbmfeatError, match=f"in, line {line}: .*{cause}"):
        read_treebank(tmp_path / "in")


@pytest.mark.parametrize(
    "heads, line, cause",
    [
        ([0, "_"], 4, "has no HEAD"),
        ([0, 3], 4, "HEAD '3' is out of range"),
        ([0, -1], 4, "HEAD '-1' is out of range"),
        ([0, 2], 4, "word 2 is its own head"),
        ([3, 0, 4, 3], 5, "a cycle of words 3 and 4"),
    ],
)
def test_a_broken_tree_is_named(heads, line, cause):
    treebank = treebank_from_string(conllu([0], heads, [0, 0]))
    assert well_formed(treebank).tolist() == [True, False, True]
    with pytest.raises(RbmfeatError, match=f"line {line}: .*{cause}"):
        read_trees(treebank)


def test_the_sentence_limit_is_exact():
    assert treebank_from_string(conllu([0] * MAX_SENTENCE_WORDS)).n_words == MAX_SENTENCE_WORDS
    with pytest.raises(RbmfeatError, match=f"line {MAX_SENTENCE_WORDS + 1}: .*limit"):
        treebank_from_string(conllu([0] * (MAX_SENTENCE_WORDS + 1)))


def test_words_may_be_strings_pairs_or_dictionaries():
    (sentence,) = treebank_from_words([["#", ("10 000", "CD"), {"form": "", "LEMMA": "x", "head": 1}]])
    assert [(t.form, t.lemma, t.upos, t.xpos, t.head) for t in sentence] == [
        ("#", "_", "_", "_", None),
        ("10 000", "_", "CD", "CD", None),
        ("_", "x", "_", "_", 1),
    ]


@pytest.mark.parametrize(
    "sentences, cause",
    [
        (["a sentence"], "sentence 1 must be a list"),
        ([["a"], []], "sentence 2 must be a list"),
        ([["a\tb"]], "holds a tab"),
        ([[("a", "b", "c")]], "a (form, tag) pair"),
        ([[{"from": "a"}]], "the nearest is 'FORM'"),
        ([["a", "\ud800"]], "line 2: '\\ud800' is not a character"),
    ],
)
def test_bad_words_are_refused(sentences, cause):
    with pytest.raises(RbmfeatError, match=re.escape(cause)):
        treebank_from_words(sentences)


def test_sentences_of_several_treebanks_make_one():
    first, second = treebank_from_string(CLEAN), treebank_from_string(conllu([0]))
    sentences = [first[1], second[0], first[0]]
    assert str(as_treebank(sentences)) == "".join(map(str, sentences))


@pytest.mark.parametrize("width", [5, 6, 8, 9])
def test_all_lines_may_stop_after_the_tags_or_the_tree(width):
    rows = [line.split("\t") for line in conllu([2, 0]).split("\n")]
    short = treebank_from_string("\n".join("\t".join(row[:width]) for row in rows), "conllx")
    assert [line.split("\t") for line in str(short).split("\n")[:2]] == [
        row[:width] + ["_"] * (10 - width) for row in rows[:2]
    ]


@pytest.mark.parametrize("old, new, count", [("\tX\t_", "\tX", 2), ("\t_\t_\n", "\t_\n", 1)])
def test_a_missing_column_is_not_taken_for_a_short_file(old, new, count):
    with pytest.raises(RbmfeatError, match="line 1: 9 tab-separated columns where 10"):
        treebank_from_string(conllu([2, 0]).replace(old, new, count))
