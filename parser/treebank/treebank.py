"""A treebank: columns of integer codes, and the lines that they came from."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike
from rbmfeat.core.settings import expect
from rbmfeat.ext.text import conll
from rbmfeat.ext.text.symbols import SymbolTable
from rbmfeat.parser.treebank import comments
from rbmfeat.parser.treebank.columns import (
    Column,
    Labels,
    as_cells,
    key_values,
    may_have_key,
    offsets,
    with_key,
)
from rbmfeat.parser.treebank.comments import CommentLines
from rbmfeat.parser.treebank.documents import Documents, find_documents, is_of_documents
from rbmfeat.parser.treebank.formats import CONLLU, DataFormat, FormatLike, canonical, frames, plus
from rbmfeat.parser.treebank.offsets import TextOffsets
from rbmfeat.parser.treebank.rows import Rows
from rbmfeat.parser.treebank.tokens import followed_by
from rbmfeat.parser.treebank.views import Sentence

if TYPE_CHECKING:
    import pandas

    from rbmfeat.parser.search import Matches, Request


@dataclass(eq=False, repr=False)
class Treebank:
    """An immutable sequence of sentences. Make one with `read_treebank` or `treebank_from_words`.

    Indexing gives a `Sentence`; a slice, a mask or a list of positions gives a `Treebank`, and so does `+`.
    Wherever a column is named, one key of MISC or FEATS will do, as in `MISC.SpaceAfter`.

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
    starts: NDArray[np.int64]  # sentence s holds the words starts[s] : starts[s + 1]
    lines: NDArray[np.int64]  # each word's line in the file
    scanned: Rows | None = None  # the file's own bytes; a treebank that is made of columns has none
    changed: Mapping[int, Column] = field(
        default_factory=dict
    )  # by position; their strings are distinct cells
    before: Column | None = None  # if there are no bytes: the comments and ranges above each word's line
    files: Column | None = None  # each word's file, if they come from several
    spans: NDArray[np.int64] | None = None  # per word, its token's start and end in the text, or -1 twice
    known_documents: Documents | None = None  # if the comments that open them may have been left behind
    n_words: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self.n_words = self.lines.size
        self._numbered: dict[int, Column] = {}  # the unchanged columns that have been read, by position
        for array in (self.starts, self.lines, *(self.scanned or ())[1:]):
            array.flags.writeable = False  # the kernels trust them

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out all that can be worked out again."""
        return type(self), tuple(
            getattr(self, name) for name, own in self.__dataclass_fields__.items() if own.init
        )

    @cached_property
    def rows(self) -> Rows:
        """The lines as they are now. They are made when they are first asked for, as a rule by a writer."""
        if self.scanned is not None:
            return self.scanned.replaced(self.changed, self.starts) if self.changed else self.scanned
        before = self.before or Column(np.zeros(self.n_words, np.int32), [""])
        return Rows.of(list(map(self.held_at, range(len(self.format.columns)))), before, self.starts)

    @cached_property
    def data(self) -> bytes:
        """The text in strict form, as UTF-8."""
        if self.scanned is not None and self.changed and "rows" not in vars(self):
            return self.scanned.replaced_data(self.changed)  # which is all that a writer needs
        return self.rows.data

    @cached_property
    def comment_lines(self) -> CommentLines:
        return CommentLines(self)

    @cached_property
    def documents(self) -> Documents:
        """Each sentence's document. Sentences that are chosen by indexing keep theirs."""
        return self.known_documents or find_documents(self)

    def with_offsets(self) -> "Treebank":
        """The treebank with `spans`, if it was read from a file that `parse --text` wrote."""
        return self if self._text_spans is self.spans else replace(self, spans=self._text_spans)

    @cached_property
    def _text_spans(self) -> NDArray[np.int64] | None:
        return TextOffsets().spans(self)

    def __len__(self) -> int:
        return self.starts.size - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.starts[1:] - self.starts[:-1]

    @property
    def positions(self) -> NDArray[np.int64]:
        """Each word's number in its sentence, from 1."""
        return np.arange(1, self.n_words + 1) - np.repeat(self.starts[:-1], self.lengths)

    def in_sentences_with(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Per word, whether any word of its sentence is flagged."""
        return np.repeat(np.logical_or.reduceat(flags, self.starts[:-1]), self.lengths)

    def __iter__(self) -> Iterator[Sentence]:
        return (Sentence(self, i) for i in range(len(self)))

    @overload
    def __getitem__(self, key: int) -> Sentence: ...

    @overload
    def __getitem__(self, key: slice | Sequence[int] | NDArray[Any]) -> "Treebank": ...

    def __getitem__(self, key: Any) -> "Sentence | Treebank":
        if isinstance(key, int | np.integer):
            return Sentence(self, range(len(self))[key])
        sentences = np.arange(len(self))[key]
        chosen = self.with_offsets().take(sentences)
        if self.known_documents is None and len(self.documents.distinct) > 1:
            return replace(chosen, known_documents=self.documents.take(sentences))
        return chosen

    def take(self, key: slice | NDArray[Any]) -> "Treebank":
        """The sentences that indexing gives. It is quicker, as it works out no documents and no offsets."""
        chosen = np.arange(len(self))[key]
        lengths = self.lengths[chosen]
        starts = offsets(lengths)
        words = np.arange(starts[-1]) + np.repeat(self.starts[chosen] - starts[:-1], lengths)
        scanned = self.scanned and self.scanned.chosen(chosen, words, lengths)
        return self._of_words(
            words, starts, scanned, self.known_documents and self.known_documents.take(chosen)
        )

    def batches(self, words: int) -> Iterator["Treebank"]:
        """Consecutive parts of about this many words each. There is at least one, and no line is lost."""
        if self.n_words < words:
            yield self
            return
        cuts = np.unique(np.searchsorted(self.starts, np.arange(0, self.n_words + 1, words))).tolist()
        cuts = [0, *(cut for cut in cuts if 0 < cut < len(self)), len(self)]
        for first, end in itertools.pairwise(cuts):
            yield self.part(first, end)

    def part(self, first: int, end: int) -> "Treebank":
        """The sentences first : end, in a time that does not depend on the treebank's size."""
        words = slice(self.starts[first], self.starts[end])
        starts = self.starts[first : end + 1] - words.start
        documents = self.known_documents and self.known_documents.take(slice(first, end))
        return self._of_words(words, starts, self.scanned and self.scanned.part(first, end, words), documents)

    def divided(self, counts: Sequence[int]) -> Iterator["Treebank"]:
        """Consecutive parts of so many sentences each, each a treebank of its own, quicker than by `part`."""
        data, fields, bounds = self.rows
        cuts = offsets(counts)
        words, places = self.starts[cuts], bounds[cuts]
        fields = fields - np.repeat(places[:-1], np.diff(words))[:, None]
        pairs = (itertools.pairwise(array.tolist()) for array in (cuts, words, places))
        for (first, end), (start, stop), (begin, finish) in zip(*pairs, strict=True):
            yield Treebank(
                self.format,
                self.name,
                starts=self.starts[first : end + 1] - start,
                lines=self.lines[start:stop],
                spans=None if self.spans is None else self.spans[start:stop],
                scanned=Rows(data[begin:finish], fields[start:stop], bounds[first : end + 1] - begin),
            )

    def _of_words(
        self,
        words: slice | NDArray[np.int64],
        starts: NDArray[np.int64],
        scanned: Rows | None,
        documents: Documents | None,
    ) -> "Treebank":
        changed = {position: column.take(words) for position, column in self.changed.items()}
        before = self.before and self.before.take(words)
        files = self.files and Column(self.files.ids[words], self.files.strings)
        spans = None if self.spans is None else self.spans[words]
        lines = self.lines[words]
        return Treebank(
            self.format, self.name, starts, lines, scanned, changed, before, files, spans, documents
        )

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
        """A column, whose strings are the distinct values in the order of their first use."""
        if not isinstance(name, str):
            expect("a column's name", name, str)
        whole, key = self.format.split_key(name)
        ids, strings = self.held_at(self.format.index(whole))
        if key:
            return Column(ids, [value or "_" for value in key_values(strings, key)]).take()
        return Column(ids, strings).take()

    def held(self, name: str) -> Column:
        """A column as the treebank holds it, which must not be changed; blank if the format lacks it.

        It may have strings that no word has, such as all the labels of the stage that wrote it.
        """
        position = self.format.positions[name]
        return self.column_or_blank(name) if position is None else self.held_at(position)

    def held_at(self, position: int) -> Column:
        """The same, for the column at a position."""
        if position in self.changed:
            return self.changed[position]
        if position in self._numbered:
            return self._numbered[position]
        if self.scanned is not None:
            table = SymbolTable()
            column = Column(table.number(self.scanned.data, self.scanned.fields, position), table.strings())
        elif self.format.columns[position] == "ID":
            column = Column.of_numbers(self.positions).take()
        else:
            column = Column.blank(self.n_words)
        return self._numbered.setdefault(position, column)

    def column_or_blank(self, name: str) -> Column:
        """A column, or "_" for every word if the format lacks it."""
        return self.column(name) if self.format.has(name) else Column.blank(self.n_words)

    def joined(self, names: Sequence[str]) -> Column:
        """Several columns as one, their values joined by tabs."""
        column = self.column(names[0])
        for name in names[1:]:
            ids, pairs = column.pairs(self.column(name))
            column = Column(ids, list(map("\t".join, pairs.values())))
        return column

    def _unchanged(self, name: str) -> tuple[bytes, NDArray[np.int64], int] | None:
        """The file's bytes, their fields and the column's position, if they still hold its values."""
        if self.scanned is None or (position := self.format.find(name)) is None or position in self.changed:
            return None
        return self.scanned.data, self.scanned.fields, position

    def numbers(self, name: str) -> NDArray[np.int32]:
        """A column of whole numbers, with -1 for any other value."""
        if unchanged := self._unchanged(name):
            return conll.numbers(*unchanged)
        ids, strings = self.column(name)
        numbers = [int(s) if s.isascii() and s.isdigit() and len(s) < 10 else -1 for s in strings]
        return np.array(numbers, np.int32)[ids]

    def value(self, word: int, name: str) -> str:
        if unchanged := self._unchanged(name):
            data, fields, position = unchanged
            return data[fields[word, position] : fields[word, position + 1] - 1].decode()
        whole, key = self.format.split_key(name)
        if key:
            return key_values([self.value(word, whole)], key)[0] or "_"
        ids, strings = self.held_at(self.format.index(name))
        return strings[ids[word]]

    def is_empty(self, name: str) -> bool:
        """Whether the column is absent or holds nothing but "_"."""
        if unchanged := self._unchanged(name):
            return conll.is_empty(*unchanged)
        position = self.format.positions[name]
        if position is not None and position not in self.changed:
            return self.format.columns[position] != "ID" or not self.n_words
        if position is None:
            whole, key = self.format.split_key(name)
            if key and not may_have_key(self.held(whole), key):
                return True
        return self.held(name).is_blank()

    def may_hold(self, name: str, text: str) -> bool:
        """Whether a column's values may hold some text. A quick test, which can err towards yes."""
        if unchanged := self._unchanged(name):
            return conll.holds(unchanged[0], text.encode())
        return text in "".join(self.column_or_blank(name).strings)

    def comment(self, key: str) -> Column:
        """Each sentence's value in its comment `# key = value`: "" for the bare key, and "_" for none."""
        return frames.filled(self.comment_lines.per_sentence(key))

    def file_of(self, word: int) -> str:
        return self.name if self.files is None else self.files.strings[self.files.ids[word]]

    def place(self, word: int) -> str:
        """The file and the line of a word, for a message."""
        return f"{self.file_of(word)}, line {self.lines[word]}"

    def fault(self, word: int, cause: str) -> RbmfeatError:
        """An error that names the file and the line of a word."""
        return RbmfeatError(cause, self.file_of(word), int(self.lines[word]))

    def with_columns(self, columns: Mapping[str, Column | Sequence[str]]) -> "Treebank":
        """A copy in which the named columns hold new values, one per word. All else is untouched.

        For a key such as `MISC.Loud`, the column's other keys stay, and the value "_" takes the key out.
        """
        if type(columns) is not dict:
            expect("columns", columns, Mapping)
        changed, format = dict(self.changed), self.format
        for name, given in columns.items():
            whole, key = format.split_key(name)
            position, values = format.index(whole), self._checked(name, given)
            if key:
                lists = changed.get(position) or self.held_at(position)
                values = with_key(lists, key, values, canonical(whole) == "FEATS")
            changed[position] = values
            if format.layout:
                format = plus.with_room(format, [whole])
        result = self._with_changed(changed)
        result.format = format
        return result

    def with_column_of(self, earlier: "Treebank", name: str) -> "Treebank":
        """A copy with one column as it is in a treebank of the same words."""
        if earlier.scanned is not self.scanned:
            return self.with_columns({name: earlier.column(name)})
        position, changed = self.format.index(name), dict(self.changed)
        changed.pop(position, None)
        if position in earlier.changed:
            changed[position] = earlier.changed[position]
        return self._with_changed(changed)

    def _with_changed(self, changed: Mapping[int, Column]) -> "Treebank":
        """A copy with these columns, which shares what this treebank has worked out about the others."""
        result = Treebank(
            self.format,
            self.name,
            self.starts,
            self.lines,
            self.scanned,
            changed,
            self.before,
            self.files,
            self.spans,
            self.known_documents,
        )  # `replace` takes ten times as long
        result._numbered = self._numbered
        return result

    def _checked(self, name: str, given: Column | Sequence[str]) -> Column:
        column = given if isinstance(given, Column) else Column.of(given)
        if type(column.strings) is Labels and column.ids.shape == self.lines.shape:
            return column
        ids = np.asarray(column.ids)
        if ids.shape != self.lines.shape or np.logical_or.reduce((ids < 0) | (ids >= len(column.strings))):
            raise RbmfeatError(f"column {name} needs one value per word")
        return as_cells(column.take())

    def with_comments(self, given: comments.Comments) -> "Treebank":
        """A copy in which comments such as `# genre = news` are set, by their keys. All else is untouched.

        Each key has a value for each sentence, or one for all. None takes the comment out.

        Examples
        --------
        >>> from rbmfeat.parser.treebank import treebank_from_words
        >>> treebank_from_words([["Hi"]]).with_comments({"genre": "chat"})[0].metadata
        {'genre': 'chat'}
        """
        expect("the comments", given, Mapping)
        if self.format.columns[0] != "ID":
            raise RbmfeatError(f"{self.format.name} has no comments")
        changed = self.with_rows(comments.with_comments(self.rows, self.starts, given))
        return replace(changed, known_documents=None) if any(map(is_of_documents, given)) else changed

    def with_rows(self, rows: Rows) -> "Treebank":
        """The same words, in other lines."""
        return replace(self, scanned=rows, changed={}, before=None)

    def to_dicts(self) -> list[list[dict[str, Any]]]:
        """Per sentence, a dictionary for each word. Wherever sentences are wanted, this form will do too.

        The keys are the columns' names in lower case, and `start_char` and `end_char`. Those two, `id` and
        `head` are numbers, or None if missing.
        """
        return frames.by_sentence(self, frames.own_columns(self) | frames.offset_columns(self))

    def to_pandas(self) -> "pandas.DataFrame":
        """A row per word.

        It has its `sentence`'s number from 1 and `sent_id`, its columns, `confidence`, `start_char` and
        `end_char`, `head_form` and `head_lemma`, `entity` and `entity_type`, its `document`'s id, and that
        one's fields as `meta.NAME`.
        """
        table = frames.full_table(self, frames.word_rows(self))
        return frames.as_frame(table, never_missing=("sentence", "id"))

    def search(self, request: "str | Request") -> "Matches":
        """Every way in which a request in the language of Grew-match fits a sentence.

        Examples
        --------
        >>> from rbmfeat import read_treebank, sample
        >>> read_treebank(sample.path("dev.conllu")).search("pattern { V [lemma=sell]; V -[obj]-> O }")[0]
        <Match V='sold' O='horse'>
        """
        from rbmfeat.parser.search import search

        return search(self, request)

    def write(self, path: PathLike, encoding: str = "utf-8", to: FormatLike = None) -> None:
        """Writes a file of the format `to`, by default the table that its name says, or else its own."""
        from rbmfeat.parser.treebank.files import treebank_writer

        with treebank_writer(path, encoding, to) as write:
            write(self)


def concatenate(parts: Sequence[Treebank]) -> Treebank:
    """One treebank from several of one format, or an empty one from none.

    Where a new document or paragraph now follows a text's last token, that loses its `SpaceAfter=No`.
    """
    expect("parts", parts, Iterable[Treebank])
    parts = list(parts)
    if not parts:
        none = np.zeros(0, np.int64)
        return Treebank(CONLLU, "<sentences>", starts=offsets(none), lines=none)
    if len(parts) == 1:
        return parts[0]
    if len({part.format for part in parts}) != 1:
        raise RbmfeatError("the sentences are not all in one format")
    format = parts[0].format
    if format.layout:
        filled = [name for name in plus.left_out(format) if not all(part.is_empty(name) for part in parts)]
        format = plus.with_room(format, filled)
    for earlier, later in itertools.pairwise(i for i, part in enumerate(parts) if len(part)):
        parts[earlier] = followed_by(parts[earlier], parts[later])
    files, documents = _files(parts), None
    if any(part.known_documents for part in parts):
        documents = Documents.joined([part.documents for part in parts])
    return Treebank(
        format,
        parts[0].name if files is None else " + ".join(files.strings),
        starts=offsets(np.concatenate([part.lengths for part in parts])),
        lines=np.concatenate([part.lines for part in parts]),
        scanned=Rows.joined([part.rows for part in parts]),
        files=files,
        spans=_spans(parts),
        known_documents=documents,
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
