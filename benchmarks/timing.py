"""Times a model from file to file: python timing.py MODEL SOURCE TARGET THREADS retag|keep

Other builds and earlier releases run this too, so it uses only what every release has.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import rbmfeat


class Seconds(NamedTuple):
    wall: float
    cpu: float


def parsing_time(model: Path, source: Path, target: Path, threads: int, retag: bool) -> Seconds:
    """From file to file, once the model is loaded. A source named *.txt is raw text."""
    warnings.simplefilter("ignore")  # that DEPS no longer matches
    parser = rbmfeat.load(model).set_params(n_jobs=threads)
    wall, cpu = time.perf_counter(), time.process_time()
    if source.suffix == ".txt":
        parser.parse_text_file(source, target)
    else:
        parser.parse_file(source, target, retag=retag)
    return Seconds(time.perf_counter() - wall, time.process_time() - cpu)


if __name__ == "__main__":
    model, source, target, threads, tags = sys.argv[1:]
    print(json.dumps(parsing_time(Path(model), Path(source), Path(target), int(threads), tags == "retag")))
