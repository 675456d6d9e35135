"""A user's Python file, for the functions, sources and stages in it. No model ever names one."""

import functools
import hashlib
import sys
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike, read_bytes
from rbmfeat.parser.sources.base import Source
from rbmfeat.parser.sources.functions import Function


class CodeFile(Mapping[str, Function | Source]):
    """Runs a Python file, and gives its functions and sources by name: what `--code` passes as `functions`.

    It is pickled as its path, so that each worker runs the file for itself. An exception in one of its
    functions is reported with its file and line.

    Examples
    --------
    >>> _ = Path("mine.py").write_text("def size(token): return len(token.form)")
    >>> list(CodeFile("mine.py"))
    ['size']
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).resolve()

    @functools.cached_property
    def _names(self) -> dict[str, Function | Source]:
        return _run(self.path, b"".join(read_bytes(self.path)))

    def __fspath__(self) -> str:
        return str(self.path)

    def __getitem__(self, name: str) -> Function | Source:
        return self._names[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    def __repr__(self) -> str:
        return f"CodeFile({str(self.path)!r})"


@functools.lru_cache(8)
def _run(path: Path, code: bytes) -> dict[str, Function | Source]:
    """A process runs each version of a file once."""
    module = ModuleType(f"rbmfeat_code_{hashlib.sha256(code).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for modules beside it, as a script may import them
    try:
        exec(compile(code, str(path), "exec"), vars(module))
    except SyntaxError as error:
        raise RbmfeatError(f"not Python: {error.msg}", error.filename or path, error.lineno) from None
    except Exception as error:
        raise _fault(error, path) from error
    names: dict[str, Function | Source] = {}
    for name, value in vars(module).items():
        if isinstance(value, Source):
            names[getattr(value, "name", name)] = value
        elif callable(value) and not isinstance(value, type):
            names[name] = _reporting(value, path)
    return names


def _reporting(function: Function, path: Path) -> Function:
    @functools.wraps(function)
    def call(argument: Any) -> Any:
        try:
            return function(argument)
        except Exception as error:
            raise _fault(error, path) from error

    return call


def _fault(error: Exception, path: Path) -> RbmfeatError:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    return RbmfeatError(f"{type(error).__name__}: {error}", path, lines[-1] if lines else None)
