"""Every command runs under the library's guard, which so learns of all the files on its command line."""

from contextlib import ExitStack
from typing import Any

import click

from rbmfeat.cli._options import Output
from rbmfeat.core.files import guarding

FILES = (click.Path, Output)  # the types of the parameters that name files


class _GuardedContext(click.Context):
    def invoke(self, *arguments: Any, **keywords: Any) -> Any:
        with ExitStack() as guards:
            for written in self.command.params:
                if isinstance(written.type, Output):
                    replaced = written.type.rewrites(self.params)
                    others = [p for p in self.command.params if p.name not in (written.name, replaced)]
                    inputs = [path for other in others for path in self._files(other)]
                    in_place = self.params.get(replaced or "")
                    guards.enter_context(guarding(self._files(written), inputs, in_place))
            return super().invoke(*arguments, **keywords)

    def _files(self, parameter: click.Parameter) -> tuple[Any, ...]:
        given = self.params.get(parameter.name or "") if isinstance(parameter.type, FILES) else ()
        return given if isinstance(given, tuple) else (given,)


def guarded(command: click.Command) -> click.Command:
    """The same command, which now checks its files before it runs, as do its subcommands."""
    command.context_class = _GuardedContext
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            guarded(subcommand)
    return command
