"""The text notation of a template: `s0.xpos:s0.ldep.deprel`, `s0.vector*s1.vector`, `distance(s0, s1)`."""

import functools
import operator
import re

from rbmfeat.core.errors import RbmfeatError, choose, quoted
from rbmfeat.parser.features.expressions import BASES, Address, Template, arc, distance

_LINK = re.compile(r"\s*(\w+)\s*(?:\(([^()]*)\))?\s*")
_ADDRESS = re.compile(r"([^\W\d]+)(\d{1,9})")
_PAIR_FUNCTIONS = {"distance": distance, "arc": arc}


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
