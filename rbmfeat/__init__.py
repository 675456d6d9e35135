"""Transition-based dependency parsing with declarative features and RBM word vectors."""

from importlib import import_module
from pkgutil import extend_path

import lazy_loader

from rbmfeat.moved import MOVED, keep_old_paths

# In a checkout's root this folder hides the installed package, which alone holds parser/ and ext/.
__path__ = extend_path(__path__, __name__)

keep_old_paths()

# Each public name in __init__.pyi is imported on first use, so that a command loads only what it needs.
_public_name, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if f"rbmfeat.{name}" in MOVED:
        return import_module(f"rbmfeat.{name}")
    return _public_name(name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
