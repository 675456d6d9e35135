"""Transition-based dependency parsing with declarative features and RBM word vectors."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from rbmfeat.moved import MOVED, keep_old_paths

# In a checkout's root this folder hides the installed package, which alone holds parser/ and ext/.
__path__ = extend_path(__path__, __name__)

keep_old_paths()

if TYPE_CHECKING:
    from rbmfeat.core.errors import RbmfeatError as RbmfeatError
    from rbmfeat.core.errors import RbmfeatWarning as RbmfeatWarning
    from rbmfeat.parser.evaluation import compare as compare
    from rbmfeat.parser.evaluation import evaluate as evaluate
    from rbmfeat.parser.evaluation import evaluate_all as evaluate_all
    from rbmfeat.parser.features import FeatureModel as FeatureModel
    from rbmfeat.parser.generative import GenerativeParser as GenerativeParser
    from rbmfeat.parser.models import Stage as Stage
    from rbmfeat.parser.models import load as load
    from rbmfeat.parser.pipeline.parser import Parser as Parser
    from rbmfeat.parser.pipeline.pipeline import Pipeline as Pipeline
    from rbmfeat.parser.pipeline.stacking import with_guide as with_guide
    from rbmfeat.parser.stages.lemmatiser import Lemmatiser as Lemmatiser
    from rbmfeat.parser.stages.morphology import Morphology as Morphology
    from rbmfeat.parser.stages.tagger import Tagger as Tagger
    from rbmfeat.parser.stages.text.multiword import MultiwordSplitter as MultiwordSplitter
    from rbmfeat.parser.stages.text.tokeniser import Tokeniser as Tokeniser
    from rbmfeat.parser.training import Part as Part
    from rbmfeat.parser.treebank import Treebank as Treebank
    from rbmfeat.parser.treebank import read_treebank as read_treebank
    from rbmfeat.tools.annotators.auditing import audit as audit
    from rbmfeat.tools.annotators.crossvalidating import cross_validate as cross_validate
    from rbmfeat.tools.annotators.selecting import select as select
    from rbmfeat.tools.distillation import distil as distil
    from rbmfeat.tools.tuning import tune as tune
    from rbmfeat.vectors import WordRBM as WordRBM
    from rbmfeat.vectors import WordVectors as WordVectors
    from rbmfeat.vectors.encoders.pretrained import PretrainedEncoder as PretrainedEncoder

# A public name's module is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "FeatureModel": "parser.features",
    "GenerativeParser": "parser.generative",
    "Lemmatiser": "parser.stages.lemmatiser",
    "Morphology": "parser.stages.morphology",
    "MultiwordSplitter": "parser.stages.text.multiword",
    "Parser": "parser.pipeline.parser",
    "Part": "parser.training",
    "Pipeline": "parser.pipeline.pipeline",
    "PretrainedEncoder": "vectors.encoders.pretrained",
    "RbmfeatError": "core.errors",
    "RbmfeatWarning": "core.errors",
    "Stage": "parser.models",
    "Tagger": "parser.stages.tagger",
    "Tokeniser": "parser.stages.text.tokeniser",
    "Treebank": "parser.treebank",
    "WordRBM": "vectors",
    "WordVectors": "vectors",
    "audit": "tools.annotators.auditing",
    "compare": "parser.evaluation",
    "cross_validate": "tools.annotators.crossvalidating",
    "distil": "tools.distillation",
    "evaluate": "parser.evaluation",
    "evaluate_all": "parser.evaluation",
    "load": "parser.models",
    "read_treebank": "parser.treebank",
    "select": "tools.annotators.selecting",
    "tune": "tools.tuning",
    "with_guide": "parser.pipeline.stacking",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if f"rbmfeat.{name}" in MOVED:
        return import_module(f"rbmfeat.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'rbmfeat' has no attribute {name!r}")
    return getattr(import_module(f"rbmfeat.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
