import os
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.core import files
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import MAX_LINE, check_writable, guarding, read_lines, write_atomically, write_text
from rbmfeat.core.workers import run_in_order

SUFFIXES = ["gz", "bz2", "xz", "zst"]
SIZES = st.integers(1, 9)


@given(st.text("a語\n\r\x85\u2028 "), st.sampled_from(["utf-8", "utf-16", "gb18030"]), SIZES, SIZES)
def test_lines_end_at_cr_and_lf_only(tmp_path, monkeypatch, text, encoding, chunk, piece):
    monkeypatch.setattr(files, "_CHUNK", chunk)
    monkeypatch.setattr(files, "_PIECE", piece)
    (tmp_path / "f").write_bytes(("\ufeff" + text + "z").encode(encoding))
    assert list(read_lines(tmp_path / "f", encoding)) == list(
        enumerate(re.split("\r\n|\r|\n", text + "z"), 1)
    )


@pytest.mark.parametrize("encoding, line", [("latin-1", 3), ("utf-16", 1)])
def test_another_encoding_names_the_option(encoding, line, tmp_path):
    (tmp_path / "f").write_bytes("a\nb\nå\n".encode(encoding))
    with pytest.raises(RbmfeatError, match=f"line {line}: .*--encoding"):
        list(read_lines(tmp_path / "f"))


@pytest.mark.parametrize("fault", [b"\xff", b"\0"])
def test_a_fault_far_into_a_file_has_its_line(fault, tmp_path):
    (tmp_path / "f").write_bytes("λόγος\r\n".encode() * 200_000 + fault)
    with pytest.raises(RbmfeatError, match="line 200001: .*--encoding"):
        list(read_lines(tmp_path / "f"))


@pytest.mark.parametrize("encoding", ["nonsense", "rot13", "hex", ""])
def test_only_text_encodings_are_known(encoding):
    with pytest.raises(RbmfeatError, match="unknown encoding"):
        list(read_lines(__file__, encoding))


@pytest.mark.parametrize("encoding", ["idna", "Punycode", "unicode_escape"])
def test_codecs_that_are_not_for_files_are_refused(encoding):
    with pytest.raises(RbmfeatError, match="not an encoding of text files"):
        list(read_lines(__file__, encoding))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_name_that_promises_compression_is_believed(suffix, tmp_path):
    (tmp_path / f"plain.{suffix}").write_text("some plain words\n")
    with pytest.raises(RbmfeatError, match=f"not compressed as the ending .{suffix} says"):
        list(read_lines(tmp_path / f"plain.{suffix}"))


def test_utf_16_without_a_mark_is_not_misread(tmp_path):
    (tmp_path / "f").write_bytes("plain words\n".encode("utf-16-le"))
    with pytest.raises(RbmfeatError, match="line 1: .*--encoding"):
        list(read_lines(tmp_path / "f"))


def test_the_line_limit_is_exact(tmp_path):
    write_text(tmp_path / "f", "a\n" + "x" * MAX_LINE + "\n" + "x" * (MAX_LINE + 1) + "\n")
    with pytest.raises(RbmfeatError, match="line 3: .*limit"):
        list(read_lines(tmp_path / "f"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_compression_is_chosen_by_name_and_recognised_by_content(suffix, tmp_path):
    write_text(tmp_path / f"f.{suffix}", "line\n" * 1000)
    packed = (tmp_path / f"f.{suffix}").read_bytes()
    (tmp_path / "twice").write_bytes(packed * 2)
    assert len(packed) < 200 and list(read_lines(tmp_path / "twice"))[-1] == (2000, "line")
    (tmp_path / "cut").write_bytes(packed[:-5])
    with pytest.raises(RbmfeatError, match="cut short"):
        list(read_lines(tmp_path / "cut"))


def test_a_failed_write_leaves_only_the_older_file(tmp_path):
    write_text(tmp_path / "f", "old")
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "f") as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "f").touch(0o600)
    (tmp_path / "link").symlink_to("f")
    write_text(tmp_path / "link", "new")
    assert ((tmp_path / "f").read_text(), (tmp_path / "f").stat().st_mode & 0o777) == ("new", 0o600)


def test_an_open_descriptor_is_appended_to(tmp_path):
    with open(tmp_path / "log", "a") as log:
        print("before", file=log, flush=True)
        write_text(f"/dev/fd/{log.fileno()}", "output\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text() == "before\noutput\nafter\n"


def test_hopeless_outputs_are_refused_early(tmp_path, monkeypatch):
    (tmp_path / "f").touch()
    monkeypatch.setattr(os, "access", lambda path, _: not os.path.isdir(path))
    for name, cause in [(".", "is a folder"), ("no/f", "does not exist"), ("f", "in its folder")]:
        with pytest.raises(RbmfeatError, match=cause):
            check_writable(tmp_path / name)
    check_writable(os.devnull)
    with pytest.raises(RbmfeatError, match="is a folder"):
        check_writable("")


def test_a_closed_standard_stream_is_named(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(RbmfeatError, match="stdin is closed"):
        list(read_lines("-"))


def test_a_guard_binds_its_own_workers_and_no_other_thread(tmp_path):
    write_text(tmp_path / "f", "a\n")

    def read(_=None):
        return list(read_lines(tmp_path / "f"))

    with guarding([tmp_path / "f"]), ThreadPoolExecutor(1) as other_job:
        assert other_job.submit(read).result() == [(1, "a")]
        with pytest.raises(RbmfeatError, match="is also an input"):
            run_in_order(read, range(2), threads=2)
    with guarding([tmp_path / "f"], in_place=tmp_path / "f"):
        assert read() == [(1, "a")]


def test_a_name_is_refused_at_once_only_if_it_is_too_long(tmp_path):
    with pytest.raises(RbmfeatError, match="File name too long"):
        check_writable(tmp_path / ("n" * 256))
    write_text(tmp_path / ("語" * 85), "fits")


def test_a_fault_within_a_zip_archive_is_laid_on_the_file_in_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("inner.gz", "plain")
    with pytest.raises(
        RbmfeatError, match=r"a.zip: the file in this zip .* not compressed as the ending .gz"
    ):
        list(read_lines(tmp_path / "a.zip"))
