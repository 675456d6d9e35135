"""How soon a model that is loaded parses one sentence. The peer is that of shipped.py."""

import parsers
from running import Bench
from threadpoolctl import threadpool_limits
from timing import call_seconds

from rbmfeat import Treebank, load, read_treebank
from rbmfeat.core.tables import Cell, Table

_WORDS = 20


def sentences(bench: Bench) -> list[Treebank]:
    """The training sentences of 20 words, each as a treebank."""
    treebank = read_treebank(bench.treebank("train"))
    treebank = treebank.with_columns({"DEPS": ["_"] * treebank.n_words})
    return [treebank[i : i + 1] for i, sentence in enumerate(treebank) if len(sentence) == _WORDS]


def measure(bench: Bench) -> Table:
    import spacy

    tagged = sentences(bench)
    texts = [sentence[0].text for sentence in tagged]
    parse_text, predict = load("en").parse_text, load(parsers.model_of(bench, "no flags")).predict
    with threadpool_limits(1):
        times = {
            "en_core_web_sm without ner": call_seconds(spacy.load("en_core_web_sm", exclude=["ner"]), texts),
            "en, parse_text": call_seconds(parse_text, texts),
            "en, the same sentence again and again": call_seconds(parse_text, texts[:1] * len(texts)),
            "no flags, predict from words and tags": call_seconds(predict, tagged),
        }
    peer = times["en_core_web_sm without ner"]
    rows: list[list[Cell]] = [[name, 1000 * own, own / peer] for name, own in times.items()]
    return Table([f"one sentence of {_WORDS} words", "ms", "÷ spaCy's"], rows)
