"""Checks that a model's input resembles its training data, so that bad output is never silent."""

import threading
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import quoted, warn
from rbmfeat.parser.features.featuriser import FeatureColumns, Featuriser
from rbmfeat.parser.features.vocabulary import Attribute
from rbmfeat.parser.treebank import Treebank
from rbmfeat.parser.treebank.formats import split_key

TAG_COLUMNS = ("UPOS", "XPOS")
_NEVER_EMPTY = {"FORM", "ID"}
_MOST_EXAMPLES = 1000
_UNSEEN_SHARE = 0.05  # of the words; real text always has a few rare tags
_LOCK = threading.Lock()  # of all reports, which so can be pickled


def has_no_tags(treebank: Treebank) -> bool:
    return all(treebank.is_empty(column) for column in TAG_COLUMNS)


class InputReport:
    """Gathers, over all batches and threads, what deserves one warning at the end.

    The `predicted` columns come from earlier stages, and so may rightly be empty.
    """

    def __init__(self, predicted: Collection[str] = ()) -> None:
        self._predicted = {split_key(name)[0] for name in predicted}
        self._name = ""
        self._words = 0
        self._unseen_words = 0
        self._unseen: Counter[str] = Counter()
        self._read: set[str] = set()
        self._filled: set[str] = set()

    def check(self, treebank: Treebank, featuriser: Featuriser, encoding: FeatureColumns) -> None:
        """Refuses a batch without tags if the model needs them, and notes empty columns and unseen tags."""
        if encoding.raw.keys() <= _NEVER_EMPTY:
            return
        with _LOCK:
            self._name = treebank.name
            self._words += treebank.n_words
            self._read.update(encoding.raw.keys() - _NEVER_EMPTY)
            self._filled.update(
                column for column in self._read - self._filled if not treebank.is_empty(column)
            )
            unseen = []
            for column in filter(encoding.raw.__contains__, TAG_COLUMNS):
                ids, tags = encoding.raw[column]
                if "_" in tags and has_no_tags(treebank):
                    advice = "tag the input first, or train a model with --tagger"
                    raise treebank.fault(
                        0, f"the model needs {column} tags, but the words have none; {advice}"
                    )
                known = featuriser.vocabularies.get(Attribute(column, ()))
                if column in self._filled and known and not known.numbers.keys() >= set(tags):
                    is_new = np.array([tag not in known.numbers for tag in tags])[ids]
                    unseen.append(is_new)
                    self._note_examples(np.bincount(ids[is_new]), tags)
            if unseen:
                self._unseen_words += int(np.any(unseen, axis=0).sum())

    def add(self, other: "InputReport") -> None:
        """Takes in the report on some more words."""
        with _LOCK:
            self._name = other._name or self._name
            self._words += other._words
            self._unseen_words += other._unseen_words
            self._read |= other._read
            self._filled |= other._filled
            if len(self._unseen) < _MOST_EXAMPLES:
                self._unseen += other._unseen

    def _note_examples(self, counts: NDArray[np.intp], tags: Sequence[str]) -> None:
        if len(self._unseen) < _MOST_EXAMPLES:
            self._unseen.update({tags[i]: int(counts[i]) for i in np.flatnonzero(counts).tolist()})

    def warn(self) -> None:
        faults = []
        if self._unseen_words > _UNSEEN_SHARE * self._words:
            examples = ", ".join(quoted(tag) for tag, _ in self._unseen.most_common(5))
            count = f"{self._unseen_words:,} of {self._words:,} words"
            faults.append(f"{count} have tags that the model never saw, such as {examples}")
        if empty := sorted(self._read - self._filled - self._predicted):
            faults.append(f"the model reads {' and '.join(empty)}, empty here, so it will be less accurate")
        if faults:
            warn(f"{self._name}: {'; '.join(faults)}")
