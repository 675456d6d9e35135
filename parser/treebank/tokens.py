"""A treebank's tokens as the text has them, and the spacing between them.

A multiword token is one token that holds several words.
"""

import itertools
import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.parser.treebank.columns import Column, key_values
from rbmfeat.parser.treebank.comments import lines_starting
from rbmfeat.parser.treebank.formats import CONLLU
from rbmfeat.parser.treebank.rows import Rows
from rbmfeat.text.characters import WHITE_SPACE
from rbmfeat.text.normalise import INVISIBLE, composed

if TYPE_CHECKING:
    from rbmfeat.parser.treebank.treebank import Treebank

_MISC = CONLLU.index("MISC")
_RANGE = re.compile(rb"^(\d{1,9})-(\d{1,9})\t.*", re.MULTILINE)
_OPENS_PARAGRAPH = re.compile(rb"(?:#.*\n)*?# *new(?:doc|par)\b")  # matches at a sentence's start
_NO_SPACE = re.compile(r"(?:^|\|)SpaceAfter=No(?:\||$)", re.IGNORECASE)
_GAP = re.compile(r"[\s\u200b]*")
_UNSPACED_SHARE = 0.8  # of the tokens; with more than this unspaced, so are the sentences

_ESCAPES = {ord(character): f"\\u{ord(character):04X}" for character in WHITE_SPACE + INVISIBLE}
_ESCAPES |= str.maketrans({" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": r"\\"})
_ESCAPE = re.compile(r"\\u[0-9A-F]{4}|\\.")


class SurfaceTokens(NamedTuple):
    """Token t holds the words starts[t] : starts[t + 1]. `sentences` likewise bounds the tokens."""

    forms: Column
    misc: Column
    starts: NDArray[np.int64]
    sentences: NDArray[np.int64]
    is_range: NDArray[np.bool_]  # whether the token has a line of its own, such as 3-4

    @property
    def of_words(self) -> NDArray[np.int64]:
        """Per word, the number of its token."""
        return np.repeat(np.arange(len(self.is_range)), np.diff(self.starts))

    @property
    def is_spaced(self) -> NDArray[np.bool_]:
        """Per token, whether it lacks `SpaceAfter=No`."""
        return ~self.misc.flags(has_no_space)

    def lengths_of(self, key: str) -> NDArray[np.int64]:
        """Per token, how many characters the `escaped` text under this key of MISC stands for."""
        values = key_values(self.misc.strings, key)
        lengths = [0 if value == "_" else len(_ESCAPE.sub(" ", value)) for value in values]
        return np.array(lengths, np.int64)[self.misc.ids]


def surface_tokens(treebank: "Treebank") -> SurfaceTokens:
    """The treebank's tokens. A range that does not fit the words after it is refused with its line."""
    data, lines, sentences = lines_starting(treebank, "0", "9")
    origins, limits = treebank.starts[sentences].tolist(), treebank.starts[sentences + 1].tolist()
    opens_token, is_range = np.ones(treebank.n_words + 1, bool), np.zeros(treebank.n_words, bool)
    rows, end = [], 0
    for (begin, _, stop, word), origin, limit in zip(lines.tolist(), origins, limits, strict=True):
        if line := _RANGE.match(data, begin, stop):
            first, last = int(line[1]), int(line[2])
            if not end <= word == origin + first - 1 < origin + last <= limit:
                cause = f"the range {first}-{last} next to this line does not fit the words after it"
                raise treebank.fault(min(word, limit - 1), cause)
            end = origin + last
            opens_token[word + 1 : end], is_range[word] = False, True
            rows.append(line[0].decode().split("\t"))
    starts = np.flatnonzero(opens_token)

    def of_tokens(name: str) -> Column:
        ids, strings = treebank.column_or_blank(name)
        position = treebank.format.find(name)
        own = Column.of(["_" if position is None else row[position] for row in rows])
        ids[is_range] = own.ids + len(strings)
        return Column(ids[starts[:-1]], [*strings, *own.strings])

    firsts = starts.searchsorted(treebank.starts)
    return SurfaceTokens(of_tokens("FORM"), of_tokens("MISC"), starts, firsts, is_range[starts[:-1]])


def has_no_space(misc: str) -> bool:
    return bool(_NO_SPACE.search(misc))


def has_ranges(treebank: "Treebank") -> NDArray[np.bool_]:
    """Per sentence, whether it has a multiword token, even a faulty one."""
    data, lines, sentences = lines_starting(treebank, "0", "9")
    is_range = [bool(_RANGE.match(data, start)) for start in lines[:, 0].tolist()]
    return np.bincount(sentences, is_range, len(treebank)) > 0


def escaped(spacing: str) -> str:
    """White space or other text as a value in MISC, where `_` would be none."""
    return r"\u005F" if spacing == "_" else composed(spacing).translate(_ESCAPES)


def space_after(gap: str) -> str:
    """The MISC of a token that this gap follows."""
    if gap == " ":
        return "_"
    return f"SpacesAfter={escaped(gap)}" if gap else "SpaceAfter=No"


def gaps_in(text: str, forms: list[str]) -> list[str]:
    """The white space after each token in a sentence's text, as far as the two agree."""
    gaps, place = [], 0
    for form in forms:
        if not text.startswith(form, place) or not (gap := _GAP.match(text, place + len(form))):
            break
        gaps.append(gap[0])
        place = gap.end()
    return gaps


def sentence_texts(treebank: "Treebank") -> Column:
    """Each sentence's `# text`, or else its tokens with their spacing."""
    ids, strings = treebank.comment_lines.per_sentence("text")
    texts = Column(ids, [*strings, ""]).values()
    if not all(texts):
        tokens = surface_tokens(treebank)
        spaced = tokens.forms.mapped("{} ".format).replaced(~tokens.is_spaced, tokens.forms).values()
        for sentence, (first, end) in enumerate(itertools.pairwise(tokens.sentences.tolist())):
            texts[sentence] = texts[sentence] or "".join(spaced[first:end]).removesuffix(" ")
    return Column.of(texts)


class Spacing(NamedTuple):
    """Token t is `forms[t]`, followed by `gaps[t]`. Sentence s has the tokens starts[s] : starts[s + 1]."""

    forms: list[str]
    gaps: list[str]
    starts: NDArray[np.int64]

    @property
    def text(self) -> str:
        return "".join(form + gap for form, gap in zip(self.forms, self.gaps, strict=True))


def has_spacing(treebank: "Treebank") -> bool:
    """Whether the treebank tells where its text had spaces, by `SpaceAfter` or by `# text`."""
    return b"SpaceAfter=" in treebank.data or "text" in treebank.comment_lines.keys.strings


def raw_text(treebank: "Treebank") -> str:
    """The treebank's tokens, spaced as `SpaceAfter` or else `# text` says.

    A blank line stands before each `# newpar` and `# newdoc`. Where nothing tells, tokens are spaced.

    Examples
    --------
    >>> from rbmfeat.parser.treebank import treebank_from_words
    >>> raw_text(treebank_from_words([[{"FORM": "Go", "MISC": "SpaceAfter=No"}, "!"], ["Now"]]))
    'Go! Now\\n'
    """
    return spacing(treebank).text


def spacing(treebank: "Treebank") -> Spacing:
    """The pieces of `raw_text`."""
    tokens = surface_tokens(treebank)
    forms, starts, is_spaced = tokens.forms.values(), tokens.sentences, tokens.is_spaced
    data, _, bounds = treebank.rows
    if b"SpaceAfter=" not in data:
        texts = treebank.comment("text").values()
        for text, (first, end) in zip(texts, itertools.pairwise(starts.tolist()), strict=True):
            found = gaps_in(" ".join(text.split()), [" ".join(f.split()) for f in forms[first : end - 1]])
            is_spaced[first : first + len(found)] = [" " in gap for gap in found]
        if np.count_nonzero(~is_spaced) > _UNSPACED_SHARE * len(forms):
            is_spaced[starts[1:] - 1] = False
    gaps = [" " if flag else "" for flag in is_spaced.tolist()]
    for first, place in zip(starts[1:-1].tolist(), bounds[1:-1].tolist(), strict=True):
        if _OPENS_PARAGRAPH.match(data, place):
            gaps[first - 1] = "\n\n"
    if gaps:
        gaps[-1] = "\n"
    return Spacing(forms, gaps, starts)


def opens_paragraph(treebank: "Treebank") -> bool:
    """Whether its first sentence has `# newpar` or `# newdoc`."""
    return bool(_OPENS_PARAGRAPH.match(treebank.rows.data))


def ends_unspaced(treebank: "Treebank") -> bool:
    """Whether its last token has `SpaceAfter=No`."""
    if not len(treebank) or not treebank.format.is_conllu:
        return False
    start, end = _last_misc(treebank)
    return bool(_NO_SPACE.search(treebank.data[start:end].decode()))


def followed_by(earlier: "Treebank", later: "Treebank") -> "Treebank":
    """`earlier` without a last `SpaceAfter=No`, which CoNLL-U forbids if `later` opens a paragraph.

    Both have sentences. Parts of one file stay as they are.
    """
    is_one_file = earlier.spans is None and earlier.name == later.name and earlier.lines[-1] < later.lines[0]
    if is_one_file or not opens_paragraph(later) or not ends_unspaced(earlier):
        return earlier
    data, fields, bounds = earlier.rows
    start, end = _last_misc(earlier)
    misc = _NO_SPACE.sub("|", data[start:end].decode()).strip("|").encode() or b"_"
    shift = len(misc) - (end - start)
    fields, bounds = fields + shift * (fields > start), bounds + shift * (bounds > start)
    return earlier.with_rows(Rows(data[:start] + misc + data[end:], fields, bounds))


def _last_misc(treebank: "Treebank") -> tuple[int, int]:
    """Where the last token's MISC starts and ends in the data. That of a multiword token is on its range."""
    data, number = treebank.data, treebank.starts[-1] - treebank.starts[-2]
    start = data.rfind(b"\n%d\t" % number) + 1  # of the token's line
    for line in _RANGE.finditer(data, data.rfind(b"\n\n", 0, start) + 1):
        if int(line[2]) == number:
            start = line.start()
            break
    cells = data[start : data.index(b"\n", start)].split(b"\t")
    end = start + len(b"\t".join(cells[: _MISC + 1]))
    return end - len(cells[_MISC]), end
