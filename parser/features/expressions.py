"""The expression tree behind every way of writing a feature, and its text notation.

`parse_template` reads text such as `s0.xpos:s0.ldep.deprel`, `s0.vector*s1.vector` or `distance(s0, s1)`, and
`str` of any part writes it.
"""

import functools
import itertools
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rbmfeat.core.errors import RbmfeatError, choose, quoted, unknown
from rbmfeat.ext.transition.templates import ADDRESS_KINDS, MAX_PARTS
from rbmfeat.parser.features.transforms import EXAMPLES, WITH_TEXT, Transform
from rbmfeat.parser.sources.base import Source
from rbmfeat.parser.sources.columns import ColumnNumbers
from rbmfeat.parser.sources.functions import Function
from rbmfeat.parser.sources.registry import OVER_WORD_VECTORS, name_of
from rbmfeat.parser.treebank.formats import canonical, split_key

MAX_NESTING = 32
MAX_NUMBER = 10_000  # in an address or a list of buckets

# `s` and `b` are the stack and the whole buffer in every system. The others are MaltParser's.
BASES = ("s", "b", "input", "lookahead", "inactive", "leftcontext", "rightcontext")
STEPS = ADDRESS_KINDS[ADDRESS_KINDS.index("head") :]
COLUMNS = ("FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "MISC", "ID")
VECTOR_KINDS = (*OVER_WORD_VECTORS, "context")
COUNTS = ("nleft", "nright", "ndeps")
FUNCTION = "@"  # before the name of a Python function, where a column's name would stand
SEEN = "seen"  # a tagging stage's own source

_SHORT = {"w": "form", "t": "xpos", "r": "deprel", "ld": "ldep", "rd": "rdep", "table": "call"}
_PLAIN = ("deprel", "exists", "leftlabels", "rightlabels")
_WITH_ARGUMENT = ("column", "number", "arcdir", "call", "table")
_DISTANCES = (0, 1, 2, 3, 4, 5, 7, 10)
_COUNTS = (0, 1, 2, 3, 4)

_LINK = re.compile(r"\s*(\w+)\s*(?:\(([^()]*)\))?\s*")
_ADDRESS = re.compile(r"([^\W\d]+)(\d{1,9})")


@dataclass(frozen=True)
class Address:
    """A word, found from the parser's state. Its attributes are further steps, or templates."""

    base: str
    index: int
    steps: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.base not in BASES:
            raise RbmfeatError(unknown("address", self.base, BASES))
        if not 0 <= self.index <= MAX_NUMBER:
            raise RbmfeatError(f"an address's index must be from 0 to {MAX_NUMBER:,}")
        if len(self.steps) > MAX_NESTING:
            raise RbmfeatError(f"an address is nested deeper than the limit of {MAX_NESTING}")

    def __str__(self) -> str:
        return ".".join([f"{self.base}{self.index}", *self.steps])

    __repr__ = __str__

    def __getattr__(self, name: str) -> Any:
        return _attribute(self, name, name in _WITH_ARGUMENT)

    def vector_from(self, function: Function | Source) -> "Template":
        """The vector that a Python function, or a source, gives for the token."""
        return self.follow("vector", function)

    def follow(self, name: str, argument: Any = None) -> Any:
        """What `.name` or `.name(argument)` leads to: an address or a template."""
        name = _SHORT.get(name.lower(), name.lower())
        if name in COUNTS:
            return Atom(name, (self,), buckets=_buckets(argument, _COUNTS)).template()
        if name == SEEN and argument is None:
            return self._call("column", SEEN)
        if name == "call" or (name == "vector" and argument is not None):
            return self._call("column" if name == "call" else name, argument)
        if name == "column" and _column_name(argument) == "DEPREL":
            return self.follow("deprel")
        if name == "column" and isinstance(argument, str) and all(split_key(argument)):
            column, key = split_key(argument)
            return self.follow("column", column).follow("get", key)
        if name == "number":
            return Atom("vector", (self,), ColumnNumbers.name_for(_column_name(argument))).template()
        if name in ("column", "arcdir"):
            transforms = (Transform("arcdir"),) if name == "arcdir" else ()
            return Atom("column", (self,), _column_name(argument), transforms).template()
        plain = (*STEPS, *_PLAIN, *VECTOR_KINDS, *(column.lower() for column in COLUMNS))
        if name not in plain:
            if Transform.is_name(name):
                return self.follow("form").follow(name, argument)
            names = (*plain, SEEN, *COUNTS, *_WITH_ARGUMENT, *EXAMPLES)
            raise RbmfeatError(unknown("step or attribute", name, names))
        if argument is not None:
            raise RbmfeatError(f"{name} takes no argument")
        if name in STEPS:
            return replace(self, steps=(*self.steps, name))
        if name in VECTOR_KINDS:
            return Atom("vector", (self,), name).template()
        return Atom(name, (self,)).template() if name in _PLAIN else self.follow("column", name)

    def _call(self, kind: str, function: Function | Source | str) -> "Template":
        known = function if callable(function) or isinstance(function, Source) else None
        name = function if known is None else name_of(known)
        if not isinstance(name, str) or not name.isidentifier():
            raise RbmfeatError("a model names its Python functions, so they need names: use def, not lambda")
        return Atom(kind, (self,), FUNCTION + name, function=known).template()


@dataclass(frozen=True)
class Atom:
    """One value read from the state: a symbol or, for kind "vector", a vector."""

    kind: str  # "vector", or one of the kernel's ATOM_KINDS
    addresses: tuple[Address, ...]
    source: str = ""  # a column, a kind of vector, or a function
    transforms: tuple[Transform, ...] = ()
    buckets: tuple[int, ...] = ()
    function: Function | Source | None = None

    @property
    def is_split(self) -> bool:
        return any(transform.name == "split" for transform in self.transforms)

    @property
    def column(self) -> str | None:
        """The treebank column that it reads, if it names one."""
        if self.kind == "vector":
            return ColumnNumbers.column_in(self.source)
        is_column = self.kind in ("column", "inputarc") and not self.source.startswith(FUNCTION)
        return self.source if is_column else None

    @property
    def column_or_key(self) -> str | None:
        """The same, or the one key of MISC or FEATS that it reads, as in `MISC.Loud`."""
        if self.column in ("MISC", "FEATS") and self.transforms and self.transforms[0].name == "get":
            return f"{self.column}.{self.transforms[0].text}"
        return self.column

    def template(self) -> "Template":
        return Template((self,))

    def __str__(self) -> str:
        default = _DISTANCES if self.kind == "distance" else _COUNTS
        buckets = "|".join(map(str, self.buckets)) if self.buckets != default else ""
        if len(self.addresses) == 2:
            arguments = filter(None, [*map(str, self.addresses), buckets, self.source])
            return f"{self.kind.removeprefix('input')}({', '.join(arguments)})"
        transforms = list(map(str, self.transforms))
        if self.source == FUNCTION + SEEN and self.kind == "column":
            attribute = SEEN
        elif self.source.startswith(FUNCTION):
            attribute = f"{'vector' if self.kind == 'vector' else 'call'}({self.source[1:]})"
        elif transforms[:1] == ["arcdir"]:
            attribute = f"{transforms.pop(0)}({self.source})"
        elif self.kind == "column":
            attribute = self.source.lower() if self.source in COLUMNS else f"column({self.source})"
        else:
            attribute = self.source or (f"{self.kind}({buckets})" if buckets else self.kind)
        return ".".join([str(self.addresses[0]), attribute, *transforms])


@dataclass(frozen=True)
class Template:
    """Atoms joined into one feature, by `&` in Python and `:` in text. Two vectors are multiplied, by `*`."""

    atoms: tuple[Atom, ...]
    origin: tuple[str, int] | None = field(default=None, compare=False)  # file and line
    is_first: bool = field(default=False, compare=False)  # whether the first look reads it too

    def __post_init__(self) -> None:
        if len(self.symbols) > MAX_PARTS:
            raise RbmfeatError(f"a template joins more than the limit of {MAX_PARTS} values")
        if sum(atom.is_split for atom in self.atoms) > (0 if self.vectors else 1):
            raise RbmfeatError("a split value cannot be joined with another one, or with a vector")

    @property
    def symbols(self) -> tuple[Atom, ...]:
        return tuple(atom for atom in self.atoms if atom.kind != "vector")

    @property
    def vectors(self) -> tuple[Atom, ...]:
        return tuple(atom for atom in self.atoms if atom.kind == "vector")

    def __and__(self, other: "Template") -> "Template":
        if not isinstance(other, Template):
            raise RbmfeatError(f"{other} is not a feature: an address needs an attribute, as in s0.form")
        if self.vectors and other.vectors:
            raise RbmfeatError("two vectors cannot be joined, only multiplied")
        return Template(self.vectors + other.vectors + self.symbols + other.symbols)

    def __mul__(self, other: "Template") -> "Template":
        if not (isinstance(other, Template) and len(self.vectors) == len(other.vectors) == 1):
            raise RbmfeatError("a product needs one vector on each side")
        return Template(self.vectors + other.vectors + self.symbols + other.symbols)

    def __getattr__(self, name: str) -> Any:
        return _attribute(self, name, name in WITH_TEXT)

    def follow(self, name: str, argument: Any = None) -> "Template":
        """This template's one value, transformed."""
        transform, (atom, *others) = Transform.parse(name, argument), self.atoms
        if others or atom.kind not in ("column", "deprel") or atom.is_split:
            raise RbmfeatError(f"{transform} applies to a single column or label, not to {self}")
        if transform.name == "cluster" and (atom.transforms or atom.kind != "column"):
            raise RbmfeatError(f"{transform} applies to a column as it stands, not to {self}")
        if len(atom.transforms) >= MAX_NESTING:
            raise RbmfeatError(f"a value is nested deeper than the limit of {MAX_NESTING}")
        return replace(atom, transforms=(*atom.transforms, transform)).template()

    def fault(self, cause: str) -> RbmfeatError:
        """An error that names the template, and its file and line if it has them."""
        return RbmfeatError(f"{cause} (in {self})", *(self.origin or ()))

    def __str__(self) -> str:
        return ":".join(filter(None, ["*".join(map(str, self.vectors)), *map(str, self.symbols)]))

    __repr__ = __str__


def distance(first: Address, second: Address, buckets: Sequence[int] | str | None = None) -> Template:
    """How far apart two words are (neighbours: 1), as the largest of `buckets` not above it."""
    return Atom("distance", (first, second), buckets=_buckets(buckets, _DISTANCES)).template()


def arc(first: Address, second: Address, column: str | None = None) -> Template:
    """Which of two words heads the other: in the tree so far, or by an input column of head numbers."""
    if column is None:
        return Atom("arc", (first, second)).template()
    return Atom("inputarc", (first, second), _column_name(column)).template()


class _NoSuchAttribute(RbmfeatError, AttributeError):
    pass


def _attribute(owner: Address | Template, name: str, takes_argument: bool) -> Any:
    if name.startswith("_") or not vars(owner):
        raise AttributeError(name)
    if takes_argument:
        return lambda argument: owner.follow(name, argument)
    try:
        return owner.follow(name)
    except RbmfeatError as error:
        raise _NoSuchAttribute(error.cause) from None


def _column_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[\w:.-]+", name):
        raise RbmfeatError(f"a column's name is needed, not {quoted(str(name or ''))}")
    if name.upper() == "HEAD":
        raise RbmfeatError("HEAD is what the parser predicts; reach a word's head with the step `head`")
    return canonical(name) if canonical(name) in ("UPOS", "XPOS") else name.upper()


def _buckets(given: Sequence[int] | str | None, default: tuple[int, ...]) -> tuple[int, ...]:
    if given is None:
        return default
    text = given if isinstance(given, str) else "|".join(map(str, given))
    numbers = tuple(int(n) if re.fullmatch(r"\s*\d{1,9}\s*", n) else -1 for n in text.split("|"))
    if numbers[0] != 0 or numbers[-1] > MAX_NUMBER or any(a >= b for a, b in itertools.pairwise(numbers)):
        raise RbmfeatError(
            f"buckets ascend from 0 to at most {MAX_NUMBER:,}, as in 0|1|2|5, not {quoted(text)}"
        )
    return numbers


_PAIR_FUNCTIONS = {"distance": distance, "arc": arc}


@functools.lru_cache(1024)  # a model's file has each template several times
def parse_template(text: str) -> Template:
    terms = [functools.reduce(operator.mul, map(_factor, _split(term, "*"))) for term in _split(text, ":")]
    return functools.reduce(operator.and_, terms)


def without_comment(line: str) -> str:
    return _split(line, "#")[0].strip()


def _split(text: str, separator: str) -> list[str]:
    """Splits where the separator stands outside parentheses."""
    pieces: list[list[str]] = [[]]
    for token in re.findall(r"\([^()]*\)|\w+|.", text, re.DOTALL):
        if token == separator:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return list(map("".join, pieces))


def _factor(text: str) -> Template:
    found = _chain(text)
    if isinstance(found, Address):
        raise RbmfeatError(f"{found} is a word, not a feature: add an attribute, as in {found}.form")
    return found


def _chain(text: str) -> Address | Template:
    links = []
    for piece in _split(text, "."):
        if not (match := _LINK.fullmatch(piece)):
            raise RbmfeatError(f"cannot read {quoted(text.strip())}; a template looks like s0.xpos:b0.form")
        links.append((match[1], match[2] and match[2].strip()))
    found = _start(*links[0])
    for name, argument in links[1:]:
        found = found.follow(name, argument)
    return found


def _start(name: str, arguments: str | None) -> Address | Template:
    if arguments is None:
        match = _ADDRESS.fullmatch(name)
        base = choose("address", (match[1] if match else name) + "0", [f"{base}0" for base in BASES])[:-1]
        if not match:
            raise RbmfeatError(f"the address {quoted(name)} needs an index, as in {base}0")
        return Address(base, int(match[2]))
    name = choose("function", name, _PAIR_FUNCTIONS)
    given = [argument.strip() for argument in arguments.split(",")]
    words = [word for word in map(_chain, given[:2]) if isinstance(word, Address)]
    if len(words) != 2 or len(given) > 3:
        raise RbmfeatError(f"{name} takes two addresses, as in {name}(s0, b0), and one optional argument")
    return _PAIR_FUNCTIONS[name](words[0], words[1], *given[2:])
