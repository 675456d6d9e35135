"""What a treebank of each size gets by default. Every figure was chosen on dev sets."""

from dataclasses import dataclass

TINY = 500  # words; on Greek, keeping every feature helps or ties with 200, and can hurt with 850
SMALL = 20_000  # with 10,000, a context layer's trees are better, but its tags worse
LARGE = 100_000
HUGE = 1_000_000  # as in distillation

# For a little data of another kind than that of the model to start from, such as medical French.
ADAPTING = {"epochs": 12, "min_count": 2}
_ADAPTING_RATE = 0.07  # of each learning rate, for up to 4,000 words


@dataclass(frozen=True)
class Recipe:
    """The defaults for so many training words."""

    words: float

    @property
    def keeps_every_feature(self) -> bool:
        """In a few sentences, hardly any feature repeats."""
        return self.words < TINY

    @property
    def has_first_look(self) -> bool:
        """Whether enough words can be held out to measure one."""
        return self.words >= SMALL

    @property
    def has_layer(self) -> bool:
        """Whether a pipeline gets the shipped context layer."""
        return self.words >= SMALL

    @property
    def has_large_features(self) -> bool:
        """Whether the stages beside a context layer get more templates, as they would underfit."""
        return self.words >= LARGE

    @property
    def layer_settings(self) -> dict[str, float]:
        """Those that differ from the shipped context layer's."""
        if self.words >= HUGE:
            return {"context_dropout": 0.1, "context_rate": 0.0015}
        return {"context_dropout": 0.2} if self.words >= LARGE else {}

    @property
    def layer_epochs(self) -> int:
        """A context layer needs many passes over a small treebank, and few over a large one."""
        epochs = 40 * (40_000 / max(self.words, 1)) ** 0.4
        if self.words >= LARGE:
            epochs *= 1.2
        return max(min(round(epochs), 50), 3)

    @property
    def entity_min_count(self) -> int | None:
        """With much text, the rare features of the stage for entities would be a third of the file."""
        return 25 if self.words >= HUGE else None

    @property
    def minibatch_scale(self) -> int:
        """For a source that learns. With plenty of data, larger minibatches are quicker and as good."""
        return 2 if self.words >= HUGE else 1

    @property
    def adapting_share(self) -> float:
        """Of each learning rate, in adapting a model. The more words, the further they may move it."""
        return min(_ADAPTING_RATE * max(self.words / 4000, 1) ** 0.5, 1.0)
