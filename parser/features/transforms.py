"""Functions from a column's string to another, computed once per distinct string."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rbmfeat.errors import RbmfeatError, quoted, unknown
from rbmfeat.vectors.word_vectors import MAX_CLUSTERS

MAX_SEPARATOR = 20  # characters

_NAME = re.compile(r"(prefix|suffix|cluster)(\d{1,9})|lower|shape|split|get")
_RUNS = re.compile(r"(.)\1{2,}")


@dataclass(frozen=True)
class Transform:
    name: str
    size: int = 0
    text: str = ""

    EXAMPLES: ClassVar = ("lower", "shape", "prefix3", "suffix3", "cluster100", "split", "get")

    @staticmethod
    def is_name(name: str) -> bool:
        return bool(_NAME.fullmatch(name))

    @classmethod
    def parse(cls, name: str, argument: str | None) -> "Transform":
        match = _NAME.fullmatch(name := name.lower())
        if not match:
            raise RbmfeatError(unknown("transform", name, cls.EXAMPLES))
        if (name in ("split", "get")) != bool(argument):
            raise RbmfeatError(f"{name} {'takes no' if argument else 'needs an'} argument")
        if match[1] == "cluster" and not 2 <= int(match[2]) <= MAX_CLUSTERS:
            raise RbmfeatError(f"the number of clusters must be from 2 to {MAX_CLUSTERS:,}")
        if argument and re.search(r"[()\n]", argument):
            raise RbmfeatError(f"the argument of {name} cannot hold a parenthesis or a line end")
        if name == "split":
            _check_separator(argument or "")
        return cls(match[1], int(match[2])) if match[1] else cls(name, text=argument or "")

    def __str__(self) -> str:
        if self.text:
            return f"{self.name}({self.text})"
        return f"{self.name}{self.size}" if self.name in ("prefix", "suffix", "cluster") else self.name

    def apply(self, values: Sequence[str]) -> Sequence[str]:
        """Clusters, arc directions and splits need more than the string; the encoder sees to those."""
        if self.name == "lower":
            return [value.lower() for value in values]
        if self.name == "prefix" and self.size:
            return [value[: self.size] for value in values]
        if self.name == "suffix":
            return [value[-self.size :] for value in values]
        if self.name == "shape":
            return [_RUNS.sub(r"\1\1", value.translate(_SHAPES)) for value in values]
        if self.name == "get":
            pattern = re.compile(rf"(?:^|\|){re.escape(self.text)}=([^|]*)", re.IGNORECASE)
            return [found[1] if (found := pattern.search(value)) else "_" for value in values]
        return values

    def parts(self, value: str) -> list[str]:
        """The distinct parts of a split value, in order."""
        return sorted({part.strip() for part in re.split(self.text, value)} - {""})


class _Shapes(dict[int, str]):
    """X for a capital, x for another letter, d for a digit; any other character stands for itself."""

    def __missing__(self, code: int) -> str:
        c = chr(code)
        return self.setdefault(
            code, "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c
        )


_SHAPES = _Shapes()


def _check_separator(pattern: str) -> None:
    """Without groups and with few repeats, a pattern cannot take long to match."""
    if len(pattern) > MAX_SEPARATOR or len(re.findall(r"(?<!\\)[*+{]", pattern)) > 2:
        raise RbmfeatError(f"a separator is limited to {MAX_SEPARATOR} characters and two repeats")
    try:
        matches_nothing = re.match(pattern, "")
    except (re.error, OverflowError) as error:
        raise RbmfeatError(f"{quoted(pattern)} is not a regular expression: {error}") from None
    if matches_nothing:
        raise RbmfeatError(f"the separator {quoted(pattern)} matches the empty string; a bar is written \\|")
