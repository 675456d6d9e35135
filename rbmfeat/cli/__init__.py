"""The `rbmfeat` command. A subcommand only translates its arguments into calls of the library."""

import importlib
import logging
import os
import sys
import warnings
from contextlib import ExitStack
from typing import Any

import click

from rbmfeat.cli._options import Output
from rbmfeat.core.errors import RbmfeatError, RbmfeatWarning
from rbmfeat.core.files import guarding
from rbmfeat.core.workers import collect_seldom

# Each subcommand is the function of its name in one of these modules, which is imported when it is called.
_COMMANDS = {
    "annotating": ("audit", "select"),
    "batch": ("batch",),
    "converting": ("convert", "proj", "deproj"),
    "evaluating": ("eval", "compare", "report", "draw"),
    "experiments": ("experiment", "demo"),
    "generative": ("kbest", "score", "sample", "latents"),
    "inspecting": ("info", "explain"),
    "malt": ("malt",),
    "parse": ("parse",),
    "search": ("search",),
    "training": ("train", "crossval", "tune", "distil", "build"),
    "vectors": ("vectors",),
}
_MODULES = {name: module for module, names in _COMMANDS.items() for name in names}


class _GuardedContext(click.Context):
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


class _Commands(click.Group):
    """Finds the subcommands, and turns their errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # --threads governs; idle BLAS threads only spin
        collect_seldom()
        command = getattr(importlib.import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)
        for guarded in command.commands.values() if isinstance(command, click.Group) else [command]:
            guarded.context_class = _GuardedContext
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RbmfeatError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush complains
            ctx.exit(0)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException("out of memory") from None
        except SystemExit as error:  # from a user's stage or source: click ends a command in another way
            raise click.ClickException(f"stopped by sys.exit({error.code!r}) in the --code file") from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rbmfeat")
@click.option("-q", "--quiet", is_flag=True, help="Print warnings and errors only.")
@click.pass_context
def main(ctx: click.Context, quiet: bool) -> None:
    """Train word vectors and dependency parsers, parse, and evaluate."""
    logger = logging.getLogger("rbmfeat")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    ctx.with_resource(warnings.catch_warnings())
    warnings.simplefilter("always", RbmfeatWarning)
    warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
