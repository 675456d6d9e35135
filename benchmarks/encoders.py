"""Pipelines on a pretrained encoder, and the students distilled from one. It needs the `encoder` extra."""

import os
import statistics
import time
from pathlib import Path

import front
import peers
import pipelines
from running import ENGLISH, Bench, Cost, isolated, timed

from rbmfeat import PretrainedEncoder, load, read_treebank
from rbmfeat.core.tables import Cell, Table

_ENCODERS = {ENGLISH: "FacebookAI/roberta-base", "el_gdt": "FacebookAI/xlm-roberta-base"}
_STUDENT_WORDS = (1_000_000,)
_ROUNDS = 3
_PEER, _BARE = "UDPipe 1", "RoBERTa's vectors alone"


def teacher(bench: Bench, language: str = ENGLISH) -> tuple[Path, Cost]:
    os.environ["RBMFEAT_CACHE"] = str(bench.work / "cache")  # so that the cost includes encoding
    flags = ("--pipeline", "--encoder", _ENCODERS[language])
    return bench.trained(f"{language}-encoder", *flags, language=language)


def student(bench: Bench, words: int) -> tuple[Path, Cost]:
    path = bench.work / f"student-{words}.model"
    inputs = (teacher(bench)[0], bench.treebank("train"), *bench.texts())
    command = (
        *bench.rbmfeat,
        "distil",
        *inputs,
        "-o",
        path,
        "--words",
        words,
        "--vectors",
        bench.vectors()[0],
    )
    return path, Cost(*bench.kept(f"train-{path.stem}", lambda: timed(*command)))


def english_models(bench: Bench) -> dict[str, tuple[Path, Cost]]:
    students = {f"student, {words // 10**6}M words": student(bench, words) for words in _STUDENT_WORDS}
    return {"no encoder": pipelines.english(bench), **students, "RoBERTa": teacher(bench)}


def _las_from_text(bench: Bench, model: Path, language: str, beam: int | None = None) -> float:
    flags = ["--beam", beam] if beam else []
    return bench.kept(
        f"text-{model.stem}-{beam}", lambda: pipelines.official_scores(bench, model, language, *flags)[-1]
    )


def accuracy(bench: Bench) -> Table:
    def row(name: str, model: Path, cost: Cost, language: str) -> list[Cell]:
        from_words = [bench.las(model, part, language) for part in ("dev", "test")]
        from_text = _las_from_text(bench, model, language)
        size = round(model.stat().st_size / 1e6)
        return [name, *from_words, from_text, round(cost.cpu_seconds / 60), round(cost.megabytes), size]

    rows = [row(f"English, {name}", *trained, ENGLISH) for name, trained in english_models(bench).items()]
    rows.append(row("Greek, XLM-RoBERTa", *teacher(bench, "el_gdt"), "el_gdt"))
    return Table(["pipeline", "dev LAS", "test LAS", "from text", "CPU min", "peak MB", "file MB"], rows)


def _encoding_speed(name: str, treebank: Path) -> float:
    """Words a second of the encoder alone, once loaded, on one thread."""
    encoder, words = PretrainedEncoder(name).pinned(), read_treebank(treebank)
    forms = words.column("FORM").values()
    encoder.encode(forms[: words.starts[1]], words.starts[:2])
    start = time.perf_counter()
    encoder.encode(forms, words.starts)
    return words.n_words / (time.perf_counter() - start)


def _parsing_speed(model: Path, beam: int | None, text: Path, words: int) -> float:
    """Words a second from raw text, file to file, on one thread."""
    pipeline = load(model)
    pipeline.parse_text("This loads an encoder.")
    start = time.perf_counter()
    pipeline.parse_text_file(text, text.with_suffix(".parsed"), beam=beam)
    return words / (time.perf_counter() - start)


def speed(bench: Bench) -> Table:
    """Every English pipeline from raw text, beside UDPipe 1. Also draws speed.svg in the work folder."""
    models = {name: model for name, (model, _) in english_models(bench).items()}
    student_name = f"student, {max(_STUDENT_WORDS) // 10**6}M words"
    runs: dict[str, tuple[Path, int | None]] = {
        "--fast": (bench.trained("pipeline-fast", "--pipeline", "--fast")[0], None),
        "no encoder": (models["no encoder"], None),
        "no encoder, beam 8": (models["no encoder"], 8),
        student_name: (models[student_name], None),
        "student, beam 8": (models[student_name], 8),
        "RoBERTa": (models["RoBERTa"], None),
    }

    def one_round() -> dict[str, float]:
        found = {_PEER: peers.udpipe_speed(bench, from_text=True)}
        for name, (model, beam) in runs.items():
            text = bench.text(1, "test") if name == "RoBERTa" else bench.text(1, "train", "dev", "test")
            found[name] = isolated(_parsing_speed, model, beam, *text)
        return found | {_BARE: isolated(_encoding_speed, _ENCODERS[ENGLISH], bench.treebank("test"))}

    rounds = [one_round() for _ in range(_ROUNDS)]
    speeds = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
    scores = {name: _las_from_text(bench, model, ENGLISH, beam) for name, (model, beam) in runs.items()}
    scores[_PEER] = pipelines.PUBLISHED["English"][0][-1]
    points = {name: (speeds[name] / speeds[_PEER], las) for name, las in scores.items()}
    front.draw(points, "UDPipe 1's pipeline", "test LAS from raw text", bench.work / "speed.svg")
    rows: list[list[Cell]] = [
        [name, scores.get(name), int(round(words, -2)), words / speeds[_PEER]]
        for name, words in speeds.items()
    ]
    return Table(["from raw text", "test LAS", "words/s", "× UDPipe"], rows)
