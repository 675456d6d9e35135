"""The import paths that modules and packages had in earlier releases."""

import importlib
import sys
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType

# For each package, the modules that it once held directly, by the package that holds them now.
_INTO_PACKAGES = {
    "rbmfeat": {
        "rbmfeat.core": "container epochs errors estimator files jobs settings tables workers xmlfiles",
        "rbmfeat.tools": "batch distillation experiments pictures tuning",
        "rbmfeat.adapters": "malt spacy",
    },
    "rbmfeat.vectors": {"rbmfeat.vectors.encoders": "disk_cache hub layers pieces pretrained transformer"},
    "rbmfeat.parser": {
        "rbmfeat.core": "xmlfiles",
        "rbmfeat.parser.features": "inputs",
        "rbmfeat.parser.stages": "tagger",
        "rbmfeat.parser.transition": "annotation classifier explaining systems weights",
        "rbmfeat.parser.treebank": "rawtext",
    },
}
MOVED = {
    "rbmfeat.parser.building": "rbmfeat.tools.annotators",
    "rbmfeat.parser.greedy": "rbmfeat.parser.pipeline.parser",
    "rbmfeat.parser.sources.library": "rbmfeat.parser.sources.registry",
    "rbmfeat.parser.stages.classifying": "rbmfeat.parser.stages.classifier_stage",
    "rbmfeat.vectors.tokenise": "rbmfeat.text.rules",
} | {
    f"{old}.{module}": f"{new}.{module}"
    for old, places in _INTO_PACKAGES.items()
    for new, modules in places.items()
    for module in modules.split()
}
_LEFT_PACKAGES = {old.rpartition(".")[0] for old in MOVED} - {"rbmfeat"}  # which has its own __getattr__


def present_path(name: str) -> str | None:
    """Where a module is now, if it or a package above it has moved."""
    package, _, module = name.rpartition(".")
    if name in MOVED or not package.startswith("rbmfeat."):
        return MOVED.get(name)
    moved = present_path(package)
    return moved and f"{moved}.{module}"


def _old_attribute(package: str, name: str) -> ModuleType:
    if f"{package}.{name}" not in MOVED:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return importlib.import_module(f"{package}.{name}")


class _OldPaths:
    """An import hook that answers an old path with the module that now holds its names."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package = name.rpartition(".")[0]
        if package in _LEFT_PACKAGES and package in sys.modules:
            # A module that was imported along with others was an attribute of its package.
            vars(sys.modules[package]).setdefault("__getattr__", partial(_old_attribute, package))
        return ModuleSpec(name, self) if present_path(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(str(present_path(module.__name__)))


def keep_old_paths() -> None:
    # First, or else a moved package's modules would be run a second time, under their old names.
    sys.meta_path.insert(0, _OldPaths())
