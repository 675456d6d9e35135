"""What the training data says of each pair of a form and a tag, for stages that look words up first."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import Pairs, objects
from rbmfeat.core.container import Stored, packed_strings, require
from rbmfeat.ext.text.strings import numbered
from rbmfeat.parser.features.inputs import TAG_COLUMNS
from rbmfeat.parser.learning.classifier import LabelLimits
from rbmfeat.parser.model import Training
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.columns import distinct
from rbmfeat.text.normalise import plain

Pair = tuple[str, str]  # a form and a tag

AS_WRITTEN = ""  # stands for a value that is the word's own form

_COLUMNS = ("forms", "tags", "values")


class Entries(NamedTuple):
    """A dictionary as columns, as its file has it. The entries of one pair stand together."""

    forms: Column
    tags: Column
    values: Column
    counts: NDArray[np.int32]


class Dictionary:
    """How often each normalised form with each tag has each value of some column.

    The tag is that of `tag_column`, or "_" if that is empty text.
    """

    def __init__(self, tag_column: str, stored: Entries | None = None) -> None:
        self.tag_column, self._stored = tag_column, stored

    @cached_property
    def counts(self) -> dict[Pair, dict[str, int]]:
        """Each pair's values. Those of a file are made here, with few steps for each, as parsing waits."""
        if self._stored is None:
            return {}
        forms, tags, values, counts = self._stored
        ids, kinds = distinct(values.ids.astype(np.int64) << 32 | counts)
        shared = [{values.strings[kind >> 32]: kind & 0xFFFFFFFF} for kind in kinds.tolist()]
        pairs, tables = list(zip(forms.values(), tags.values(), strict=True)), objects(shared)[ids]
        repeats = (forms.ids[1:] == forms.ids[:-1]) & (tags.ids[1:] == tags.ids[:-1])
        for entry in repeats.nonzero()[0].tolist():
            tables[entry + 1] = tables[entry] | tables[entry + 1]
        return dict(zip(pairs, tables.tolist(), strict=True))

    def as_columns(self) -> Entries:
        if self._stored is not None:
            return self._stored
        forms, tags, values, counts = zip(*self.entries(), strict=True)
        limited = np.minimum(counts, 2**31 - 1).astype(np.int32)
        return Entries(Column.of(forms), Column.of(tags), Column.of(values), limited)

    @classmethod
    def fit(
        cls,
        training: Training,
        column: str,
        start: "Dictionary | None",
        left_out: Callable[[Batch], NDArray[np.bool_]] | None = None,
    ) -> "Dictionary":
        """Adds the training words to what `start` has, but for those that `left_out` flags."""
        known = [c for c in TAG_COLUMNS if not (training.data.is_empty(c) or c in training.unavailable)]
        dictionary = cls(start.tag_column if start else known[0] if known else "")
        for form, tag, value, count in start.entries() if start else ():
            dictionary._add(form, tag, value, count)
        for batch in training.data.gold_batches():
            ids, found = dictionary.pairs(batch.treebank)
            pairs, values = found.values(), batch.treebank.column(column)
            words = ~left_out(batch) if left_out else slice(None)
            counts = Counter(zip(ids[words].tolist(), values.ids[words].tolist(), strict=True))
            for (pair, value), count in counts.items():
                (form, tag), text = pairs[pair], values.strings[value]
                dictionary._add(plain(form), tag, value_for(form, text), count)
        return dictionary

    def _add(self, form: str, tag: str, value: str, count: int) -> None:
        values = self.counts.setdefault((form, tag), {})
        values[value] = values.get(value, 0) + count

    def entries(self) -> Iterator[tuple[str, str, str, int]]:
        """Each form, tag, value and count."""
        return (
            (*pair, value, count) for pair, values in self.counts.items() for value, count in values.items()
        )

    def words(self) -> Iterator[tuple[str, str, str]]:
        """Each form, tag and value, spelled out. The value "_" is unknown, and left out."""
        return ((form, tag, value or form) for form, tag, value, _ in self.entries() if value != "_")

    def pairs(self, treebank: Treebank) -> tuple[NDArray[np.int32], Pairs]:
        """The number of each word's pair of a form, as written, and a tag; and the distinct pairs."""
        return treebank.column("FORM").pairs(treebank.column_or_blank(self.tag_column))

    def to_stored(self) -> dict[str, Any]:
        forms, tags, values, counts = self.as_columns()
        columns = forms, tags, values
        strings = {name: packed_strings(own.strings) for name, own in zip(_COLUMNS, columns, strict=True)}
        table = np.stack([*(column.ids for column in columns), counts], 1)
        return {"tag_column": self.tag_column, "entries": table, **strings}

    @classmethod
    def from_stored(cls, stored: Stored) -> "Dictionary":
        *numbers, counts = table = stored.array("entries", np.int32, None, 4).T.copy()
        columns = [Column(ids, stored.strings(name)) for ids, name in zip(numbers, _COLUMNS, strict=True)]
        require(table.size and table.min() >= 0, "a bad dictionary")
        require(all(ids.max() < len(strings) for ids, strings in columns), "a bad dictionary")
        forms, tags, values = columns
        return cls(stored.value("tag_column", str), Entries(forms, tags, values, counts))


def label_limits(ids: NDArray[np.int32], labels: Sequence[str]) -> LabelLimits:
    """Word w may have the labels `labels[ids[w]]`, which are joined by line ends."""
    sets, distinct_labels = numbered(labels, ids)
    return LabelLimits(sets, list(map(str.split, distinct_labels, repeat("\n"))))


def value_for(form: str, value: str) -> str:
    """A word's value as a dictionary holds it, which is the same for all ways to write the word."""
    if value == form != "_":
        return AS_WRITTEN
    return unicodedata.normalize("NFC", value)
