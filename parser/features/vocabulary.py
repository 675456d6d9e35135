"""The symbols that a template's values had in training, and their numbers in the kernel."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.text.symbols import SymbolTable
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
        return Transformed(strings).after(self.transforms)

    def __str__(self) -> str:
        return ".".join([self.source, *map(str, self.transforms)])


class Vocabulary:
    """Numbers strings by first appearance. With `split`, a value has up to `parts` strings."""

    def __init__(self, split: Transform | None = None, strings: Sequence[str] = (), parts: int = 1) -> None:
        self.split, self.strings, self.parts = split, list(strings), parts

    @classmethod
    def compact(cls, split: Transform | None, strings: Sequence[str], parts: int) -> "Vocabulary":
        """One for parsing, which holds its strings only in the kernel's table until they are asked for."""
        vocabulary = cls(split, strings, parts)
        if len(vocabulary._table) == len(strings):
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

    def encode(self, values: Transformed, transforms: tuple[Transform, ...]) -> NDArray[np.int32]:
        """For each part, the number of each value after these transforms."""
        if self.split is None:
            affix = transforms[-1].affix if transforms else 0  # which the kernel reads in place
            strings = values.after(transforms[:-1] if affix else transforms)
            return self._table.find(strings, affix, FIRST_SYMBOL, UNKNOWN)[None]
        strings = values.after(transforms)
        rows = np.full((self.parts, len(strings)), ABSENT, np.int32)
        for i, value in enumerate(strings):
            known = [self.numbers[part] for part in self.split.parts(value) if part in self.numbers]
            rows[: len(known), i] = known[: self.parts]
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.split, self.strings, self.parts)
