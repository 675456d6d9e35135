"""rbmfeat parse"""

from typing import Any

import click

from rbmfeat.cli import _options
from rbmfeat.parser.models import load


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.argument("source", metavar="[IN]", type=_options.INPUT, default="-")
@_options.output("The treebank to write.  [default: standard output]", default="-")
@click.option("--text", is_flag=True, help="IN is raw text, with blank lines between paragraphs.")
@click.option("--sentence-per-line", is_flag=True, help="IN is raw text, with one sentence a line.")
@click.option("--language", default="en", show_default=True, help="The text's language, for sentence ends.")
@click.option("--retag", is_flag=True, default=None, help="Replace the input's tags by the model's own.")
@click.option("--beam", type=int, metavar="K", help="The beam's width, if not that of training.")
@click.option("--partial", is_flag=True, default=None, help="Keep the input's arcs and parse the rest.")
@click.option("--confidence", is_flag=True, default=None, help="Write each arc's confidence in MISC.")
@_options.threads(1)
@_options.data_format
@_options.encoding
def command(
    model: str,
    source: str,
    output: str,
    text: bool,
    sentence_per_line: bool,
    language: str,
    threads: int,
    data_format: str | None,
    encoding: str,
    **flags: Any,
) -> None:
    """Parse IN (standard input by default) with MODEL. Only HEAD, DEPREL and missing tags change."""
    _options.check_apart(output, model)
    loaded = load(model).set_params(n_jobs=threads)
    options = {name: value for name, value in flags.items() if value is not None}
    if text or sentence_per_line:
        loaded.parse_text_file(source, output, encoding, language, sentence_per_line, **options)
    else:
        loaded.parse_file(source, output, data_format, encoding, **options)
