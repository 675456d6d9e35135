import bz2
import gzip
import lzma
import tempfile
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import read_text
from rbmfeat.vectors import corpus
from rbmfeat.vectors.normalise import Normalisation
from rbmfeat.vectors.text import read_sentences, story_paragraphs


def read(text, width=3, vocabulary=100, encoding="utf-8", jobs=1):
    """The vocabulary, and how often each window comes in one pass."""
    with tempfile.TemporaryFile() as scratch:
        ids = corpus.Corpus(scratch, read_sentences(text, encoding, jobs), Normalisation(), vocabulary)
        rows = [ids.windows(chunk, width, np.random.default_rng(0)) for chunk in range(ids.chunks)]
    return ids.words, Counter(tuple(ids.words[i] for i in row) for row in np.concatenate(rows))


@given(st.lists(st.lists(st.sampled_from("abcdefgé")), min_size=1).filter(any), st.integers(2, 7))
def test_a_pass_gives_every_tokens_padded_window_once(sentences, width):
    expected = Counter()
    for sentence in sentences:
        padded = ["<pad>"] * (width // 2) + sentence + ["<pad>"] * width
        expected.update(tuple(padded[i : i + width]) for i in range(len(sentence)))
    tiny = patch.multiple(corpus, _BLOCK=4, _CHUNK_BLOCKS=2, _SEGMENT_FORMS=3)
    with tiny, patch("rbmfeat.vectors.text._BATCH", 2):
        assert read(sentences, width)[1] == expected


def test_the_commonest_normalised_words_are_kept():
    words, windows = read([["rare", "The", "the", "THE", "12", "3.5", "<unk>"]], vocabulary=2)
    assert words == ["<unk>", "<pad>", "the", "<num>"]
    assert windows["<pad>", "<unk>", "the"] == windows["<num>", "<unk>", "<pad>"] == 1


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffUn café .\r\nIt rains\r\n".encode(),
        "\n \nUn\tcafé  . \n\n\n It rains".encode(),
        *(module.compress("Un café .\nIt rains\n".encode()) for module in (gzip, bz2, lzma)),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    assert read(tmp_path / "text") == read([["Un", "café", "."], ["It", "rains"]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n\n", "holds no words"),
        (b"ok\ncaf\xe9\n", "line 2: .*--encoding"),
        (gzip.compress(b"some words\n")[:-9], "cut short"),
        (b"1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n", "is a treebank"),
    ],
)
def test_refusals(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(RbmfeatError, match=message):
        read(tmp_path / "text")


def test_sentences_must_hold_strings():
    with pytest.raises(RbmfeatError, match="list of strings"):
        read([[1, 2]])


@pytest.mark.parametrize("jobs", [1, 2])
def test_gigaword_stories_are_tokenised(tmp_path, jobs):
    document = '<DOC id="X" type="{}" >\n<HEADLINE>\nNo\n</HEADLINE>\n<TEXT>\n{}</TEXT>\n</DOC>\n'
    story = document.format("story", "<P>\nIt isn't\nfar. Tom &amp; Al\n</P>\n<P>\n``Go''\n</P>\n")
    (tmp_path / "a.gz").write_bytes(gzip.compress((document.format("advis", "No\n") + story * 260).encode()))
    expected = [["It", "is", "n't", "far", "."], ["Tom", "&", "Al"], ['"', "Go", '"']] * 260
    assert read([tmp_path / "a.gz"], jobs=jobs) == read(expected)


def test_the_gigaword_sample(shared):
    folder = shared / "data/user-inputs"
    expected = (folder / "README.md").read_text("utf-8").split("```text\n")[1].split("\n```\n")[0].split("\n")
    assert list(story_paragraphs(read_text(folder / "gigaword-sample.sgml"))) == expected
