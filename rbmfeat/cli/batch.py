"""rbmfeat batch"""

from typing import Any

import click

from rbmfeat.cli import _jobs, _options, _parsing
from rbmfeat.core.jobs import dask_cluster
from rbmfeat.tools.batch import parse_folder


@click.command()
@click.argument("model", type=_options.MODEL)
@click.argument("folder", type=click.Path(exists=True, file_okay=False))
@click.option("-o", "--output", type=click.Path(file_okay=False), required=True, help="The folder to write.")
@click.option("--pattern", default="*", show_default=True, help="Which file names to parse.")
@click.option("--resume", is_flag=True, help="Skip the files that have an output already.")
@click.option("--beam", type=int, help="Beam width.  [default: the model's]")
@click.option("--retag", is_flag=True, default=None, help="Replace the input's tags with the model's.")
@click.option("--confidence", is_flag=True, default=None, help="Write each arc's confidence in MISC.")
@_parsing.text_options
@_parsing.documents
@_parsing.lexicon
@_parsing.hurry
@_parsing.until
@_options.clear_deps
@_options.code
@_options.device
@_jobs.jobs
@_jobs.dask
@_options.data_format
@_options.encoding
def command(
    model: str, folder: str, output: str, jobs: int, dask: str | None, data_format: str | None, **options: Any
) -> None:
    """Parse every file in FOLDER and its subfolders, to files of the same names.

    With --text-field or --to, each name gains the output's extension.
    """
    given = {name: value for name, value in options.items() if value is not None}
    with dask_cluster(dask):
        parse_folder(
            model, folder, output, format=data_format, n_jobs=jobs, verbose=_options.verbose(), **given
        )
