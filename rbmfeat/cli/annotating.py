"""The commands for those who build a treebank: audit and select."""

from typing import Any

import click

import rbmfeat
from rbmfeat.annotators.selecting import select_from_stream
from rbmfeat.cli import _options, _parsing
from rbmfeat.cli._options import Reader
from rbmfeat.core.files import write_text
from rbmfeat.parser.model import load
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.treebank import concatenate, read_treebank
from rbmfeat.parser.treebank.files import encoding_for


@click.command()
@click.argument("treebanks", metavar="TREEBANK...", type=_options.INPUT, nargs=-1, required=True)
@_options.as_json
@click.option("--report", type=_options.Output(), help="Also write an HTML page, with both trees drawn.")
@click.option(
    "--trees", type=click.IntRange(0, 10_000), default=200, show_default=True, help="How many the page draws."
)
@click.option("--min-odds", default=2.0, show_default=True, help="Leave out suggestions with lower odds.")
@click.option("--no-tags", "tags", flag_value=False, default=True, help="Check heads and labels only.")
@click.option("--folds", default=5, show_default=True, help="Each is judged by models of the others.")
@click.option("--skip-invalid", is_flag=True, help="Skip and count sentences whose heads form no tree.")
@_options.threads(-1, "n_jobs")
@_options.seed
@_options.reader
def audit(
    treebanks: tuple[str, ...], as_json: bool, report: str | None, trees: int, read: Reader, **how: Any
) -> None:
    """List the heads, labels and tags in TREEBANK that look like mistakes, the likeliest first."""
    from rbmfeat.pictures.reports import audit_report, suspects_table

    treebank = concatenate([read.treebank(path) for path in treebanks])
    suspects = rbmfeat.audit(treebank, verbose=_options.verbose(), **how)
    if report:
        write_text(report, audit_report(treebank, suspects, trees))
    _options.show(as_json, [suspect._asdict() for suspect in suspects], suspects_table(treebank, suspects))


@click.command()
@_parsing.options("The treebank to write.")
@_options.threads(1)
@click.option("-n", "--number", default=50, show_default=True, help="How many sentences.")
@click.option(
    "--exclude",
    type=_options.INPUT,
    multiple=True,
    help="A treebank whose sentences are not to be chosen; may be repeated.",
)
@_parsing.lexicon
@_options.keep_deps
def select(
    functions: Functions,
    model: str,
    given: _parsing.Input,
    output: str,
    number: int,
    exclude: tuple[str, ...],
    threads: int,
    **flags: Any,
) -> None:
    """Parse IN with MODEL, and print the sentences most worth correcting.

    The most doubtful sentence comes first. In MISC, each doubtful arc has Doubtful=Yes.
    """
    encoding = encoding_for(output, given.treebank_encoding)
    loaded = load(model, functions).set_params(n_jobs=threads)
    known = [
        read_treebank(path, given.format.format or loaded.format_, given.treebank_encoding)
        for path in exclude
    ]
    options = _parsing.with_lexicon(flags, given.format.encoding)
    sentences = given.sentences(loaded, options.get("lexicon"))
    chosen = select_from_stream(loaded, sentences, number, concatenate(known) if known else None, **options)
    chosen.write(output, encoding)
