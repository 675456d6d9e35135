"""Tokens of raw text as a treebank, whose forms and MISC give the text back."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.text import writing
from rbmfeat.parser.treebank.columns import Column, distinct, offsets
from rbmfeat.parser.treebank.formats import CONLLU
from rbmfeat.parser.treebank.formats.conll import treebank_from_string
from rbmfeat.parser.treebank.rows import encoded
from rbmfeat.parser.treebank.tokens import escaped, space_after, surface_tokens
from rbmfeat.parser.treebank.treebank import Treebank
from rbmfeat.text.atoms import Tokens
from rbmfeat.text.characters import WHITE_SPACE
from rbmfeat.text.normalise import composed

_FORM, _MISC = CONLLU.index("FORM"), CONLLU.index("MISC")
_BLANKS = "\t_" * 7  # from the end of FORM to the tab before MISC
_SPACES = re.compile(f"[{WHITE_SPACE}]+")
_SPACES_OF_FORMS = {" ", "\u00a0", "\u2007", "\u2009", "\u202f"}


def token_treebank(
    codes: NDArray[np.uint32],
    spans: NDArray[np.int64],
    starts: NDArray[np.int64],
    headings: Sequence[str],
    forms: Column | None = None,
    texts: NDArray[np.int64] | None = None,
    are_followed: bool = False,
) -> Treebank:
    """CoNLL-U sentences, of which s has the lines `headings[s]` and the tokens starts[s] : starts[s + 1].

    Token t is codes[spans[0, t] : spans[1, t]], and all that lies outside tokens is kept as spacing.
    Unless `forms` are given, a token's form is what is written, with one space for any white space.
    If the codes hold several `texts`, each with a start and an end, what lies between those is left out.
    If they `are_followed` by others, none ends in `SpaceAfter=No`.
    """
    count = spans.shape[1]
    texts = np.array([[0, len(codes)]]) if texts is None else texts
    edges = spans[0].searchsorted(texts)
    is_filled = edges[:, 0] < edges[:, 1]
    texts, firsts, lasts = texts[is_filled], edges[is_filled, 0], edges[is_filled, 1] - 1
    written = Column.of_spans(codes, spans[0], spans[1])
    gap_ends = np.concatenate([spans[0], [len(codes)]])[1:]
    gap_ends[lasts] = texts[:, 1]
    gaps = Column.of_spans(codes, spans[1], gap_ends)
    if are_followed:
        gaps.ids[lasts[spans[1, lasts] == texts[:, 1]]] = len(gaps.strings)
        gaps = Column(gaps.ids, [*gaps.strings, " "]).take()
    keys = {}
    if (spans[0, firsts] > texts[:, 0]).any():
        openings = Column.of_spans(codes, texts[:, 0], spans[0, firsts])
        ids = np.full(count, len(openings.strings), np.int32)
        ids[firsts] = openings.ids
        keys["MISC.SpacesBefore"] = Column(ids, [*openings.strings, ""]).mapped(
            lambda gap: escaped(gap) or "_"
        )
    if forms is None:
        forms = written.mapped(_form) if _SPACES.search("".join(written.strings)) else written
    if forms is not written:
        written = written.mapped(composed)
        is_same = written.numbered_as(forms.strings) == forms.ids
        if not is_same.all():
            keys["MISC.SpacesInToken"] = written.mapped(escaped).replaced(is_same, Column.blank(count))
    before = np.zeros(count, np.int32)
    before[starts[:-1]] = np.arange(1, len(starts))
    comments = ["", *_comments(forms, gaps, starts, headings)]
    columns = {_FORM: forms, _MISC: gaps.mapped(space_after)}
    lines = np.zeros(count, np.int64)
    tokens = Treebank(CONLLU, "<text>", starts, lines, changed=columns, before=Column(before, comments))
    return tokens.with_columns(keys) if keys else tokens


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


def with_token_ranges(tokens: Treebank) -> Treebank:
    """The tokens with their `spans` as `TokenRange`, the last key in MISC."""
    assert tokens.spans is not None
    (starts, ends), misc = tokens.spans.T, tokens.column("MISC")
    others = ["" if value == "_" else f"{value}|" for value in misc.strings]
    lowest = starts.min(initial=2**62)  # which keeps the keys small
    shape = int((ends - lowest).max(initial=0)) + 1, int((ends - starts).max(initial=0)) + 1, len(others) + 1
    ids, keys = distinct(np.ravel_multi_index((starts - lowest, ends - starts, misc.ids), shape))
    firsts, sizes, kinds = np.unravel_index(keys, shape)
    values = zip(kinds.tolist(), (lowest + firsts).tolist(), (lowest + firsts + sizes).tolist(), strict=True)
    ranged = Column(ids, [f"{others[kind]}TokenRange={start}:{end}" for kind, start, end in values])
    return replace(tokens, changed={**tokens.changed, _MISC: ranged})


def _form(written: str) -> str:
    """White space inside a token becomes one space, unless it is a no-break space."""
    return _SPACES.sub(lambda space: space[0] if space[0] in _SPACES_OF_FORMS else " ", written)


def _comments(forms: Column, gaps: Column, starts: NDArray[np.int64], headings: Sequence[str]) -> list[str]:
    """The lines above each sentence."""
    is_spaced = gaps.flags(bool)
    is_spaced[starts[1:] - 1] = False
    texts = writing.sentence_texts(encoded(forms), is_spaced.view(np.uint8), starts)
    return [f"{heading}# text = {text}\n" for heading, text in zip(headings, texts, strict=True)]


def with_words(tokens: Treebank, choices: NDArray[np.integer], splits: Sequence[Sequence[str]]) -> Treebank:
    """The CoNLL-U sentences, with each token t as a range over the words `splits[choices[t]]`, if any.

    The tokens have nothing but FORM and MISC.
    """
    sizes = np.array(list(map(len, splits)), np.int64)[choices]
    ranges = sizes.nonzero()[0]
    if not len(ranges):
        return tokens
    counts = np.maximum(sizes, 1)
    firsts = offsets(counts)  # each token's first word
    starts, token_of = firsts[tokens.starts], np.repeat(np.arange(len(counts)), counts)
    forms, misc, above = tokens.held("FORM"), tokens.held("MISC"), _lines_above(tokens)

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
