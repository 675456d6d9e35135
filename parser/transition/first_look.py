"""Stopping early: a small linear classifier looks at each state first, and decides alone where it is sure."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.parser.features.notation import parse_template
from rbmfeat.parser.transition.weights import Parameters

if TYPE_CHECKING:
    from rbmfeat.parser.transition.classifier import Classifier


class FirstLook(NamedTuple):
    """If `classifier` decides wherever it leads by `margins[i]`, then `changes[i]` percent of the words get
    another result than from all the templates. The margins fall, and the changes rise.
    """

    classifier: "Classifier"
    margins: NDArray[np.float64]
    changes: NDArray[np.float64]

    def margin(self, hurry: float) -> float | None:
        """The one that changes `hurry` percent of the words, or None if none changes so few."""
        if hurry <= 0 or hurry < self.changes[0]:
            return None
        return float(np.interp(hurry, self.changes, self.margins))

    def to_stored(self) -> dict[str, Any]:
        return {
            "templates": list(map(str, self.classifier.features.model)),
            "parameters": self.classifier.parameters.to_stored(),
            "margins": self.margins,
            "changes": self.changes,
        }

    @classmethod
    def from_stored(cls, stored: Stored, whole: "Classifier") -> "FirstLook":
        """That of the classifier `whole`, which has all the templates."""
        templates = list(map(parse_template, stored.strings("templates")))
        require(set(templates) <= {t for t in whole.features.model if not t.vectors}, "a bad first look")
        parameters = Parameters.from_stored(stored.child("parameters"))
        margins = stored.array("margins", np.float64, None)
        changes = stored.array("changes", np.float64, len(margins))
        require(len(margins) and margins.min() > 0 and parameters.output is None, "a bad first look")
        require(whole.features.featuriser.adaptive_name is None, "a first look beside a context")
        own = type(whole)(whole.system, whole.features.only(templates), whole.classes, parameters)
        return cls(own, margins, changes)
