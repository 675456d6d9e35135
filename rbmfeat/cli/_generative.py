"""What the commands for generative parsers share."""

from collections.abc import Callable, Iterator
from typing import Any

import click

from rbmfeat.cli import _options
from rbmfeat.parser.generative import GenerativeParser
from rbmfeat.parser.treebank import Treebank, stream_treebank

MODEL = click.Path(exists=True, dir_okay=False)

_SEARCH = [
    click.argument("model", type=MODEL),
    click.argument("source", metavar="[IN]", type=_options.INPUT, default="-"),
    _options.output("The file to write.  [default: standard output]", default="-"),
    click.option("--text", is_flag=True, help="IN is raw text, with blank lines between paragraphs."),
    click.option("--sentence-per-line", is_flag=True, help="IN is raw text, with one sentence a line."),
    click.option(
        "--language", default="en", show_default=True, help="The text's language, for sentence ends."
    ),
    click.option("--retag", is_flag=True, help="Ignore the input's tags, and search over tags too."),
    click.option("--beam", type=int, metavar="K", help="The beam's width, if not that of training."),
    _options.threads(1),
    _options.data_format,
    _options.encoding,
]


def search_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_SEARCH):
        command = option(command)
    return command


def load(model: str, output: str) -> GenerativeParser:
    _options.check_apart(output, model)
    return GenerativeParser.load(model)


def sentences(
    parser: GenerativeParser,
    source: str,
    text: bool,
    sentence_per_line: bool,
    language: str,
    data_format: str | None,
    encoding: str,
) -> Iterator[Treebank]:
    if text or sentence_per_line:
        return parser.tokenisation_.stream(source, encoding, language, sentence_per_line)
    return stream_treebank(source, data_format or parser.format_, encoding)
