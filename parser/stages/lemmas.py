"""The lemmas that a word may have: those of the dictionary, or else what edit rules make of it."""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import Pairs, PerThread, Types, TypeTable, objects
from rbmfeat.ext.text.strings import picked
from rbmfeat.parser.learning.classifier import LabelLimits
from rbmfeat.parser.sources.word_types import WordTypes
from rbmfeat.parser.stages.dictionary import AS_WRITTEN, Dictionary, Pair, label_limits
from rbmfeat.parser.stages.edit_rules import KEEP, Candidates, Rule, RuleIndex
from rbmfeat.parser.stages.edits import Edit
from rbmfeat.parser.stages.inflected_tags import BASE, INFLECTED, VERDICTS, InflectedTags
from rbmfeat.parser.stages.inflections import Inflections
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.columns import distinct
from rbmfeat.text.normalise import plain
from rbmfeat.text.units import is_address
from rbmfeat.vectors import WordVectors

RARE = 3  # words seen at most this often stand in for unseen ones in training
_RANKS = ("first", "second", "third", "fourth")  # the labels of a known word's lemmas, by frequency
_NO_CHOICE = _RANKS[0]  # any one label spares a word its scoring
_KEEP_LABEL = str(KEEP)
_STUMP = 2  # letters; no new lemma is so short,
_SHORT_SHARE = 0.005  # unless this share of its tag's lemmas is
_FEW_LEMMAS, _USES_A_LEMMA = 20, 200  # of a closed tag
_LONGEST_TYPO = 30
_NONE: set[str] = set()

_Judged = tuple[Column, NDArray[np.int32], Types]  # a batch's features, and what `pairs` gave for them


@dataclass(eq=False)
class Lemmas:
    """Finds candidates. Threads may share it. `edits` are the rules of the treebank."""

    dictionary: Dictionary
    edits: Sequence[Rule]
    inflected: InflectedTags
    inflections: Inflections
    vectors: WordVectors | None

    def __post_init__(self) -> None:
        self.index = RuleIndex([*self.edits, *self.inflections.rules])
        self._types = TypeTable()
        self._last: PerThread[dict[Types, _Judged]] = PerThread(dict)

    @cached_property
    def _of_tag(self) -> dict[str, set[str]]:
        """The lemmas that each tag has. Only unseen words need them."""
        lemmas: dict[str, set[str]] = defaultdict(set)
        for form, tag, lemma, _ in self.dictionary.entries():
            lemmas[tag].add(lemma or form)
        return dict(lemmas)

    @cached_property
    def _of_any_tag(self) -> set[str]:
        return {_lower(lemma) for lemmas in self._of_tag.values() for lemma in lemmas}

    @cached_property
    def _shortest(self) -> dict[str, int]:
        """Per tag, the least length of a new lemma."""
        lengths = {tag: sorted(map(len, lemmas)) for tag, lemmas in self._of_tag.items()}
        return {tag: min(own[int(_SHORT_SHARE * len(own))], _STUMP + 1) for tag, own in lengths.items()}

    def pairs(self, treebank: Treebank, types: WordTypes) -> tuple[NDArray[np.int32], Types]:
        """As `types.with_tags`, but after each tag come a tab and the verdict on the word's features."""
        ids, found = types.with_tags(treebank, self.dictionary.tag_column)
        if not self.inflected.verdicts:
            return ids, found
        last, features = self._last.get(), treebank.held(self.inflected.fine_column)
        if found not in last or last[found][0] is not features:  # a stage asks twice about each batch
            last.clear()
            last[found] = features, *self._judged(ids, found, self.inflected.of_words(treebank))
        return last[found][1:]

    def _judged(
        self, ids: NDArray[np.int32], found: Types, of_words: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], Types]:
        count, pairs = len(VERDICTS), found.values
        assert isinstance(pairs, Pairs)
        ids, cases = distinct(count * ids + of_words)
        places, verdicts = np.divmod(cases, count)
        tags = [f"{tag}\t{verdict}" for tag in pairs.seconds for verdict in VERDICTS]
        tag_ids = count * pairs.second_ids[places] + verdicts
        judged = Pairs(pairs.first_ids[places], pairs.firsts, tag_ids, tags)
        return ids, self._types.find(judged, count * found.keys[places] + verdicts)

    def limits(self, ids: NDArray[np.int32], pairs: Types) -> LabelLimits:
        """The labels of each word's candidates. Word w has the form and the tag `pairs.values[ids[w]]`."""
        return label_limits(ids, pairs.tables(self._options)[0][pairs.rows].tolist())

    def chosen(self, ids: NDArray[np.int32], pairs: Types, labels: Column) -> Column:
        """Each word's lemma: that of its label, or else its first candidate."""
        rows, (_, firsts, candidates) = pairs.rows, pairs.tables(self._options)
        words = candidates[rows].astype(bool)[ids].nonzero()[0]  # those that have a choice
        choices, keys = distinct(rows[ids[words]].astype(np.int64) * len(labels.strings) + labels.ids[words])
        own_rows, own_labels = np.divmod(keys, len(labels.strings))
        made = zip(candidates[own_rows], picked(labels.strings, own_labels), firsts[own_rows], strict=True)
        lemmas = [own.get(label, first) for own, label, first in made]
        ids = ids.copy()
        ids[words] = len(rows) + choices
        return Column(ids, [*firsts[rows].tolist(), *lemmas])

    def _options(self, pairs: list[Pair]) -> list[NDArray[Any]]:
        """For each pair: its labels, its first lemma, and its candidates if there are several."""
        found = list(starmap(self._find, pairs))
        several = [own if len(own) > 1 else None for own in found]
        labels = [sys.intern("\n".join(own)) if own else _NO_CHOICE for own in several]
        firsts = [first for first, *_ in map(dict.values, found)]
        return [objects(labels), objects(firsts), objects(several)]

    def in_training(self, written: str, tag: str) -> Candidates:
        """The candidates to learn from. A rare word counts as unseen, and may take any rule that fits."""
        form = plain(written)
        is_common = sum(self.dictionary.counts.get((form, tag), {}).values()) > RARE
        if is_common:
            return self._find(written, tag)
        return self._of_lower_case(form, tag) or self._candidates(self.index.candidates(form, tag), written)

    def _find(self, written: str, judged_tag: str) -> Candidates:
        tag, _, verdict = judged_tag.partition("\t")
        form = as_written = written
        if not written.isascii():
            form, as_written = plain(written), unicodedata.normalize("NFC", written)
        if not form.isalpha() and (form == "_" or is_address(form)):
            return {_KEEP_LABEL: as_written}
        own = self.dictionary.counts.get((form, tag))
        if own and (form.islower() or not self._is_stray(form, tag)):
            has_plain_lemma = form in own  # as where the treebank gives ’s the lemma 's
            return _ranked(own, form if has_plain_lemma else as_written)
        if of_lower_case := self._of_lower_case(form, tag):
            if verdict == INFLECTED:
                del of_lower_case[_KEEP_LABEL]
            return of_lower_case
        if tag in self._closed and (of_typo := self._of_typo(form, tag)):
            return of_typo
        found = self._of_exception(form, tag, verdict)
        found = found or self.likely(self.index.candidates(form, tag), form, tag, verdict)
        return self._candidates(found, written)

    def _is_stray(self, form: str, tag: str) -> bool:
        """Whether a form with capitals was seen just once, and as another word than it is in lower case."""
        own, lower = self.dictionary.counts[form, tag], _lower(form)
        usual = self.dictionary.counts.get((lower, tag), {})
        if sum(own.values()) > 1 or sum(usual.values()) <= RARE:
            return False
        (lemma,) = own
        return _lower(lemma or form) not in {lower, *map(_lower, usual)}

    def _of_lower_case(self, form: str, tag: str) -> Candidates:
        """The lemmas that a form with capitals has in lower case, and the form itself; or else none."""
        lower = _lower(form)
        if lower == form or (lower, tag) not in self.dictionary.counts:
            return {}
        return _ranked(self.dictionary.counts[lower, tag], lower) | {_KEEP_LABEL: form}

    @cached_property
    def _closed(self) -> dict[str, list[str]]:
        """The forms of each tag that has very few lemmas for its words, as auxiliaries have."""
        forms: dict[str, dict[str, int]] = defaultdict(dict)
        few = min(_FEW_LEMMAS, sum(map(len, self._of_tag.values())) // 100)
        for (form, tag), counts in self.dictionary.counts.items():
            if len(self._of_tag.get(tag, _NONE)) <= few:
                forms[tag][form] = sum(counts.values())
        return {
            tag: [form for form in own if form.islower()]
            for tag, own in forms.items()
            if sum(own.values()) >= _USES_A_LEMMA * len(self._of_tag.get(tag, _NONE))
        }

    def _of_typo(self, form: str, tag: str) -> Candidates:
        """For a closed tag, the lemmas of its form that is most like this one, unless this is a word."""
        lower = _lower(form)
        if not lower.isalpha() or (len(lower) > _STUMP and lower in self._of_any_tag):
            return {}
        near = get_close_matches(lower[:_LONGEST_TYPO], self._closed[tag], 1)
        return _ranked(self.dictionary.counts[near[0], tag], near[0]) if near else {}

    def _of_exception(self, form: str, tag: str, verdict: str) -> Candidates:
        """The lemmas that tables of inflections give a form, where no rule does; or else none."""
        exceptions = self.inflections.exceptions.get(tag)
        if not exceptions or (listed := form if form in exceptions else _lower(form)) not in exceptions:
            return {}
        lemmas = exceptions[listed].splitlines()
        if len(lemmas) == 1:
            return {_NO_CHOICE: lemmas[0]}
        if verdict == INFLECTED:
            lemmas = [lemma for lemma in lemmas if lemma != listed]
        return {str(Edit.between(form, lemma)): lemma for lemma in lemmas}

    def likely(self, made: Candidates, form: str, tag: str, verdict: str) -> Candidates:
        """Of what the rules have `made` of an unseen form, that for which there is the best evidence.

        The form itself stays among them, unless tables list other lemmas or the `verdict` is INFLECTED. Even
        that counts only if some rule takes an ending off, since a tagger may have erred.
        """
        lemmas = set(made.values())
        if len(lemmas) == 1 and form in lemmas:
            return made
        unchanged = lemmas.intersection((form, _lower(form), form.capitalize()))
        listed = _NONE if verdict == BASE else self.inflections.lemma_sets.get(tag, _NONE) & lemmas
        if unchanged == lemmas and not listed:
            return made
        known, shortest = self._of_tag.get(tag, _NONE) & lemmas, self._shortest.get(tag, 0)
        best = listed or known or {lemma for lemma in lemmas if len(lemma) >= shortest}
        if verdict == INFLECTED and any(made[label] in best for label in self.index.stripping & made.keys()):
            best, unchanged = best - unchanged or best, _NONE
        if len(best) > 1 and verdict != BASE:
            best = best & known or self._attested(best, unchanged, form)
        best = best | (unchanged & listed if listed else unchanged)
        return {label: lemma for label, lemma in made.items() if lemma in best} or {_KEEP_LABEL: form}

    def _attested(self, lemmas: set[str], unchanged: set[str], form: str) -> set[str]:
        """Those that have word vectors or, in a model without any, are lemmas of other tags; or else all.

        If the form has a vector, only the new lemma whose own is nearest stays.
        """
        if not self.vectors:
            return {lemma for lemma in lemmas if _lower(lemma) in self._of_any_tag} or lemmas
        words = set(filter(self.vectors.__contains__, lemmas))
        rivals = list(words - unchanged)
        if len(set(map(str.lower, rivals))) < 2 or form not in self.vectors:
            return words or lemmas
        vectors = self.vectors.of_forms([_lower(form), *rivals])
        nearness = [own @ vectors[0] / (np.linalg.norm(own) or 1) for own in vectors[1:]]
        return {lemma for lemma, own in zip(rivals, nearness, strict=True) if own == max(nearness)}

    @staticmethod
    def _candidates(made: Candidates, written: str) -> Candidates:
        """A lemma that is the form keeps the form's marks as they were written."""
        if written.isascii():
            return made
        form, as_written = plain(written), unicodedata.normalize("NFC", written)
        return {label: as_written if lemma == form else lemma for label, lemma in made.items()}


def _lower(form: str) -> str:
    return form.lower() if form.isascii() else unicodedata.normalize("NFC", form.lower())


def _ranked(counts: dict[str, int], form: str) -> Candidates:
    if len(counts) == 1:
        (lemma,) = counts
        return {_RANKS[0]: lemma or form}
    commonest = sorted(counts, key=lambda lemma: -counts[lemma])
    return {
        rank: form if lemma == AS_WRITTEN else lemma for rank, lemma in zip(_RANKS, commonest, strict=False)
    }
