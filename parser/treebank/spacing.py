"""Tokens of raw text as a treebank, whose forms and MISC give the text back."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rbmfeat.parser.treebank.columns import Column, offsets
from rbmfeat.parser.treebank.formats import CONLLU
from rbmfeat.parser.treebank.reading import treebank_from_string
from rbmfeat.parser.treebank.surface import surface_tokens
from rbmfeat.parser.treebank.table import Treebank
from rbmfeat.text.atoms import Tokens
from rbmfeat.text.characters import WHITE_SPACE
from rbmfeat.text.composing import composed
from rbmfeat.text.normalise import INVISIBLE

_FORM, _MISC = CONLLU.index("FORM"), CONLLU.index("MISC")
_BLANKS = "\t_" * 7  # from the end of FORM to the tab before MISC
_SPACES = re.compile(f"[{WHITE_SPACE}]+")
_SPACES_OF_FORMS = {" ", "\u00a0", "\u2007", "\u2009", "\u202f"}
_ESCAPES = {ord(character): f"\\u{ord(character):04X}" for character in WHITE_SPACE + INVISIBLE}
_ESCAPES |= str.maketrans({" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": r"\\"})


def token_treebank(
    codes: NDArray[np.uint32],
    spans: NDArray[np.int64],
    starts: NDArray[np.int64],
    new_paragraphs: NDArray[np.bool_],
    first_number: int,
    forms: Column | None = None,
) -> Treebank:
    """CoNLL-U sentences, numbered from `first_number`, of which s has the tokens starts[s] : starts[s + 1].

    Token t is codes[spans[0, t] : spans[1, t]], and all that lies outside tokens is kept as spacing.
    Unless `forms` are given, a token's form is what is written, with one space for any white space.
    """
    count = spans.shape[1]
    written = Column.of_spans(codes, spans[0], spans[1])
    gaps = Column.of_spans(codes, spans[1], np.append(spans[0], len(codes))[1:])
    keys = {}
    if count and spans[0, 0] > 0:
        opening = _escaped(_text(codes[: spans[0, 0]]))
        keys["MISC.SpacesBefore"] = Column((np.arange(count) > 0).astype(np.int32), [opening, "_"])
    if forms is None:
        forms = written.mapped(_form) if _SPACES.search("".join(written.strings)) else written
    if forms is not written:
        written = written.mapped(composed)
        is_same = written.numbered_as(forms.strings) == forms.ids
        if not is_same.all():
            keys["MISC.SpacesInToken"] = written.mapped(_escaped).replaced(is_same, Column.blank(count))
    before = np.zeros(count, np.int32)
    before[starts[:-1]] = np.arange(1, len(starts))
    comments = ["", *_comments(forms, gaps, starts, new_paragraphs, first_number)]
    columns = {_FORM: forms, _MISC: gaps.mapped(_space_after)}
    lines = np.zeros(count, np.int64)
    return Treebank(
        CONLLU, "<text>", starts=starts, lines=lines, changed=columns, before=Column(before, comments)
    ).with_columns(keys)


def token_forms(tokens: Tokens, count: int) -> Column:
    """The forms of the first `count` tokens, without the spans that are dropped from them."""
    starts, ends = tokens.starts[:count], tokens.ends[:count]
    is_read = np.ones(len(tokens.codes), bool)
    for start, end in tokens.dropped:
        token = starts.searchsorted(start) - 1
        if token >= 0 and end < ends[token]:
            is_read[start:end] = False
    places = offsets(is_read)
    forms = Column.of_spans(tokens.codes[is_read], places[starts], places[ends])
    return forms.mapped(lambda written: composed(_form(written)))


def _text(codes: NDArray[np.uint32]) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le")


def _escaped(spacing: str) -> str:
    """As a value in MISC, where `_` would be none."""
    return r"\u005F" if spacing == "_" else composed(spacing).translate(_ESCAPES)


def _form(written: str) -> str:
    """White space inside a token becomes one space, unless it is a no-break space."""
    return _SPACES.sub(lambda space: space[0] if space[0] in _SPACES_OF_FORMS else " ", written)


def _space_after(gap: str) -> str:
    if gap == " ":
        return "_"
    return f"SpacesAfter={_escaped(gap)}" if gap else "SpaceAfter=No"


def _comments(
    forms: Column,
    gaps: Column,
    starts: NDArray[np.int64],
    new_paragraphs: NDArray[np.bool_],
    first_number: int,
) -> list[str]:
    """The lines above each sentence."""
    is_spaced = gaps.flags(bool)
    is_spaced[starts[1:] - 1] = False
    pieces = [""] * (2 * len(is_spaced))
    pieces[::2], pieces[1::2] = forms.values(), Column(is_spaced.astype(np.int32), ["", " "]).values()
    comments = []
    for sentence, (first, end) in enumerate(pairwise((2 * starts).tolist())):
        paragraph = "# newpar\n" if new_paragraphs[sentence] else ""
        text = "".join(pieces[first:end])
        comments.append(f"{paragraph}# sent_id = {first_number + sentence}\n# text = {text}\n")
    return comments


def with_words(tokens: Treebank, choices: NDArray[np.integer], splits: Sequence[Sequence[str]]) -> Treebank:
    """The CoNLL-U sentences, with each token t as a range over the words `splits[choices[t]]`, if any.

    The tokens have nothing but FORM and MISC.
    """
    sizes = np.array(list(map(len, splits)), np.int64)[choices]
    ranges = np.flatnonzero(sizes)
    if not len(ranges):
        return tokens
    counts = np.maximum(sizes, 1)
    firsts = offsets(counts)  # each token's first word
    starts, token_of = firsts[tokens.starts], np.repeat(np.arange(len(counts)), counts)
    forms, misc, above = tokens.column("FORM"), tokens.column("MISC"), _lines_above(tokens)

    lines = [*above.strings, ""]
    before = np.full(len(token_of), len(lines) - 1, np.int32)
    before[firsts[:-1]] = above.ids
    before[firsts[ranges]] = len(lines) + np.arange(len(ranges))
    numbers = firsts[ranges] - starts[tokens.starts.searchsorted(ranges, "right") - 1] + 1
    values = (column.take(ranges).values() for column in (above, forms, misc))
    for first, size, earlier, form, spacing in zip(
        numbers.tolist(), sizes[ranges].tolist(), *values, strict=True
    ):
        lines.append(f"{earlier}{first}-{first + size - 1}\t{form}{_BLANKS}\t{spacing}\n")

    is_part = (sizes > 0)[token_of]
    form_ids, words = (
        forms.ids[token_of],
        [word for choice in choices[ranges].tolist() for word in splits[choice]],
    )
    form_ids[is_part] = len(forms.strings) + np.arange(len(words))
    columns = {
        _FORM: Column(form_ids, [*forms.strings, *words]).take(),
        _MISC: Column(misc.ids[token_of], misc.strings).replaced(is_part, Column.blank(len(token_of))).take(),
    }
    split = Treebank(
        CONLLU,
        tokens.name,
        starts=starts,
        lines=tokens.lines[token_of],
        changed=columns,
        before=Column(before, lines),
    )
    if tokens.scanned is not None:
        split = _with_lines_below(split, tokens)
    return replace(split, spans=None if tokens.spans is None else tokens.spans[token_of])


def without_splitting(tokens: Treebank, words: Treebank, kept: NDArray[np.bool_]) -> Treebank:
    """`words`, which were made from `tokens`, but with the tokens that are `kept` whole again."""
    if words.n_words == tokens.n_words or not kept.any():
        return words
    firsts, forms = surface_tokens(words).starts, words.column("FORM").values()
    is_split = (np.diff(firsts) > 1) & ~kept
    splits = [forms[firsts[token] : firsts[token + 1]] for token in np.flatnonzero(is_split).tolist()]
    return with_words(tokens, np.where(is_split, np.cumsum(is_split), 0), [[], *splits])


def _lines_above(tokens: Treebank) -> Column:
    """The comments, ranges and empty nodes between each word's line and the one before."""
    if tokens.before is not None:
        return tokens.before
    data, fields, bounds = tokens.rows
    ends = np.append(0, fields[:-1, -1])
    ends[tokens.starts[:-1]] = bounds[:-1]
    return Column.of([data[a:b].decode() for a, b in zip(ends.tolist(), fields[:, 0].tolist(), strict=True)])


def _with_lines_below(words: Treebank, tokens: Treebank) -> Treebank:
    """The sentences with the lines that follow each one's last token in a file, such as an empty node."""
    data, fields, bounds = tokens.rows
    ends = [*bounds[1:-1].tolist(), len(data)]
    below = [
        data[start:end].decode() for start, end in zip(fields[tokens.starts[1:] - 1, -1], ends, strict=True)
    ]
    text = "".join(str(sentence)[:-1] + lines for sentence, lines in zip(words, below, strict=True))
    return words.with_rows(treebank_from_string(text).rows)
