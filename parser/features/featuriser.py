"""Whatever the sources give becomes a column of integers, before any parsing starts."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.transition.templates import FIRST_SYMBOL, spread_codes
from rbmfeat.parser.features.expressions import FUNCTION, Atom
from rbmfeat.parser.features.model import FeatureModel
from rbmfeat.parser.features.transforms import Transformed
from rbmfeat.parser.features.vocabulary import Attribute, Vocabulary, encode
from rbmfeat.parser.sources import (
    Batch,
    LearnedSource,
    Scaling,
    Source,
    Sources,
    SymbolSource,
    VectorSource,
    View,
)
from rbmfeat.parser.sources.columns import ArcDirections, ColumnSymbols
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.formats import canonical


class FeatureColumns(NamedTuple):
    columns: NDArray[np.int32]  # (kernel columns, words)
    matrices: list[NDArray[np.float32]]  # per vector source
    raw: dict[str, Column]  # the treebank columns that were read
    numbering: tuple[int, ...] | None  # while this stays the same, so do the vectors of the matrices' rows


class Featuriser:
    """Makes the kernel's columns: attributes' parts first, then columns of numbers, then vectors' rows."""

    def __init__(
        self,
        features: FeatureModel,
        sources: Sources,
        view: View,
        own: Sequence[SymbolSource] = (),
        is_layer: bool = False,
    ) -> None:
        """`own` are the sources that belong to one stage, not to the whole model.

        For the inputs of the context layer itself, `context` is the pretrained encoder.
        """
        self._is_layer = is_layer
        sources.add_all(features.sources)
        self._own = {source.name: source for source in own}
        self._columns: dict[str, ColumnSymbols] = {}
        self.view, self.types = view, sources.types
        self.symbol_sources: dict[Attribute, SymbolSource] = {}
        self.vector_sources: dict[str, VectorSource] = {}
        self.numeric: list[str] = []  # columns of head numbers
        for template in features:
            try:
                for atom in template.atoms:
                    self._find_source(atom, sources)
            except RbmfeatError as error:
                raise template.fault(error.cause) from None
        self.vocabularies = {attribute: Vocabulary(attribute) for attribute in self.symbol_sources}
        self.scalings: dict[str, Scaling] = {}
        self._typed_columns = list(dict.fromkeys(str(s.column) for s in self.sources if s.per_type))
        self.reads_forms_alone = all(source.per_type and source.column == "FORM" for source in self.sources)

    def _find_source(self, atom: Atom, sources: Sources) -> None:
        name = atom.source.removeprefix(FUNCTION)
        is_users = name != atom.source
        first = atom.transforms[0].name if atom.transforms else None
        if atom.function:
            sources.add(name, atom.function)
        if atom.kind == "vector":
            find = sources.own_vectors if self._is_layer else sources.vectors_in_templates
            self.vector_sources[atom.source] = sources.users_vectors(name) if is_users else find(name)
        elif atom.kind == "inputarc" and name not in self.numeric:
            self.numeric.append(name)
        elif atom.kind == "column":
            if not is_users:
                source: SymbolSource = self._columns.setdefault(name, ColumnSymbols(name))
            elif name in self._own and not sources.has(name):
                source = self._own[name]
            else:
                source = sources.users_symbols(name)
            if first == "cluster":
                source = sources.clusters(source, atom.transforms[0].size)
            elif first == "arcdir":
                source = ArcDirections(name)
            self.symbol_sources.setdefault(Attribute.of(atom), source)
        found = self.source_of(atom)
        if (
            (is_users or self._is_layer)
            and found
            and found.column
            and canonical(found.column) in self.view.hidden
        ):
            raise RbmfeatError(f"{name} reads {found.column}, which will not be known in use")

    def source_of(self, atom: Atom) -> Source | None:
        """What an atom reads, unless that is the parser's state or a column of heads."""
        if atom.kind == "vector":
            return self.vector_sources[atom.source]
        return self.symbol_sources[Attribute.of(atom)] if atom.kind == "column" else None

    @property
    def sources(self) -> list[Source]:
        return [*self.symbol_sources.values(), *self.vector_sources.values()]

    @property
    def adaptive_name(self) -> str | None:
        """That of the vector source that is `adaptive`, if any."""
        return next((name for name, s in self.vector_sources.items() if s.adaptive and not s.per_type), None)

    @property
    def learned_source(self) -> LearnedSource | None:
        source = self.vector_sources.get(self.adaptive_name or "")
        return source if isinstance(source, LearnedSource) else None

    @property
    def dims(self) -> list[int]:
        """The size of each vector source's vectors."""
        return [len(self.scalings[name].mean) for name in self.vector_sources]

    def fit(self, batches: Iterable[Batch]) -> "Featuriser":
        """Adds the batches' symbols to the vocabularies, and learns the scalings that are missing."""
        sums: dict[str, NDArray[np.float64]] = {}  # of 1, of the vectors and of their squares
        for batch in batches:
            types = {column: self._column(column, batch.treebank) for column in self._typed_columns}
            for attribute, symbol_source in self.symbol_sources.items():
                if (held_out := batch.held_out(symbol_source)) is not None:
                    symbols = held_out.strings
                elif symbol_source.per_type:
                    symbols = symbol_source.of_types(types[str(symbol_source.column)])
                else:
                    symbols = batch.values(symbol_source, self.view).strings
                self.vocabularies[attribute].add(attribute.transformed(symbols))
            for name, source in self.vector_sources.items():
                if isinstance(source, LearnedSource):
                    self.scalings.setdefault(name, Scaling(np.zeros(source.dim, np.float32), 1.0))
                elif name not in self.scalings:
                    if source.per_type:
                        vectors = source.of_types(types[str(source.column)])
                    else:
                        vectors = batch.values(source, self.view)
                    _check_size(source, vectors, sums[name].shape[1] if name in sums else source.dim)
                    sums[name] = sums.get(name, 0) + _moments(vectors)
        for name, (count, total, squares) in sums.items():
            mean = total / count
            self.scalings[name] = self.vector_sources[name].scaling(
                mean, np.maximum(squares / count - mean**2, 0)
            )
        return self

    def drop_rare(self, batches: Iterable[Batch], least: int, most: int | None = None) -> None:
        """Forgets each symbol that fewer than `least` words have, and any beyond the `most` commonest."""
        counts = self.symbol_counts(batches)
        together = np.sort(np.concatenate([[0], *(own[FIRST_SYMBOL:] for own in counts)]))
        if most is not None and len(together) > most:
            least = max(least, together[-most] + 1)
        for (attribute, old), own in zip(list(self.vocabularies.items()), counts, strict=True):
            kept = [old.strings[i] for i in np.flatnonzero(own[FIRST_SYMBOL:] >= least).tolist()]
            self.vocabularies[attribute] = Vocabulary(attribute, kept, old.parts)
        vars(self).pop("_layout", None)  # it holds the old vocabularies

    def symbol_counts(self, batches: Iterable[Batch]) -> list[NDArray[np.int64]]:
        """For each vocabulary, how many training words have each code."""
        counts = [np.zeros(FIRST_SYMBOL + len(own.strings), np.int64) for own in self.vocabularies.values()]
        first = self.first_columns()
        for batch in batches:
            columns = self.encode(batch, training=True).columns
            for (attribute, vocabulary), own in zip(self.vocabularies.items(), counts, strict=True):
                codes = columns[first[attribute] : first[attribute] + vocabulary.parts]
                own += np.bincount(codes.ravel(), minlength=len(own))
        return counts

    def _column(self, column: str, treebank: Treebank) -> Sequence[str]:
        return self.view.strings(column, treebank.column(column).strings)

    def first_columns(self) -> dict[Attribute | tuple[str, str], int]:
        """Where each attribute's parts, each ("inputarc", column) and each ("vector", source) start."""
        widths: dict[Attribute | tuple[str, str], int] = {a: v.parts for a, v in self.vocabularies.items()}
        widths |= {("inputarc", name): 1 for name in self.numeric}
        widths |= {("vector", name): 1 for name in self.vector_sources}
        return dict(zip(widths, np.cumsum([0, *widths.values()]).tolist(), strict=False))

    def encode(self, batch: Batch, training: bool = False, remember: bool = False) -> FeatureColumns:
        """The batch as the kernel reads it. In `training`, a learned source's matrix is left empty.

        With `remember`, what depends on a string alone is kept in the model's table of word types.
        """
        treebank, layout = batch.treebank, self._layout
        columns = np.empty((layout.size, treebank.n_words), np.int32)
        raw, matrices, generations = {}, {}, {}
        for name, reader in layout.readers.items():
            position = treebank.format.positions[name]
            if position is None:
                raise RbmfeatError(
                    f"the model reads {name}, a column that {treebank.format.name} lacks", treebank.name
                )
            if remember:
                raw[name] = column = treebank.held_at(position)
                types = self.types.of(name, column.strings)
                (codes, *vectors), rows = types.tables(reader), types.rows.take(column.ids)
                generations[name] = types.generation.number
            else:
                raw[name] = column = treebank.column(name)
                (codes, *vectors), rows = map(np.ascontiguousarray, reader(list(column.strings))), column.ids
            spread_codes(codes, rows, columns, reader.places)
            for source_name, matrix in zip(reader.vector_sources, vectors, strict=True):
                columns[layout.first["vector", source_name]], matrices[source_name] = rows, matrix
        for attribute, symbol_source in (self.symbol_sources if training else layout.of_words).items():
            values = batch.held_out(symbol_source) if training else None
            if values is None and not symbol_source.per_type:
                values = batch.values(symbol_source, self.view)
            if values is not None:
                codes = self.vocabularies[attribute].codes(values.strings)
                first = layout.first[attribute]
                columns[first : first + len(codes)] = codes.take(values.ids, axis=1, mode="clip")
        for name in self.numeric:
            columns[layout.first["inputarc", name]] = treebank.numbers(name)
        numbering = tuple(generations.values()) if remember else None
        for name, source in self.vector_sources.items():
            if not source.per_type:
                columns[layout.first["vector", name]], numbering = np.arange(treebank.n_words), None
                if training and isinstance(source, LearnedSource):
                    matrices[name] = np.zeros((0, source.dim), np.float32)
                else:
                    matrices[name] = _scaled(source, batch.values(source, self.view), self.scalings[name])
        return FeatureColumns(columns, [matrices[name] for name in self.vector_sources], raw, numbering)

    def reader(self, column: str) -> "_TypeReader":
        """What computes the codes and vectors of a column's strings."""
        return self._layout.readers[column]

    @cached_property
    def _layout(self) -> "_Layout":
        """The vocabularies must be complete."""
        first = self.first_columns()
        parts = sum(vocabulary.parts for vocabulary in self.vocabularies.values())
        readers = {column: _TypeReader(self, column) for column in self._typed_columns}
        of_words = {
            attribute: source for attribute, source in self.symbol_sources.items() if not source.per_type
        }
        return _Layout(parts + len(self.numeric) + len(self.vector_sources), first, readers, of_words)

    def to_stored(self) -> dict[str, Any]:
        return {
            "vocabularies": {
                str(attribute): vocabulary.to_stored() for attribute, vocabulary in self.vocabularies.items()
            },
            "sources": {name: scaling._asdict() for name, scaling in self.scalings.items()},
        }

    def restore(self, stored: Stored) -> "Featuriser":
        """Takes over the vocabularies and scalings that `to_stored` gave."""
        for attribute in self.symbol_sources:
            entry = stored.child("vocabularies").child(str(attribute))
            self.vocabularies[attribute] = Vocabulary.from_stored(entry, attribute)
        for name, source in self.vector_sources.items():
            self.scalings[name] = Scaling.from_stored(stored.child("sources").child(name), source.dim)
        return self


class _TypeReader:
    """Computes all that a featuriser needs of one column's strings, where that depends on a string alone.

    `places` are the kernel's columns for the codes, and `vector_sources` give the vectors.
    """

    def __init__(self, featuriser: Featuriser, column: str) -> None:
        def is_own(source: Source) -> bool:
            return source.per_type and source.column == column

        self._column, self._view, self._scalings = column, featuriser.view, featuriser.scalings
        self._attributes = [
            (s, featuriser.vocabularies[a]) for a, s in featuriser.symbol_sources.items() if is_own(s)
        ]
        self._symbol_sources = list(dict.fromkeys(source for source, _ in self._attributes))
        self.vector_sources = {
            name: source for name, source in featuriser.vector_sources.items() if is_own(source)
        }
        first = featuriser.first_columns()
        places = [first[own.attribute] + part for _, own in self._attributes for part in range(own.parts)]
        self.places = np.array(places, np.intp)

    def __call__(self, written: list[str]) -> list[NDArray[Any]]:
        """(strings, parts): the codes of these strings; and then each source's vectors."""
        strings = self._view.strings(self._column, written)
        symbols = {source: Transformed(source.of_types(strings)) for source in self._symbol_sources}
        tables: list[NDArray[Any]] = [
            encode(len(strings), [(vocabulary, symbols[source]) for source, vocabulary in self._attributes])
        ]
        for name, source in self.vector_sources.items():
            tables.append(_scaled(source, source.of_types(strings), self._scalings[name]))
        return tables


class _Layout(NamedTuple):
    size: int  # the number of the kernel's columns
    first: dict[Attribute | tuple[str, str], int]  # as `first_columns` gives
    readers: dict[str, _TypeReader]  # by the treebank's column
    of_words: dict[Attribute, SymbolSource]  # the attributes that no reader computes


def _scaled(source: VectorSource, vectors: NDArray[Any], scaling: Scaling) -> NDArray[np.float32]:
    _check_size(source, vectors, scaling.mean.size)
    return source.scaled(vectors, scaling)


def _check_size(source: VectorSource, vectors: NDArray[Any], dim: int | None) -> None:
    if dim is not None and vectors.shape[1] != dim:
        raise RbmfeatError(f"{source.name} gives {vectors.shape[1]} numbers, not {dim}")


def _moments(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """(3, dim): the number of vectors, their sum, and the sum of their squares."""
    squares = np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64)
    return np.stack([np.full(len(squares), len(vectors)), vectors.sum(axis=0, dtype=np.float64), squares])
