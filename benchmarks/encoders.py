"""Pipelines on a pretrained encoder. It needs the `encoder` extra."""

import os
import time
from pathlib import Path

import pipelines
from running import ENGLISH, Bench, Cost, isolated

from rbmfeat import load, read_treebank
from rbmfeat.core.tables import Cell, Table

_ENCODERS = {ENGLISH: "FacebookAI/roberta-base", "el_gdt": "FacebookAI/xlm-roberta-base"}


def teacher(bench: Bench, language: str = ENGLISH) -> tuple[Path, Cost]:
    os.environ["RBMFEAT_CACHE"] = str(bench.work / "cache")  # so that the cost includes encoding
    flags = ("--pipeline", "--encoder", _ENCODERS[language])
    return bench.trained(f"{language}-encoder", *flags, language=language)


def _las_from_text(bench: Bench, model: Path, language: str) -> float:
    return bench.kept(f"text-{model.stem}", lambda: pipelines.official_scores(bench, model, language)[-1])


def accuracy(bench: Bench) -> Table:
    def row(name: str, model: Path, cost: Cost, language: str) -> list[Cell]:
        from_words = [bench.las(model, part, language) for part in ("dev", "test")]
        from_text = _las_from_text(bench, model, language)
        size = round(model.stat().st_size / 1e6)
        return [name, *from_words, from_text, round(cost.cpu_seconds / 60), round(cost.megabytes), size]

    names = {ENGLISH: "English, RoBERTa", "el_gdt": "Greek, XLM-RoBERTa"}
    rows = [row(name, *teacher(bench, language), language) for language, name in names.items()]
    return Table(["pipeline", "dev LAS", "test LAS", "from text", "CPU min", "peak MB", "file MB"], rows)


def _labelling(model: Path, dev: Path, in_8_bits: bool) -> tuple[float, float]:
    """LAS from bare words, and words a CPU second, once the encoder is loaded."""
    pipeline, gold = load(model), read_treebank(dev)
    if in_8_bits:
        pipeline.sources_.encoder.prefer_speed()
    pipeline.parse_text("This loads the encoder.")
    start = time.process_time()
    return 100 * pipeline.score(gold, given="words"), gold.n_words / (time.process_time() - start)


def speed(bench: Bench) -> Table:
    """The English teacher as it was trained, and as `distil` runs it."""
    rows: list[list[Cell]] = []
    for name, in_8_bits in ("as trained", False), ("in 8 bits", True):
        las, words = isolated(_labelling, teacher(bench)[0], bench.treebank("dev"), in_8_bits)
        rows.append([name, las, int(round(words, -1))])
    return Table(["the RoBERTa pipeline", "dev LAS", "words/s"], rows)
