"""Other programs' vector files: word2vec (text and binary) and GloVe."""

import os
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile

import numpy as np
from numpy.typing import NDArray

from rbmfeat.errors import RbmfeatError, quoted, warn
from rbmfeat.files import (
    MAX_LINE,
    PathLike,
    check_encoding,
    display_name,
    read_bytes,
    read_lines,
    write_atomically,
)

MAX_DIM = 4096

_HEADER = re.compile(r"\s*([0-9]{1,18})[ \t]+([0-9]{1,18})\s*")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_VECTOR_ELEMENT = re.compile(r"-?\d+\.\d{2,}(e[-+]?\d+)?|-\d+(\.\d)?", re.IGNORECASE)


class _Table:
    """Collects a file's entries. Of two with one word, the first wins."""

    def __init__(self, name: str, dim: int, promised: int | None, line: int) -> None:
        if not 1 <= dim <= MAX_DIM:
            cause = f"not a vector file: a word needs from 1 to {MAX_DIM:,} numbers after it, not {dim:,}"
            raise RbmfeatError(cause, name, line)
        self.name, self.dim, self.promised, self.first_line = name, dim, promised, line
        self.lines: dict[str, int] = {}
        self.numbers = array("f")
        self.repeats: list[tuple[str, int]] = []

    def add(self, word: str, vector: "array[float]", line: int) -> None:
        if self.lines.setdefault(word, line) == line:
            self.numbers.extend(vector)
        else:
            self.repeats.append((word, line))

    def finish(self) -> tuple[list[str], NDArray[np.float32]]:
        words, found = list(self.lines), len(self.lines) + len(self.repeats)
        if self.promised not in (None, found):
            cause = f"the header promises {self.promised:,} vectors, but {found:,} were found"
            raise RbmfeatError(cause, self.name, self.first_line)
        if not words:
            raise RbmfeatError("holds no vectors", self.name)
        matrix = np.frombuffer(self.numbers, np.float32).reshape(-1, self.dim)
        if not (finite := np.isfinite(matrix).all(axis=1)).all():
            word = words[finite.argmin()]
            raise RbmfeatError(f"the vector of {quoted(word)} is not finite", self.name, self.lines[word])
        if self.repeats:
            word, line = self.repeats[0]
            others = f" (as for {len(self.repeats) - 1:,} more repeats)" if self.repeats[1:] else ""
            warn(f"{self.name}, line {line}: {quoted(word)} is repeated; its first vector is kept{others}")
        return words, matrix


def read_vectors(path: PathLike, encoding: str) -> tuple[list[str], NDArray[np.float32]]:
    check_encoding(encoding)
    return (_read_binary if _is_binary(path) else _read_text)(path, encoding).finish()


def _is_binary(path: PathLike) -> bool:
    """Both word2vec formats begin with the same header; only raw floats bring control bytes after it."""
    if not os.path.isfile(path):  # a pipe cannot be read twice
        return False
    header, _, rest = next(read_bytes(path), b"").partition(b"\n")
    first_entry = rest[: rest.find(b" ") + 1]
    sizes = _HEADER.fullmatch(header.decode("latin-1"))
    if sizes is None or _line_of_numbers(rest[len(first_entry) :], int(sizes[2])):
        return False
    return _CONTROL_BYTE.search(rest) is not None


def _line_of_numbers(data: bytes, count: int) -> bool:
    fields = data.partition(b"\n")[0].decode("latin-1").split()
    return len(fields) == count and all(map(_is_number, fields))


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _read_text(path: PathLike, encoding: str) -> _Table:
    name = display_name(path)
    entries = _fields(path, encoding)
    line, fields = next(entries, (0, []))
    if not fields:
        raise RbmfeatError("holds no vectors", name)
    if sizes := _HEADER.fullmatch(" ".join(fields)):
        table = _Table(name, int(sizes[2]), int(sizes[1]), line)
    else:
        table = _Table(name, len(list(takewhile(_is_number, fields[:0:-1]))), None, line)
        entries = chain([(line, fields)], entries)
    for line, fields in entries:
        word, numbers = fields[: -table.dim], fields[-table.dim :]
        if not word or (len(word) > 1 and _VECTOR_ELEMENT.fullmatch(word[-1])):
            cause = f"{len(fields) - 1:,} numbers after the word, where {table.dim:,} are needed"
            raise RbmfeatError(cause, name, line)
        try:
            table.add(" ".join(word), array("f", map(float, numbers)), line)
        except ValueError:
            wrong = next(field for field in numbers if not _is_number(field))
            raise RbmfeatError(f"{quoted(wrong)} is not a number", name, line) from None
    return table


def _fields(path: PathLike, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """The lines that are not blank, split at spaces and tabs only: other white space occurs in words."""
    for line, text in read_lines(path, encoding):
        if fields := list(filter(None, text.replace("\t", " ").split(" "))):
            yield line, fields


def _read_binary(path: PathLike, encoding: str) -> _Table:
    """Each entry is a word, a space and raw floats. Messages count an entry as a line."""
    name = display_name(path)
    chunks = read_bytes(path)
    header, _, data = next(chunks).partition(b"\n")
    promised, dim = map(int, header.decode("latin-1").split())
    table = _Table(name, dim, promised, 1)
    line = 2
    for chunk in chain([b""], chunks):
        data, start = data + chunk, 0
        while (space := data.find(b" ", start)) >= 0 and (end := space + 1 + 4 * dim) <= len(data):
            try:
                word = data[start:space].lstrip(b"\n").decode(encoding)
            except UnicodeError:
                cause = f"the word is not {encoding} text; name the file's encoding with --encoding"
                raise RbmfeatError(cause, name, line) from None
            table.add(word, array("f", data[space + 1 : end]), line)
            start, line = end, line + 1
        data = data[start:]
        if len(data) > MAX_LINE:
            break
    if data.strip():
        raise RbmfeatError("the binary vector is damaged or cut short", name, line)
    return table


def write_word2vec(path: PathLike, words: Sequence[str], matrix: NDArray[np.float32]) -> None:
    """The text format, with enough digits to read back exactly. It has no room for a space in a word."""
    layout = "%s" + " %.9g" * matrix.shape[1] + "\n"
    with write_atomically(path) as stream:
        stream.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        for word, vector in zip(words, matrix, strict=False):
            entry = re.sub(r"[ \t\r\n]", "_", word) or "_"
            stream.write((layout % (entry, *vector.tolist())).encode(errors="replace"))
