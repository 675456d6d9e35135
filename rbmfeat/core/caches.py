"""What a read-only object remembers between calls. A copy of any of it starts empty."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.text.strings import hashes, picked
from rbmfeat.ext.text.symbols import KeyCounter

T = TypeVar("T")
MAX_TYPES = 1 << 17  # beyond these a table forgets its rarer half, so memory does not grow with the input
_MAX_CHARACTERS = 64 * MAX_TYPES  # beyond these it forgets everything

_NO_ROWS = np.zeros(0, bool)

Compute = Callable[..., Sequence[NDArray[Any]]]  # takes a list of types, and gives arrays with a row for each


class PerThread(Generic[T]):
    """Scratch memory: each thread gets its own result of `make`, when it first asks."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._own = make, threading.local()

    def get(self) -> T:
        if not hasattr(self._own, "value"):
            self._own.value = self._make()
        return self._own.value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._make,)


class Pairs(NamedTuple):
    """Pair i is `firsts[first_ids[i]]` and `seconds[second_ids[i]]`."""

    first_ids: NDArray[np.integer]
    firsts: Sequence[str]
    second_ids: NDArray[np.integer]
    seconds: Sequence[str]

    def values(self, places: NDArray[np.intp] | slice = slice(None)) -> list[tuple[str, str]]:
        firsts = picked(self.firsts, self.first_ids[places])
        return list(zip(firsts, picked(self.seconds, self.second_ids[places]), strict=True))


class TypeTable:
    """Gives each type, a string or a pair of them, a row in which to keep all that is computed from it.

    Types are known by their lengths and 64-bit hashes. Threads may share a table.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.generation = _Generation(0, self._lock, KeyCounter())

    def find(self, values: Sequence[str] | Pairs, keys: NDArray[np.int64] | None = None) -> "Types":
        """Looks some distinct types up, and adds the new ones. Pairs need their `keys`."""
        strings, ids = (values.firsts, values.first_ids) if isinstance(values, Pairs) else (values, None)
        keys = hashes(strings) if keys is None else keys
        with self._lock:
            if self.generation.characters > _MAX_CHARACTERS:
                self.clear()
            elif self.generation.size > MAX_TYPES:
                self.generation = self.generation.commonest(MAX_TYPES // 2)
            generation = self.generation
            rows, new = generation.keys.number(keys)
            generation.size = len(generation.keys)
            if new.size:
                generation.characters += sum(map(len, picked(strings, new if ids is None else ids[new])))
            return Types(values, keys, rows, generation)

    def clear(self) -> None:
        self.generation = _Generation(self.generation.number + 1, self._lock, KeyCounter())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


class Types:
    """Some distinct `values` that have been looked up. Value i has the row `rows[i]` in this `generation`."""

    def __init__(
        self,
        values: Sequence[str] | Pairs,
        keys: NDArray[np.int64],
        rows: NDArray[np.int32],
        generation: "_Generation",
    ) -> None:
        self.values, self.keys, self.rows, self.generation = values, keys, rows, generation
        self._tables: dict[Compute, list[NDArray[Any]]] = {}

    def tables(self, compute: Compute, *arguments: Any) -> list[NDArray[Any]]:
        """The arrays that `compute(types, *arguments)` gives, by row. It is asked only about new types.

        The table knows its results by `compute` itself, so that must be a lasting function or method.
        """
        if compute not in self._tables:
            with self.generation.lock:
                results = self.generation.results[compute]
                new = results.missing(self.rows, self.generation.size)
                if new.size or not results.tables:
                    values = self.values
                    asked: list[Any] = (
                        values.values(new) if isinstance(values, Pairs) else picked(values, new)
                    )
                    results.fill(self.rows[new], compute(asked, *arguments))
                self._tables[compute] = results.tables
        return self._tables[compute]


class _Results:
    """The arrays of one function. They grow eightfold, since a row takes no memory until it is filled."""

    def __init__(self) -> None:
        self.is_filled = _NO_ROWS
        self.tables: list[NDArray[Any]] = []

    def missing(self, rows: NDArray[np.integer], size: int) -> NDArray[np.intp]:
        """The places of the rows that are not filled. Makes room for `size` rows."""
        if size > self.is_filled.size:
            room = min(8 * size, max(size, MAX_TYPES) + MAX_TYPES // 4)
            self.tables = [_grown(table, room) for table in self.tables]
            self.is_filled = _grown(self.is_filled, room)
        return (~self.is_filled[rows]).nonzero()[0]

    def fill(self, rows: NDArray[np.integer], computed: Sequence[NDArray[Any]]) -> None:
        if not self.tables:
            self.tables = [_grown(own[:0], self.is_filled.size) for own in computed]
        for table, own in zip(self.tables, computed, strict=True):
            table[rows] = own
        self.is_filled[rows] = True


class _Generation:
    """A table's content until it is next full. Within one generation, a row keeps its meaning."""

    def __init__(self, number: int, lock: "threading.RLock", keys: KeyCounter) -> None:
        self.number, self.lock, self.keys, self.size = number, lock, keys, len(keys)
        self.characters = 0  # of its types; as a guess, half stay with the next generation
        self.results: defaultdict[Compute, _Results] = defaultdict(_Results)

    def commonest(self, count: int) -> "_Generation":
        """A next generation of the types that were looked up most. Other threads may still read this one."""
        keys, uses = self.keys.counted()
        rows = np.sort(np.argsort(-uses, kind="stable")[:count])
        rows = rows[uses[rows] > 1]
        faded = KeyCounter(keys[rows], uses[rows] // 2)  # so that the words of earlier texts give way
        kept = _Generation(self.number + 1, self.lock, faded)
        kept.characters = self.characters // 2
        for compute, old in self.results.items():
            if old.tables:
                places = _grown(old.is_filled, max(old.is_filled.size, len(keys)))[rows].nonzero()[0]
                results = kept.results[compute]
                results.missing(places, kept.size)
                results.fill(places, [table.take(rows[places], axis=0) for table in old.tables])
        return kept


def objects(values: Sequence[Any]) -> NDArray[np.object_]:
    """Any values as a table for a `TypeTable`."""
    return np.fromiter(values, object)


def _grown(table: NDArray[Any], size: int) -> NDArray[Any]:
    grown = np.zeros((size, *table.shape[1:]), table.dtype)
    grown[: len(table)] = table
    return grown
