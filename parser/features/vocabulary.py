"""The symbols that a template's values had in training, and their numbers in the kernel."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, packed_strings, require
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.text.symbols import SymbolTable, find_symbols
from rbmfeat.ext.transition.templates import ABSENT, FIRST_SYMBOL, UNKNOWN
from rbmfeat.parser.features.expressions import Atom
from rbmfeat.parser.features.transforms import Transform, Transformed

MAX_SPLIT_PARTS = 64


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

    def transformed(self, strings: Sequence[str]) -> Sequence[str]:
        return Transformed(strings)[self.transforms]

    def __str__(self) -> str:
        return ".".join([self.source, *map(str, self.transforms)])


class Vocabulary:
    """Numbers an attribute's strings by first appearance. A split value has up to `parts` of them."""

    def __init__(self, attribute: Attribute, strings: Sequence[str] = (), parts: int = 1) -> None:
        self.attribute, self.strings, self.parts = attribute, list(strings), parts
        self.split, transforms = attribute.split, attribute.transforms
        self._affix = transforms[-1].affix if transforms and not self.split else 0  # the kernel cuts this off
        self._transforms = transforms[:-1] if self._affix else transforms

    def to_stored(self) -> dict[str, Any]:
        return {"strings": packed_strings(self.strings), "parts": self.parts}

    @classmethod
    def from_stored(cls, stored: Stored, attribute: Attribute) -> "Vocabulary":
        """One for parsing, which holds its strings only in the kernel's table until they are asked for."""
        parts = stored.value("parts", int)
        require(1 <= parts <= (MAX_SPLIT_PARTS if attribute.split else 1), "a bad number of parts")
        if (text := stored.packed_text("strings")) is None:
            vocabulary = cls(attribute, stored.strings("strings"), parts)
            size = len(vocabulary.strings)
        else:
            vocabulary, size = cls(attribute, (), parts), text.count("\0")
            vocabulary._table = _table_of(text)
        require(len(vocabulary._table) == size, "a vocabulary has a string twice")
        del vocabulary.strings
        return vocabulary

    @cached_property
    def strings(self) -> list[str]:
        return self._table.strings()

    @property
    def size(self) -> int:
        return len(self.strings if "strings" in vars(self) else self._table)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {string: number for number, string in enumerate(self.strings, FIRST_SYMBOL)}

    @cached_property
    def _table(self) -> SymbolTable:
        return SymbolTable(self.strings)

    def add(self, values: Iterable[str]) -> "Vocabulary":
        """Numbers the strings that are new. No earlier number changes."""
        if self.split is not None:
            parts = [self.split.parts(value) for value in values]
            self.parts = max([self.parts, *map(len, parts)])
            if self.parts > MAX_SPLIT_PARTS:
                limit = f"the limit is {MAX_SPLIT_PARTS}"
                raise RbmfeatError(f"{self.split} gives {self.parts:,} parts of one value; {limit}")
            values = (part for value in parts for part in value)
        numbers = self.numbers  # which may need the table
        vars(self).pop("_table", None)
        for value in values:
            if value not in numbers:
                numbers[value] = FIRST_SYMBOL + len(self.strings)
                self.strings.append(value)
        return self

    def codes(self, strings: Sequence[str]) -> NDArray[np.int32]:
        """(parts, strings): the numbers of these values of the attribute's source."""
        return encode(len(strings), [(self, Transformed(strings))]).T

    def _parts_of(self, strings: Sequence[str]) -> NDArray[np.int32]:
        """(strings, parts): the numbers of each split value's known parts."""
        assert self.split is not None
        rows = np.full((len(strings), self.parts), ABSENT, np.int32)
        for row, value in zip(rows, strings, strict=True):
            known = [self.numbers[part] for part in self.split.parts(value) if part in self.numbers]
            row[: len(known)] = known[: self.parts]
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.attribute, self.strings, self.parts)


@lru_cache(16)
def _table_of(text: str) -> SymbolTable:
    """Several stages may have one vocabulary, and then share its table."""
    return SymbolTable.of_text(text.encode())


def encode(count: int, asked: Sequence[tuple[Vocabulary, Transformed]]) -> NDArray[np.int32]:
    """(count, parts): for each vocabulary in turn, the numbers of the parts of `count` values."""
    *columns, width = accumulate([vocabulary.parts for vocabulary, _ in asked], initial=0)
    codes = np.empty((count, width), np.int32)
    placed = [
        (column, own, values[own._transforms]) for column, (own, values) in zip(columns, asked, strict=True)
    ]
    queries = [(column, own._table, strings, own._affix) for column, own, strings in placed if not own.split]
    find_symbols(codes, queries, FIRST_SYMBOL, UNKNOWN)
    for column, own, strings in placed:
        if own.split:
            codes[:, column : column + own.parts] = own._parts_of(strings)
    return codes
