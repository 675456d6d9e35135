"""The `rbmfeat` command. A subcommand only translates its arguments into calls of the library."""

import importlib
import logging
import os
import sys
import warnings
from typing import Any

import click

from rbmfeat.core.errors import RbmfeatError, RbmfeatWarning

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


class _Commands(click.Group):
    """Finds the subcommands, and turns their errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        # --threads governs, and idle BLAS threads only spin. So NumPy must not be imported before this.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from rbmfeat.cli._guarding import GuardedContext
        from rbmfeat.core.workers import collect_seldom

        collect_seldom()
        command = getattr(importlib.import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)
        for guarded in command.commands.values() if isinstance(command, click.Group) else [command]:
            guarded.context_class = GuardedContext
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
