"""The `rbmfeat` command. A subcommand only translates its arguments into calls of the library."""

import gc
import importlib
import logging
import os
import pkgutil
import sys
import warnings
from typing import Any

import click

from rbmfeat.cli._guard import guarded
from rbmfeat.core.errors import RbmfeatError, RbmfeatWarning


class _Commands(click.Group):
    """A subcommand is the `command` of the module of its name, imported on call for a fast start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # --threads governs; idle BLAS threads only spin
        gc.set_threshold(50_000)  # importing and loading make many objects, and next to no garbage
        return guarded(importlib.import_module(f"{__name__}.{cmd_name}").command)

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
