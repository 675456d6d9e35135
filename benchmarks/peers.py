"""Other parsers, run on the same files."""

import time
from pathlib import Path

from new_text import new_text, tagged_text
from running import Bench, isolated, timed

from rbmfeat import evaluate

_UDPIPE_WORDS = 25_000  # it is slow, and remembers no word


def _train_udpipe(treebank: Path, model: Path) -> None:
    """One pass over a small treebank. The networks have their default sizes, and only those matter."""
    from ufal import udpipe

    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(treebank.read_text("utf-8"))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    stages = "epochs=1", "iterations=1", "iterations=1"  # of the tokeniser, the tagger and the parser
    model.write_bytes(udpipe.Trainer.train("morphodita_parsito", sentences, udpipe.Sentences(), *stages))


def _udpipe_seconds(model: Path, source: Path, target: Path, from_text: bool) -> float:
    from ufal import udpipe

    loaded = udpipe.Model.load(str(model))
    reader, tagger = ("tokenize", udpipe.Pipeline.DEFAULT) if from_text else ("conllu", udpipe.Pipeline.NONE)
    pipeline = udpipe.Pipeline(loaded, reader, tagger, "beam_search=1", "conllu")
    start = time.perf_counter()
    target.write_text(pipeline.process(source.read_text("utf-8")), "utf-8")
    return time.perf_counter() - start


def udpipe_speed(bench: Bench, from_text: bool = False) -> float:
    """Words a second of UDPipe 1's greedy parser, or of its whole pipeline, from file to file once loaded."""
    model = bench.work / "udpipe.model"
    bench.kept("train-udpipe", lambda: isolated(_train_udpipe, bench.treebank("dev"), model))
    source, words = new_text(bench, _UDPIPE_WORDS)
    source = source if from_text else tagged_text(bench, _UDPIPE_WORDS)
    return words / isolated(_udpipe_seconds, model, source, bench.work / "parsed.conllu", from_text)


def maltparser(bench: Bench, jar: Path) -> tuple[float, float]:
    """Test LAS and words a second of MaltParser with liblinear, less the time that it takes to start."""
    command = ("java", "-Xmx8g", "-jar", jar, "-w", bench.work, "-c", "malt", "-if", "conllu")
    learning = ("-m", "learn", "-l", "liblinear", "-grl", "root", "-i", bench.treebank("train"))
    bench.kept("train-maltparser", lambda: timed(*command, *learning))
    parsed = bench.work / "parsed.conllu"
    (large, many), (small, few) = bench.repeated(11, "test"), bench.repeated(1, "test")
    slow, quick = (
        timed(*command, "-m", "parse", "-i", path, "-o", parsed).seconds for path in (large, small)
    )
    return evaluate(small, parsed).las, (many - few) / (slow - quick)
