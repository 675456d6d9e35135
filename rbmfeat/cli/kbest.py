"""rbmfeat kbest"""

from typing import Any

import click

from rbmfeat.cli import _generative
from rbmfeat.parser.generative import Parse
from rbmfeat.parser.treebank import treebank_from_string, treebank_writer


@click.command()
@_generative.search_options
@click.option("-k", default=10, show_default=True, help="The most trees for a sentence.")
def command(
    model: str, output: str, retag: bool, beam: int | None, threads: int, k: int, **source: Any
) -> None:
    """Write each sentence of IN with its K likeliest trees under a generative MODEL.

    Comments give a tree's rank, its probability given the sentence, and the natural log of the probability
    of the sentence and the tree together.
    """
    parser = _generative.load(model, output).set_params(n_jobs=threads)
    raw = source["text"] or source["sentence_per_line"]
    with treebank_writer(output, "utf-8" if raw else source["encoding"]) as write:

        def deliver(parses: list[Parse]) -> None:
            text = "".join(_commented(rank, parse) for rank, parse in enumerate(parses, 1))
            write(treebank_from_string(text, parses[0].sentence.treebank.format, source["source"]))

        parser.k_best_stream(_generative.sentences(parser, **source), deliver, k, beam=beam, retag=retag)


def _commented(rank: int, parse: Parse) -> str:
    return (
        f"# rank = {rank}\n# probability = {parse.probability:.6g}\n"
        f"# log_probability = {parse.log_probability:.3f}\n{parse.sentence}"
    )
