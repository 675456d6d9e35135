"""The lemmas that a word may have: those of the dictionary, or else what edit rules make of it."""

import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import TypeCache, objects, picked
from rbmfeat.parser.stages.dictionary import AS_WRITTEN, Dictionary, Pair, label_limits
from rbmfeat.parser.stages.edits import Edit
from rbmfeat.parser.transition.classifier import LabelLimits
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.columns import distinct
from rbmfeat.text.addresses import is_address
from rbmfeat.text.normalise import plain
from rbmfeat.vectors import WordVectors

RARE = 3  # words seen at most this often stand in for unseen ones in training
_RANKS = ("first", "second", "third", "fourth")  # the labels of a known word's lemmas, by frequency
_MOST_EDITS = 2000
_FORMS_TO_SPELL_OUT = 5  # so that `Tue.` and `Thur.` do not make `Figsday` of `Fig.`
_NO_CHOICE = _RANKS[0]  # any one label spares a word its scoring
_KEEP = Edit("same", "", "", "", "")
_KEEP_LABEL = str(_KEEP)

Candidates = dict[str, str]  # each label's lemma
_Made = list[tuple[str, str]]  # rules' labels, each with the lemma that the rule makes
# Each rule's label, old start and new end, and the rule itself unless it changes nothing but the end.
_Rules = list[tuple[str, str, str, Edit | None]]


def frequent_edits(dictionary: Dictionary) -> list[tuple[str, Edit]]:
    """The commonest rules that serve two or more forms of a tag, each with that tag.

    A rule that spells out an abbreviation must serve more.
    """
    counts = Counter(
        (tag, Edit.between(form, lemma or form))
        for form, tag, lemma, _ in dictionary.entries()
        if lemma != "_"
    )
    return [
        (tag, edit)
        for (tag, edit), count in counts.most_common(_MOST_EDITS)
        if count >= (_FORMS_TO_SPELL_OUT if edit.spells_out else 2)
    ]


class Lemmas:
    """Finds candidates. Threads may share it. Of the `vocabulary`, only the words count."""

    def __init__(
        self, dictionary: Dictionary, edits: Sequence[tuple[str, Edit]], vocabulary: WordVectors | None = None
    ) -> None:
        self.dictionary, self.edits, self.vocabulary = dictionary, edits, vocabulary
        # Per tag, the rules that read a form alike (one of which is the key), with their labels, by the
        # ending that they need. Every shorter ending has an entry too, so a search stops where none is.
        self._by_ending: dict[str, dict[Edit, dict[str, _Rules]]] = defaultdict(dict)
        for tag, edit in edits:
            endings = self._by_ending[tag].setdefault(_KEEP._replace(case=edit.case, accent=edit.accent), {})
            for start in range(len(edit.old_end) + 1):
                endings.setdefault(edit.old_end[start:], [])
            is_plain = not (edit.old_start or edit.new_start or edit.accent)
            endings[edit.old_end].append(
                (str(edit), edit.old_start, edit.new_end, None if is_plain else edit)
            )
        self._known = TypeCache()

    @cached_property
    def _of_tag(self) -> dict[str, set[str]]:
        """The lemmas that each tag has. Only unseen words need them."""
        lemmas: dict[str, set[str]] = defaultdict(set)
        for form, tag, lemma, _ in self.dictionary.entries():
            lemmas[tag].add(lemma or form)
        return dict(lemmas)

    def limits(self, treebank: Treebank) -> LabelLimits:
        """The labels of each word's candidates."""
        ids, pairs = self.dictionary.pairs(treebank)
        rows, (labels, _, _), _ = self._known.look_up(pairs, self._options)
        return label_limits(ids, labels[rows].tolist())

    def chosen(self, treebank: Treebank, labels: Column) -> Column:
        """Each word's lemma: that of its label, or else its first candidate."""
        ids, pairs = self.dictionary.pairs(treebank)
        rows, (_, firsts, candidates), _ = self._known.look_up(pairs, self._options)
        lemmas = firsts[rows].tolist()
        words = np.flatnonzero(candidates[rows].astype(bool)[ids])  # those that have a choice
        choices, keys = distinct(rows[ids[words]].astype(np.int64) * len(labels.strings) + labels.ids[words])
        ids[words] = len(lemmas) + choices
        own_rows, own_labels = np.divmod(keys, len(labels.strings))
        for own, label, first in zip(
            candidates[own_rows], picked(labels.strings, own_labels), firsts[own_rows], strict=True
        ):
            lemmas.append(own.get(label) or first)
        return Column(ids, lemmas)

    def _options(self, pairs: list[Pair]) -> list[NDArray[Any]]:
        """For each pair: its labels, its first lemma, and its candidates if there are several."""
        found = [self._find(form, tag) for form, tag in pairs]
        return [
            objects([sys.intern("\n".join(own)) if len(own) > 1 else _NO_CHOICE for own in found]),
            objects([next(iter(own.values())) for own in found]),
            objects([own if len(own) > 1 else None for own in found]),
        ]

    def in_training(self, written: str, tag: str) -> Candidates:
        """The candidates to learn from. A rare word counts as unseen, and may take any rule that fits."""
        form = plain(written)
        is_common = sum(self.dictionary.counts.get((form, tag), {}).values()) > RARE
        if is_common:
            return self._find(written, tag)
        return self._of_lower_case(form, tag) or self._candidates(self._by_rule(form, tag), written)

    def _find(self, written: str, tag: str) -> Candidates:
        form, as_written = plain(written), unicodedata.normalize("NFC", written)
        if form == "_" or is_address(form):
            return {_KEEP_LABEL: as_written}
        own = self.dictionary.counts.get((form, tag))
        if own and not self._is_stray(form, tag):
            has_plain_lemma = form in own  # as where the treebank gives ’s the lemma 's
            return _ranked(own, form if has_plain_lemma else as_written)
        return self._of_lower_case(form, tag) or self._candidates(self._likely(form, tag), written)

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

    def _likely(self, form: str, tag: str) -> _Made:
        """What the rules make of an unseen form. If some of that is known, only that and the form stay."""
        made, lower = self._by_rule(form, tag), _lower(form)
        lemmas = {lemma for _, lemma in made}
        if lemmas <= {form, lower}:  # as for most words
            return made
        known = self._of_tag.get(tag, set()) & lemmas
        if not known and self.vocabulary:
            known = set(filter(self.vocabulary.__contains__, lemmas))
        return [
            (label, lemma) for label, lemma in made if not known or lemma in known or _lower(lemma) == lower
        ]

    @staticmethod
    def _candidates(made: _Made, written: str) -> Candidates:
        """A lemma that is the form keeps the form's marks as they were written."""
        if written.isascii():
            return dict(made)
        form, as_written = plain(written), unicodedata.normalize("NFC", written)
        return {label: as_written if lemma == form else lemma for label, lemma in made}

    def _by_rule(self, form: str, tag: str) -> _Made:
        """The label and the lemma of each rule that fits."""
        made = []
        for group, endings in self._by_ending.get(tag, {}).items():
            word = group.source(form)
            for start in range(len(word), -1, -1):
                if (rules := endings.get(word[start:])) is None:
                    break
                for label, old_start, new_end, edit in rules:
                    if old_start and not word.startswith(old_start):
                        continue
                    if lemma := edit.apply_to_source(word) if edit else word[:start] + new_end:
                        made.append((label, unicodedata.normalize("NFC", lemma)))
        return made or [(_KEEP_LABEL, form)]


class ReleasedLemmas(Lemmas):
    """The candidates that the first lemmatisers learned to choose among, for their saved models."""

    def _find(self, written: str, tag: str) -> Candidates:
        form = plain(written)
        if own := self.dictionary.counts.get((form, tag)):
            return _ranked(own, unicodedata.normalize("NFC", written))
        return self._of_lower_case(form, tag) or self._candidates(self._likely(form, tag), written)

    def _likely(self, form: str, tag: str) -> _Made:
        made, known = self._by_rule(form, tag), self._of_tag.get(tag, set())
        return [(label, lemma) for label, lemma in made if lemma in known] or made


def _lower(form: str) -> str:
    return unicodedata.normalize("NFC", form.lower())


def _ranked(counts: dict[str, int], form: str) -> Candidates:
    if len(counts) == 1:
        return {_RANKS[0]: next(iter(counts)) or form}
    commonest = sorted(counts, key=lambda lemma: -counts[lemma])
    return {
        rank: form if lemma == AS_WRITTEN else lemma for rank, lemma in zip(_RANKS, commonest, strict=False)
    }
