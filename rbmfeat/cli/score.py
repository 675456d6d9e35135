"""rbmfeat score"""

import itertools
import json
import math
from typing import Any

import click

from rbmfeat.cli import _parsing
from rbmfeat.core.files import write_atomically
from rbmfeat.core.tables import Cell, Formatted, delimited
from rbmfeat.parser.generative import GenerativeParser, Surprisal
from rbmfeat.parser.sources import Functions

_HEADER = ["sentence", "word", "form", "surprisal", "log_probability"]


@click.command()
@_parsing.options()
@click.option("--json", "as_json", is_flag=True, help="Write one JSON object a sentence.")
def command(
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
    parser = GenerativeParser.load(model, functions).set_params(n_jobs=threads)
    numbers = itertools.count(1)
    lines_of = _object if as_json else _rows
    with write_atomically(output) as stream:

        def write(scored: Surprisal) -> None:
            stream.write(lines_of(next(numbers), scored).encode())

        if not as_json:
            stream.write(delimited([_HEADER], "\t").encode())
        parser.surprisal_stream(given.sentences(parser), write, **search)


def _rows(number: int, scored: Surprisal) -> str:
    forms = [*(token.form for token in scored.sentence), "</s>"]
    rows: list[list[Cell]] = []
    log_probability = 0.0
    for position, (form, bits) in enumerate(zip(forms, [*scored.words, scored.end], strict=True), 1):
        log_probability -= bits * math.log(2)
        rows.append([number, position, form, Formatted(f"{bits:.3f}"), Formatted(f"{log_probability:.3f}")])
    return delimited(rows, "\t")


def _object(number: int, scored: Surprisal) -> str:
    content = {
        "sentence": number,
        "log_probability": scored.log_probability,
        "forms": [token.form for token in scored.sentence],
        "surprisals": scored.words,
        "end_surprisal": scored.end,
    }
    return json.dumps(content, ensure_ascii=False) + "\n"
