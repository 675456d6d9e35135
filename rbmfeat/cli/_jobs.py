"""Options of the commands that spread jobs over processes or a cluster."""

import click

jobs = click.option("-j", "--jobs", default=-1, show_default=True, help="Processes; -1 is one per core.")
dask = click.option(
    "--dask", metavar="ADDRESS", help="Run on this Dask scheduler, whose workers see the same files."
)
