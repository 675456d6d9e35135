"""Sources that need no code: tables of words and of names, and named word vectors. Models hold them."""

import itertools
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from rbmfeat.core.container import Stored, packed_strings, require
from rbmfeat.core.errors import RbmfeatError, quoted, warn
from rbmfeat.core.files import PathLike, as_path, check_encoding, encoding_advice, read_lines
from rbmfeat.parser.sources.base import Source, SymbolSource
from rbmfeat.parser.sources.vectors import RealVectors, VectorsLike, model_vectors
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.formats.delimited import headless_rows
from rbmfeat.parser.treebank.name_lists import NameList
from rbmfeat.shipped import vector_file
from rbmfeat.text.normalise import plain
from rbmfeat.text.privacy import is_private
from rbmfeat.vectors import WordVectors

_BITS = re.compile("[01]+")
_ENCODING_ADVICE = "name the file's encoding where it is declared, as in encoding=latin-1"


class FileSource(Source):
    """A source that a feature file can declare, by a line `KIND name file`. The file is read on first use."""

    path: Path | None = None  # None once the source comes from a model file
    encoding: str = "utf-8"

    def _read_from(self, path: PathLike, encoding: str) -> None:
        check_encoding(encoding)
        self.path, self.encoding = Path(as_path(path)).resolve(), encoding

    def declaration(self) -> str:
        """Its line in a feature file."""
        encoding = "" if self.encoding == "utf-8" else f" encoding={self.encoding}"
        return f"{self.KIND} {self.name} {self.path}{encoding}"

    def stands_for(self, other: object) -> bool:
        """Whether this source serves where `other` is declared under its name."""
        return isinstance(other, type(self)) and other.path is not None and self.path in (None, other.path)


class WordTable(FileSource, SymbolSource):
    """A value for each word, which `s0.table(name)` reads: a lexicon, or Brown clusters.

    A form that is not in the table is looked up in lower case, and else has the value `_`. So has an address
    or a long number, as no model holds one.

    Parameters
    ----------
    name : what templates call it.
    entries : a mapping, or a file. Its lines are `word TAB value`, where a word's several values are joined
        by `|`; or `bits TAB word TAB count`, as Brown clustering writes them.
    encoding : that of the file.

    Examples
    --------
    >>> WordTable("animal", {"dog": "yes"}).of_types(["Dog", "table"])
    ['yes', '_']
    """

    KIND = "table"
    per_type, looks_ahead = True, False

    def __init__(self, name: str, entries: Mapping[str, object] | PathLike, encoding: str = "utf-8") -> None:
        self.name = name
        self._is_checked = False
        if isinstance(entries, Mapping):
            self.values = _public({plain(word): str(value) for word, value in entries.items()})
        else:
            self._read_from(entries, encoding)

    @cached_property
    def values(self) -> dict[str, str]:
        assert self.path is not None
        with encoding_advice(_ENCODING_ADVICE):
            return _public(self.read(self.path))

    def read(self, path: PathLike) -> dict[str, str]:
        return read_table(path, self.encoding)

    def of_types(self, strings: Sequence[str]) -> Sequence[str]:
        values = self.values
        return [values.get(form) or values.get(form.lower(), "_") for form in map(plain, strings)]

    def of_training_words(self, treebank: Treebank) -> None:
        """Warns, once, if under 1% of the words are in the table, and they are under a tenth of it."""
        if self._is_checked:
            return
        self._is_checked = True
        forms = treebank.column("FORM")
        known = forms.flags(lambda form: plain(form) in self.values or plain(form).lower() in self.values)
        if known.mean() < 0.01 and len(np.unique(forms.ids[known])) <= 0.1 * len(self.values):
            first = ", ".join(map(quoted, itertools.islice(self.values, 3))) or "none"
            warn(
                f"the table {self.name} holds only {known.sum():,} of {len(known):,} training words, and its "
                f"own begin with {first}; a table has no title or header, and its words come first"
            )

    def to_stored(self) -> dict[str, Any]:
        return stored_values(self.values)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        table = cls("", {})
        table.values = restored_values(stored)
        return table


class Gazetteer(WordTable):
    """Names of one or more words, which `b0.table(name)` reads as tags such as `B-CITY` and `I-CITY`.

    Parameters
    ----------
    name : what templates call it.
    entries : a mapping, or a file. Its lines are `name TAB type`, or names alone, whose type is then `NAME`.
    encoding : that of the file.

    Examples
    --------
    >>> from rbmfeat.parser.treebank import treebank_from_words
    >>> places = Gazetteer("places", {"New York": "CITY"})
    >>> places.of_words(treebank_from_words([["in", "New", "York"]])).values()
    ['_', 'B-CITY', 'I-CITY']
    """

    KIND = "gazetteer"
    per_type, looks_ahead = False, True

    def read(self, path: PathLike) -> dict[str, str]:
        rows = [
            (number, text.strip().split("\t"))
            for number, text in read_lines(path, self.encoding)
            if text.strip()
        ]
        if not any(len(cells) > 1 for _, cells in rows) and rows:
            return {plain(name): "NAME" for _, (name,) in rows}
        return read_table(path, self.encoding)

    @cached_property
    def _names(self) -> NameList:
        return NameList(self.values)

    def of_words(self, treebank: Treebank) -> Column:
        return self._names.spans(treebank).tags(treebank.n_words)

    def of_training_words(self, treebank: Treebank) -> None:
        """No warning: few of a text's words are in any list of names."""


class NamedVectors(FileSource, RealVectors):
    """Word vectors beside the model's main ones, which `s0.vector(name)` reads.

    Parameters
    ----------
    name : what templates call them.
    vectors : a vector file, `WordVectors`, or gensim's `KeyedVectors`.
    encoding : that of the file.

    Examples
    --------
    >>> NamedVectors("size", WordVectors(["mouse", "whale"], [[1], [9]])).of_types(["whale"]).tolist()
    [[9.0]]
    """

    KIND = "vectors"

    def __init__(self, name: str, vectors: VectorsLike, encoding: str = "utf-8") -> None:
        self.name = name
        if isinstance(vectors, str | os.PathLike):
            self._read_from(vector_file(vectors), encoding)
        else:
            self.vectors = model_vectors(vectors)

    @cached_property
    def vectors(self) -> WordVectors:  # type: ignore[override]
        assert self.path is not None
        with encoding_advice(_ENCODING_ADVICE):
            return model_vectors(WordVectors.load(self.path, self.encoding))

    def to_stored(self) -> dict[str, Any]:
        return self.vectors.to_stored(compact=True)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls("", WordVectors.from_stored(stored))


DECLARED: dict[str, type[WordTable | NamedVectors]] = {
    kind.KIND: kind for kind in (WordTable, Gazetteer, NamedVectors)
}


def _public(values: dict[str, str]) -> dict[str, str]:
    return {word: value for word, value in values.items() if not is_private(word)}


def stored_values(values: Mapping[str, str]) -> dict[str, Any]:
    """Each word's value, with each distinct value written once."""
    ids, strings = Column.of(list(values.values()))
    return {"words": packed_strings(values), "values": strings, "numbers": ids}


def restored_values(stored: Stored) -> dict[str, str]:
    words, values = stored.strings("words"), stored.strings("values")
    numbers = stored.array("numbers", np.int32, len(words))
    require(numbers.min(initial=0) >= 0, "a bad table")
    return dict(zip(words, Column(numbers, values).values(), strict=True))


def read_table(path: PathLike, encoding: str = "utf-8") -> dict[str, str]:
    """Each word's value, from lines of a word and its value, or from Brown clusters."""
    rows = headless_rows(path, encoding)
    if not rows:
        raise RbmfeatError("the table is empty", path)
    with_bits = [fields for _, fields in rows[:100] if _BITS.fullmatch(fields[0])]
    is_brown = 2 * len(with_bits) > len(rows[:100]) and (  # not all, lest a title turn the table round
        len(with_bits[0]) == 3 or len({fields[0] for _, fields in rows}) < len(rows)
    )
    width = len(with_bits[0]) if is_brown else 2
    values: dict[str, set[str]] = {}
    for number, fields in rows:
        if len(fields) != width or not 2 <= width <= 3 or not all(fields):
            needed = "bits, a word and its count" if is_brown else "a word, a tab and a value"
            raise RbmfeatError(f"{needed} are needed, not {quoted(' '.join(fields))}", path, number)
        word, value = (fields[1], fields[0]) if is_brown else fields
        if is_brown and not _BITS.fullmatch(value):
            raise RbmfeatError(
                f"{quoted(value)} is not a string of bits, as on the other lines", path, number
            )
        values.setdefault(plain(word), set()).add(plain(value))
    return {word: "|".join(sorted(own)) for word, own in values.items()}
