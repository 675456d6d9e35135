"""The two things that a read-only model remembers between calls. A copy of either starts empty."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.text import strings as kernel
from rbmfeat.ext.text.symbols import SymbolTable

T = TypeVar("T")
MAX_TYPES = 1 << 15  # a cache starts afresh beyond these, so memory does not grow with the input
_MAX_CHARACTERS = 64 * MAX_TYPES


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


@dataclass
class _Generation:
    number: int
    keys: SymbolTable = field(default_factory=SymbolTable)
    tables: list[NDArray[Any]] = field(default_factory=list)
    count: int = 0  # of the rows that are filled; fewer than the keys after a failure or Ctrl-C
    characters: int = 0


class TypeCache:
    """What has been computed for each word type: a string, or a pair of them. Threads may share it.

    Types are known by their lengths and 64-bit hashes, which a string computes once for all caches.
    """

    def __init__(self, most: int | None = None) -> None:
        self._most = most
        self._lock, self._known = threading.RLock(), _Generation(0)

    def look_up(
        self, types: Sequence[str] | Pairs, compute: Callable[[list[Any]], Sequence[NDArray[Any]]]
    ) -> Found:
        """Finds some distinct types. `compute` gets the new ones, and gives arrays with a row for each."""
        if isinstance(types, Pairs):
            keys = hashes(types.firsts)[types.first_ids] * 1_000_003 + hashes(types.seconds)[types.second_ids]
        else:
            keys = hashes(types)
        with self._lock:
            known = self._known
            if (
                known.count > (self._most or MAX_TYPES)
                or known.characters > _MAX_CHARACTERS
                or known.count < len(known.keys)
            ):
                known = self._known = _Generation(known.number + 1)
            rows = known.keys.number_keys(keys)
            if len(known.keys) > known.count or not known.count:
                places = (rows >= known.count).nonzero()[0]
                new: list[Any] = types.values(places) if isinstance(types, Pairs) else picked(types, places)
                values = compute(new)
                if known.count:
                    values = [_appended(t, known.count, v) for t, v in zip(known.tables, values, strict=True)]
                known.tables = [np.ascontiguousarray(table) for table in values]
                known.characters += len("".join(map("".join, new) if isinstance(types, Pairs) else new))
                known.count += len(new)
            return Found(rows, known.tables, known.number)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._most,)


def hashes(strings: Sequence[str]) -> NDArray[np.int64]:
    return kernel.hashes(_as_list(strings))


def picked(strings: Sequence[str], places: NDArray[np.integer]) -> list[str]:
    """The string at each place."""
    return kernel.picked(_as_list(strings), np.ascontiguousarray(places, np.int64))


def _as_list(strings: Sequence[str]) -> list[str]:
    return strings if type(strings) is list else list(strings)


def objects(values: Sequence[Any]) -> NDArray[np.object_]:
    """Any values as a table for a `TypeCache`."""
    return np.fromiter(values, object, len(values))


def _appended(table: NDArray[Any], used: int, rows: NDArray[Any]) -> NDArray[Any]:
    """`table` with `rows` after its first `used` ones; it doubles when it is full."""
    if used + len(rows) > len(table):
        filled, table = table[:used], np.zeros((2 * used + len(rows), *rows.shape[1:]), table.dtype)
        table[:used] = filled
    table[used : used + len(rows)] = rows
    return table
