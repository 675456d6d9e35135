"""Every text file is read, and every file is written, through here. The path "-" is the standard stream."""

import codecs
import hashlib
import importlib
import io
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, cast

import numpy as np
from xopen import xopen

from rbmfeat.core.errors import RbmfeatError, file_error, quoted, warn
from rbmfeat.core.settings import expect

PathLike = str | os.PathLike[str]

MAX_LINE = 1 << 20  # characters
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
BINARY_TABLES = ("xlsx", "parquet")
TABLE_EXTENSIONS = ("csv", "tsv", "json", "jsonl", *BINARY_TABLES)
# By each ending of a document, the name of its kind. Its reader is the module of that name.
DOCUMENT_KINDS = {"docx": "Word", "pdf": "PDF", "md": "Markdown", "markdown": "Markdown"}
DOCUMENT_KINDS |= dict.fromkeys(["html", "htm", "xhtml"], "HTML")
UNREAD_DOCUMENTS = ("doc", "docm", "epub", "odt", "pages", "pptx", "rtf")
TEXT_ENDINGS = ("txt", *DOCUMENT_KINDS, *UNREAD_DOCUMENTS)
MAX_UNPACKED, MAX_PACKING = 50_000_000, 100  # a file that is read whole may have so many bytes, or this ratio
ZIP_MAGIC = b"PK\x03\x04"
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_OF_OFFICE = {"[Content_Types].xml", "mimetype"}  # files in an archive that is itself a document
# By their first bytes, the files that hold no plain text.
_NOT_TEXT = {
    b"%PDF-": "is a PDF file, which `rbmfeat parse` and `convert --to text` read if its name ends in .pdf",
    b"PAR1\x15": "is a Parquet file, which `rbmfeat parse --text-field NAME` reads",
    ZIP_MAGIC: "is a file such as Word's or Excel's, or a zip archive in a pipe; `rbmfeat parse` reads "
    ".docx, and .xlsx with --text-field NAME. Else save it as plain text or CSV",
    _OLD_OFFICE_MAGIC: "has a password, or an old format of Word or Excel; save it as .docx or .xlsx, "
    "without a password",
}
_NOT_CONTENT = re.compile(r"/$|^__MACOSX/|(^|/)\.DS_Store$")  # in an archive: folders, and what macOS adds
_CHUNK = 1 << 21  # bytes; enough that the Python around each chunk costs little
_PIECE = 1 << 16  # bytes decoded at a time: large strings of every size would fragment the heap
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")  # for hosts and source code
_ENCODING_OPTION = "name the file's encoding with --encoding"
_ALSO_INPUT = "is also an input; choose another output"

# The files that the running job will replace, by their identity when it began. See `guarding`.
_guarded: ContextVar[dict[Hashable, PathLike]] = ContextVar("guarded")


def cache_folder(kind: str) -> Path:
    """Where files of one kind are kept between runs: under $RBMFEAT_CACHE, or else the user's cache."""
    import pooch

    return Path(os.environ.get("RBMFEAT_CACHE") or pooch.os_cache("rbmfeat")).expanduser() / kind


def as_path(path: PathLike) -> str:
    """A file's name as text. What cannot be one is refused."""
    expect("a file's name", path, PathLike)
    if "\0" in os.fspath(path):
        raise RbmfeatError(f"{quoted(os.fspath(path))} cannot be the name of a file")
    return os.fspath(path)


def display_name(path: PathLike) -> str:
    return "standard input" if path == "-" else as_path(path)


def _standard(name: str) -> BinaryIO:
    """Looked up at each use, since a notebook or a test may replace the stream, or a shell close it."""
    if not hasattr(getattr(sys, name), "buffer"):
        raise RbmfeatError(f"{name} is closed or takes text only; name a file instead")
    return cast(BinaryIO, getattr(sys, name).buffer)


def check_encoding(encoding: str) -> None:
    expect("encoding", encoding, str)
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise RbmfeatError(f"unknown encoding {encoding!r}") from None
    if codecs.lookup(encoding).name in _NOT_FOR_FILES:
        raise RbmfeatError(f"{encoding!r} is not an encoding of text files")


@contextmanager
def encoding_advice(advice: str) -> Iterator[None]:
    """Within the block, an error in decoding gives this advice, for a file that --encoding does not cover."""
    try:
        yield
    except RbmfeatError as error:
        error.cause = error.cause.replace(_ENCODING_OPTION, advice)
        raise


def _identity(path: Any) -> Hashable:
    """A key that is equal for all names of one regular file, or None for a pipe. "-" is standard input."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
    except FileNotFoundError:
        return os.path.realpath(path)
    except (OSError, ValueError, TypeError, AttributeError):  # no path, or standard input is closed
        return None
    return (status.st_dev, status.st_ino, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def same_file(first: PathLike, second: PathLike) -> bool:
    identity = _identity(first)
    return identity is not None and identity == _identity(second)


@contextmanager
def guarding(outputs: Iterable[Any], inputs: Iterable[Any] = (), in_place: Any = None) -> Iterator[None]:
    """Keeps a job's outputs off its `inputs`, and off any file but `in_place` that is read within the block.

    What is not a path is ignored. The guard binds this thread and its `run_in_order`, and no other job.
    """
    own = {_identity(output): output for output in outputs if output != "-"}
    own.pop(None, None)  # a pipe or a device loses nothing
    for path in inputs:
        if output := own.get(_identity(path)):
            raise RbmfeatError(_ALSO_INPUT, output)
    own.pop(_identity(in_place), None)
    token = _guarded.set(_guarded.get({}) | own)
    try:
        yield
    finally:
        _guarded.reset(token)


def check_apart(output: PathLike, source: PathLike) -> None:
    """Refuses an output that would replace this input."""
    if output != "-" and same_file(output, source):
        raise RbmfeatError(_ALSO_INPUT, output)


def check_not_output(path: PathLike) -> None:
    """Refuses to read a file that the running job will replace. Every reader calls this first."""
    if output := _guarded.get({}).get(_identity(path)):
        raise RbmfeatError(_ALSO_INPUT, output)


def open_binary(path: PathLike) -> io.BufferedReader:
    """A file's bytes as they lie on the disk."""
    try:
        return open(as_path(path), "rb")
    except OSError as error:
        raise file_error(error, path) from None


def file_digest(path: PathLike) -> str:
    """The SHA-256 of a file as it lies on the disk, in hexadecimal."""
    with open_binary(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_bytes(path: PathLike, is_text: bool = True) -> Iterator[bytes]:
    """The decompressed content, in chunks as they arrive. A zip archive stands for the one file in it.

    If it `is_text`, a file that plainly holds none is refused with what it is.
    """
    check_not_output(path)
    with nullcontext(_standard("stdin")) if path == "-" else open_binary(path) as source:
        content = source
        try:
            content = _unzipped(source, path)
            stream = cast(io.BufferedIOBase, xopen(content, "rb", threads=0))
            # A decompressor's read1 gives a few kilobytes; only a pipe needs that promptness.
            read = stream.read if source.seekable() else stream.read1
            chunk = read(_CHUNK)
            for magic, cause in _NOT_TEXT.items():
                if chunk.startswith(magic) and (is_text or magic == _OLD_OFFICE_MAGIC):
                    raise RbmfeatError(cause, display_name(path))
            while chunk:
                yield chunk
                chunk = read(_CHUNK)
        except (MemoryError, RbmfeatError):
            raise
        except Exception as error:  # each decompressor that xopen may choose has its own error class
            cause, name = "damaged or cut short", path
            if content is not source:
                cause, name = f"the file in this zip archive is {cause}", content.name
            if (suffix := Path(name).suffix) in COMPRESSED:  # xopen believes the name
                cause += f", or not compressed as the ending {suffix} says"
            raise RbmfeatError(f"{cause}: {error}", display_name(path)) from None


def _unzipped(source: BinaryIO, path: PathLike) -> BinaryIO:
    """The one file in a zip archive, or else the stream itself. An archive cannot be read from a pipe."""
    if not source.seekable():
        return source
    start = source.tell()
    is_zip = source.read(len(ZIP_MAGIC)) == ZIP_MAGIC
    source.seek(start)
    if not is_zip:
        return source
    import zipfile

    archive = zipfile.ZipFile(source)
    names = [name for name in archive.namelist() if not _NOT_CONTENT.search(name)]
    if _OF_OFFICE.intersection(names):
        source.seek(start)
        return source
    if len(names) != 1:
        listed = ", ".join(map(quoted, names[:10])) + (", ..." if len(names) > 10 else "")
        cause = f"is a zip archive of {len(names):,} files ({listed}); unpack it and name one"
        raise RbmfeatError(cause, display_name(path))
    try:
        return cast(BinaryIO, archive.open(names[0]))
    except RuntimeError:
        cause = "is a zip archive with a password or a rare compression; unpack it first"
        raise RbmfeatError(cause, display_name(path)) from None


def read_whole(path: PathLike) -> bytes:
    """The decompressed content for a library to read, such as that of a Word file. See `check_unpacked`."""
    import zipfile

    content = bytearray()
    for chunk in read_bytes(path, is_text=False):
        content += chunk
        check_unpacked(len(content), path)
    if content.startswith(ZIP_MAGIC):
        with reading_as("a zip archive", path):
            check_unpacked(
                sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist), path
            )
    return bytes(content)


def check_unpacked(size: int, path: PathLike) -> None:
    """Refuses a small file that unpacks to so many bytes, if they are past the limit."""
    if size > MAX_UNPACKED and os.path.isfile(path) and size > MAX_PACKING * os.path.getsize(path):
        limit = f"{MAX_UNPACKED // 10**6} MB and {MAX_PACKING} times its size"
        raise RbmfeatError(f"unpacks past the limit of {limit}", path)


@contextmanager
def reading_as(kind: str, path: PathLike) -> Iterator[None]:
    """Whatever a library raises in the block, as it reads a file of some kind, is the file's fault."""
    try:
        yield
    except (MemoryError, RbmfeatError):
        raise
    except Exception as error:
        cause = f"is damaged, or is not {kind}: {quoted(str(error))}"
        raise RbmfeatError(cause, display_name(path)) from None


def imported(module: str, extra: str, purpose: str) -> ModuleType:
    """A module that needs one of the package's extras. If that is missing, the error says so."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RbmfeatError(f"{purpose} needs {error.name}: pip install 'rbmfeat[{extra}]'") from None


def read_characters(path: PathLike, encoding: str = "utf-8", translate: bool = False) -> Iterator[str]:
    """The text in chunks as it arrives, without a byte order mark. `translate` makes all line ends LF."""
    for _, chunk in _recoded(read_bytes(path), display_name(path), encoding, "strict", translate):
        yield chunk.decode()


def _recoded(
    chunks: Iterable[bytes], name: str, encoding: str, errors: str, translate: bool
) -> Iterator[tuple[int, bytes]]:
    """Checked UTF-8 in chunks of whole characters, each with the number of the line in which it starts."""
    recoder = _Recoder(name, encoding, errors, translate)
    for chunk in chunks:
        line = recoder.line
        pieces = (chunk[start : start + _PIECE] for start in range(0, len(chunk), _PIECE))
        yield line, b"".join(map(recoder.recode, pieces))
    yield recoder.line, recoder.recode(b"")


class _Recoder:
    """Turns the pieces of one file into checked UTF-8, and counts its lines."""

    def __init__(self, name: str, encoding: str, errors: str, translate: bool) -> None:
        check_encoding(encoding)
        self.line = 1
        self._name, self._encoding = name, encoding
        self._decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(encoding)(errors), translate
        )
        self._is_utf8 = codecs.lookup(encoding).name == "utf-8" and errors == "strict"
        self._escapes = "strict" if errors == "strict" else "surrogatepass"
        self._is_first = True

    def recode(self, piece: bytes) -> bytes:
        """The whole characters so far. An empty piece ends the file."""
        held_back = self._decoder.getstate()
        try:
            text = self._decoder.decode(piece, final=not piece)
            is_whole = held_back == self._decoder.getstate() == (b"", 0)
            is_unchanged = self._is_utf8 and is_whole and b"\r" not in piece
            data = piece if is_unchanged else text.encode("utf-8", self._escapes)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                self.line += error.object[: error.start].decode(self._encoding, "replace").count("\n")
            raise self._refusal("") from None
        if self._is_first and data:
            data, self._is_first = data.removeprefix(codecs.BOM_UTF8), False
        if (nul := data.find(b"\0")) >= 0:
            self.line += data.count(b"\n", 0, nul)
            raise self._refusal("a NUL character: ")
        is_line_end = np.frombuffer(data, np.uint8) == ord("\n")
        self.line += int(np.count_nonzero(is_line_end))  # bytes.count is slower
        return data

    def _refusal(self, sign: str) -> RbmfeatError:
        cause = f"{sign}not {self._encoding} text; {_ENCODING_OPTION}"
        return RbmfeatError(cause, self._name, self.line)


def read_text(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """The text in chunks of whole lines, each line ending in LF, without a byte order mark."""
    return as_text(read_bytes(path), display_name(path), encoding)


def as_text(chunks: Iterable[bytes], name: str, encoding: str, errors: str = "strict") -> Iterator[str]:
    """`read_text` for a file's bytes. `errors` is as in `bytes.decode`."""
    return (chunk.decode("utf-8", "surrogatepass") for chunk in as_utf8(chunks, name, encoding, errors))


def as_utf8(chunks: Iterable[bytes], name: str, encoding: str, errors: str = "strict") -> Iterator[bytes]:
    """What `as_text` gives, as UTF-8. A kernel can read that, and most files are that already."""
    unfinished = b""
    for line, chunk in _recoded(chunks, name, encoding, errors, translate=True):
        end = chunk.rfind(b"\n") + 1
        first_line = unfinished + chunk[: chunk.find(b"\n") if end else None]
        if len(first_line) > MAX_LINE and len(first_line.decode("utf-8", "surrogatepass")) > MAX_LINE:
            cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
            raise RbmfeatError(cause, name, line)
        if end:
            yield b"".join([unfinished, memoryview(chunk)[:end]])
        unfinished = chunk[end:] if end else first_line
    if unfinished:
        yield unfinished + b"\n"


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without the line end."""
    return numbered_lines(read_text(path, encoding))


def numbered_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    return enumerate((line for text in chunks for line in text[:-1].split("\n")), 1)


def extension(path: PathLike) -> str:
    """The ending that tells a file's format, in lower case and without the dot: "csv" for a.CSV.gz."""
    name = Path(as_path(path).lower())
    return (name.with_suffix("") if name.suffix in (*COMPRESSED, ".zip") else name).suffix[1:]


def named_table(path: PathLike, offered: Collection[str] = ()) -> str | None:
    """The kind of table that an output's name asks for, if any. One that is not `offered` is refused."""
    kind = extension(path)
    if kind not in TABLE_EXTENSIONS:
        return None
    if kind not in offered:
        endings = ", ".join(f".{other}" for other in TABLE_EXTENSIONS if other in offered)
        advice = f"its tables are {endings}" if endings else "choose another ending"
        raise RbmfeatError(f"the name says .{kind}, which this output cannot be; {advice}", path)
    return kind


def spreadsheet_mark(path: PathLike) -> str:
    """The byte order mark by which Excel knows CSV or TSV for UTF-8, or "" if the output is a pipe."""
    if path != "-":
        return "" if is_stream(path) else "\ufeff"
    try:
        status = os.fstat(sys.stdout.fileno())
    except (OSError, ValueError, AttributeError):  # closed, or replaced by a notebook
        return ""
    return "\ufeff" if stat.S_ISREG(status.st_mode) and status.st_size == 0 else ""


def check_writable(path: PathLike, any_name: bool = False) -> None:
    """Refuses now an output that a long job could not write at its end.

    A table's name is refused too, but with `any_name`: the caller then chose the format by `named_table`.
    """
    if as_path(path) == "-":
        return
    if not any_name:
        named_table(path)
    if os.path.isdir(os.path.abspath(path)):
        raise RbmfeatError("is a folder, where a file name is needed", path)
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise RbmfeatError("its folder does not exist", path)
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise RbmfeatError("no permission to write it", path)
    if is_stream(path):
        return
    if not os.access(folder, os.W_OK):
        raise RbmfeatError("no permission to write in its folder", path)
    try:
        with suppress(FileNotFoundError):
            os.stat(path)  # fails for a name that is too long, or a loop of links
        tempfile.TemporaryFile(prefix=".partial-", dir=folder).close()
    except OSError as error:
        raise file_error(error, path) from None


def is_stream(path: PathLike) -> bool:
    """Whether it is a pipe, a device or an open descriptor, none of which can be replaced."""
    is_descriptor = path == "-" or os.fspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
    return is_descriptor or (os.path.exists(path) and not os.path.isfile(path))


@contextmanager
def write_atomically(
    path: PathLike, compress: bool = True, any_name: bool = False, level: int | None = None
) -> Iterator[BinaryIO]:
    """A binary stream whose content replaces `path` only if the block ends well.

    With `compress`, a name ending in .gz, .bz2, .xz or .zst is written in that format, at this `level`.
    `any_name` is as for `check_writable`.
    """
    check_writable(path, any_name)
    if path == "-":
        yield _standard("stdout")
        _standard("stdout").flush()
        return
    if is_stream(path):
        with open(path, "ab") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".partial-{os.urandom(4).hex()}-{target.name[-50:]}")  # within 255 bytes
    try:
        with xopen(draft, "wb", level, threads=0) if compress else open(draft, "wb") as output:
            yield cast(BinaryIO, output)
        with open(draft, "r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            raise file_error(error, path) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str, any_name: bool = False) -> None:
    with write_atomically(path, any_name=any_name) as stream:
        stream.write(text.encode())


def files_under(
    folder: Path,
    is_wanted: Callable[[Path], bool],
    on_entering: Callable[[Path], None] = lambda folder: None,
    above: tuple[Path, ...] = (),
) -> Iterator[Path]:
    """The wanted files in order, but for hidden ones. Links are followed, and what is left out is named.

    A wanted name comes even if it is a broken link, for its reader to refuse.
    `above` has the real paths of the folders that lead here.
    """
    real = folder.resolve()
    if any(earlier.is_relative_to(real) for earlier in above):
        warn(f"{folder} is left out: it is a link to a folder that holds it")
        return
    on_entering(folder)
    if not os.access(folder, os.R_OK | os.X_OK):
        warn(f"{folder} is left out: no permission to read it")
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        is_broken = not os.path.exists(path)
        if os.path.isdir(path):
            yield from files_under(path, is_wanted, on_entering, (*above, real))
        elif not is_wanted(path):
            if is_broken:  # perhaps to a folder
                warn(f"{path} is left out: it is a broken link")
        elif is_broken or path.is_file():
            yield path
        else:
            warn(f"{path} is left out: it is a pipe or a device")
