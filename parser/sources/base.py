"""What a source is: a symbol or a vector for each word, known before any decision is made."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.vectors.formats import MAX_DIM

if TYPE_CHECKING:
    from rbmfeat.parser.learning.neural.optimiser import Adam
    from rbmfeat.parser.sources.batch import Batch, View

Floats = NDArray[np.float32]
# Takes the loss's gradient at some vectors, and the share of the learning rate that is left, and learns.
Backward = Callable[[Floats, float], None]

STORED_KINDS: dict[str, type["Source"]] = {}


class Source:
    """The base of `SymbolSource` and `VectorSource`.

    Attributes
    ----------
    KIND : a name under which model files hold the source, through `to_stored` and `from_stored`. Without
        one, the source is passed to `load` again, as a function is.
    name : what templates call it, as in `s0.call(name)` or `s0.vector(name)`.
    column : the one column that it reads, or None if it may read any.
    per_type : whether a word's value follows from its string in `column` alone. If so the source has
        `of_types`, which is asked once for each distinct string; if not, `of_words`.
    looks_ahead : whether a word's value may depend on later words; None if that is not known.
    """

    KIND: ClassVar[str] = ""

    name: str
    column: str | None = "FORM"
    per_type: bool = False
    looks_ahead: bool | None = None
    revision = 0  # see `LearnedSource`

    def __init_subclass__(cls) -> None:
        if "KIND" in vars(cls):
            STORED_KINDS[cls.KIND] = cls

    def of_words(self, treebank: Treebank) -> Any:
        raise NotImplementedError

    def of_batch(self, batch: "Batch", view: "View") -> Any:
        """What `of_words` gives. A source that builds on others defines this, and asks `batch` for theirs."""
        return self.of_words(view.treebank(self.column, batch.treebank))

    def to_stored(self) -> dict[str, Any]:
        """JSON values and arrays, from which `from_stored` makes the source again."""
        return {}

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        """The source that was saved. Its `name` is set afterwards."""
        return cls()


class SymbolSource(Source):
    """A string for each word. Templates may transform it, and join it with others.

    Examples
    --------
    >>> from rbmfeat import Parser, sample
    >>> class Vowels(SymbolSource):
    ...     name, per_type = "vowels", True
    ...     def of_types(self, strings):
    ...         return ["".join(c for c in form if c in "aeiou") for form in strings]
    >>> parser = Parser(["bl", "s0.call(vowels)"], functions=[Vowels()]).fit(sample.path("train.conllu"))
    """

    def of_types(self, strings: Sequence[str]) -> Sequence[str]:
        """A symbol for each of these distinct strings."""
        raise NotImplementedError

    def of_words(self, treebank: Treebank) -> Column:
        """A symbol for each word of a batch of sentences."""
        raise NotImplementedError

    def of_training_words(self, treebank: Treebank) -> Column | None:
        """For a source that learned from these very sentences: the symbols they would get as new text."""
        return None


class Scaling(NamedTuple):
    """What a stage learned of a source's vectors: `(vector - mean) * scale` suits its learner."""

    mean: NDArray[np.float32]  # (dim,)
    scale: float | NDArray[np.float32]  # for all dimensions, or (dim,)

    @classmethod
    def from_stored(cls, stored: Stored, dim: int | None) -> "Scaling":
        mean = stored.array("mean", np.float32, dim)
        require(1 <= len(mean) <= MAX_DIM, "a vector source of a bad size")
        scale: Any = stored.value("scale", object)
        if not isinstance(scale, float):
            scale = stored.array("scale", np.float32, len(mean))
        require(np.all((scale > 0) & (scale < 1e30)), "a bad scale for vectors")
        return cls(mean, scale)


class VectorSource(Source):
    """A vector for each word.

    Attributes
    ----------
    dim : the vectors' size, or None if only the first vectors will tell.
    adaptive : whether the weights for these vectors are learned by Adam, a batch of words at a time. That
        suits an encoder's: hundreds of numbers of about 1/4, computed by `of_words`. It holds for one source.
    """

    dim: int | None = None
    adaptive: bool = False

    def of_types(self, strings: Sequence[str]) -> NDArray[Any]:
        """(strings, dim): a vector for each of these distinct strings."""
        raise NotImplementedError

    def of_words(self, treebank: Treebank) -> NDArray[Any]:
        """(words, dim): a vector for each word of a batch of sentences."""
        raise NotImplementedError

    def scaling(self, mean: NDArray[np.float64], variance: NDArray[np.float64]) -> Scaling:
        """From each dimension's mean and variance in training.

        One scale for all gives a mean square length of 1, so that a vector weighs as much as a symbol.
        """
        return Scaling(mean.astype(np.float32), 1 / (float(np.sqrt(variance.sum())) or 1))

    def scaled(self, vectors: NDArray[Any], scaling: Scaling) -> NDArray[np.float32]:
        """A new array of the vectors as the learner gets them."""
        centred = np.subtract(vectors, scaling.mean, dtype=np.float32, order="C")
        centred *= scaling.scale
        return centred


class LearnedSource(VectorSource):
    """Vectors that are learned together with the stages that read them.

    It runs once for each batch of sentences, and gets the sum of those stages' gradients.
    It defines `of_batch` for parsing, and the methods here for training, which changes it in place.

    Attributes
    ----------
    revision : counts the changes of its weights after which remembered vectors are out of date.
    """

    dim: int
    by_length = False  # whether a minibatch is to hold sentences of like length
    adaptive, looks_ahead = True, True

    def inputs(self, batch: "Batch", view: "View") -> Any:
        """What `forward` needs of a block of training sentences. It is computed once."""
        raise NotImplementedError

    def forward(
        self,
        inputs: Any,
        words: NDArray[np.int64],
        starts: NDArray[np.int64],
        random: "np.random.Generator | None",
    ) -> tuple[Floats, Backward]:
        """(words, dim): the vectors of some of a block's words, which form sentences from `starts`.

        `random` is for dropout, if there is to be any.
        """
        raise NotImplementedError

    def optimisers(self) -> "dict[str, Adam]":
        """The optimiser of each array of weights, by name. They are made on the first call."""
        raise NotImplementedError

    def finish_training(self) -> None:
        """Frees the optimisers. The weights are now final."""

    def scaled(self, vectors: NDArray[Any], scaling: Scaling) -> Floats:
        return vectors


def dropout_mask(
    starts: NDArray[np.int64], size: int, share: float, random: "np.random.Generator | None"
) -> Floats:
    """(words, size): factors for dropout, which leaves out the same dimensions throughout a sentence."""
    if random is None:
        return np.ones(1, np.float32)
    kept = random.random((len(starts) - 1, size), np.float32) >= share
    return np.repeat(kept / np.float32(1 - share), np.diff(starts), axis=0)
