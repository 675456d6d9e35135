"""What parsers and taggers have in common: features and weights that choose a transition system's moves."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.core.workers import poll
from rbmfeat.ext.transition import decoding
from rbmfeat.ext.transition.scoring import Classes, Memo, Weights
from rbmfeat.ext.transition.systems import TreeReader
from rbmfeat.ext.transition.templates import Inputs
from rbmfeat.parser.features.compiler import CompiledFeatures
from rbmfeat.parser.features.featuriser import Cache, FeatureColumns
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.neural import recurrent
from rbmfeat.parser.sources import Batch, Sources, SymbolSource
from rbmfeat.parser.transition.systems import TransitionSystem
from rbmfeat.parser.transition.weights import Parameters
from rbmfeat.parser.treebank.table import offsets

MAX_LABELS = 5000


class Decisions(NamedTuple):
    """Per word. The label is -1 where no move attached the word, and it was hung from a root at the end."""

    heads: NDArray[np.int32]
    labels: NDArray[np.int32]
    confidences: NDArray[np.float32]


class LabelLimits(NamedTuple):
    """For tagging: word w chooses among the labels `choices[sets[w]]`, or among all if that is -1.

    A word with one choice costs nothing. A label that training never met is no choice.
    """

    sets: NDArray[np.int32]
    choices: Sequence[Sequence[str]]

    def apply(self, inputs: Inputs, numbers: Mapping[str, int]) -> None:
        labels = [numbers.get(label, -1) for labels in self.choices for label in labels]
        inputs.limit_labels(self.sets, offsets(list(map(len, self.choices))), np.array(labels, np.int32))


class _Caches(threading.local):
    """What each thread has computed for a classifier, which it keeps from call to call."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.types: Cache = {}
        self.encodings = 0  # so far; the memo is right for the last one

    @cached_property
    def memo(self) -> Memo:
        return Memo(self._weights)


@dataclass(frozen=True, eq=False)
class Classifier:
    """`classes` has two rows: each class's move and its label."""

    system: TransitionSystem
    features: CompiledFeatures
    classes: NDArray[np.int32]
    parameters: Parameters

    def __post_init__(self) -> None:
        moves, labels = np.ascontiguousarray(self.classes)
        classes = Classes(self.system.kernel(), moves, labels, len(self.labels))
        object.__setattr__(self, "_weights", Weights(self.features.table, classes, self.parameters))
        if self.parameters.recurrent is not None:
            source, size = self.features.featuriser.adaptive_source, len(self.parameters.recurrent)
            fits = source is not None and size == recurrent.weight_count(
                self.features.featuriser.dims[source]
            )
            require(fits, "a recurrent layer that fits no vectors")
        object.__setattr__(self, "_caches", _Caches(self.weights))

    @property
    def labels(self) -> Sequence[str]:
        return self.features.labels

    @property
    def weights(self) -> Weights:
        return vars(self)["_weights"]

    def encode(self, batch: Batch, cache: Cache | None = None) -> tuple[Inputs, FeatureColumns]:
        """What `features.encode` gives, with its vectors put through the recurrent layer, if there is one."""
        inputs, encoding = self.features.encode(batch, cache)
        source = self.features.featuriser.adaptive_source
        if self.parameters.recurrent is not None and source is not None:
            recurrent.refine(self.parameters.recurrent, encoding.matrices[source], batch.treebank.starts)
        return inputs, encoding

    def decide(
        self,
        inputs: Inputs,
        beam: int = 1,
        memo: Memo | None = None,
        given: TreeReader | None = None,
        confidence: bool = False,
    ) -> Decisions:
        return Decisions(*decoding.parse(self.weights, inputs, poll, memo, beam, given, confidence))

    def describe(self) -> dict[str, Any]:
        layered = self.parameters.output is not None
        return {
            "templates": list(map(str, self.features.model)),
            "features": len(self.parameters.keys),
            "classes": self.classes.shape[1],
            "hidden": len(self.parameters.bias) if layered else 0,
        }

    def to_stored(self) -> dict[str, Any]:
        return {
            "system": asdict(self.system),
            "labels": list(self.labels),
            "features": self.features.to_stored(),
            "classes": self.classes,
            "parameters": self.parameters.to_stored(),
        }

    @classmethod
    def from_stored(cls, stored: Stored, sources: Sources, own: Sequence[SymbolSource] = ()) -> "Classifier":
        spec, labels = stored.child("system"), stored.strings("labels")
        system = TransitionSystem(
            spec.value("name", str), spec.value("single_root", bool), spec.value("options", dict)
        )
        classes = stored.array("classes", np.int32, 2, None)
        require(0 < len(labels) <= MAX_LABELS and classes.shape[1] <= 4 * MAX_LABELS, "too many labels")
        return cls(
            system,
            CompiledFeatures.from_stored(stored.child("features"), labels, system.bases, sources, own),
            classes,
            Parameters.from_stored(stored.child("parameters")),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.system, self.features, self.classes, self.parameters)


class Workspace:
    """Runs a classifier on one batch after another, with the calling thread's caches."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self._caches: _Caches = vars(classifier)["_caches"]
        self._encoding = -1

    def encode(self, batch: Batch, report: InputReport, limits: LabelLimits | None = None) -> Inputs:
        features, caches = self.classifier.features, self._caches
        self._encoding = caches.encodings = caches.encodings + 1
        # A failure or Ctrl-C may leave the types half computed, so they are put back only afterwards.
        types, caches.types = caches.types, {}
        is_fresh = not types
        inputs, encoding = self.classifier.encode(batch, types)
        if is_fresh or encoding.renumbered:
            caches.memo.clear()
        caches.types = types
        if limits:
            limits.apply(inputs, features.label_numbers)
        report.check(batch.treebank, features.featuriser, encoding)
        return inputs

    def decide(
        self, inputs: Inputs, beam: int = 1, given: TreeReader | None = None, confidence: bool = False
    ) -> Decisions:
        """The decisions for what `encode` gave last."""
        memo = self._caches.memo if self._encoding == self._caches.encodings else None
        return self.classifier.decide(inputs, beam, memo, given, confidence)
