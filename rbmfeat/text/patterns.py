"""A user's regular expressions, and their matches in a text of any length."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rbmfeat.core.errors import RbmfeatError, quoted
from rbmfeat.text.composing import composed, original_offsets

Patterns = Sequence[re.Pattern[str]]
PatternsLike = str | re.Pattern[str] | Sequence[str | re.Pattern[str]] | None

LONGEST_IGNORED = 1_000_000  # characters; a stream is read this far ahead
_LOOKBEHIND = 1000  # characters
_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "s": re.DOTALL, "x": re.VERBOSE}
_SAMPLE = "Aa 1.\n"  # shows up patterns such as \b, which match nothing but only within a text


def compiled(name: str, given: PatternsLike) -> Patterns:
    """The patterns of the option `name`. In those given as strings, `^` and `$` match on every line."""
    if given is None:
        return ()
    return tuple(_compiled(name, one) for one in (given if isinstance(given, list | tuple) else [given]))


def as_strings(name: str, given: PatternsLike) -> list[str]:
    """The patterns of the option `name`, each with its flags written into it."""
    strings = []
    for pattern in compiled(name, given):
        flags = "".join(letter for letter, flag in _FLAGS.items() if pattern.flags & flag)
        strings.append(f"(?{flags}){pattern.pattern}" if flags else pattern.pattern)
    return strings


def _compiled(name: str, pattern: object) -> re.Pattern[str]:
    if isinstance(pattern, str):
        try:
            pattern = re.compile(composed(pattern), re.MULTILINE)
        except (re.error, OverflowError, RecursionError) as error:
            raise RbmfeatError(f"the {name} pattern {_shown(pattern)} is not valid: {error}") from None
    if not isinstance(pattern, re.Pattern) or not isinstance(pattern.pattern, str):
        raise RbmfeatError(f"{name} takes a regular expression or a list of them, not {pattern!r:.60}")
    if pattern.match("") or any(not found[0] for found in pattern.finditer(_SAMPLE)):
        raise RbmfeatError(f"the {name} pattern {_shown(pattern.pattern)} matches the empty string")
    return pattern


def _shown(pattern: object) -> str:
    """As it was typed, with no backslash doubled."""
    return quoted(str(pattern)).replace("\\\\", "\\")


def matches(patterns: Patterns, text: str, start: int = 0) -> list[tuple[int, int]]:
    """The (start, end) of each match from `start` on, in order. Matches that overlap become one.

    The patterns see the text in NFC, with LF for CRLF.
    """
    in_nfc = composed(text)
    seen = in_nfc.replace("\r\n", "\n")
    first = len(composed(text[:start]).replace("\r\n", "\n"))
    spans: list[tuple[int, int]] = []
    for begin, end in sorted(found.span() for each in patterns for found in each.finditer(seen, first)):
        if spans and begin < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        elif begin < end:
            spans.append((begin, end))
    shortened = [found.start() - number for number, found in enumerate(re.finditer("\r\n", in_nfc))]
    offsets = np.array(spans, np.int64).reshape(-1, 2)
    offsets += np.searchsorted(shortened, offsets)
    return [(begin, end) for begin, end in original_offsets(text, in_nfc, offsets).tolist()]


def blanked(chunks: Iterable[str], patterns: Patterns) -> Iterator[tuple[str, str]]:
    """The text in pieces, each as it is written and with a space for every character of a match."""
    if not patterns:
        yield from ((chunk, chunk) for chunk in chunks)
        return
    before, waiting, size, wanted = "", [], 0, 2 * LONGEST_IGNORED
    for chunk in chunks:
        waiting.append(chunk)
        size += len(chunk)
        if size >= wanted:
            text = before + "".join(waiting)
            shown = _blanked(text, patterns, len(before), len(text) - LONGEST_IGNORED)
            end = len(before) + len(shown)
            yield text[len(before) : end], shown
            before, waiting, size = text[max(end - _LOOKBEHIND, 0) : end], [text[end:]], len(text) - end
            wanted = 2 * max(size, LONGEST_IGNORED)
    text = before + "".join(waiting)
    yield text[len(before) :], _blanked(text, patterns, len(before), len(text))


def _blanked(text: str, patterns: Patterns, start: int, end: int) -> str:
    """`text[start:end]` with spaces for matches. It stops short of a match that goes on after `end`."""
    pieces = []
    for first, last in matches(patterns, text, start):
        if last > end:
            end = min(first, end)
            break
        first = max(first, start)
        pieces += [text[start:first], " " * (last - first)]
        start = last
    return "".join([*pieces, text[start:end]])
