"""What setup.py does to Cython's C, and the tests that are run on each wheel."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]

KERNEL = """
cdef double helper(double x) noexcept nogil:
    return x * x

cdef class Table:
    def plain(self):
        return 1

    def looping(self, int n):
        cdef double total = 0
        if n < 0:
            raise ValueError(n)
        for i in range(n):
            total += helper(i)
        return total

def waiting(int n):
    while n > 1:
        n //= 2
    return n

def releasing(double x):
    with nogil:
        x = helper(x)
    return x
"""


def test_only_code_that_cannot_be_hot_is_left_unoptimised(tmp_path):
    (tmp_path / "toy.pyx").write_text(KERNEL)
    subprocess.run([sys.executable, "-m", "cython", "-3", "toy.pyx"], cwd=tmp_path, check=True)
    code = (tmp_path / "toy.c").read_text("utf-8")
    marked = runpy.run_path(str(ROOT / "setup.py"))["with_glue_marked"](code)

    def glue(prefix):
        return set(re.findall(rf"^GLUE +static [^(]*\b{prefix}\w*?([a-z]+)\(", marked, re.MULTILINE))

    assert glue("__pyx_pw_") >= {"plain", "looping", "waiting", "releasing"}
    assert glue("__pyx_pf_") & {"plain", "looping", "waiting", "releasing"} == {"plain"}
    assert not glue("__pyx_f_") and marked.split("\n")[0] == code.split("\n")[0]


def test_the_tests_of_a_wheel_need_nothing_outside_their_sources(tmp_path):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["cibuildwheel"]
    folder = tmp_path / "wheel"
    folder.mkdir()
    for name in settings["test-sources"]:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, folder / name)
    environment = {name: value for name, value in os.environ.items() if name != "RBMFEAT_SHARED"}
    _, *arguments = shlex.split(settings["test-command"])
    command = [sys.executable, *arguments, "-q", "--setup-only"]  # the tests themselves are in this suite
    done = subprocess.run(
        command, cwd=folder, env=environment | {"CI": "true"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:]
