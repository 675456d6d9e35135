"""A generative parser's settings, checked and with their defaults filled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.settings import Choice, Dropout, MinCount, Range, Seed, resolved

MAX_BEAM = 1000

ModelName = Annotated[str, Choice("generative model", ("trbm", "isbn"))]
BeamWidth = Annotated[int, Range(1, MAX_BEAM)]
Epochs = Annotated[int, Range(1, 10_000)]
Hidden = Annotated[int, Range(1, 512)]
LearningRate = Annotated[float, Range(1e-6, 1.0)]


@dataclass(frozen=True)
class GenerativeSettings:
    """The fields are `GenerativeParser`'s arguments."""

    model: ModelName = "trbm"
    mean_field: bool = False
    contrastive: bool = False
    latent: bool = True
    beam: BeamWidth = 10
    epochs: Epochs = 12
    hidden: Hidden = 100
    learning_rate: LearningRate = 0.005
    dropout: Dropout = 0.1
    min_count: MinCount = 20
    random_state: Seed = 0

    @classmethod
    def of(cls, *sources: Mapping[str, Any]) -> "GenerativeSettings":
        """Each value comes from the first source in which it is not None."""
        settings = resolved(cls, *sources)
        if settings.mean_field and settings.kind != "mean-field":
            raise RbmfeatError("mean_field applies to the ISBN only, with its latent units")
        if settings.contrastive and settings.kind != "trbm":
            raise RbmfeatError("contrastive applies to the TRBM only, with its latent units")
        return settings

    @property
    def kind(self) -> str:
        """The kernel's name for the layer."""
        if not self.latent:
            return "linear"
        return "trbm" if self.model == "trbm" else "mean-field" if self.mean_field else "feed-forward"
