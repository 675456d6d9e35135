"""The spelling in which a model's stages read the forms: plain letters and marks, and few capitals."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import filterfalse, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import TypeTable, objects
from rbmfeat.core.container import Stored, packed_strings, require
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.text.strings import CAPITALS, SMALL_WORD, letter_cases
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.columns import offsets
from rbmfeat.parser.treebank.tokens import has_no_space, surface_tokens
from rbmfeat.text.characters import folded_word, with_apostrophes
from rbmfeat.text.normalise import PLAIN_LETTERS, composed, plain
from rbmfeat.text.truecasing import Truecaser, capitalised, ending_first
from rbmfeat.text.units import EMPHASIS_MARKS
from rbmfeat.vectors import WordVectors

MARKS = frozenset("".join(marks) for size in range(1, 5) for marks in product(EMPHASIS_MARKS, repeat=size))
QUOTE = '"'  # as which a mark of emphasis is read

_LONG_RUN = 4  # words in capitals; fewer amid ordinary text are acronyms or emphasis
_FEWEST_LETTERS = 4  # of a sentence in capitals, which `9 AM` is not
_MOST_WORDS = 200_000
_RARE = 2  # uses
_FAR_MORE = 3  # times as many words


class Respelling:
    """Makes forms more like those of training. Threads may share it.

    `letters` has the plain spelling of single characters. The model's table of `types` keeps the results.
    """

    def __init__(self, letters: Mapping[str, str], truecaser: Truecaser, types: TypeTable) -> None:
        self.letters, self.truecaser, self._types = letters, truecaser, types
        self._table = str.maketrans(dict(letters))
        self._odd_sign = re.compile(rf"[{re.escape(''.join(letters) + EMPHASIS_MARKS)}]|\w\w['’]$")

    @classmethod
    def fit(
        cls,
        treebanks: Iterable[Treebank],
        vectors: WordVectors | None,
        types: TypeTable,
        start: "Respelling | None" = None,
    ) -> "Respelling":
        """Learns from the training sentences, on top of what `start` knows."""
        counts: Counter[str] = Counter()
        if start:
            counts.update(dict(zip(start.truecaser.words, start.truecaser.counts, strict=True)))
        first_words: Counter[str] = Counter()  # whose capital letter says nothing
        shouted: Counter[str] = Counter()
        tokens = list(start.truecaser.tokens.values()) if start else []
        for treebank in treebanks:
            tokens += _multiword_tokens(treebank)
            forms = treebank.column("FORM")
            is_first = _are_first(forms, treebank)
            has_lower_case = np.logical_or.reduceat(forms.flags(_has_lower_case), treebank.starts[:-1])
            is_ordinary = np.repeat(has_lower_case, treebank.lengths) | ~forms.flags(str.isupper)
            counts.update(forms.take(is_ordinary & ~is_first).values())
            first_words.update(forms.take(is_ordinary & is_first).values())
            shouted.update(forms.take(~is_ordinary).values())
        letters = _foreign_letters(counts + first_words + shouted)
        words = _spellings(counts, first_words)
        if shouted.total() > words.total():  # capitals are what the stages know best
            words.clear()
        commonest = dict(words.most_common(_MOST_WORDS))
        return cls(letters, Truecaser.of(commonest, vectors.words if vectors else (), tokens), types)

    def forms(self, treebank: Treebank) -> Column | None:
        """The forms as the stages are to read them, or None if that is as they are written."""
        written = forms = treebank.held("FORM")
        strings = forms.strings
        unusual = {*filterfalse(str.isalpha, strings), *filterfalse(str.isascii, strings)}
        odd = list(filter(self._odd_sign.search, unusual))
        if odd:
            new = dict(zip(odd, map(self._plain, odd), strict=True))
            if list(new.values()) != odd:
                forms = Column(forms.ids, list(map(new.get, strings, strings))).take()
            if not MARKS.isdisjoint(odd) and treebank.format.has("MISC"):
                forms = _with_quotes(forms, treebank)
        if self.truecaser.words:
            forms = self._recased(forms, treebank)
        return None if forms is written else forms

    def _plain(self, form: str) -> str:
        form = with_apostrophes(unicodedata.normalize("NFC", form.translate(self._table)).strip() or form)
        return self.completed(form) or form

    def completed(self, form: str) -> str | None:
        """The whole word, if the form is one whose last letter has given way to an apostrophe: `fixin'`.

        What is left must be no common word. The letter makes a known one of it, or else is what as a rule
        follows its last two.
        """
        word = form[:-1]
        if len(word) < 2 or not word.isalpha() or folded_word(form[-1]) != "'" or word.isupper():
            return None
        counts, ending = self._counts, word[-2:]
        if counts[word.lower()] > _RARE:
            return None
        letters = self._last_letters.get(ending, Counter())
        known = max(letters, key=lambda letter: counts[word + letter], default="")
        if word.islower() and known and counts[word + known] > _RARE:
            return word + known
        usual = max(letters, key=letters.__getitem__, default="")
        return word + usual if usual and letters[usual] > _FAR_MORE * (letters[""] + 1) else None

    @cached_property
    def _counts(self) -> Counter[str]:
        counts = Counter[str]()
        for word, count in zip(self.truecaser.words, self.truecaser.counts, strict=True):
            counts[word.lower()] += count
        return counts

    @cached_property
    def _last_letters(self) -> dict[str, Counter[str]]:
        """For each pair of letters, how many words end in it and each further letter, or none."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for word in filter(str.isalpha, self._counts):
            found[word[-3:-1]][word[-1]] += 1
            found[word[-2:]][""] += 1
        return dict(found)

    def _recased(self, forms: Column, treebank: Treebank) -> Column:
        """Respells the sentences in capitals, and long runs that are mostly ordinary words."""
        cases = letter_cases(list(forms.strings)).take(forms.ids)
        if CAPITALS not in cases:
            return forms
        counts = np.add.reduceat(cases == CAPITALS, treebank.starts[:-1], dtype=np.int32)
        has_small = np.logical_or.reduceat(cases == SMALL_WORD, treebank.starts[:-1])
        is_likely = (counts >= _LONG_RUN) | ((counts > 0) & ~has_small)  # as few sentences are
        if not is_likely.any():
            return forms
        words, runs, is_sentence = _runs(forms, cases, treebank, is_likely)
        if not len(words):
            return forms
        ids, capitals = forms.take(words)
        types = self._types.find(capitals)
        rows, (spellings, is_ordinary) = types.rows, types.tables(self._spell)
        sizes, ordinary = np.bincount(runs)[runs], np.bincount(runs, is_ordinary[rows[ids]])[runs]
        letters = np.bincount(runs, np.array(list(map(len, capitals)))[ids])[runs]
        is_text = (sizes >= _LONG_RUN) | ((ordinary > 0) & (letters >= _FEWEST_LETTERS))
        is_chosen = np.where(is_sentence, is_text, 2 * ordinary > sizes)
        if not is_chosen.any():
            return forms
        usual = spellings[rows].tolist()
        starts_sentence = np.r_[True, runs[1:] != runs[:-1]] & (
            is_sentence | (treebank.positions[words] == 1)
        )
        new_ids = forms.ids.copy()
        new_ids[words[is_chosen]] = (len(forms.strings) + ids + len(usual) * starts_sentence)[is_chosen]
        return Column(new_ids, [*forms.strings, *usual, *map(capitalised, usual)])

    def _spell(self, capitals: list[str]) -> list[NDArray[Any]]:
        """For each form: its usual spelling, and whether training had it as a word that is no acronym."""
        spellings, is_ordinary = [], []
        for written in capitals:
            form = plain(written)
            known = self.truecaser.known(form)
            spelling = known or self.truecaser.guessed(form)
            spellings.append(written if spelling == form else spelling)
            is_ordinary.append(known not in (None, form))
        return [objects(spellings), np.array(is_ordinary, bool)]

    def to_stored(self) -> dict[str, Any]:
        counts = np.minimum(np.array(self.truecaser.counts, np.int64), 2**31 - 1).astype(np.int32)
        letters = {"letters": list(self.letters), "plain": list(self.letters.values())}
        tokens = list(self.truecaser.tokens.values())
        return {"words": packed_strings(self.truecaser.words), "counts": counts, "tokens": tokens, **letters}

    @classmethod
    def from_stored(cls, stored: Stored, vectors: WordVectors | None, types: TypeTable) -> "Respelling":
        letters = dict(zip(stored.strings("letters"), stored.strings("plain"), strict=True))
        require(all(len(letter) == 1 and not letter.isascii() for letter in letters), "a bad respelling")
        words = stored.strings("words")
        counts = stored.array("counts", np.int32, len(words)).tolist()
        truecaser = Truecaser(words, counts, vectors.words if vectors else (), stored.strings("tokens"))
        return cls(letters, truecaser, types)


def _with_quotes(forms: Column, treebank: Treebank) -> Column:
    """The forms with quotes for each pair of marks round some words, if no space follows the first."""
    marks = forms.flags(MARKS.__contains__).nonzero()[0]
    if len(marks) == treebank.n_words:  # as where the text is withheld
        return forms
    misc, sentences = treebank.held("MISC"), treebank.starts.searchsorted(marks, "right")
    is_unspaced, is_glued_on = (misc.take(words).flags(has_no_space) for words in (marks, marks - 1))
    is_in_word = (
        is_glued_on & forms.take(marks - 1).flags(str.isalnum) & (marks > treebank.starts[sentences - 1])
    )
    ids, opened = forms.ids.copy(), dict[tuple[int, str], int]()
    may_open, written = (is_unspaced & ~is_in_word).tolist(), forms.take(marks).values()
    for word, sentence, form, opens in zip(
        marks.tolist(), sentences.tolist(), written, may_open, strict=True
    ):
        if opened.get((sentence, form[::-1]), word) < word - 1:
            ids[opened.pop((sentence, form[::-1]))] = ids[word] = len(forms.strings)
        elif opens:
            opened[sentence, form] = word
    return Column(ids, [*forms.strings, QUOTE]).take() if (ids != forms.ids).any() else forms


def _multiword_tokens(treebank: Treebank) -> list[str]:
    """Each folded multiword token that is the commonest token with its capitals."""
    try:
        tokens = surface_tokens(treebank)
    except RbmfeatError:  # a faulty range is no reason to refuse a treebank's trees
        return []
    if not tokens.is_range.any():
        return []
    folded = tokens.forms.mapped(lambda form: folded_word(composed(form)))
    split = set(folded.take(tokens.is_range).strings)
    commonest = {ending_first(token): token for token, _ in reversed(Counter(folded.values()).most_common())}
    return [token for key, token in commonest.items() if token in split and len(key) == len(token)]


def _has_lower_case(form: str) -> bool:
    return form != form.upper()


def _has_letter(form: str) -> bool:
    return any(map(str.isalpha, form))


def _are_first(forms: Column, treebank: Treebank) -> NDArray[np.bool_]:
    """Per word, whether no word with a letter is before it in its sentence."""
    has_letter = forms.flags(_has_letter)
    before: NDArray[np.int64] = np.cumsum(has_letter) - has_letter
    return before == np.repeat(before[treebank.starts[:-1]], treebank.lengths)


def _spellings(counts: Counter[str], first_words: Counter[str]) -> Counter[str]:
    """How often each word with letter case occurs. A sentence's first word counts if it is nowhere else."""
    words: Counter[str] = Counter()
    for form, count in counts.items():
        if form.lower() != form.upper():
            words[plain(form)] += count
    in_lower_case = set(map(str.lower, words))
    for form in map(plain, first_words):
        if form.lower() != form.upper() and form.lower() not in in_lower_case:
            words[form.lower() if form.istitle() else form] += 1
    return words


def _foreign_letters(counts: Counter[str]) -> dict[str, str]:
    """`PLAIN_LETTERS`, but for a kind of letter that the treebank itself prefers to plain ones."""
    characters: Counter[str] = Counter()
    for form, count in counts.items():
        for character in form:
            characters[character] += count
    return {
        letter: usual
        for letter, usual in PLAIN_LETTERS.items()
        if len(usual) != 1 or characters[letter] <= characters[usual]
    }


def _runs(
    forms: Column, cases: NDArray[np.uint8], treebank: Treebank, is_likely: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]:
    """The words in capitals whose run is long or a whole sentence; each one's run; and if it is a sentence.

    Only the sentences that `is_likely` flags are searched. A run goes on over numbers and punctuation.
    """
    in_capitals = cases == CAPITALS
    words = np.flatnonzero(np.repeat(is_likely, treebank.lengths))
    starts = offsets(treebank.lengths[is_likely])
    ends_run = forms.take(words).flags(_has_letter) & ~in_capitals[words]
    places = np.flatnonzero(in_capitals[words])
    sentences = np.searchsorted(starts, places, "right") - 1
    runs = np.cumsum(ends_run)[places] + sentences
    is_sentence = ~np.logical_or.reduceat(ends_run, starts[:-1])[sentences]
    is_kept = is_sentence | (np.bincount(runs)[runs] >= _LONG_RUN)
    return words[places[is_kept]], runs[is_kept], is_sentence[is_kept]
