"""No command replaces one of its inputs. Every command runs under this guard, without asking for it.

An option or argument names a file if its type is a `click.Path` or its metavar is FILE. One that must exist
is an input; any other may be written, so no second parameter may name the same file. Files that are read
without being named, such as a feature file's includes, are checked against the outputs as they are opened.
"""

import itertools
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import click

from rbmfeat.cli._options import Output
from rbmfeat.core.files import check_apart, guarding, same_file


class _NamedFile(NamedTuple):
    path: str
    name: str | None  # of its parameter
    is_input: bool
    is_output: bool
    rewrites: str | None  # the parameter whose file it may replace


class _GuardedContext(click.Context):
    def invoke(self, *arguments: Any, **keywords: Any) -> Any:
        files = list(_named_files(self))
        for written, other in itertools.permutations(files, 2):
            allowed = written.rewrites == other.name or other.rewrites == written.name
            if not written.is_input and not allowed:
                check_apart(written.path, other.path)
        with guarding(file.path for file in files if file.is_output and not self._is_in_place(file)):
            return super().invoke(*arguments, **keywords)

    def _is_in_place(self, output: _NamedFile) -> bool:
        replaced = self.params[output.rewrites] if output.rewrites else None
        return replaced is not None and same_file(output.path, replaced)


def guarded(command: click.Command) -> click.Command:
    """The same command, which now checks its files before it runs, as do its subcommands."""
    command.context_class = _GuardedContext
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            guarded(subcommand)
    return command


def names_file(parameter: click.Parameter) -> bool:
    return isinstance(parameter.type, click.Path | Output) or parameter.metavar == "FILE"


def _named_files(context: click.Context) -> Iterator[_NamedFile]:
    for parameter in filter(names_file, context.command.params):
        kind, given = parameter.type, context.params.get(parameter.name or "")
        is_input, is_output = getattr(kind, "exists", False), isinstance(kind, Output)
        rewrites = kind.rewrites(context.params) if isinstance(kind, Output) else None
        for path in given if isinstance(given, tuple) else [given]:
            if path is not None and (path != "-" or is_input):
                yield _NamedFile(os.fspath(path), parameter.name, is_input, is_output, rewrites)
