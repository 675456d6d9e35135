"""What a tagging stage remembers of each word: the labels that it had in training."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rbmfeat.core.container import Stored
from rbmfeat.parser.sources.base import SymbolSource
from rbmfeat.parser.sources.tables import restored_values, stored_values
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.text.normalise import plain

UNSEEN = "unseen"

_STRETCHES = 10  # of a training batch; a word's value leaves out what its own stretch says
_LEAST_SHARE = 0.02  # a rarer label of a word is likely a slip
_MOST_LABELS = 16
_START_COUNT = 50  # for each label that a word had in the model to start from, lest new uses oust it


class SeenLabels(SymbolSource):
    """`b0.seen`: the labels of the lower-cased form, with spaces between them, or `unseen`.

    It lets a stage look ahead at what the next words may be.
    """

    name, per_type, looks_ahead = "seen", True, False

    def __init__(self, values: dict[str, str]) -> None:
        self.values = values
        self._counts: dict[str, Counter[str]] = {}
        self._labels_of: Callable[[Treebank], Column] | None = None

    @classmethod
    def fit(
        cls,
        treebanks: Iterable[Treebank],
        labels_of: Callable[[Treebank], Column],
        start: "SeenLabels | None",
    ) -> "SeenLabels":
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for form, labels in start.values.items() if start else ():
            counts[form].update(dict.fromkeys(labels.split(), _START_COUNT))
        for treebank in treebanks:
            for (form, label), count in Counter(_pairs(treebank, labels_of)).items():
                counts[form][label] += count
        seen = cls({form: _symbol(labels) for form, labels in counts.items()})
        seen._counts, seen._labels_of = counts, labels_of
        return seen

    def of_types(self, strings: Sequence[str]) -> Sequence[str]:
        return [self.values.get(form.lower(), UNSEEN) for form in strings]

    def of_training_words(self, treebank: Treebank) -> Column:
        """Each word's value as if its stretch of the batch were new text."""
        assert self._labels_of is not None
        pairs, values = _pairs(treebank, self._labels_of), []
        bounds = np.linspace(0, len(pairs), _STRETCHES + 1).astype(int).tolist()
        for first, end in zip(bounds, bounds[1:], strict=False):
            own: dict[str, Counter[str]] = defaultdict(Counter)
            for (form, label), count in Counter(pairs[first:end]).items():
                own[form][label] = count
            symbols = {form: _symbol(self._counts[form] - labels) for form, labels in own.items()}
            values += [symbols[form] for form, _ in pairs[first:end]]
        return Column.of(values)

    def forget_training(self) -> None:
        """Frees what only `of_training_words` needs."""
        self._counts, self._labels_of = {}, None

    def to_stored(self) -> dict[str, Any]:
        return stored_values(self.values)

    @classmethod
    def from_stored(cls, stored: Stored) -> "SeenLabels":
        return cls(restored_values(stored))


def _pairs(treebank: Treebank, labels_of: Callable[[Treebank], Column]) -> list[tuple[str, str]]:
    forms = treebank.column("FORM").mapped(lambda form: plain(form).lower())
    labels = labels_of(treebank).mapped(lambda label: "/".join(label.split()))
    return list(zip(forms.values(), labels.values(), strict=True))


def _symbol(counts: Mapping[str, int]) -> str:
    if len(counts) < 2:
        return next(iter(counts), UNSEEN)
    least = _LEAST_SHARE * sum(counts.values())
    return " ".join(
        sorted(label for label, count in Counter(counts).most_common(_MOST_LABELS) if count >= least)
    )
