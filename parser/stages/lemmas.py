"""The lemmas that a word may have: those of the dictionary, or else what edit rules make of it."""

import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import TypeCache, objects
from rbmfeat.parser.stages.dictionary import AS_WRITTEN, Dictionary, Pair, label_limits
from rbmfeat.parser.stages.edits import Edit
from rbmfeat.parser.transition.classifier import LabelLimits
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.columns import distinct
from rbmfeat.text.normalise import plain

RARE = 3  # words seen at most this often stand in for unseen ones in training
_RANKS = ("first", "second", "third", "fourth")  # the labels of a known word's lemmas, by frequency
_MOST_EDITS = 2000
_NO_CHOICE = _RANKS[0]  # any one label spares a word its scoring
_KEEP = Edit("same", "", "", "", "")
_KEEP_LABEL = str(_KEEP)

Candidates = dict[str, str]  # each label's lemma
# Each rule's label, old start and new end, and the rule itself unless it changes nothing but the end.
_Rules = list[tuple[str, str, str, Edit | None]]


def frequent_edits(dictionary: Dictionary) -> list[tuple[str, Edit]]:
    """The commonest rules that serve two or more forms of a tag, each with that tag."""
    counts = Counter(
        (tag, Edit.between(form, lemma or form))
        for form, tag, lemma, _ in dictionary.entries()
        if lemma != "_"
    )
    return [entry for entry, count in counts.most_common(_MOST_EDITS) if count > 1]


class Lemmas:
    """Finds candidates. Threads may share it."""

    def __init__(self, dictionary: Dictionary, edits: Sequence[tuple[str, Edit]]) -> None:
        self.dictionary, self.edits = dictionary, edits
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
    def _uses(self) -> dict[str, dict[str, int]]:
        """For each tag, how often each lemma has it. Only unseen words need it."""
        uses: dict[str, dict[str, int]] = defaultdict(dict)
        for form, tag, lemma, count in self.dictionary.entries():
            uses[tag][lemma or form] = uses[tag].get(lemma or form, 0) + count
        return dict(uses)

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
        for row, label in zip(*np.divmod(keys, len(labels.strings)), strict=True):
            lemmas.append(candidates[row].get(labels.strings[label]) or firsts[row])
        return Column(ids, lemmas)

    def _options(self, pairs: list[Pair]) -> list[NDArray[Any]]:
        """For each pair: its labels, its first lemma, and its candidates if there are several."""
        found = [self._find(form, tag, False) for form, tag in pairs]
        return [
            objects([sys.intern("\n".join(own)) if len(own) > 1 else _NO_CHOICE for own in found]),
            objects([next(iter(own.values())) for own in found]),
            objects([own if len(own) > 1 else None for own in found]),
        ]

    def in_training(self, form: str, tag: str) -> Candidates:
        """The candidates, as if a rare word had not been seen."""
        return self._find(form, tag, sum(self.dictionary.counts.get((plain(form), tag), {}).values()) <= RARE)

    def _find(self, written: str, tag: str, unseen: bool) -> Candidates:
        form, counts = plain(written), self.dictionary.counts
        own, as_written = counts.get((form, tag)), unicodedata.normalize("NFC", written)
        if own and not unseen:
            return _ranked(own, as_written)
        if (lower := form.lower()) != form and (lower, tag) in counts:
            return _ranked(counts[lower, tag], lower) | {_KEEP_LABEL: form}
        made = self._by_rule(form, tag)
        uses = self._uses.get(tag, {})
        known = [pair for pair in made if pair[1] in uses]
        if own:  # the word's own uses do not count
            own_uses = {lemma or form: count for lemma, count in own.items()}
            known = [(label, lemma) for label, lemma in known if uses[lemma] > own_uses.get(lemma, 0)]
        return {label: as_written if lemma == form else lemma for label, lemma in known or made}

    def _by_rule(self, form: str, tag: str) -> list[tuple[str, str]]:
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
                        made.append((label, lemma))
        return made or [(_KEEP_LABEL, form)]


def _ranked(counts: dict[str, int], form: str) -> Candidates:
    if len(counts) == 1:
        return {_RANKS[0]: next(iter(counts)) or form}
    commonest = sorted(counts, key=lambda lemma: -counts[lemma])
    return {
        rank: form if lemma == AS_WRITTEN else lemma for rank, lemma in zip(_RANKS, commonest, strict=False)
    }
