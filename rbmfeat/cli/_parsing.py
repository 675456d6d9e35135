"""The arguments and options of every command that runs a model over sentences."""

import functools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import click

from rbmfeat.cli import _options
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import encoding_advice
from rbmfeat.parser.model import Model
from rbmfeat.parser.model.inputs import InputFormat
from rbmfeat.parser.model.lexicon import Lexicon, as_lexicon
from rbmfeat.parser.reading.text import TextOptions
from rbmfeat.parser.treebank import Treebank, stream_treebank


class Input(NamedTuple):
    """The file IN, and how to read it."""

    source: Any  # a tuple, if the command takes several and got them
    format: InputFormat

    @classmethod
    def split(cls, parameters: Mapping[str, Any]) -> tuple["Input", dict[str, Any]]:
        """The input that a command's parameters describe, and the other parameters."""
        reading, rest = TextOptions.split(parameters)
        fields = rest.pop("text_field", None), rest.pop("id_field", None)
        format = InputFormat(
            rest.pop("text"), *fields, rest.pop("data_format"), rest.pop("encoding"), reading
        )
        source = rest.pop("source")
        if reading.token_ranges and _is_one_file(source) and not format.holds_text(source):
            raise click.UsageError("--token-ranges needs --text or --sentence-per-line")
        return cls(source, format), rest

    @property
    def treebank_encoding(self) -> str:
        """That of IN if it is a treebank. What is made of raw text is UTF-8."""
        return "utf-8" if self.format.holds_text(self.source) else self.format.encoding

    def sentences(self, model: Model, lexicon: Lexicon | None = None) -> Iterator[Treebank]:
        """The sentences of IN, in chunks. In raw text, the forms of the `lexicon` are not cut apart."""
        reader = model.text_reader(**self.format.reading.keywords, lexicon=lexicon)  # checks the language
        if self.format.holds_text(self.source):
            return (batch() for batch in reader.file_batches(self.source, self.format.encoding))
        return stream_treebank(self.source, self.format.format or model.format_, self.format.encoding)


def _is_one_file(source: str | tuple[str, ...]) -> bool:
    return isinstance(source, str) and not os.path.isdir(source)


text_options = _options.together(
    click.option("--text", is_flag=True, help="Read raw text, with blank lines between paragraphs."),
    click.option("--sentence-per-line", is_flag=True, help="Read raw text, with one sentence a line."),
    click.option("--tokenised", is_flag=True, help="Read a sentence a line, with spaces between tokens."),
    click.option("--keep", metavar="REGEX", multiple=True, help="Read raw text; each match is one token."),
    click.option("--ignore", metavar="REGEX", multiple=True, help="Read raw text; skip matches like spaces."),
    click.option("--token-ranges", is_flag=True, help="Write each token's offsets in the text in MISC."),
    click.option("--force-text", is_flag=True, help="Read raw text, even if it is a table, CoNLL or HTML."),
    click.option("--language", metavar="CODE", help="For a model that does not know its own.  [default: en]"),
)


documents = _options.together(
    click.option(
        "--text-field",
        metavar="NAME",
        help="Read documents, whose texts are in this field of CSV, TSV, Excel, Parquet or JSON.",
    ),
    click.option("--id-field", metavar="NAME", help="The field with each one's id.  [default: its number]"),
    click.option(
        "--to", metavar="FORMAT", help="csv, tsv, xlsx, parquet, jsonl, json, entities or a treebank format."
    ),
)
lexicon = _options.together(
    click.option(
        "--lexicon",
        type=_options.INPUT,
        help="A table of forms with lemmas or tags, which win over the model's.",
    ),
    click.option("--lexicon-encoding", metavar="NAME", help="[default: UTF-8, or else that of --encoding]"),
)
hurry = click.option(
    "--hurry", type=float, metavar="PERCENT", help="Stop early where that changes so few words; 0 never does."
)
retag = click.option(
    "--retag/--keep-tags", default=None, help="Replace the input's tags by the model's own.  [default: keep]"
)
until = _options.together(
    click.option("--until", metavar="STAGE", help="Stop after this stage, such as tokeniser or tagger."),
    click.option("--without", metavar="STAGE", multiple=True, help="Leave out this stage, such as entities."),
)


def with_lexicon(flags: Mapping[str, Any], encoding: str) -> dict[str, Any]:
    """The given flags as options of `predict`, with the lexicon read. `encoding` is the input's."""
    options = _options.given_flags(flags)
    named = options.pop("lexicon_encoding", None)
    if "lexicon" not in options:
        return options
    with encoding_advice("name the file's encoding with --lexicon-encoding"):
        try:
            read = as_lexicon(options["lexicon"], named or "utf-8")
        except RbmfeatError:
            if named or encoding == "utf-8" or options["lexicon"] == "-":
                raise
            read = as_lexicon(options["lexicon"], encoding)
    return options | {"lexicon": read}


def options(what: str = "The file to write.", several: bool = False) -> _options.Decorator:
    """MODEL, IN, -o, the flags that say how to read IN, and those of any search.

    The command's function gets `model`, `given` (an `Input`), `output`, `retag`, `beam`
    and `functions`.
    With `several`, IN is what `_options.corpus` adds, and the output may replace one that is a treebank.
    """

    def rewrites(parameters: Mapping[str, Any]) -> str | None:
        return "source" if several and _is_one_file(parameters["source"]) else None

    one = click.argument("source", metavar="[IN]", type=_options.INPUT, default="-")
    shared = _options.together(
        click.argument("model", type=_options.MODEL),
        _options.corpus if several else one,
        _options.output(f"{what}  [default: standard output]", default="-", rewrites=rewrites, tables=True),
        text_options,
        retag,
        click.option("--beam", type=int, metavar="K", help="The beam's width, if not that of training."),
        _options.code,
        _options.device,
        _options.data_format,
        _options.encoding,
    )

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def with_input(**parameters: Any) -> Any:
            given, others = Input.split(parameters)
            return function(given=given, **others)

        return shared(with_input)

    return decorate
