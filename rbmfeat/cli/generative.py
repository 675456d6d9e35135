"""The commands of the generative parsers: kbest, score, sample and latents."""

import itertools
import json
import math
from collections.abc import Callable
from typing import Any

import click

from rbmfeat.cli import _options, _parsing
from rbmfeat.cli._options import Reader
from rbmfeat.core.files import BINARY_TABLES, TABLE_EXTENSIONS, extension, named_table, write_text
from rbmfeat.core.tables import SEPARATORS, Cell, Formatted, Table, delimited
from rbmfeat.parser.generative import GenerativeParser, Parse, Surprisal
from rbmfeat.parser.generative.decoding import ranked_treebank
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.treebank import treebank_writer
from rbmfeat.parser.treebank.files import encoding_for, format_for
from rbmfeat.parser.treebank.formats.frames import of_table
from rbmfeat.parser.treebank.formats.tables import GrowingTable

_step = click.option(
    "--step",
    type=click.Choice(["shift", "next"], case_sensitive=False),
    default="shift",
    show_default=True,
    help="The Shift that generates a word, or the step after. A feed-forward ISBN sees the word only then.",
)


@click.command()
@_parsing.options()
@_options.threads(1)
@_options.keep_deps
@click.option("-k", default=10, show_default=True, help="The most trees for a sentence.")
def kbest(
    functions: Functions, model: str, given: _parsing.Input, output: str, threads: int, k: int, **search: Any
) -> None:
    """Write each sentence of IN with its K likeliest trees under a generative MODEL.

    Comments give a tree's rank, its probability given the sentence, and the natural log of the probability
    of the sentence and the tree together. The rank is also added to sent_id, which must not repeat.
    """
    parser = GenerativeParser.load(model, functions).set_params(n_jobs=threads)
    numbers = itertools.count(1)
    with treebank_writer(output, encoding_for(output, given.treebank_encoding)) as write:

        def deliver(parses: list[Parse]) -> None:
            write(ranked_treebank(parses, next(numbers)))

        parser.k_best_stream(given.sentences(parser), deliver, k, **search)


@click.command()
@_parsing.options()
@_options.threads(1)
@click.option("--json", "as_json", is_flag=True, help="Write one JSON object a sentence.")
def score(
    functions: Functions,
    model: str,
    given: _parsing.Input,
    output: str,
    threads: int,
    as_json: bool,
    **search: Any,
) -> None:
    """Give each word's surprisal, in bits, and each sentence's log-probability under a generative MODEL.

    The table has a row per word and one for the end, </s>. Its last column is the natural log of the
    probability of the sentence so far. Given tags are scored along with their words, unless --retag.
    """
    kind = "jsonl" if as_json else named_table(output, TABLE_EXTENSIONS) or "tsv"
    if as_json and extension(output) == "json":
        kind = "json"
    parser = GenerativeParser.load(model, functions).set_params(n_jobs=threads)
    numbers = itertools.count(1)
    header = ["sentence", "word", "form", "surprisal", "log_probability"]
    binary = GrowingTable(kind) if kind in BINARY_TABLES else None
    with _options.table_writer(output, kind) as write:

        def deliver(scored: Surprisal) -> None:
            if kind in SEPARATORS:
                write(delimited(_surprisal_rows(next(numbers), scored), SEPARATORS[kind]))
            elif binary:
                binary.rows(of_table(Table(header, _surprisal_rows(next(numbers), scored, float))))
            else:
                write(_surprisal_line(next(numbers), scored))

        if kind in SEPARATORS:
            write(delimited([header], SEPARATORS[kind]))
        parser.surprisal_stream(given.sentences(parser), deliver, **search)
        if binary:
            if next(numbers) == 1:
                binary.rows(of_table(Table(header, [])))
            for piece in binary.footer():
                write(piece)


def _surprisal_rows(
    number: int, scored: Surprisal, figure: Callable[[str], Cell] = Formatted
) -> list[list[Cell]]:
    forms = [*(token.form for token in scored.sentence), "</s>"]
    rows: list[list[Cell]] = []
    log_probability = 0.0
    for position, (form, bits) in enumerate(zip(forms, [*scored.words, scored.end], strict=True), 1):
        log_probability -= bits * math.log(2)
        rows.append([number, position, form, figure(f"{bits:.3f}"), figure(f"{log_probability:.3f}")])
    return rows


def _surprisal_line(number: int, scored: Surprisal) -> str:
    content = {
        "sentence": number,
        "log_probability": scored.log_probability,
        "forms": [token.form for token in scored.sentence],
        "surprisals": scored.words,
        "end_surprisal": scored.end,
    }
    return json.dumps(content, ensure_ascii=False) + "\n"


@click.command()
@click.argument("model", type=_options.MODEL)
@_options.output("The file to write.  [default: standard output]", default="-", tables=True)
@click.option("-n", "--number", default=10, show_default=True, help="How many sentences to draw.")
@click.option("--max-words", default=100, show_default=True, help="A longer sentence is drawn again.")
@click.option("--trees", is_flag=True, help="Write a treebank, with tags and trees.")
@_options.seed
@_options.code
def sample(functions: Functions, model: str, output: str, number: int, trees: bool, **how: int) -> None:
    """Draw sentences from a generative MODEL, one a line."""
    drawn = GenerativeParser.load(model, functions).sample(number, **how)
    if trees or format_for(output, None):
        drawn.write(output)
    else:
        write_text(output, "".join(" ".join(token.form for token in sentence) + "\n" for sentence in drawn))


@click.group()
def latents() -> None:
    """Export and analyse the latent units of generative parsers."""


@latents.command()
@click.argument("model", type=_options.MODEL)
@click.argument("treebank", type=_options.INPUT)
@_options.output("The vector file to write.")
@_step
@click.option(
    "--min-count", default=5, show_default=True, help="Rarer words share the unknown word's vector."
)
@_options.reader
@_options.code
def export(functions: Functions, model: str, treebank: str, output: str, read: Reader, **how: Any) -> None:
    """Write word vectors, for `rbmfeat train --vectors`: each word's mean latents over TREEBANK."""
    parser = GenerativeParser.load(model, functions)
    parser.word_vectors(read.treebank(treebank, parser.format_), **how).save(output)


@latents.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True, type=_options.MODEL)
@click.argument("treebank", type=_options.INPUT)
@click.option(
    "--nltk-data",
    type=click.Path(exists=True, file_okay=False),
    help="NLTK's data folder, with the corpora wordnet and wordnet_ic.",
)
@_step
@click.option("--clusters", default=50, show_default=True, help="Clusters for k-means.")
@click.option("--runs", default=10, show_default=True, help="Runs of k-means to average.")
@_options.seed
@_options.as_json
@_options.reader
@_options.code
def clusters(
    models: tuple[str, ...], treebank: str, step: str, as_json: bool, read: Reader, **how: Any
) -> None:
    """Cluster the uses of verbs in TREEBANK by each MODEL's latents, and score the clusters with WordNet."""
    from rbmfeat.parser.generative.verb_clusters import clusters_table, score_verb_clusters

    functions = how.pop("functions")
    parsers = {model: GenerativeParser.load(model, functions) for model in models}
    sentences = read.treebank(treebank, parsers[models[0]].format_)
    latents = {model: parser.latents(sentences, step) for model, parser in parsers.items()}
    scores = score_verb_clusters(sentences, latents, **how)
    _options.show(as_json, {name: row._asdict() for name, row in scores.items()}, clusters_table(scores))
