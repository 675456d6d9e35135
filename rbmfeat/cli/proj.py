"""rbmfeat proj"""

import click

from rbmfeat.cli import _rewriting
from rbmfeat.parser.treebank.converting import convert_file, projectivised


@click.command()
@_rewriting.files
@_rewriting.strategy
def command(source: str, output: str, data_format: str | None, encoding: str, strategy: str) -> None:
    """Make trees projective by lifting their crossing arcs."""
    convert_file(source, output, data_format, encoding, change=lambda trees: projectivised(trees, strategy))
