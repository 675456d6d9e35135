"""How well `rbmfeat parse` uses two cores, and how much of its work no number of cores can share."""

import resource
import shlex
import statistics
import time
from concurrent.futures import Executor
from pathlib import Path

import pipelines
from new_text import new_text
from running import Bench, isolated, timed

from rbmfeat import load
from rbmfeat.core.tables import Cell, Formatted, Table
from rbmfeat.parser.model.spreading import ModelProcesses
from rbmfeat.shipped import of_language

_ROUNDS = 5
_WORDS = 5_000_000
_WORDS_FOR_SHARE = 2_000_000


class _Delegating(ModelProcesses):
    """Takes no call itself, so that the first process does only what no other can."""

    def _offer(self, executor: Executor) -> None:
        if executor is not self._here:
            super()._offer(executor)


def _serial_share(model: Path, source: Path, target: Path) -> float:
    """The first process's share of the CPU time, once it has loaded the model."""
    loaded = load(model)
    with _Delegating(2, model, ()) as processes:
        processes.start(1)
        start = time.process_time()
        loaded.parse_text_file(source, target, processes=processes)
        own = time.process_time() - start
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    return own / (own + workers.ru_utime + workers.ru_stime)


def _halves(source: Path) -> list[Path]:
    text = source.read_text("utf-8")
    middle = text.index("\n\n", len(text) // 2) + 2
    halves = [source.with_stem(f"{source.stem}-{half}") for half in "ab"]
    for path, half in zip(halves, (text[:middle], text[middle:]), strict=True):
        path.write_text(half, "utf-8")
    return halves


def measure(bench: Bench) -> Table:
    """From the command's start to its end. The machine must have two cores, or be limited to two."""
    source, words = new_text(bench, _WORDS)
    halves, target = _halves(source), bench.work / "parsed.conllu"
    rows: list[list[Cell]] = []
    for name, model in {"--pipeline --fast": pipelines.fast(bench), "en": of_language("en")}.items():
        parse = [*bench.rbmfeat, "parse", str(model)]
        first, second = (shlex.join([*parse, str(half), "--threads", "1"]) for half in halves)
        commands = {"whole": [*parse, source], "halves": ["sh", "-c", f"{first} & {second} && wait $!"]}
        rounds = []
        for number in range(_ROUNDS):
            order = sorted(commands, reverse=number % 2 == 1)
            rounds.append({kind: timed(*commands[kind]).seconds for kind in order})
        speed = words / statistics.median(seconds["whole"] for seconds in rounds)
        ratio = statistics.median(seconds["halves"] / seconds["whole"] for seconds in rounds)
        share = isolated(_serial_share, model, new_text(bench, _WORDS_FOR_SHARE)[0], target)
        rows.append([name, int(round(speed, -3)), ratio, Formatted(f"{share:.1%}")])
    return Table(["on two cores", "words/s", "÷ two commands on a half each", "serial share"], rows)
