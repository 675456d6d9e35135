"""The import paths of earlier releases still work. Their list does not come from the code under test."""

import importlib
import importlib.util
import inspect
import pickle
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

from rbmfeat.moved import MOVED

LINES = Path(__file__).with_name("released_names.txt").read_text("utf-8").splitlines()
RELEASED = {line.split(":")[0]: line.split()[1:] for line in LINES if not line.startswith("#")}


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_module_has_its_names(path):
    names = {}
    exec(f"from {path} import {', '.join(RELEASED[path])}", names)
    for name in RELEASED[path]:
        value = names[name]
        assert not inspect.ismodule(value)
        if inspect.isclass(value) or inspect.isfunction(value):
            assert pickle.loads(f"c{path}\n{name}\n.".encode()) is value  # how a pickle names a class


def test_a_name_is_one_object_under_all_its_paths():
    found = {}
    for path, names in RELEASED.items():
        for name in names:
            if (path, name) != ("rbmfeat.spacy", "load"):
                value = getattr(importlib.import_module(path), name)
                assert found.setdefault(name, value) is value, f"{path}.{name}"


def in_new_python(*lines):
    done = subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


WITHOUT_SPACY = [path for path in RELEASED if path != "rbmfeat.spacy"]  # which takes seconds to import


def test_dotted_imports_give_attributes_in_a_new_process():
    in_new_python(*(f"import {path}; {path}.{RELEASED[path][0]}" for path in reversed(WITHOUT_SPACY)))


def test_modules_that_came_with_a_public_name_are_still_attributes():
    """A program could write `rbmfeat.errors.RbmfeatError` with no import but that of rbmfeat."""
    uses = {
        "RbmfeatError": ["errors"],
        "WordVectors": ["container", "estimator", "settings", "vectors.normalise", "vectors.word_vectors"],
        "PretrainedEncoder": ["vectors.pretrained"],
        "Parser": ["epochs", "parser.sources.library", "parser.stages.classifying", "parser.models.storage"],
        "audit": ["parser.building.auditing"],
        "select": ["parser.building.selecting"],
        "tune": ["tuning"],
        "distil": ["distillation"],
    }
    lines = ["import rbmfeat"]
    for name, modules in uses.items():
        lines.append(f"rbmfeat.{name}")
        lines += [f"rbmfeat.{module}.{RELEASED[f'rbmfeat.{module}'][0]}" for module in modules]
    in_new_python(*lines)


@pytest.mark.parametrize(
    "path", ["rbmfeat.experiments", "rbmfeat.malt", "rbmfeat.parser.building", "rbmfeat.pictures"]
)
def test_the_modules_of_a_moved_package_are_not_run_twice(path):
    package = importlib.import_module(path)
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    assert names and package.__name__ != path
    for name in names:
        assert importlib.import_module(f"{path}.{name}") is importlib.import_module(
            f"{package.__name__}.{name}"
        )


@pytest.mark.parametrize("path", ["rbmfeat.nothing", "rbmfeat.pictures.nothing", "rbmfeat.errors.nothing"])
def test_a_path_that_never_was_is_not_found(path):
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(path)


def test_an_error_pickled_by_a_release_is_caught_as_todays():
    from rbmfeat import RbmfeatError

    error = pickle.loads(b"crbmfeat.errors\nRbmfeatError\n(Vis odd\ntR.")
    assert isinstance(error, RbmfeatError) and "is odd" in str(error)


def test_every_forwarded_path_leads_somewhere():
    assert all(importlib.util.find_spec(new) for new in MOVED.values())
