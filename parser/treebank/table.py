"""A treebank as columns over its raw bytes."""

import codecs
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rbmfeat.core.errors import RbmfeatError, quoted, warn
from rbmfeat.core.files import PathLike, check_encoding, write_atomically
from rbmfeat.ext.text import conll
from rbmfeat.ext.text.symbols import SymbolTable
from rbmfeat.parser.treebank import exporting, plus
from rbmfeat.parser.treebank.formats import DataFormat
from rbmfeat.parser.treebank.views import Sentence

if TYPE_CHECKING:
    import pandas


class Column(NamedTuple):
    """Word w has the value `strings[ids[w]]`."""

    ids: NDArray[np.int32]
    strings: Sequence[str]

    @classmethod
    def of(cls, values: Sequence[str]) -> "Column":
        numbers: dict[str, int] = {}
        ids = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)
        return cls(ids, list(numbers))

    def values(self) -> list[str]:
        return [self.strings[i] for i in self.ids.tolist()]

    def flags(self, test: Callable[[str], bool]) -> NDArray[np.bool_]:
        """Per word, whether its value passes the test, which runs once per distinct value."""
        return np.array([test(string) for string in self.strings], bool)[self.ids]

    def mapped(self, function: Callable[[str], str]) -> "Column":
        """The function's results, which it computes once per distinct value."""
        results = Column.of([function(string) for string in self.strings])
        return Column(results.ids[self.ids], results.strings)

    def numbered_as(self, strings: Sequence[str]) -> NDArray[np.int32]:
        """Per word, the position of its value among `strings`, or -1 if it is not there."""
        numbers = {string: number for number, string in enumerate(strings)}
        return np.array([numbers.get(string, -1) for string in self.strings], np.int32)[self.ids]

    def replaced(self, where: NDArray[np.bool_], other: "Column") -> "Column":
        """This column, with the other's values for the flagged words."""
        ids = np.where(where, other.ids + len(self.strings), self.ids)
        return Column(ids, [*self.strings, *other.strings])


@dataclass(frozen=True, eq=False, repr=False)
class Treebank:
    """An immutable sequence of sentences. Make one with `read_treebank` or `treebank_from_words`.

    Indexing gives a `Sentence`; a slice, a mask or a list of positions gives a `Treebank`, and so does `+`.

    Attributes
    ----------
    format : DataFormat
    name : str
    n_words : int
    lengths : array of int
        Each sentence's number of words.

    Examples
    --------
    >>> from rbmfeat import read_treebank, sample
    >>> treebank = read_treebank(sample.path("dev.conllu"))
    >>> len(treebank[:3] + treebank[-2:])
    5
    >>> treebank.to_dicts()[0][1]["lemma"]
    'farmer'
    """

    format: DataFormat
    name: str  # of the file, for messages
    data: bytes  # the text in strict form, as UTF-8
    fields: NDArray[np.int64]  # column c of word w is data[fields[w, c] : fields[w, c + 1] - 1]
    lines: NDArray[np.int64]  # each word's line in the file
    starts: NDArray[np.int64]  # sentence s holds the words starts[s] : starts[s + 1]
    bounds: NDArray[np.int64]  # and the bytes bounds[s] : bounds[s + 1]
    files: Column | None = None  # each word's file, if they come from several
    spans: NDArray[np.int64] | None = None  # per word, its token's start and end in the raw text, or -1 twice

    def __post_init__(self) -> None:
        for array in (self.fields, self.lines, self.starts, self.bounds):
            array.flags.writeable = False  # the kernels trust them

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def n_words(self) -> int:
        return len(self.fields)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def positions(self) -> NDArray[np.int64]:
        """Each word's number in its sentence, from 1."""
        return np.arange(1, self.n_words + 1) - np.repeat(self.starts[:-1], self.lengths)

    def __iter__(self) -> Iterator[Sentence]:
        return (Sentence(self, i) for i in range(len(self)))

    @overload
    def __getitem__(self, key: int) -> Sentence: ...

    @overload
    def __getitem__(self, key: slice | Sequence[int] | NDArray[Any]) -> "Treebank": ...

    def __getitem__(self, key: Any) -> "Sentence | Treebank":
        if isinstance(key, int | np.integer):
            return Sentence(self, range(len(self))[key])
        chosen = np.arange(len(self))[key]
        lengths, sizes = self.lengths[chosen], np.diff(self.bounds)[chosen]
        starts, bounds = offsets(lengths), offsets(sizes)
        words = np.arange(starts[-1]) + np.repeat(self.starts[chosen] - starts[:-1], lengths)
        shifts = np.repeat(bounds[:-1] - self.bounds[chosen], lengths)
        data = b"".join(self.data[self.bounds[s] : self.bounds[s + 1]] for s in chosen)
        fields = self.fields[words] + shifts[:, None]
        return replace(
            self, data=data, fields=fields, starts=starts, bounds=bounds, **self._origins_of(words)
        )

    def batches(self, words: int) -> Iterator["Treebank"]:
        """Consecutive parts of about this many words, which hold every byte between them; at least one."""
        if self.n_words < words:
            yield self
            return
        cuts = np.unique(np.searchsorted(self.starts, np.arange(0, self.n_words + 1, words))).tolist()
        cuts = [0, *(cut for cut in cuts if 0 < cut < len(self)), len(self)]
        for first, end in itertools.pairwise(cuts):
            yield self.part(first, end)

    def part(self, first: int, end: int) -> "Treebank":
        """The sentences first : end, in a time that does not depend on the treebank's size."""
        words, offset = slice(self.starts[first], self.starts[end]), self.bounds[first]
        return replace(
            self,
            data=self.data[offset : self.bounds[end] if end < len(self) else None],
            fields=self.fields[words] - offset,
            starts=self.starts[first : end + 1] - words.start,
            bounds=self.bounds[first : end + 1] - offset,
            **self._origins_of(words),
        )

    def _origins_of(self, words: slice | NDArray[np.int64]) -> dict[str, Any]:
        """The attributes that say where each word came from, for some of the words."""
        return {
            "lines": self.lines[words],
            "files": None if self.files is None else Column(self.files.ids[words], self.files.strings),
            "spans": None if self.spans is None else self.spans[words],
        }

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.object_]:
        """A flat array of the sentences, which lets scikit-learn's `cross_val_predict` join predictions."""
        return np.fromiter(self, object, len(self))

    def __add__(self, other: "Treebank") -> "Treebank":
        return concatenate([self, other]) if isinstance(other, Treebank) else NotImplemented

    def __str__(self) -> str:
        return plus.declaration(self.format) + plus.laid_out(self.data.decode(), self.format)

    def __repr__(self) -> str:
        return f"<Treebank {self.name!r}: {len(self):,} sentences, {self.n_words:,} words>"

    def column(self, name: str) -> Column:
        table = SymbolTable()
        return Column(table.number(self.data, self.fields, self.format.index(name)), table.strings())

    def column_or_blank(self, name: str) -> Column:
        """A column, or "_" for every word if the format lacks it."""
        if self.format.find(name) is None:
            return Column(np.zeros(self.n_words, np.int32), ["_"])
        return self.column(name)

    def joined(self, names: Sequence[str]) -> Column:
        """Several columns as one, their values joined by tabs."""
        table, columns = SymbolTable(), np.array([self.format.index(name) for name in names], np.int64)
        return Column(table.number_joined(self.data, self.fields, columns), table.strings())

    def numbers(self, name: str) -> NDArray[np.int32]:
        """A column of whole numbers, with -1 for any other value."""
        return conll.numbers(self.data, self.fields, self.format.index(name))

    def value(self, word: int, name: str) -> str:
        column = self.format.index(name)
        return self.data[self.fields[word, column] : self.fields[word, column + 1] - 1].decode()

    def is_empty(self, name: str) -> bool:
        """Whether the column is absent or holds nothing but "_"."""
        column = self.format.find(name)
        return column is None or conll.is_empty(self.data, self.fields, column)

    def file_of(self, word: int) -> str:
        return self.name if self.files is None else self.files.strings[self.files.ids[word]]

    def place(self, word: int) -> str:
        """The file and the line of a word, for a message."""
        return f"{self.file_of(word)}, line {self.lines[word]}"

    def fault(self, word: int, cause: str) -> RbmfeatError:
        """An error that names the file and the line of a word."""
        return RbmfeatError(cause, self.file_of(word), int(self.lines[word]))

    def with_columns(self, columns: Mapping[str, Column | Sequence[str]]) -> "Treebank":
        """A copy in which the named columns hold new values, one per word. All else is untouched."""
        by_position = {
            self.format.index(name): values if isinstance(values, Column) else Column.of(values)
            for name, values in columns.items()
        }
        changes = [
            (position, np.ascontiguousarray(ids, np.int32), _lines_of_cells(strings))
            for position, (ids, strings) in sorted(by_position.items())
        ]
        try:
            data, fields = conll.replace(self.data, self.fields, changes)
        except IndexError as error:
            raise RbmfeatError(
                f"column {self.format.columns[error.args[0]]} needs one value per word"
            ) from None
        bounds = self.bounds.copy()
        bounds[1:] += (fields[:, -1] - self.fields[:, -1]).take(self.starts[1:] - 1)
        return replace(self, data=data, fields=fields, bounds=bounds)

    def to_dicts(self) -> list[list[dict[str, Any]]]:
        """Per sentence, a dictionary for each word. Wherever sentences are wanted, this form will do too.

        The keys are the columns' names in lower case. `id` and `head` are numbers, or None if missing.
        """
        return exporting.as_dictionaries(self)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row per word: its sentence's number from 1 and `sent_id`, its columns, confidence and offsets."""
        return exporting.as_frame(self)

    def write(self, path: PathLike, encoding: str = "utf-8") -> None:
        with treebank_writer(path, encoding) as write:
            write(self)


def cell(value: str) -> str:
    """A value as a column can hold it."""
    if any(character in value for character in "\t\n\r\0"):
        raise RbmfeatError(f"{quoted(value)} cannot stand in a column: it holds a tab or a line end")
    return value.strip(" ") or "_"


def _lines_of_cells(values: Sequence[str]) -> bytes:
    """What `cell` makes of each value, and a line end. Values seldom need anything done."""
    text = "\n".join(["", *values, ""])
    is_tidy = not ("\t" in text or "\r" in text or "\0" in text or "\n\n" in text)
    if is_tidy and " " in text:
        is_tidy = not (" \n" in text or "\n " in text)
    if not is_tidy or text.count("\n") != len(values) + 1:
        text = "\n".join(["", *map(cell, values), ""])
    return text[1:].encode()


def offsets(sizes: ArrayLike) -> NDArray[np.int64]:
    """Where each of a run of pieces starts, and where the last one ends."""
    counts = np.asarray(sizes, np.int64)
    result = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, out=result[1:])
    return result


def concatenate(parts: Sequence[Treebank]) -> Treebank:
    """One treebank from several of one format."""
    if len(parts) == 1:
        return parts[0]
    if len({part.format for part in parts}) != 1:
        raise RbmfeatError("the sentences are not all in one format")
    shifts = offsets([len(part.data) for part in parts])
    files = _files(parts)
    return Treebank(
        parts[0].format,
        parts[0].name if files is None else " + ".join(files.strings),
        b"".join(part.data for part in parts),
        np.concatenate([part.fields + shift for part, shift in zip(parts, shifts, strict=False)]),
        np.concatenate([part.lines for part in parts]),
        offsets(np.concatenate([part.lengths for part in parts])),
        np.concatenate([[0], *(part.bounds[1:] + shift for part, shift in zip(parts, shifts, strict=False))]),
        files,
        _spans(parts),
    )


def _files(parts: Sequence[Treebank]) -> Column | None:
    """Each word's file, unless there is only one."""
    if all(part.files is None and part.name == parts[0].name for part in parts):
        return None
    columns = [part.files or Column(np.zeros(part.n_words, np.int32), [part.name]) for part in parts]
    names = list(dict.fromkeys(name for column in columns for name in column.strings))
    return Column(np.concatenate([column.numbered_as(names) for column in columns]), names)


def _spans(parts: Sequence[Treebank]) -> NDArray[np.int64] | None:
    if all(part.spans is None for part in parts):
        return None
    return np.concatenate(
        [np.full((part.n_words, 2), -1) if part.spans is None else part.spans for part in parts]
    )


@contextmanager
def treebank_writer(path: PathLike, encoding: str = "utf-8") -> Iterator[Callable[[Treebank], None]]:
    """A function that appends a treebank to a file, which appears only if the block ends well."""
    check_encoding(encoding)
    encoder, is_utf8 = codecs.getincrementalencoder(encoding)(), codecs.lookup(encoding).name == "utf-8"
    first_format: DataFormat | None = None
    unwritten: dict[str, None] = {}  # filled columns for which a CoNLL-U Plus layout has no place
    with write_atomically(path) as stream:

        def write(treebank: Treebank) -> None:
            nonlocal first_format
            if first_format is None:
                first_format = treebank.format
                stream.write(encoder.encode(plus.declaration(first_format)))
            if is_utf8 and not first_format.layout:
                stream.write(treebank.data)
            else:
                try:
                    stream.write(encoder.encode(plus.laid_out(treebank.data.decode(), first_format)))
                except UnicodeEncodeError as error:
                    raise _unwritable(treebank, error.object[error.start], encoding, path) from None
                unwritten.update(
                    {name: None for name in plus.left_out(first_format) if not treebank.is_empty(name)}
                )
            if path == "-":
                stream.flush()

        yield write
    if unwritten:
        advice = "`rbmfeat convert --to conllu` gives the input all columns"
        warn(f"not written, for want of a place in global.columns: {', '.join(unwritten)}; {advice}")


def _unwritable(treebank: Treebank, character: str, encoding: str, path: PathLike) -> RbmfeatError:
    cause = f"{quoted(character)} cannot be written in {encoding}"
    if not len(treebank):
        return RbmfeatError(cause, path)
    offset = treebank.data.find(character.encode())
    return treebank.fault(max(int(np.searchsorted(treebank.fields[:, 0], offset, "right")) - 1, 0), cause)
