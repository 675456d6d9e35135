"""How soon one sentence is parsed: by a new process, and by a model that is loaded."""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import parsers
import pipelines
from running import Bench, timed

from rbmfeat import load, read_treebank
from rbmfeat.core.tables import Cell, Table

_STARTS = 9
_WORDS = 20


def _call_milliseconds(parse: Callable[[Any], object], inputs: Sequence[object]) -> float:
    """The median. Each input is parsed once, so its new words are new to the model."""
    times = []
    for one in inputs:
        start = time.perf_counter()
        parse(one)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(bench: Bench) -> Table:
    pipeline, parser = pipelines.english(bench)[0], parsers.model_of(bench, "no flags")
    treebank = read_treebank(bench.treebank("train"))
    treebank = treebank.with_columns({"DEPS": ["_"] * treebank.n_words})
    sentences = [treebank[i : i + 1] for i, sentence in enumerate(treebank) if len(sentence) == _WORDS]
    texts = [sentence[0].text for sentence in sentences]
    first = bench.work / "first.txt"
    first.write_text(texts[0], "utf-8")
    commands = (sys.executable, "-c", "import numpy"), (*bench.rbmfeat, "parse", pipeline, first, "--text")
    rounds = [[1000 * timed(*command).seconds for command in commands] for _ in range(_STARTS)]
    numpy, start = map(statistics.median, zip(*rounds, strict=True))
    parse_text, predict = load(pipeline).parse_text, load(parser).predict
    rows: list[list[Cell]] = [
        ["Python starts and imports NumPy", round(numpy)],
        ["the command starts, parses a sentence and ends", round(start)],
        ["a pipeline's parse_text, a new sentence each time", _call_milliseconds(parse_text, texts)],
        ["the same sentence again and again", _call_milliseconds(parse_text, texts[:1] * len(texts))],
        ["the default parser's predict, a new sentence each time", _call_milliseconds(predict, sentences)],
        ["the same sentence again and again", _call_milliseconds(predict, sentences[:1] * len(texts))],
    ]
    return Table([f"one sentence of {_WORDS} words", "ms"], rows)
