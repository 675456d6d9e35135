"""What the training data says of each pair of a form and a tag, for stages that look words up first."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.ext.text.symbols import SymbolTable
from rbmfeat.parser.features.inputs import TAG_COLUMNS
from rbmfeat.parser.models import Training
from rbmfeat.parser.transition.classifier import LabelLimits
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.text.normalise import plain

Pair = tuple[str, str]  # a form and a tag

T = TypeVar("T")

_CACHED_PAIRS = 1 << 16
AS_WRITTEN = ""  # stands for a value that is the word's own form


class Dictionary:
    """How often each normalised form with each tag has each value of some column.

    The tag is that of `tag_column`, or "_" if that is empty text.
    """

    def __init__(self, tag_column: str) -> None:
        self.tag_column = tag_column
        self.counts: dict[Pair, dict[str, int]] = {}

    @classmethod
    def fit(cls, training: Training, column: str, start: "Dictionary | None") -> "Dictionary":
        known = [c for c in TAG_COLUMNS if not (training.data.is_empty(c) or c in training.unavailable)]
        dictionary = cls(start.tag_column if start else known[0] if known else "")
        for form, tag, value, count in start.entries() if start else ():
            dictionary._add(form, tag, value, count)
        for batch in training.data.batches():
            ids, pairs = dictionary.pairs(batch.treebank)
            values = batch.treebank.column(column)
            for (pair, value), count in Counter(zip(ids.tolist(), values.ids.tolist(), strict=True)).items():
                (form, tag), text = pairs[pair].split("\t"), values.strings[value]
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

    def pairs(self, treebank: Treebank) -> Column:
        """Each word's form as written, a tab, and its tag."""
        if treebank.format.find(self.tag_column) is None:
            return treebank.column("FORM").mapped("{}\t_".format)
        return treebank.joined(["FORM", self.tag_column])

    def to_stored(self) -> dict[str, Any]:
        forms, tags, values, counts = zip(*self.entries(), strict=True)
        columns = {"forms": Column.of(forms), "tags": Column.of(tags), "values": Column.of(values)}
        table = np.stack([*(column.ids for column in columns.values()), np.minimum(counts, 2**31 - 1)], 1)
        strings = {name: column.strings for name, column in columns.items()}
        return {"tag_column": self.tag_column, "entries": table.astype(np.int32), **strings}

    @classmethod
    def from_stored(cls, stored: Stored) -> "Dictionary":
        dictionary = cls(stored.value("tag_column", str))
        forms, tags, values = (stored.strings(name) for name in ("forms", "tags", "values"))
        entries = stored.array("entries", np.int32, None, 4)
        require(len(entries) and entries.min() >= 0, "a bad dictionary")
        for form, tag, value, count in zip(*entries.T.tolist(), strict=True):
            dictionary._add(forms[form], tags[tag], values[value], count)
        return dictionary


class PairCache(Generic[T]):
    """Remembers what a function gives for each form and tag: the labels to choose among, joined by line ends,
    and a value. Threads may share it.
    """

    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._pairs = SymbolTable()
        self._values: list[T] = []
        self._sets = np.zeros(0, np.int32)  # per pair, the number of its labels
        self._set_numbers: dict[str, int] = {}

    def limits(self, treebank: Treebank, function: Callable[[str, str], tuple[str, T]]) -> LabelLimits:
        """Limits each word to the labels of its pair."""
        with self._lock:
            pairs = self._numbered(treebank, function)
            sets, labels = self._sets.take(pairs), list(self._set_numbers)
        used = np.bincount(sets).nonzero()[0]
        choices = [labels[number].split("\n") for number in used.tolist()]
        return LabelLimits(used.searchsorted(sets).astype(np.int32), choices)

    def values(self, treebank: Treebank, function: Callable[[str, str], tuple[str, T]]) -> list[T]:
        """Each word's value."""
        with self._lock:
            pairs = self._numbered(treebank, function)
            return list(map(self._values.__getitem__, pairs.tolist()))

    def _numbered(
        self, treebank: Treebank, function: Callable[[str, str], tuple[str, T]]
    ) -> NDArray[np.int32]:
        if len(self._pairs) > _CACHED_PAIRS:
            self._forget()
        tag = treebank.format.find(self._dictionary.tag_column)
        columns = [treebank.format.index("FORM"), *([] if tag is None else [tag])]
        pairs = self._pairs.number_joined(treebank.data, treebank.fields, np.array(columns, np.int64))
        known, numbers = len(self._values), self._set_numbers
        if known < len(self._pairs):
            new = (pair.partition("\t") for pair in self._pairs.strings(known))
            labels, values = zip(*(function(form, tag or "_") for form, _, tag in new), strict=True)
            sets = np.array([numbers.setdefault(own, len(numbers)) for own in labels], np.int32)
            self._sets = np.concatenate([self._sets[:known], sets])
            self._values += values  # last, so that Ctrl-C leaves no pair half done
        return pairs

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._dictionary,)


def value_for(form: str, value: str) -> str:
    """A word's value as a dictionary holds it, which is the same for all ways to write the word."""
    if value == form != "_":
        return AS_WRITTEN
    return unicodedata.normalize("NFC", value)
