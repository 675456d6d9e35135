"""What a read-only object remembers between calls. A copy of any of it starts empty."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.text import strings as kernel
from rbmfeat.ext.text.symbols import KeyCounter

T = TypeVar("T")
MAX_TYPES = 1 << 15  # beyond these a cache forgets its rarer half, so memory does not grow with the input
_MAX_CHARACTERS = 64 * MAX_TYPES  # beyond these it forgets everything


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


class Found(NamedTuple):
    """Row `rows[i]` of each table belongs to type i. Rows keep their meaning within one `generation`."""

    rows: NDArray[np.int32]
    tables: list[NDArray[Any]]
    generation: int


class Pairs(NamedTuple):
    """Pair i is `firsts[first_ids[i]]` and `seconds[second_ids[i]]`."""

    first_ids: NDArray[np.integer]
    firsts: Sequence[str]
    second_ids: NDArray[np.integer]
    seconds: Sequence[str]

    def values(self, places: NDArray[np.intp] | slice = slice(None)) -> list[tuple[str, str]]:
        firsts = picked(self.firsts, self.first_ids[places])
        return list(zip(firsts, picked(self.seconds, self.second_ids[places]), strict=True))


class Types(NamedTuple):
    """Distinct types with the keys by which all caches know them. Keys hold only within one process."""

    values: Sequence[str] | Pairs
    keys: NDArray[np.int64]

    @classmethod
    def of(cls, values: Sequence[str] | Pairs) -> "Types":
        if not isinstance(values, Pairs):
            return cls(values, hashes(values))
        firsts, seconds = hashes(values.firsts)[values.first_ids], hashes(values.seconds)[values.second_ids]
        return cls(values, firsts * 1_000_003 + seconds)


class Transient(dict[Any, Any]):
    """A dictionary whose copies, such as a pickle, are empty."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


@dataclass
class _Generation:
    number: int
    keys: KeyCounter = field(default_factory=KeyCounter)
    tables: list[NDArray[Any]] = field(default_factory=list)
    count: int = 0  # of the rows that are filled; fewer than the keys after a failure or Ctrl-C
    characters: int = 0  # of its types; as a guess, half stay with the next generation

    def add(self, tables: Sequence[NDArray[Any]], room: int) -> None:
        """Fills the rows of the latest keys. No more than `room` will be needed, unless these exceed it."""
        if self.count:
            self.tables = [
                _appended(old, self.count, new, room) for old, new in zip(self.tables, tables, strict=True)
            ]
        else:
            self.tables = list(map(np.ascontiguousarray, tables))
        self.count = len(self.keys)

    def commonest(self, count: int) -> "_Generation":
        """A next generation of the types that were looked up most. Other threads may still read this one."""
        keys, uses = self.keys.counted()
        rows = np.sort(np.argsort(-uses, kind="stable")[:count])
        rows = rows[uses[rows] > 1]
        faded = KeyCounter(keys[rows], uses[rows] // 2)  # so that the words of earlier texts give way
        kept = _Generation(self.number + 1, faded, characters=self.characters // 2)
        kept.add([table[rows] for table in self.tables], 0)
        return kept


class TypeCache:
    """What has been computed for each word type: a string, or a pair of them. Threads may share it.

    Types are known by their lengths and 64-bit hashes.
    """

    def __init__(self, most: int | None = None) -> None:
        self._most = most
        self._lock, self._known = threading.RLock(), _Generation(0)

    def look_up(
        self, types: Sequence[str] | Pairs | Types, compute: Callable[[list[Any]], Sequence[NDArray[Any]]]
    ) -> Found:
        """Finds some distinct types. `compute` gets the new ones, and gives arrays with a row for each."""
        values, keys = types if isinstance(types, Types) else Types.of(types)
        most = self._most or MAX_TYPES
        with self._lock:
            known = self._known
            if known.characters > _MAX_CHARACTERS or known.count < len(known.keys):
                known = self._known = _Generation(known.number + 1)
            elif known.count > most:
                known = self._known = known.commonest(most // 2)
            rows, places = known.keys.number(keys)
            if len(places) or not known.count:
                new: list[Any] = (
                    values.values(places) if isinstance(values, Pairs) else picked(values, places)
                )
                known.add(compute(new), most + max(most // 4, len(keys)))
                known.characters += len("".join(map("".join, new) if isinstance(values, Pairs) else new))
            return Found(rows, known.tables, known.number)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._most,)


def hashes(strings: Sequence[str]) -> NDArray[np.int64]:
    return kernel.hashes(as_list(strings))


def picked(strings: Sequence[str], places: NDArray[np.integer]) -> list[str]:
    """The string at each place."""
    return kernel.picked(as_list(strings), np.ascontiguousarray(places, np.int64))


def as_list(strings: Sequence[str]) -> list[str]:
    return strings if type(strings) is list else list(strings)


def objects(values: Sequence[Any]) -> NDArray[np.object_]:
    """Any values as a table for a `TypeCache`."""
    return np.fromiter(values, object, len(values))


def _appended(table: NDArray[Any], used: int, rows: NDArray[Any], room: int) -> NDArray[Any]:
    """`table` with `rows` after its first `used` ones. When it is full it grows eightfold, up to `room`."""
    needed = used + len(rows)
    if needed > len(table):
        size = max(min(8 * needed, room), needed)  # rows take no memory until they are filled
        filled, table = table[:used], np.zeros((size, *rows.shape[1:]), table.dtype)
        table[:used] = filled
    table[used:needed] = rows
    return table
