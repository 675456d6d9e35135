"""How soon a model that is loaded parses one sentence. The peer is that of shipped.py."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import parsers
from running import Bench
from threadpoolctl import threadpool_limits

from rbmfeat import load, read_treebank
from rbmfeat.core.tables import Cell, Table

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
    import spacy

    treebank = read_treebank(bench.treebank("train"))
    treebank = treebank.with_columns({"DEPS": ["_"] * treebank.n_words})
    sentences = [treebank[i : i + 1] for i, sentence in enumerate(treebank) if len(sentence) == _WORDS]
    texts = [sentence[0].text for sentence in sentences]
    parse_text, predict = load("en").parse_text, load(parsers.model_of(bench, "no flags")).predict
    with threadpool_limits(1):
        times = {
            "en_core_web_sm without ner": _call_milliseconds(
                spacy.load("en_core_web_sm", exclude=["ner"]), texts
            ),
            "en, parse_text": _call_milliseconds(parse_text, texts),
            "en, the same sentence again and again": _call_milliseconds(parse_text, texts[:1] * len(texts)),
            "no flags, predict from words and tags": _call_milliseconds(predict, sentences),
        }
    peer = times["en_core_web_sm without ner"]
    rows: list[list[Cell]] = [[name, own, own / peer] for name, own in times.items()]
    return Table([f"one sentence of {_WORDS} words", "ms", "÷ spaCy's"], rows)
