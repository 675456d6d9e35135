import gzip
import io
import os
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.core.errors import RbmfeatError, RbmfeatWarning
from rbmfeat.vectors import WordVectors

BINARY = b"2 2\nquay " + np.float32([1, 2]).tobytes() + "\nthé ".encode() + np.float32([-0.5, 4]).tobytes()


def zipped(*names, content=b"quay 1 2\nth\xc3\xa9 -0.5 4\n"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


def binary(*words):
    vector = np.float32([1, 2]).tobytes()
    return b"%d 2\n" % len(words) + b"".join(word + b" " + vector + b"\n" for word in words)


def text(*words):
    return b"".join(word + b" 1.00 2.00\n" for word in words)


def load(tmp_path, content, **options):
    (tmp_path / "v").write_bytes(content.encode() if isinstance(content, str) else content)
    return WordVectors.load(tmp_path / "v", **options)


@pytest.mark.parametrize(
    "content",
    [
        "2 2\nquay 1 2\nthé -0.5 4\n",
        "quay 1 2 \nthé -5e-1 4 \n",
        "\ufeff2 2\r\n\r\nquay\t1\t2\r\n  thé  -0.5 4",
        gzip.compress("quay 1 2\nthé -0.5 4\n".encode()),
        BINARY,
        BINARY.replace(b"\nth", b"th"),
        gzip.compress(BINARY + b"\n"),
        zipped("glove.txt"),
        zipped("folder/", "folder/v.bin", "__MACOSX/folder/._v.bin", content=BINARY),
    ],
)
def test_every_format_gives_the_same_vectors(tmp_path, content):
    vectors = load(tmp_path, content)
    assert vectors.words == ["quay", "thé"]
    assert vectors.matrix.tolist() == [[1, 2], [-0.5, 4], [0.25, 3]]


@pytest.mark.parametrize("content", [BINARY, gzip.compress(BINARY), "quay 1 2\nthé -0.5 4\n".encode()])
def test_a_pipe(content):
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    assert WordVectors.load(f"/dev/fd/{reading}").matrix[:2].tolist() == [[1, 2], [-0.5, 4]]
    os.close(reading)


@pytest.mark.parametrize("write", [binary, text])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "odd, cause", [(b" ", "is a space"), (b"", "missing"), ("дом".encode()[:-1], "inside a")]
)
def test_a_word_that_is_blank_or_cut_is_skipped_with_a_warning(write, place, odd, cause, tmp_path):
    words = ["thé".encode(), b"quay"]
    words.insert(place, odd)
    with pytest.warns(RbmfeatWarning, match=f"line {place + 1 + (write is binary)}: .*{cause}"):
        vectors = load(tmp_path, write(*words))
    assert vectors.words == ["thé", "quay"] and vectors.matrix.tolist() == [[1, 2]] * 3


def test_another_encoding(tmp_path):
    assert load(tmp_path, "thé 1 2\n".encode("utf-16"), encoding="utf-16").words == ["thé"]


def test_words_with_spaces_and_a_repeat(tmp_path):
    with pytest.warns(RbmfeatWarning, match="line 5: 'a' is repeated"):
        vectors = load(tmp_path, "a 1 2\n. . . 3 4\npier 39 5 6\n\xa0 7 8\na 0 0\n")
    assert vectors.words == ["a", ". . .", "pier 39", "\xa0"]
    assert vectors.matrix[:4].tolist() == [[1, 2], [3, 4], [5, 6], [7, 8]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no vectors"),
        ("Plain words here\n", "line 1: not a vector file"),
        ("3 2\na 1 2\n", "line 1: .*promises 3 vectors, but 1"),
        ("1 99999999999\n", "line 1: .*4,096"),
        ("a 1 2\nb 1\n", "line 2: 1 numbers .* 2 are needed"),
        ("a 0.25 0.75\nb 0.125 0.25 0.75\n", "line 2: 3 numbers"),
        ("a 1 2\nb 1,5 2\n", "line 2: '1,5' is not a number"),
        ("a 1 2\nb nan 2\n", "line 2: .*not finite"),
        ("a 1 2\nb 1e60 2\n", "line 2: .*not finite"),
        (b"a 1 2\n\xe9 1 2\n", "line 2: .*--encoding"),
        (text(b"a", b"b", b"\xe9t\xe9"), "line 3: .*--encoding"),
        ("thé 1 2\n".encode("utf-16"), "line 1: .*--encoding"),
        ("a 1 2\n b 1\n", "line 2: 1 numbers"),
        (zipped("50d.txt", "100d.txt"), "2 files .'50d.txt', '100d.txt'.; unpack"),
        (zipped("v.txt")[:-30], "damaged or cut short"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText model; give its .vec"),
        (gzip.compress(pickle.dumps({"a": [1, 2]})), "pickle, as gensim"),
        (b"\x93NUMPY\x01\0v\0{'descr': '<f4'}\n", "v: not a vector file"),
        (np.random.default_rng(0).bytes(500), "v: not a vector file"),
        (bytes(500), "v: not a vector file"),
        (BINARY[:-1], "line 3: .*cut short"),
        (BINARY.replace("é".encode(), b"\xe9"), "line 3: .*--encoding"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(RbmfeatError, match=message):
        load(tmp_path, content)


@pytest.mark.filterwarnings("ignore::rbmfeat.core.errors.RbmfeatWarning")
@given(st.sampled_from([BINARY, b"2 2\na 1 2\nb 3 4\n"]), st.integers(0, 30), st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused(tmp_path, content, place, noise):
    try:
        vectors = load(tmp_path, content[:place] + noise + content[place + 1 :])
    except RbmfeatError as error:
        assert error.file == str(tmp_path / "v")
    else:
        assert np.isfinite(vectors.matrix).all()


def test_gensim_reads_ours_and_we_read_gensims(tmp_path):
    from gensim.models import KeyedVectors

    matrix = np.random.default_rng(0).standard_normal((3000, 50), np.float32)  # more than one chunk of bytes
    WordVectors(["two words", *(f"é{i}" for i in range(2999))], matrix).export(tmp_path / "ours.txt")
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "ours.txt")
    assert np.array_equal(theirs.vectors, matrix)
    for binary in (False, True):
        theirs.save_word2vec_format(str(tmp_path / "theirs"), binary=binary)
        back = WordVectors.load(tmp_path / "theirs")
        assert back.words == theirs.index_to_key and np.array_equal(back.matrix[:-1], matrix)
        assert back.lookup(["two words"]).tolist() == [0]


def test_the_shared_samples(shared):
    folder = shared / "data/user-inputs"
    clean = WordVectors.load(folder / "clean.vec")
    with pytest.warns(RbmfeatWarning, match="line 9"):
        glove = WordVectors.load(folder / "vectors-no-header.txt")
    assert (len(glove.words), glove.dim) == (8, 4)
    assert np.array_equal(glove.matrix[glove.lookup(clean.words)], clean.matrix[:6])
    with pytest.raises(RbmfeatError, match="line 1: .* 6 .* 5 "):
        WordVectors.load(folder / "vectors-short-count.vec")
