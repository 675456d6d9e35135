"""Other programs' vector files: word2vec (text and binary) and GloVe."""

import codecs
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core import container
from rbmfeat.core.errors import RbmfeatError, quoted, warn
from rbmfeat.core.files import (
    MAX_LINE,
    ZIP_MAGIC,
    PathLike,
    as_text,
    check_encoding,
    display_name,
    numbered_lines,
    read_bytes,
    write_atomically,
)

MAX_DIM = 4096

_OPENING = 1 << 17  # bytes that tell a file's format; a line of MAX_DIM numbers fits
_HEADER = re.compile(r"\s*([0-9]{1,18})[ \t]+([0-9]{1,18})\s*")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BROKEN_CHARACTER = re.compile("[\udc80-\udcff]")  # what decoding makes of a byte that it cannot read
_VECTOR_ELEMENT = re.compile(r"-?\d+\.\d{2,}(e[-+]?\d+)?|-\d+(\.\d)?", re.IGNORECASE)

# Files that are mistaken for vectors, by their first bytes.
_OTHER_FILES = {
    rb"\xba\x16\x4f\x2f": "is a fastText model; give its .vec file",
    rb"\x80[\x02-\x05]": (
        "is a pickle, as gensim's save() writes, and could run code; "
        "write the vectors with gensim's save_word2vec_format()"
    ),
    re.escape(ZIP_MAGIC): "is a zip archive in a pipe or in another archive; unpack it",
    re.escape(container.MAGIC): "is an rbmfeat file, which cannot be read from a pipe",
}


class _Entries:
    """Collects a file's words and vectors. Of two with one word, the first wins."""

    def __init__(self, name: str, encoding: str, dim: int, promised: int | None, line: int) -> None:
        if not 1 <= dim <= MAX_DIM:
            cause = f"not a vector file: a word needs from 1 to {MAX_DIM:,} numbers after it, not {dim:,}"
            raise RbmfeatError(cause, name, line)
        self.name, self.encoding, self.dim = name, encoding, dim
        self.promised, self.first_line = promised, line
        self.lines: dict[str, int] = {}
        self.numbers = array("f")
        # The lines that are skipped.
        self.repeats: list[tuple[str, int]] = []
        self.blanks: list[int] = []
        self.cut: list[int] = []

    def add(self, word: str, vector: "array[float]", line: int) -> None:
        if not word.strip(" "):
            self.blanks.append(line)
        elif not word.isascii() and _BROKEN_CHARACTER.search(word):
            if not _ends_inside_a_character(word, self.encoding):
                raise self._wrong_encoding(line)
            self.cut.append(line)
        elif self.lines.setdefault(word, line) == line:
            self.numbers.extend(vector)
        else:
            self.repeats.append((word, line))

    def finish(self) -> tuple[list[str], NDArray[np.float32]]:
        words = list(self.lines)
        found = len(words) + len(self.repeats) + len(self.blanks) + len(self.cut)
        if self.promised not in (None, found):
            cause = f"the header promises {self.promised:,} vectors, but {found:,} were found"
            raise RbmfeatError(cause, self.name, self.first_line)
        if self.cut and len(self.cut) >= len(words):  # word2vec cuts only the rare, very long words
            raise self._wrong_encoding(self.cut[0])
        if not words:
            raise RbmfeatError("holds no vectors", self.name)
        matrix = np.frombuffer(self.numbers, np.float32).reshape(-1, self.dim)
        if not (finite := np.isfinite(matrix).all(axis=1)).all():
            word = words[finite.argmin()]
            raise RbmfeatError(f"the vector of {quoted(word)} is not finite", self.name, self.lines[word])
        if self.repeats:
            cause = f"{quoted(self.repeats[0][0])} is repeated; its first vector is kept"
            self._warn([line for _, line in self.repeats], cause)
        self._warn(self.blanks, "the word is a space or is missing, so it is skipped")
        self._warn(self.cut, f"the word ends inside a character of {self.encoding}, so it is skipped")
        return words, matrix

    def _warn(self, lines: list[int], cause: str) -> None:
        if lines:
            others = f" (as for {len(lines) - 1:,} more)" if len(lines) > 1 else ""
            warn(f"{self.name}, line {lines[0]}: {cause}{others}")

    def _wrong_encoding(self, line: int) -> RbmfeatError:
        cause = f"the word is not {self.encoding} text; name the file's encoding with --encoding"
        return RbmfeatError(cause, self.name, line)


def _ends_inside_a_character(word: str, encoding: str) -> bool:
    """Whether the bytes are right as far as they go, as when word2vec has cut a word to a fixed length."""
    try:
        codecs.getincrementaldecoder(encoding)().decode(word.encode(encoding, "surrogateescape"), final=False)
    except UnicodeError:
        return False
    return True


def read_vectors(path: PathLike, encoding: str) -> tuple[list[str], NDArray[np.float32]]:
    """The words of a file in any of the formats, and their matrix. It is read once, so it may be a pipe."""
    check_encoding(encoding)
    name, chunks = display_name(path), read_bytes(path)
    opening = b""
    while len(opening) < _OPENING and (chunk := next(chunks, b"")):
        opening += chunk
    for magic, cause in _OTHER_FILES.items():
        if re.match(magic, opening):
            raise RbmfeatError(cause, name)
    if _is_binary_word2vec(opening):
        return _read_binary(opening, chunks, name, encoding).finish()
    if _is_other_binary(opening):
        raise RbmfeatError("not a vector file: it is binary, but neither word2vec's nor rbmfeat's", name)
    text = as_text(chain([opening], chunks), name, encoding, "surrogateescape")
    return _read_text(numbered_lines(text), name, encoding).finish()


def _is_binary_word2vec(opening: bytes) -> bool:
    """Both word2vec formats begin with the same header; only raw floats bring control bytes after it."""
    header, _, rest = opening.partition(b"\n")
    sizes = _HEADER.fullmatch(header.decode("latin-1"))
    if sizes is None or _is_line_of_numbers(rest.partition(b" ")[2], int(sizes[2])):
        return False
    return _CONTROL_BYTE.search(rest) is not None


def _is_other_binary(opening: bytes) -> bool:
    """Whether it has control bytes, and does not start with a line that ends in a number in any encoding."""
    if not _CONTROL_BYTE.search(opening):
        return False
    narrow = opening.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")  # UTF-16 and byte order marks
    fields = re.split(rb"[\r\n]", narrow, maxsplit=1)[0].split()
    return len(fields) < 2 or not _is_number(fields[-1].decode("latin-1"))


def _is_line_of_numbers(data: bytes, count: int) -> bool:
    fields = data.partition(b"\n")[0].decode("latin-1").split()
    return len(fields) == count and all(map(_is_number, fields))


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _read_text(lines: Iterable[tuple[int, str]], name: str, encoding: str) -> _Entries:
    rows = _rows(lines)
    line, fields, indented = next(rows, (0, [], False))
    if not fields:
        raise RbmfeatError("holds no vectors", name)
    if sizes := _HEADER.fullmatch(" ".join(fields)):
        entries = _Entries(name, encoding, int(sizes[2]), int(sizes[1]), line)
    else:
        has_word = not (indented and _VECTOR_ELEMENT.fullmatch(fields[0]))
        after_word = fields[1:] if has_word else fields
        entries = _Entries(name, encoding, len(list(takewhile(_is_number, reversed(after_word)))), None, line)
        rows = chain([(line, fields, indented)], rows)
    for line, fields, indented in rows:
        word, numbers = fields[: -entries.dim], fields[-entries.dim :]
        word_is_space = indented and len(fields) == entries.dim and _is_number(fields[0])
        too_few = not word and not word_is_space
        too_many = len(word) > 1 and _VECTOR_ELEMENT.fullmatch(word[-1])
        if too_few or too_many:
            cause = f"{len(fields) - 1:,} numbers after the word, where {entries.dim:,} are needed"
            raise RbmfeatError(cause, name, line)
        try:
            vector = array("f", map(float, numbers))
        except ValueError:
            wrong = next(field for field in numbers if not _is_number(field))
            raise RbmfeatError(f"{quoted(wrong)} is not a number", name, line) from None
        entries.add(" ".join(word), vector, line)
    return entries


def _rows(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str], bool]]:
    """Each line that is not blank: its number, its fields, and whether a space comes first.

    Only spaces and tabs separate fields, as other white space occurs in words.
    """
    for line, text in lines:
        if fields := list(filter(None, text.replace("\t", " ").split(" "))):
            yield line, fields, text[0] in " \t"


def _read_binary(opening: bytes, chunks: Iterable[bytes], name: str, encoding: str) -> _Entries:
    """Each entry is a word, a space and raw floats. Messages count an entry as a line."""
    if b" ".decode(encoding, "replace") != " ":
        raise RbmfeatError(f"is binary word2vec, whose words cannot be in {encoding}", name)
    header, _, data = opening.partition(b"\n")
    promised, dim = map(int, header.decode("latin-1").split())
    entries = _Entries(name, encoding, dim, promised, 1)
    line = 2
    for chunk in chain([b""], chunks):
        data, start = data + chunk, 0
        while (space := data.find(b" ", start)) >= 0:
            word = data[start:space].lstrip(b"\n")
            if not word and data.startswith(b"  ", space):  # the word itself is a space
                space += 1
            if (end := space + 1 + 4 * dim) > len(data):
                break
            text = word.decode(encoding, "surrogateescape")
            if _CONTROL_BYTE.search(word) and _BROKEN_CHARACTER.search(text):
                raise RbmfeatError("the binary vector before this one is damaged", name, line)
            entries.add(text, array("f", data[space + 1 : end]), line)
            start, line = end, line + 1
        data = data[start:]
        if len(data) > MAX_LINE:
            break
    if data.strip():
        raise RbmfeatError("the binary vector is damaged or cut short", name, line)
    return entries


def write_word2vec(path: PathLike, words: Sequence[str], matrix: NDArray[np.float32]) -> None:
    """The text format, with enough digits to read back exactly. It has no room for a space in a word."""
    layout = "%s" + " %.9g" * matrix.shape[1] + "\n"
    with write_atomically(path) as stream:
        stream.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        for word, vector in zip(words, matrix, strict=False):
            entry = re.sub(r"[ \t\r\n]", "_", word) or "_"
            stream.write((layout % (entry, *vector.tolist())).encode(errors="replace"))
