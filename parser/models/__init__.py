"""What every trained model can do, and what a stage of one is: the interfaces, streaming and the file."""

from rbmfeat.parser.models.kinds import model_class
from rbmfeat.parser.models.model import Model
from rbmfeat.parser.models.stage import Annotator, Stage
from rbmfeat.parser.models.storage import load
from rbmfeat.parser.models.training import Training

__all__ = ["Annotator", "Model", "Stage", "Training", "load", "model_class"]
