"""Whatever the sources give becomes a column of integers, before any parsing starts."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import TypeCache
from rbmfeat.core.container import Stored, require
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.transition.templates import FIRST_SYMBOL, spread_codes
from rbmfeat.parser.features.expressions import FUNCTION, Atom
from rbmfeat.parser.features.model import FeatureModel
from rbmfeat.parser.features.transforms import Transform, Transformed
from rbmfeat.parser.features.vocabulary import MAX_SPLIT_PARTS, Attribute, Vocabulary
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

# For each treebank column, what has been computed for its strings: Python then runs only on new ones.
Cache = dict[str, TypeCache]
_Typed = tuple[SymbolSource, tuple[Transform, ...], Vocabulary]  # an attribute that depends on a string alone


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
        self.view = view
        self.symbol_sources: dict[Attribute, SymbolSource] = {}
        self.vector_sources: dict[str, VectorSource] = {}
        self.numeric: list[str] = []  # columns of head numbers
        for template in features:
            try:
                for atom in template.atoms:
                    self._find_source(atom, sources)
            except RbmfeatError as error:
                raise template.fault(error.cause) from None
        self.vocabularies = {attribute: Vocabulary(attribute.split) for attribute in self.symbol_sources}
        self.scalings: dict[str, Scaling] = {}
        self._typed_columns = list(dict.fromkeys(str(s.column) for s in self.sources if s.per_type))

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
            self.vocabularies[attribute] = Vocabulary(old.split, kept, old.parts)
        vars(self).pop("_per_type", None)  # it holds the old vocabularies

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

    def encode(self, batch: Batch, cache: Cache | None = None, training: bool = False) -> FeatureColumns:
        """The batch as the kernel reads it. A `cache` saves work over a stream.

        In `training`, a learned source's matrix is left empty.
        """
        cache, treebank = {} if cache is None else cache, batch.treebank
        n_parts = sum(vocabulary.parts for vocabulary in self.vocabularies.values())
        columns = np.empty(
            (n_parts + len(self.numeric) + len(self.vector_sources), treebank.n_words), np.int32
        )
        raw, type_rows, generations = {}, {}, []
        type_vectors: dict[str, NDArray[np.float32]] = {}
        for column in self._typed_columns:
            if treebank.format.find(column) is None:
                cause = f"the model reads {column}, a column that {treebank.format.name} lacks"
                raise RbmfeatError(cause, treebank.name)
            if column not in cache:
                cache[column] = TypeCache()
            ids, types = treebank.types(column)
            raw[column] = Column(ids, cast(Sequence[str], types.values))
            found = cache[column].look_up(types, partial(self.of_types, column))
            (codes, *vectors), (places, _, names) = found.tables, self._per_type[column]
            type_rows[column] = found.rows.take(ids)
            spread_codes(codes, type_rows[column], columns, places)
            type_vectors.update(zip(names, vectors, strict=True))
            generations.append(found.generation)
        first = 0
        for (attribute, symbol_source), vocabulary in zip(
            self.symbol_sources.items(), self.vocabularies.values(), strict=True
        ):
            values = batch.held_out(symbol_source) if training else None
            if values is None and not symbol_source.per_type:
                values = batch.values(symbol_source, self.view)
            if values is not None:
                codes = vocabulary.encode(Transformed(values.strings), attribute.transforms)
                columns[first : first + vocabulary.parts] = codes.take(values.ids, axis=1, mode="clip")
            first += vocabulary.parts
        rows = iter(columns[first:])
        for column in self.numeric:
            next(rows)[:] = treebank.numbers(column)
        matrices = []
        for name, source in self.vector_sources.items():
            next(rows)[:] = type_rows[str(source.column)] if source.per_type else np.arange(treebank.n_words)
            if source.per_type:
                matrices.append(type_vectors[name])
            elif training and isinstance(source, LearnedSource):
                matrices.append(np.zeros((0, source.dim), np.float32))
            else:
                matrices.append(self._scaled(name, batch.values(source, self.view)))
        is_by_type = len(type_vectors) == len(matrices)
        return FeatureColumns(columns, matrices, raw, tuple(generations) if is_by_type else None)

    @cached_property
    def _per_type(self) -> dict[str, tuple[NDArray[np.intp], list[_Typed], list[str]]]:
        """What depends on each column's string alone: the kernel's columns of some attributes, those
        attributes, and the names of some vector sources. The vocabularies must be complete.
        """
        first, found = self.first_columns(), {}
        for column in self._typed_columns:
            attributes = [a for a, s in self.symbol_sources.items() if s.per_type and s.column == column]
            names = [name for name, s in self.vector_sources.items() if s.per_type and s.column == column]
            places = [first[a] + part for a in attributes for part in range(self.vocabularies[a].parts)]
            typed = [(self.symbol_sources[a], a.transforms, self.vocabularies[a]) for a in attributes]
            found[column] = np.array(places, np.intp), typed, names
        return found

    def of_types(self, column: str, written: list[str]) -> list[NDArray[Any]]:
        """(strings, parts): the codes of these strings' attributes; and then each source's vectors."""
        strings, (_, attributes, names) = self.view.strings(column, written), self._per_type[column]
        symbols: dict[SymbolSource, Transformed] = {}
        parts = [np.empty((0, len(strings)), np.int32)]
        for source, transforms, vocabulary in attributes:
            if source not in symbols:
                symbols[source] = Transformed(source.of_types(strings))
            parts.append(vocabulary.encode(symbols[source], transforms))
        vectors = [self._scaled(name, self.vector_sources[name].of_types(strings)) for name in names]
        return [np.concatenate(parts).T, *vectors]

    def _scaled(self, name: str, vectors: NDArray[Any]) -> NDArray[np.float32]:
        source, scaling = self.vector_sources[name], self.scalings[name]
        _check_size(source, vectors, len(scaling.mean))
        return source.scaled(vectors, scaling)

    def to_stored(self) -> dict[str, Any]:
        return {
            "vocabularies": {
                str(attribute): {"strings": vocabulary.strings, "parts": vocabulary.parts}
                for attribute, vocabulary in self.vocabularies.items()
            },
            "sources": {name: scaling._asdict() for name, scaling in self.scalings.items()},
        }

    def restore(self, stored: Stored) -> "Featuriser":
        """Takes over the vocabularies and scalings that `to_stored` gave."""
        for attribute in self.symbol_sources:
            entry = stored.child("vocabularies").child(str(attribute))
            parts = entry.value("parts", int)
            require(1 <= parts <= (MAX_SPLIT_PARTS if attribute.split else 1), "a bad number of parts")
            self.vocabularies[attribute] = Vocabulary.compact(
                attribute.split, entry.strings("strings"), parts
            )
        for name, source in self.vector_sources.items():
            self.scalings[name] = Scaling.from_stored(stored.child("sources").child(name), source.dim)
        return self


def _check_size(source: VectorSource, vectors: NDArray[Any], dim: int | None) -> None:
    if dim is not None and vectors.shape[1] != dim:
        raise RbmfeatError(f"{source.name} gives {vectors.shape[1]} numbers, not {dim}")


def _moments(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """(3, dim): the number of vectors, their sum, and the sum of their squares."""
    squares = np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64)
    return np.stack([np.full(len(squares), len(vectors)), vectors.sum(axis=0, dtype=np.float64), squares])
