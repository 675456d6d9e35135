"""Times a model from file to file: python timing.py MODEL SOURCE TARGET THREADS retag|keep
Or for each line of a file, as a text of its own: python timing.py MODEL SOURCE

Other builds and earlier releases run this too, so it uses only what every release has.
"""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import rbmfeat


class Seconds(NamedTuple):
    wall: float
    cpu: float


def parsing_time(model: str, source: Path, target: Path, threads: int, retag: bool) -> Seconds:
    """From file to file, once the model is loaded. A source named *.txt is raw text."""
    warnings.simplefilter("ignore")  # that DEPS no longer matches
    parser = rbmfeat.load(model).set_params(n_jobs=threads)
    wall, cpu = time.perf_counter(), time.process_time()
    if source.suffix == ".txt":
        parser.parse_text_file(source, target)
    else:
        parser.parse_file(source, target, retag=retag)
    return Seconds(time.perf_counter() - wall, time.process_time() - cpu)


def call_seconds(parse: Callable[[Any], object], inputs: Iterable[object]) -> float:
    """The median. Each input is parsed once, so its new words are new to the model."""
    times = []
    for one in inputs:
        start = time.perf_counter()
        parse(one)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    model, source, *others = sys.argv[1:]
    if others:
        target, threads, tags = others
        print(json.dumps(parsing_time(model, Path(source), Path(target), int(threads), tags == "retag")))
    else:
        print(call_seconds(rbmfeat.load(model).parse_text, Path(source).read_text("utf-8").splitlines()))
