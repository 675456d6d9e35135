"""What the training trees never do with function words and punctuation, and so a parse must not do either.

No scheme is built in. A label or a tag is a leaf's if few of its words have dependents. Such a label goes
only with the tags that it had in training, and such a tag only with the labels. Both take only the labels of
dependents that they took there. Any other tag and label are kept apart if they never met, though both are
common. Where the trees also have predicted tags, a label stays open to a tag that its words often get by
mistake.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.core.workers import poll
from rbmfeat.ext.transition.trees import lift
from rbmfeat.parser.learning.unique_labels import Rivals, count_pairs, rival_table
from rbmfeat.parser.treebank import Column, Treebank, Trees
from rbmfeat.parser.treebank.pseudoprojective import unmarked

MIN_WORDS = 100  # that have a label or a tag, before it can be called a leaf's
LEAF_HEADS = 0.2  # the share of those words that may have dependents
MIN_EXPECTED = 3  # words that would have a tag and a label by chance, before their absence counts
MISTAGGED_SHARE = 0.0004  # of all words; barring what is right more often than this costs too much LAS
MIN_COVERED = 30  # words with a label under crossing arcs, before it can be called sheltered

Pairs = frozenset[tuple[str, str]]
KernelLimits = tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.uint8], NDArray[np.int32]]
_PAIRS = ("of_tag", "under_tag", "under_label")


@dataclass(frozen=True)
class ArcLimits:
    """The labels that are barred.

    Attributes
    ----------
    columns : none, that of the tags, or that and FEATS.
    of_tag : pairs of a word's tag and its label. After a tab, the tag may have a value of FEATS.
    under_tag, under_label : pairs of a head's tag or label, and its dependent's label.
    sheltered : labels whose words, where they lie under a crossing arc, have their heads under it too.
    """

    columns: tuple[str, ...] = ()
    of_tag: Pairs = frozenset()
    under_tag: Pairs = frozenset()
    under_label: Pairs = frozenset()
    sheltered: frozenset[str] = frozenset()

    def to_stored(self) -> dict[str, Any]:
        pairs = {name: flattened(getattr(self, name)) for name in _PAIRS}
        return {"columns": list(self.columns), **pairs, "sheltered": sorted(self.sheltered)}

    @classmethod
    def from_stored(cls, stored: Stored) -> "ArcLimits":
        columns = tuple(stored.strings("columns"))
        require(columns[1:] in ((), ("FEATS",)), "bad columns for the limits on arcs")
        of_tag, under_tag, under_label = (paired(stored.strings(name)) for name in _PAIRS)
        return cls(columns, of_tag, under_tag, under_label, frozenset(stored.strings("sheltered")))


def flattened(pairs: Pairs) -> list[str]:
    return [value for pair in sorted(pairs) for value in pair]


def paired(values: Sequence[str]) -> Pairs:
    """Undoes `flattened`."""
    require(len(values) % 2 == 0, "half a pair of labels")
    return frozenset(zip(values[::2], values[1::2], strict=True))


class _Counts:
    """Of the values in one column: their words, those with dependents, and the labels of both."""

    def __init__(self) -> None:
        self.words: Counter[str] = Counter()
        self.heads: Counter[str] = Counter()
        self.own: Counter[tuple[str, str]] = Counter()
        self.under: Counter[tuple[str, str]] = Counter()

    def add(self, values: Column, trees: Trees) -> None:
        attached = trees.heads > 0
        heads = (trees.per_word(trees.starts[:-1]) + trees.heads - 1)[attached]
        self.words.update(values.values())
        self.heads.update(values.take(np.unique(heads)).values())
        self.own.update(count_pairs(values, trees.labels))
        self.under.update(count_pairs(values.take(heads), trees.labels.take(attached)))

    def leaves(self) -> set[str]:
        return {
            value for value, n in self.words.items() if n >= MIN_WORDS and self.heads[value] <= LEAF_HEADS * n
        }


class LimitCounts:
    """What the limits are learned from, a block of trees at a time. `columns` are those of `ArcLimits`."""

    def __init__(self, columns: tuple[str, ...]) -> None:
        self._columns = columns
        self._labels, self._tags, self._with_feats = _Counts(), _Counts(), _Counts()
        self._mistagged: Counter[tuple[str, str]] = Counter()  # words by their wrong tag and their label
        self._covered: Counter[str] = Counter()  # words under a crossing arc, by label
        self._escaping: Counter[str] = Counter()  # those whose head is not under it

    def add(self, trees: Trees, values: Sequence[Column]) -> None:
        """Counts some trees, whose words have these `values` in the columns."""
        self._labels.add(trees.labels, trees)
        if values:
            self._tags.add(values[0], trees)
            del self._tags.words["_"]  # which is no tag
        if values[1:]:
            ids, pairs = values[0].pairs(values[1])
            self._with_feats.add(Column(ids, list(map("\t".join, pairs.values()))), trees)
        for word, _, escapes in _covered(trees, lift(trees.heads, trees.starts, poll)[0] != trees.heads):
            label = trees.labels.strings[trees.labels.ids[word]]
            self._covered[label] += 1
            self._escaping[label] += escapes

    def add_predicted(self, trees: Trees, gold: Column, predicted: Column) -> None:
        """Counts the words of some added trees whose predicted tag is not the gold one."""
        is_wrong = predicted.numbered_as(gold.strings) != gold.ids
        self._mistagged.update(count_pairs(predicted.take(is_wrong), trees.labels.take(is_wrong)))

    def limits(self, start: ArcLimits | None = None, is_adapting: bool = False) -> ArcLimits:
        """The limits that the trees show, and those of a `start` that they do not break.

        Trees that only adapt a model are too few to show any.
        """
        own = ArcLimits(self._columns) if is_adapting else self._candidates()
        if start is None or start.columns != self._columns:
            start = ArcLimits()
        of_tag = (own.of_tag | start.of_tag).difference(self._tags.own, self._with_feats.own)
        often = max(MISTAGGED_SHARE * self._labels.words.total(), 2)
        confused = {pair for pair, words in self._mistagged.items() if words >= often}
        return ArcLimits(
            self._columns,
            frozenset((tag, label) for tag, label in of_tag if (tag.split("\t")[0], label) not in confused),
            (own.under_tag | start.under_tag).difference(self._tags.under),
            (own.under_label | start.under_label).difference(self._labels.under),
            (own.sheltered | start.sheltered).difference(+self._escaping),
        )

    def _candidates(self) -> ArcLimits:
        """All that is a limit if no tree breaks it."""
        labels, total = self._labels.words, self._labels.words.total()
        leaf_labels, leaf_tags = self._labels.leaves(), self._tags.leaves()

        def is_expected(words: int, label: str) -> bool:
            return words * labels[label] >= MIN_EXPECTED * total

        of_tag = {
            (tag, label)
            for tag, words in self._tags.words.items()
            for label in labels
            if tag in leaf_tags or label in leaf_labels or is_expected(words, label)
        }
        for tag, words in self._with_feats.words.items():
            of_tag.update((tag, label) for label in leaf_labels if is_expected(words, label))
        return ArcLimits(
            self._columns,
            frozenset(of_tag),
            frozenset(product(leaf_tags, labels)),
            frozenset(product(leaf_labels, labels)),
            frozenset(label for label in leaf_labels if self._covered[label] >= MIN_COVERED),
        )


class LimitTables:
    """Rivals and other limits as flags over a classifier's labels, for `decoding.parse`.

    If the labels are `marked` for lifted arcs, a lifted word's head sets it no limit, as it will get another.
    """

    def __init__(self, rivals: Rivals, limits: ArcLimits, labels: Sequence[str], marked: bool) -> None:
        places: dict[str, list[int]] = {}
        for place, label in enumerate(labels):
            places.setdefault(unmarked(label) if marked else label, []).append(place)
        stays = np.array([not (marked and "|" in label) for label in labels])
        self._columns, self._rivals = limits.columns, rival_table(rivals, labels)
        self._under_label = np.zeros_like(self._rivals)
        for above, label in limits.under_label:
            for cell in product(places.get(above, ()), places.get(label, ())):
                self._under_label[cell] = 1
        self._under_label &= stays

        tags = sorted({tag for tag, _ in limits.of_tag | limits.under_tag})
        self._rows = {tag: row for row, tag in enumerate(tags, 1)}  # row 0 bars nothing
        self._by_tag = np.zeros((len(tags) + 1, 2, len(labels)), np.uint8)
        for side, pairs in enumerate([limits.of_tag, limits.under_tag]):
            for tag, label in pairs:
                for place in places.get(label, ()):
                    self._by_tag[self._rows[tag], side, place] = 1
        self._by_tag[:, 1] &= stays
        for tag, row in self._rows.items():  # what is barred for a tag is so with any FEATS
            self._by_tag[row] |= self._by_tag[self._rows.get(tag.partition("\t")[0], 0)]

    def of(self, treebank: Treebank) -> KernelLimits:
        """The tables, with the row that each of the treebank's words has by its tag."""
        rows = self._rows
        tags: Sequence[str]
        if self._columns[1:]:
            ids, pairs = treebank.held(self._columns[0]).pairs(treebank.held("FEATS"))
            tags = [both if (both := f"{tag}\t{feats}") in rows else tag for tag, feats in pairs.values()]
        else:
            ids, tags = treebank.held(self._columns[0]) if self._columns else Column.blank(treebank.n_words)
        word_rows = np.fromiter(map(rows.get, tags, repeat(0)), np.int32, len(tags))[ids]
        return self._rivals, self._under_label, self._by_tag, word_rows


def _covered(trees: Trees, crossing: NDArray[np.bool_]) -> Iterator[tuple[int, int, bool]]:
    """Each word under the arc of a flagged word: it, the flagged word, and whether its head lies outside."""
    words = np.flatnonzero(crossing & (trees.heads > 0))
    origins = trees.starts[trees.starts.searchsorted(words, "right") - 1] - 1
    for word, origin in zip(words.tolist(), origins.tolist(), strict=True):
        poll()
        first, last = sorted([word, origin + int(trees.heads[word])])
        for inner, head in enumerate(trees.heads[first + 1 : last].tolist(), first + 1):
            yield inner, word, head > 0 and not first <= origin + head <= last


def sheltering(
    trees: Trees, lowered: NDArray[np.bool_], labels: Collection[str], given: Trees | None
) -> Trees:
    """The trees, with a head under the lowered arc for each leaf with one of the `labels` that lies there.

    It joins the phrase next to it, on the side of the lowered word. A `given` head stays.
    """
    heads = trees.heads.copy()
    escaping = [(abs(end - word), word, end) for word, end, escapes in _covered(trees, lowered) if escapes]
    for _, word, end in sorted(escaping):  # the nearest first, so that the next can join the same phrase
        if trees.labels.strings[trees.labels.ids[word]] not in labels:
            continue
        sentence = trees.starts.searchsorted(word, "right") - 1
        start, stop = trees.starts[sentence : sentence + 2]
        if (given is not None and given.heads[word] >= 0) or word - start + 1 in heads[start:stop]:
            continue
        side = range(word + 1, end + 1) if word < end else range(word - 1, end - 1, -1)
        head = side[0]
        while heads[head] and int(start + heads[head] - 1) in side:
            head = start + heads[head] - 1
        heads[word] = head - start + 1
    return replace(trees, heads=heads)
