"""Runs the examples of a page of the manual, in order, in the current folder.

Three kinds of fenced block count:

- `console`: each command after "$ " must print the lines below it, if there are any. It must succeed, unless
  they start with "Error:".
- `pycon`: a doctest. `python`: a script that must run.
- Any block whose first line is a comment with a file's name, such as "# mine.feat", is written to that file.

Training rounds differently on another processor, which may turn a few close decisions. So a shown decimal
may be a little off. Odds (any number of three digits) may differ, and so may counts and speeds by a score.
"""

import contextlib
import doctest
import io
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"(?:#|<!--) ([\w-]+\.\w+)(?: -->)?\n")
_DECIMAL = re.compile(r"[-+]?\d+\.\d+")
_INEXACT = re.compile(r"[-+]?\d+\.\d+|^\d{3}$")
_NUMBER = re.compile(r"[-+]?\d[\d,.]*")
_SCORE = re.compile(r"[1-9]\d\d?\.\d\d")
# Without AVX2, in the kernels, BLAS and NumPy, scores moved by up to 1.2 points and probabilities by 0.01.
SCORE_TOLERANCE = 2  # three of the sample's 152 held-out words
DECIMAL_TOLERANCE = 0.03  # or this share of a number above 1


class Example(NamedTuple):
    code: str
    shown: str
    printed: str


def agrees(shown, printed):
    """Whether the output is as shown, apart from spacing and what rounding can change."""
    shown_lines, printed_lines = (
        [line.split() for line in text.strip().split("\n")] for text in (shown, printed)
    )
    return len(shown_lines) == len(printed_lines) and all(map(_line_agrees, shown_lines, printed_lines))


def _line_agrees(shown, printed):
    if len(shown) != len(printed):
        return False
    is_of_results = any(map(_SCORE.fullmatch, shown))
    free = _NUMBER if is_of_results else _INEXACT
    for expected, found in zip(shown, printed, strict=True):
        if free.sub("0", expected) != free.sub("0", found):
            return False
    expected, found = ([float(x) for x in _DECIMAL.findall(" ".join(line))] for line in (shown, printed))
    if is_of_results:
        return found == pytest.approx(expected, abs=SCORE_TOLERANCE)
    return found == pytest.approx(expected, abs=DECIMAL_TOLERANCE, rel=DECIMAL_TOLERANCE)


def examples(page, run):
    """Yields each example with what it printed. `run` is the fixture that runs an rbmfeat command."""
    names = {"__name__": "__main__"}
    for language, block in _BLOCK.findall(page.read_text("utf-8")):
        if named := _FILE_NAME.match(block):
            Path(named[1]).write_text(block, "utf-8")
        elif language == "console":
            for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, _, shown = entry.partition("\n")
                yield Example(command, shown, _output_of_command(command, run, shown.startswith("Error:")))
        elif language == "pycon":
            for example in doctest.DocTestParser().get_examples(block):
                yield Example(example.source, example.want, _output_of_code(example.source, "single", names))
        elif language == "python":
            yield Example(block, "", _output_of_code(block, "exec", names))


def _output_of_command(command, run, fails):
    """Standard output of a shell's pipeline. rbmfeat's parts run in this process, to save their start."""
    piped = ""
    for part in command.split(" | "):
        program, *arguments = shlex.split(part, comments=True)
        if program == "rbmfeat" and fails:
            piped = run(*arguments, input=piped, status=1).stderr
        elif program == "rbmfeat":
            piped = run(*arguments, input=piped).stdout
        else:
            piped = subprocess.check_output(part, shell=True, input=piped, encoding="utf-8")
    return piped


def _output_of_code(source, mode, names):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(source, "<the manual>", mode), names)
    return printed.getvalue()
