"""Arguments and options that several commands share."""

import logging
import os
from collections.abc import Callable
from typing import Any

import click

from rbmfeat.errors import RbmfeatError
from rbmfeat.files import check_writable

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)

encoding = click.option("--encoding", default="utf-8", show_default=True, help="Encoding of the input text.")
data_format = click.option(
    "--format",
    "data_format",
    metavar="NAME_OR_FILE",
    help="conllu, conllx, conll2009, malttab, or a data-format XML file.",
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Random seed."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def output(what: str, default: str | None = None) -> Decorator:
    """-o, checked before the work starts; required unless it has a default."""

    def checked(_context: click.Context, _option: click.Parameter, path: str) -> str:
        check_writable(path)
        return path

    given: dict[str, Any] = {"required": True} if default is None else {"default": default}
    return click.option("-o", "--output", metavar="FILE", callback=checked, help=what, **given)


def check_apart(output: str, *inputs: str | None) -> None:
    """Refuses an output that would replace an input of another kind."""
    for path in filter(None, inputs):
        if os.path.isfile(path) and os.path.isfile(output) and os.path.samefile(path, output):
            raise RbmfeatError("is also an input; choose another output", output)


def threads(default: int) -> Decorator:
    return click.option("--threads", default=default, show_default=True, help="Threads; -1 is one per core.")


def verbose() -> bool:
    """Whether to show progress bars: not under --quiet."""
    return logging.getLogger("rbmfeat").isEnabledFor(logging.INFO)
