"""Whatever depends on the token alone becomes a column of integers, before any parsing starts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.container import Stored, require
from rbmfeat.errors import RbmfeatError
from rbmfeat.ext.symbols import SymbolTable
from rbmfeat.ext.templates import ABSENT, FIRST_SYMBOL, UNKNOWN
from rbmfeat.parser.features.expressions import FUNCTION, Atom, Function
from rbmfeat.parser.features.sources import VectorSource, call_on_tokens
from rbmfeat.parser.features.transforms import Transform
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.vectors import WordVectors

MAX_SPLIT_PARTS = 64
_CACHED_TYPES = 1 << 15  # a cache starts afresh beyond this, so memory does not grow with the input
_ARC_DIRECTION = Transform("arcdir")


class Attribute(NamedTuple):
    """A symbol per token: a column's or a function's value, transformed."""

    source: str
    transforms: tuple[Transform, ...]

    @classmethod
    def of(cls, atom: Atom) -> "Attribute":
        return cls(atom.source, atom.transforms)

    @property
    def split(self) -> Transform | None:
        return next((transform for transform in self.transforms if transform.name == "split"), None)

    @property
    def per_token(self) -> bool:
        return self.source.startswith(FUNCTION) or _ARC_DIRECTION in self.transforms

    def __str__(self) -> str:
        return ".".join([self.source, *map(str, self.transforms)])


@dataclass
class Vocabulary:
    """The values that an attribute had in training, and how many parts a value splits into at most."""

    strings: list[str]
    parts: int = 1

    def __post_init__(self) -> None:
        self.numbers = dict(
            zip(self.strings, range(FIRST_SYMBOL, FIRST_SYMBOL + len(self.strings)), strict=True)
        )

    @classmethod
    def of(cls, values: Iterable[str], split: Transform | None) -> "Vocabulary":
        if split is None:
            return cls(list(dict.fromkeys(values)))
        parts = [split.parts(value) for value in values]
        most = max(map(len, parts), default=1)
        if most > MAX_SPLIT_PARTS:
            raise RbmfeatError(f"{split} gives {most:,} parts of one value; the limit is {MAX_SPLIT_PARTS}")
        return cls(list(dict.fromkeys(part for value in parts for part in value)), max(most, 1))

    def encode(self, values: Sequence[str], split: Transform | None) -> NDArray[np.int32]:
        """One row per part."""
        if split is None:
            return np.array([[self.numbers.get(value, UNKNOWN) for value in values]], np.int32)
        rows = np.full((self.parts, len(values)), ABSENT, np.int32)
        for i, value in enumerate(values):
            known = [self.numbers[part] for part in split.parts(value) if part in self.numbers][: self.parts]
            rows[: len(known), i] = known
        return rows


@dataclass
class _Types:
    """The distinct strings seen in one treebank column, and what has been computed for each."""

    table: SymbolTable = field(default_factory=SymbolTable)
    strings: list[str] = field(default_factory=list)
    codes: dict[Attribute, NDArray[np.int32]] = field(default_factory=dict)
    rows: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))  # in the word vectors
    vectors: NDArray[np.float32] | None = None


# What one thread has computed per type so far: Python then runs only on strings that it has not met.
Cache = dict[str, _Types]


class Encoding(NamedTuple):
    columns: NDArray[np.int32]  # (kernel columns, words)
    matrices: list[NDArray[np.float32]]  # per vector source
    raw: dict[str, Column]  # the treebank columns that were read


class Encoder:
    """Makes the kernel's columns: attributes' parts first, then columns of numbers, then vectors' rows."""

    def __init__(
        self, atoms: Iterable[Atom], vectors: WordVectors | None, functions: Mapping[str, Function]
    ) -> None:
        atoms = list(atoms)
        self.vectors = vectors
        self.functions = functions
        self.attributes = list(dict.fromkeys(Attribute.of(atom) for atom in atoms if atom.kind == "column"))
        self.numeric = list(dict.fromkeys(atom.source for atom in atoms if atom.kind == "inputarc"))
        names = dict.fromkeys(atom.source for atom in atoms if atom.kind == "vector")
        self.sources = [VectorSource(name, vectors, functions) for name in names]
        self.vocabularies: dict[Attribute, Vocabulary] = {}
        self.clusters: dict[int, NDArray[np.int32]] = {}

    def fit(self, treebank: Treebank) -> "Encoder":
        for size in self._cluster_sizes():
            self.clusters[size] = self._word_vectors().clusters(size)
        raw: dict[str, Column] = {}
        for attribute in self.attributes:
            if attribute.per_token:
                strings = self._per_token(attribute, treebank).strings
            else:
                if attribute.source not in raw:
                    raw[attribute.source] = treebank.column(attribute.source)
                strings = raw[attribute.source].strings
            self.vocabularies[attribute] = Vocabulary.of(
                self._transformed(attribute, strings), attribute.split
            )
        for source in self.sources:
            source.fit(treebank)
        return self

    def first_columns(self) -> dict[Attribute | tuple[str, str], int]:
        """Where each attribute's parts, each ("inputarc", column) and each ("vector", source) start."""
        names: list[Attribute | tuple[str, str]] = [*self.attributes]
        names += [("inputarc", name) for name in self.numeric] + [("vector", s.name) for s in self.sources]
        widths = [self.vocabularies[name].parts if isinstance(name, Attribute) else 1 for name in names]
        return dict(zip(names, np.cumsum([0, *widths]).tolist(), strict=False))

    @property
    def n_symbol_columns(self) -> int:
        return sum(vocabulary.parts for vocabulary in self.vocabularies.values())

    def encode(self, treebank: Treebank, cache: Cache | None = None) -> Encoding:
        cache = {} if cache is None else cache
        read = [attribute.source for attribute in self.attributes if not attribute.per_token]
        read += ["FORM"] * any(source.reads_word_vectors for source in self.sources)
        raw = {column: self._types(column, treebank, cache) for column in dict.fromkeys(read)}
        n_columns = self.n_symbol_columns + len(self.numeric) + len(self.sources)
        columns = np.empty((n_columns, treebank.n_words), np.int32)
        rows = iter(columns)
        called: dict[str, Column] = {}
        for attribute in self.attributes:
            if attribute.per_token:
                ids, strings = self._per_token(attribute, treebank, called)
                codes = self._codes(attribute, strings)
            else:
                ids, codes = raw[attribute.source].ids, cache[attribute.source].codes[attribute]
            for part in codes:
                part.take(ids, out=next(rows), mode="clip")
        for column in self.numeric:
            next(rows)[:] = treebank.numbers(column)
        matrices = []
        for source in self.sources:
            if source.name == "vector":
                next(rows)[:], matrix = raw["FORM"].ids, cache["FORM"].vectors
                assert matrix is not None
            else:
                word_rows = cache["FORM"].rows[raw["FORM"].ids] if source.reads_word_vectors else None
                next(rows)[:], matrix = np.arange(treebank.n_words), source.of_tokens(treebank, word_rows)
            matrices.append(matrix)
        return Encoding(columns, matrices, raw)

    def _types(self, column: str, treebank: Treebank, cache: Cache) -> Column:
        if treebank.format.find(column) is None:
            raise RbmfeatError(
                f"the model reads {column}, a column that {treebank.format.name} lacks", treebank.name
            )
        types = cache.get(column)
        if types is None or len(types.strings) > _CACHED_TYPES or types.table.text_size > 64 * _CACHED_TYPES:
            types = cache[column] = _Types()
        ids = types.table.number(treebank.data, treebank.fields, treebank.format.index(column))
        known, new = len(types.strings), types.table.strings(len(types.strings))
        types.strings += new
        if known and not new:
            return Column(ids, types.strings)
        rows = None
        if self.vectors is not None and column == "FORM":
            rows = self.vectors.lookup(new)
            types.rows = np.concatenate([types.rows, rows])
            for source in self.sources:
                if source.name == "vector":
                    types.vectors = _appended(types.vectors, known, source.of_types(rows))
        for attribute in self.attributes:
            if attribute.source == column and not attribute.per_token:
                codes = self._codes(attribute, new, rows)
                types.codes[attribute] = np.hstack([types.codes[attribute], codes]) if known else codes
        return Column(ids, types.strings)

    def _codes(
        self, attribute: Attribute, strings: Sequence[str], rows: NDArray[np.int32] | None = None
    ) -> NDArray[np.int32]:
        return self.vocabularies[attribute].encode(
            self._transformed(attribute, strings, rows), attribute.split
        )

    def _transformed(
        self, attribute: Attribute, strings: Sequence[str], rows: NDArray[np.int32] | None = None
    ) -> Sequence[str]:
        for transform in attribute.transforms:
            if transform.name == "cluster":
                rows = self._word_vectors().lookup(strings) if rows is None else rows
                strings = list(map(str, self.clusters[transform.size][rows].tolist()))
            strings = transform.apply(strings)
        return strings

    def _per_token(
        self, attribute: Attribute, treebank: Treebank, called: dict[str, Column] | None = None
    ) -> Column:
        if attribute.source.startswith(FUNCTION):
            called = {} if called is None else called
            if attribute.source not in called:
                values = call_on_tokens(self.functions[attribute.source[1:]], treebank)
                called[attribute.source] = Column.of(list(map(str, values)))
            return called[attribute.source]
        heads = treebank.numbers(attribute.source)
        side = np.select([heads < 0, heads == 0, heads < treebank.positions], [0, 1, 2], 3)
        return Column(side.astype(np.int32), ["_", "ROOT", "LEFT", "RIGHT"])

    def _cluster_sizes(self) -> list[int]:
        transforms = (transform for attribute in self.attributes for transform in attribute.transforms)
        return sorted({transform.size for transform in transforms if transform.name == "cluster"})

    def _word_vectors(self) -> WordVectors:
        assert self.vectors is not None
        return self.vectors

    def to_stored(self) -> dict[str, Any]:
        return {
            "vocabularies": {
                str(attribute): {"strings": vocabulary.strings, "parts": vocabulary.parts}
                for attribute, vocabulary in self.vocabularies.items()
            },
            "clusters": {str(size): clusters for size, clusters in self.clusters.items()},
            "sources": {source.name: source.to_stored() for source in self.sources},
        }

    def restore(self, stored: Stored) -> "Encoder":
        for attribute in self.attributes:
            entry = stored.child("vocabularies").child(str(attribute))
            parts = entry.value("parts", int)
            require(1 <= parts <= (MAX_SPLIT_PARTS if attribute.split else 1), "a bad number of parts")
            self.vocabularies[attribute] = Vocabulary(entry.strings("strings"), parts)
        for size in self._cluster_sizes():
            self.clusters[size] = stored.child("clusters").array(
                str(size), np.int32, len(self._word_vectors().matrix)
            )
        for source in self.sources:
            source.restore(stored.child("sources").child(source.name))
        return self


def _appended(
    matrix: NDArray[np.float32] | None, used: int, rows: NDArray[np.float32]
) -> NDArray[np.float32]:
    """`matrix` with `rows` after its first `used` ones; it doubles when it is full."""
    if matrix is None:
        return rows
    if used + len(rows) > len(matrix):
        matrix = np.concatenate([matrix[:used], np.zeros((used + len(rows), rows.shape[1]), np.float32)])
    matrix[used : used + len(rows)] = rows
    return matrix
