"""No command writes over one of its own inputs."""

from contextlib import ExitStack
from typing import Any

import click

from rbmfeat.cli._options import Output
from rbmfeat.core.files import guarding


class GuardedContext(click.Context):
    """Runs a command under the library's guard, which so learns of all the files on the command line."""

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
        if not isinstance(parameter.type, click.Path | Output):
            return ()
        given = self.params.get(parameter.name or "")
        return given if isinstance(given, tuple) else (given,)
