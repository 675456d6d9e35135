import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rbmfeat.core import container
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import write_atomically


@given(
    st.lists(arrays(st.sampled_from(["u1", "i4", "u8", "f2", "f4"]), array_shapes(min_dims=0, min_side=0))),
    st.lists(st.text()),
)
def test_content_comes_back(tmp_path, blocks, words):
    container.save(tmp_path / "f", "test", {"inner": {"words": words}, "blocks": [b.T for b in blocks]})
    with container.opened(tmp_path / "f", "test") as stored:
        assert stored.child("inner").strings("words") == words
        for found, block in zip(stored.value("blocks", list), blocks, strict=True):
            np.testing.assert_array_equal(found, block.T, strict=True)
            assert found.size == 0 or found.ctypes.data % 64 == 0


@given(st.lists(st.text(max_size=4), max_size=5), st.sampled_from([1, 100]))
def test_packed_strings_come_back_and_equal_ones_are_stored_once(tmp_path, words, times):
    words, sizes = words * times, []
    for names in "a", "ab":
        container.save(tmp_path / "f", "test", {name: container.packed_strings(words) for name in names})
        with container.opened(tmp_path / "f", "test") as stored:
            assert all(stored.strings(name) == words for name in names)
        sizes.append((tmp_path / "f").stat().st_size)
    assert "\0" in "".join(words) or sizes[1] - sizes[0] <= 320


@pytest.mark.parametrize("text", [b"", b"a\0b", b"\xff\0", b"\xed\xa0\x80\0"])
def test_bytes_that_are_no_strings_are_refused(tmp_path, text):
    container.save(tmp_path / "f", "test", {"words": np.frombuffer(text, np.uint8)})
    with pytest.raises(RbmfeatError, match="not a valid"), container.opened(tmp_path / "f", "test") as stored:
        stored.strings("words")


def test_a_file_that_compresses_very_well_comes_back(tmp_path):
    numbers = np.arange(3_000_000, dtype=np.int32) // 1000
    container.save(tmp_path / "f", "test", {"numbers": numbers})
    with write_atomically(tmp_path / "f.zst") as stream:
        stream.write((tmp_path / "f").read_bytes())
    with container.opened(tmp_path / "f.zst", "test") as stored:
        assert (stored.array("numbers", np.int32, None) == numbers).all()


def test_every_cut_and_every_changed_byte_is_refused(tmp_path):
    container.save(tmp_path / "f", "test", {"a": np.arange(5)})
    whole = (tmp_path / "f").read_bytes()
    for i in range(len(whole)):
        for damaged in (whole[:i], whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :]):
            (tmp_path / "f").write_bytes(damaged)
            with pytest.raises(RbmfeatError, match="f: "), container.opened(tmp_path / "f", "test"):
                pass


@pytest.mark.parametrize(
    "value",
    [
        None,
        [1.0, 2.0],
        np.zeros(3, np.float32),
        np.zeros(2, np.float64),
        np.array([0, np.nan], np.float32),
        {"$array": ["|O", [2], 0]},
        {"$array": ["<f4", [2], 6400]},
        {"$array": ["<f4", [2], -64]},
        {"$array": ["<f4", [-1], 0]},
        {"$array": ["<f4", [0, 2**40], 0]},
        {"$array": 1},
    ],
)
def test_a_wrong_array_is_refused_despite_its_checksum(value, tmp_path):
    container.save(tmp_path / "f", "test", {"a": value, "padding": np.zeros(2, np.float32)})
    with pytest.raises(RbmfeatError, match="not a valid test"), container.opened(tmp_path / "f", "test") as s:
        s.array("a", np.float32, 2)


@pytest.mark.parametrize("value", ["ab", [1], ["\ud800"]])
def test_strings_must_be_text(value, tmp_path):
    container.save(tmp_path / "f", "test", {"a": value})
    with pytest.raises(RbmfeatError, match="not a valid test"), container.opened(tmp_path / "f", "test") as s:
        s.strings("a")


def test_another_kind_of_file_is_named(tmp_path):
    container.save(tmp_path / "f", "vector", {})
    with (
        pytest.raises(RbmfeatError, match="a vector file, where a parser"),
        container.opened(tmp_path / "f", "parser"),
    ):
        pass


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_a_compressed_file_opens_and_so_does_a_plain_one_of_that_name(suffix, tmp_path):
    path, numbers = tmp_path / f"file{suffix}", np.arange(9.0)
    container.save(path, "test", {"numbers": numbers})
    plain = path.read_bytes()
    for compress in (False, True):
        with write_atomically(path, compress) as stream:
            stream.write(plain)
        assert container.is_container(path) and (path.read_bytes() != plain) == compress
        with container.opened(path, "test") as stored:
            found = stored.array("numbers", np.float64, 9)
        assert np.array_equal(found, numbers) and found.ctypes.data % 64 == 0
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(RbmfeatError, match="cut short"), container.opened(path, "test"):
        pass
