"""How a treebank, and any running text beside it, use their words: what the tokeniser's rules go by."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

from rbmfeat.core.container import Stored, packed_strings
from rbmfeat.parser.treebank import Treebank
from rbmfeat.parser.treebank.tokens import Spacing
from rbmfeat.text.characters import folded_word
from rbmfeat.text.layout import plain_letters
from rbmfeat.text.running import SHORT, TextCounts
from rbmfeat.text.truecasing import in_capitals

_LETTERS = re.compile(r"[^\W\d_]+")
_AFTER_HANGING_HYPHEN = re.compile(r"(?<=[^\W\d_]-) ([^\W\d_]+) \w+-?")
_CLITIC = re.compile(r"(-(?:\w-)?)[^\W\d_]+")  # such as -vous and -t-il
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*([^\W\d_]*)")  # and the letters after it
_COMMON = 30  # uses
_SELDOM = 0.01  # of a word's uses
_FEWEST_CLITICS = 3
_FEWEST_UNITS = 3
# Of a verb's uses, the share that stands in speech tags: if it can stand there, and if it mostly does.
_SOME_SPEECH, _MUCH_SPEECH = 0.005, 0.1

ANY_UNIT = "*"


@dataclass(frozen=True)
class Usage:
    """Sets of words, all folded but for the first."""

    runs: frozenset[str]  # of letters in the tokens
    final: frozenset[str]  # the tokens that have ended a sentence, or stood before the mark that did
    leading: frozenset[str]  # common tokens that next to never do so, such as `the`
    hanging: frozenset[str]  # the words that follow a hanging hyphen, as in `pre- and post-war`
    clitics: frozenset[str]  # the pronouns that are tokens together with the hyphen before them
    opening: frozenset[str]  # the words whose capital letter mostly means that a sentence begins
    ordinary: frozenset[str]  # the words that stand in lower case more often than with a capital
    units: frozenset[str]  # the letters that part from a number before them; `ANY_UNIT` if new ones do
    suffixes: frozenset[str]  # those that stay with it, as in `20th`
    abbreviations: frozenset[str]  # without their last stop: those of the running text and of the user
    short_words: frozenset[str]  # those that stand without a stop, and so are no abbreviations
    speech_verbs: frozenset[str]  # the verbs that stand in speech tags
    usual_speech_verbs: frozenset[str]  # those of them that do little else

    @classmethod
    def of(
        cls,
        treebank: Treebank,
        spaced: Spacing,
        text: TextCounts,
        listed: Iterable[str],
        start: "Usage | None",
    ) -> "Usage":
        """What a treebank with this spacing shows, added to what is known at the `start`.

        `text` has counted the treebank's text and any other. `listed` are a user's abbreviations.
        """
        written, uses = Counter(spaced.forms), Counter[str]()
        for form, count in written.items():
            uses[folded_word(form)] += count
        closing = _closing(spaced)
        leading = {form for form, n in uses.items() if n >= _COMMON and closing[form] <= _SELDOM * n}
        hanging = Counter(map(folded_word, _AFTER_HANGING_HYPHEN.findall(spaced.text)))
        tagged = _tagged(treebank)
        verbs = {word for word, tag in tagged if tag in ("VERB", "_")}
        others = {word for word, _ in tagged} - verbs
        speech = {word: share for word, share in text.speech_shares().items() if word not in others}
        units, suffixes = _after_numbers(spaced)
        found = {
            "runs": _LETTERS.findall(" ".join(written).lower()),
            "final": closing,
            "leading": leading,
            "hanging": (word for word, count in hanging.items() if count > 1 and word in leading),
            "clitics": _clitics(tagged),
            "opening": _opening(spaced, written),
            "ordinary": (
                form
                for form, n in written.items()
                if form.isalpha() and form.islower() and n > written[form.title()]
            ),
            "units": units,
            "suffixes": suffixes,
            "abbreviations": {word for word in text.abbreviations() if closing[word] < 2}.union(listed),
            "short_words": text.short_words()
            | {
                folded_word(form)
                for form in written
                if len(form) <= SHORT and form.isalpha() and not form.isupper()
            },
            "speech_verbs": (word for word, share in speech.items() if share >= _SOME_SPEECH),
            "usual_speech_verbs": (word for word, share in speech.items() if share >= _MUCH_SPEECH),
        }
        return cls(
            **{name: frozenset(words).union(getattr(start, name, ())) for name, words in found.items()}
        )

    def knows(self, word: str) -> bool:
        """Whether the treebank has this run of letters, whatever its case and accents."""
        return in_capitals(plain_letters(word)) in self._in_capitals

    @cached_property
    def last_letters(self) -> frozenset[str]:
        """The last run of letters of each of the `abbreviations`."""
        return frozenset(word.rpartition(".")[2] for word in self.abbreviations)

    @cached_property
    def _in_capitals(self) -> frozenset[str]:
        return frozenset(map(in_capitals, self.runs))

    def to_stored(self) -> dict[str, Any]:
        return {field.name: packed_strings(sorted(getattr(self, field.name))) for field in fields(self)}

    @classmethod
    def from_stored(cls, stored: Stored) -> "Usage":
        return cls(*(frozenset(stored.strings(field.name)) for field in fields(cls)))


def _closing(spaced: Spacing) -> Counter[str]:
    """How often each token ends a sentence, or stands before the mark that does."""
    forms, closing = spaced.forms, Counter[str]()
    for first, end in pairwise(spaced.starts.tolist()):
        closing[folded_word(forms[end - 1])] += 1
        if end - first > 1 and not any(map(str.isalnum, forms[end - 1])):
            closing[folded_word(forms[end - 2])] += 1
    return closing


def _opening(spaced: Spacing, written: Counter[str]) -> set[str]:
    firsts = Counter(spaced.forms[first] for first in spaced.starts[:-1].tolist())
    return {
        folded_word(form)
        for form, count in firsts.items()
        if form[0].isupper() and count > 1 and 3 * count > written[form] and form.lower() in written
    }


def _after_numbers(spaced: Spacing) -> tuple[set[str], set[str]]:
    """The runs of letters right after a number: those that are mostly a token of their own, and the others.

    One letter that stays with a few numbers, as in `4G`, is taken for part of a name.
    """
    parted, joined = set(), set()
    for form, gap, following in zip(spaced.forms, spaced.gaps, [*spaced.forms[1:], ""], strict=True):
        if form[0].isdigit() and (number := _NUMBER.fullmatch(form)):
            if number[1]:
                joined.add((form, folded_word(number[1])))
            elif not gap and following.isalpha():
                parted.add((form, folded_word(following)))
    n_parted, n_joined = (Counter(letters for _, letters in pairs) for pairs in (parted, joined))
    units = set(n_parted - n_joined)
    suffixes = {
        letters for letters in n_joined - n_parted if len(letters) > 1 or n_joined[letters] >= _FEWEST_UNITS
    }
    long_units, long_suffixes = (sum(len(word) > 1 for word in words) for words in (units, suffixes))
    return units | {ANY_UNIT} if long_units >= max(long_suffixes, _FEWEST_UNITS) else units, suffixes


def _tagged(treebank: Treebank) -> set[tuple[str, str]]:
    """Each folded word with each UPOS that it has."""
    _, pairs = treebank.column("FORM").pairs(treebank.column_or_blank("UPOS"))
    return {(folded_word(form), tag) for form, tag in pairs.values()}


def _clitics(tagged: set[tuple[str, str]]) -> set[str]:
    """If the treebank cuts pronouns off with their hyphen: those, and its other pronouns likewise."""
    pronouns = {word for word, tag in tagged if tag == "PRON"}
    cut = [found for found in map(_CLITIC.fullmatch, pronouns) if found]
    if len(cut) < _FEWEST_CLITICS:
        return set()
    alone = [pronoun for pronoun in pronouns if pronoun.isalpha()]
    return {found[0] for found in cut} | {found[1] + pronoun for found in cut for pronoun in alone}
