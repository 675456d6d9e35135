"""A public function names the argument that was a mistake, in place of the exception that it led to."""

import functools
import reprlib
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from rbmfeat.core.errors import RbmfeatError, file_error, in_place_of
from rbmfeat.core.settings import annotations, description, is_a

P = ParamSpec("P")
R = TypeVar("R")


def naming_mistakes(function: Callable[P, R]) -> Callable[P, R]:
    """If the function fails on a file, or on an argument that its annotation forbids, raises `RbmfeatError`.

    Arguments are looked at only after a failure. So a call costs nothing, whatever works stays allowed,
    and an exception that no argument explains passes unchanged.
    """

    @functools.wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            return function(*arguments, **keywords)
        except RbmfeatError:
            raise
        except OSError as error:
            if error.filename is None:
                raise
            raise file_error(error, error.filename) from None
        except (TypeError, AttributeError, LookupError, ValueError) as error:
            known = annotations(function)
            given = dict(zip(known, arguments, strict=False)) | keywords
            for name, value in given.items():
                if name in known and not is_a(value, known[name]):
                    cause = f"{name} must be {description(known[name])}, not {_shown(value)}"
                    raise in_place_of(error, cause) from error
            raise

    return call


def _shown(value: object) -> str:
    if isinstance(value, str | list | tuple | int | float | None):
        return reprlib.repr(value)
    return f"a {type(value).__name__}"
