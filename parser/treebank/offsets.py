"""Where each word stands in its text, for a whole treebank at once."""

import re
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.text.lines import align
from rbmfeat.parser.treebank.columns import Column, offsets
from rbmfeat.parser.treebank.lines import MultiwordToken, multiword_tokens

if TYPE_CHECKING:
    from rbmfeat.parser.treebank.table import Treebank

Spans = NDArray[np.int64]  # a start and an end in each row, or -1 twice

# These match once on each line of values of MISC.
_TOKEN_RANGE = re.compile(r"^(?:(?:.*\|)?TokenRange=(\d{1,18}):(\d{1,18})(?:\||$))?.*", re.MULTILINE)
_NO_SPACE = re.compile(r"(?:^|\|)SpaceAfter=No(?:\||$)")


def word_spans(treebank: "Treebank") -> Spans:
    """Each word's first character and the one after its last, or -1 twice.

    A sentence's offsets are those recorded in parsing its text, or else those of `TokenRange`, or else they
    count in its own text. Words that spell their multiword token divide it, and others share it.

    Examples
    --------
    >>> from rbmfeat import read_treebank, sample
    >>> word_spans(read_treebank(sample.path("dev.conllu"))[3:4])[:3].tolist()  # She didn't
    [[0, 3], [4, 7], [7, 10]]
    """
    if not treebank.n_words:
        return np.zeros((0, 2), np.int64)
    multiword = multiword_tokens(treebank)
    opens_token = np.ones(treebank.n_words, bool)
    opens_token[[word for token in multiword for word in range(token.first + 1, token.end)]] = False
    forms = treebank.column_or_blank("FORM")
    spans = np.full((treebank.n_words, 2), -1) if treebank.spans is None else treebank.spans.copy()
    if spans.min() < 0:
        token_forms, misc = (_of_tokens(treebank, name, multiword, opens_token) for name in ("FORM", "MISC"))
        token_of = np.cumsum(opens_token) - 1
        starts = np.append(token_of[treebank.starts[:-1]], len(misc.ids))
        written = _written_spans(treebank, token_forms, misc, starts).take(token_of, 0)
        is_recorded = np.minimum.reduceat(spans[:, 0], treebank.starts[:-1]) >= 0
        spans = _by_sentence(is_recorded, treebank.starts, spans, written)
    _divide(spans, forms, multiword, treebank.format.find("FORM"))
    return spans


def _of_tokens(
    treebank: "Treebank", name: str, multiword: list[MultiwordToken], opens_token: NDArray[np.bool_]
) -> Column:
    """A column with a value for each token."""
    ids, strings = treebank.column_or_blank(name)
    position = treebank.format.find(name)
    own = Column.of(["_" if position is None else token.row[position] for token in multiword])
    ids[[token.first for token in multiword]] = own.ids + len(strings)
    return Column(ids[opens_token], [*strings, *own.strings])


def _written_spans(treebank: "Treebank", forms: Column, misc: Column, starts: NDArray[np.int64]) -> Spans:
    """Per token, what a file tells. Sentence s has the tokens starts[s] : starts[s + 1]."""
    lines = "\n".join(misc.strings)
    if "TokenRange=" not in lines:
        return _spans_in_sentences(treebank, forms, misc, starts)
    numbers = [int(number or -1) for pair in _TOKEN_RANGE.findall(lines) for number in pair]
    ranges = np.array(numbers, np.int64).reshape(-1, 2).take(misc.ids, 0)
    has_ranges = np.maximum.reduceat(ranges[:, 0], starts[:-1]) >= 0
    if has_ranges.all():
        return ranges
    return _by_sentence(has_ranges, starts, ranges, _spans_in_sentences(treebank, forms, misc, starts))


def _spans_in_sentences(
    treebank: "Treebank", forms: Column, misc: Column, starts: NDArray[np.int64]
) -> Spans:
    """Per token, its place in `# text`, or else in the tokens with their spacing."""
    texts = treebank.comment_lines.per_sentence("text")
    strings = [*forms.strings, *texts.strings, ""]
    bounds = offsets(list(map(len, strings)))
    pieces = np.column_stack([bounds[:-1], bounds[1:]])
    codes = np.frombuffer("".join(strings).encode("utf-32-le"), "<u4").astype(np.uint32, copy=False)
    text_pieces, sizes = pieces[len(forms.strings) :][texts.ids], np.diff(bounds).take(forms.ids)
    places = align(codes, pieces.take(forms.ids, 0), text_pieces, starts)
    has_text = text_pieces[:, 1] > text_pieces[:, 0]
    if not has_text.all():
        spaced = offsets(sizes + misc.flags(lambda value: not _NO_SPACE.search(value)))
        counts = np.diff(starts)
        places = np.where(
            np.repeat(has_text, counts), places, spaced[:-1] - np.repeat(spaced[starts[:-1]], counts)
        )
    return np.column_stack([places, np.where(places < 0, -1, places + sizes)])


def _by_sentence(flags: NDArray[np.bool_], starts: NDArray[np.int64], flagged: Spans, others: Spans) -> Spans:
    if not flags.any():
        return others
    return np.where(np.repeat(flags, np.diff(starts))[:, None], flagged, others)


def _divide(spans: Spans, forms: Column, multiword: list[MultiwordToken], position: int | None) -> None:
    """Gives the words that spell their multiword token each its own part of it."""
    if position is None or not multiword:
        return
    words, parts = list[int](), list[int]()
    values = forms.values()
    for token, (start, end) in zip(multiword, spans[[t.first for t in multiword]].tolist(), strict=True):
        spelt = "".join(values[token.first : token.end])
        if end == start + len(spelt) and spelt.lower() == token.row[position].lower():
            for word in range(token.first, token.end):
                words.append(word)
                parts += start, start + len(values[word])
                start += len(values[word])
    spans[words] = np.array(parts, np.int64).reshape(-1, 2)
