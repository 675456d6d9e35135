"""The speed of the kernels as each compiler builds them. It needs gcc, clang, setuptools and Cython."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

import parsers
from running import Bench

from rbmfeat.core.tables import Cell, Table

_COMPILERS = ("gcc", "cc", "clang")
_SETTINGS = ("no flags", "network, vectors")
_ROUNDS = 5
_TIMING = """
import pathlib, sys, rbmfeat, running
assert rbmfeat.__file__.startswith(sys.argv[1])
print(running.parsing_seconds(*map(pathlib.Path, sys.argv[2:]), 1, False))
"""


def _built(bench: Bench, compiler: str) -> Path:
    """The folder that holds the package."""
    base = bench.work / f"build-{compiler}"
    command = [sys.executable, "setup.py", "-q", "build", f"--build-base={base}", f"--build-lib={base}/lib"]
    environment = os.environ | {"CC": compiler}
    subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, stdout=sys.stderr, check=True)
    return base / "lib"


def _seconds(bench: Bench, build: Path, setting: str) -> float:
    files = (
        parsers.model_of(bench, setting),
        bench.repeated(10, "dev", "test")[0],
        bench.work / "parsed.conllu",
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(build), str(Path(__file__).parent)])}
    return float(
        subprocess.check_output([sys.executable, "-P", "-c", _TIMING, build, *files], env=environment)
    )


def measure(bench: Bench) -> Table:
    builds = [_built(bench, compiler) for compiler in _COMPILERS]
    rows: list[list[Cell]] = []
    for setting in _SETTINGS:
        rounds = [[_seconds(bench, build, setting) for build in builds] for _ in range(_ROUNDS)]
        gcc, *others = map(statistics.median, zip(*rounds, strict=True))
        rows.append([setting, *(gcc / seconds for seconds in others)])
    return Table(["speed ÷ GCC's", *(f"CC={compiler}" for compiler in _COMPILERS[1:])], rows)
