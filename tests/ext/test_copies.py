"""Other processors' and compilers' copies of the loops over bytes, by way of copies.c.

ARM's run under qemu. MSVC's branches are compiled by clang in its mode, as MSVC itself is not at hand.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rbmfeat.ext.common.cpu import BYTE_LOOPS

PROGRAM = Path(__file__).with_name("copies.c")
EXT = Path(__file__).parents[2] / "ext"
FLAGS = ["-fwrapv", "-ffp-contract=off", "-fno-math-errno", f"-I{EXT}"]
ARM_GCC = ["aarch64-linux-gnu-gcc", "-static"]
ARM_CLANG = ["clang", "--target=aarch64-linux-gnu", "-march=armv8.2-a+dotprod", "-static"]  # as on a Mac
# MSVC takes every instruction unasked, and defines neither __GNUC__ nor __clang__.
AS_MSVC = ["clang", "-U__clang__", "-mavx2", "-mxsave", "-mavxvnni", "-mavx512bw", "-mavx512vnni"]
# All that our headers need of Windows' own.
LIBRARY = """
#include <stddef.h>
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
int abs(int), memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
char *getenv(const char *);
float copysignf(float, float), fabsf(float), sqrtf(float);
long lrintf(float);
"""

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() != "x86_64" or not EXT.is_dir(),
    reason="needs the sources, on Linux for x86-64",
)


def need(*programs):
    for program in programs:
        if not (shutil.which(program) or os.path.isfile(program)):
            assert not os.environ.get("RBMFEAT_ALL_COMPILERS"), f"{program} is missing"
            pytest.skip(f"needs {program}")


def built(folder, *compiler, level="-O3"):
    need(compiler[0])
    subprocess.run([*compiler, level, *FLAGS, PROGRAM, "-lm", "-o", folder / "copies"], check=True)
    return folder / "copies"


def output(*command, loops=""):
    environment = os.environ | {"RBMFEAT_LOOPS": loops}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def checksum(tmp_path_factory):
    """That of the plain copy, which test_quantised.py compares with NumPy."""
    program = built(tmp_path_factory.mktemp("native"), "gcc", level="-O1")
    name, plain = output(program, loops="plain").split()
    assert name == "plain"
    assert output(program, loops=os.environ.get("RBMFEAT_LOOPS", "")).split() == [BYTE_LOOPS, plain]
    for limit in "avx2", "avx-vnni":  # which are narrower than this processor's own, if it has AVX-512
        assert output(program, loops=limit).split()[1] == plain
    return plain


@pytest.mark.skipif(BYTE_LOOPS == "plain", reason="needs AVX2")
@pytest.mark.parametrize(("loops", "name"), [("AVX_VNNI_LOOPS", "avx-vnni"), ("AVX512_LOOPS", "avx512-vnni")])
def test_the_wider_copies_emulated(tmp_path, checksum, loops, name):
    need("/usr/include/simde/x86/avx512.h")
    program = built(tmp_path, "gcc", f"-DEMULATED={loops}", "-mavx2", "-Wno-psabi", level="-O1")
    assert output(program).split() == [name, checksum]


@pytest.mark.parametrize("compiler", [ARM_GCC, ARM_CLANG], ids=["gcc", "clang"])
def test_arm_gives_the_same_bits_in_far_fewer_instructions(tmp_path, checksum, compiler):
    need("qemu-aarch64", ARM_GCC[0])
    program = built(tmp_path, *compiler)
    assert output("qemu-aarch64", program).split() == ["neon", checksum]
    assert output("qemu-aarch64", program, loops="plain").split() == ["plain", checksum]
    if compiler is ARM_GCC:
        assert output("qemu-aarch64", "-cpu", "cortex-a53", program).split() == ["plain", checksum]

    one_by_one = "-one-insn-per-tb" if "-one-insn-per-tb" in output("qemu-aarch64", "-h") else "-singlestep"
    tracing = "qemu-aarch64", one_by_one, "-d", "exec,nochain", "-D", "/dev/stdout", program
    start = output(*tracing, "0").count("\n")
    plain, neon = (output(*tracing, "1", loops=loops).count("\n") - start for loops in ("plain", ""))
    print(f"instructions for the context layer: plain {plain:,}, NEON {neon:,}")
    assert plain >= 3.5 * neon > 0


@pytest.mark.parametrize("header", ["common/rows.h", "neural/gates.h", "neural/products.h", "text/bytes.h"])
def test_msvcs_branches_need_no_extension_of_gcc(tmp_path, header):
    need("clang")
    for name in "math.h", "setjmp.h", "stdlib.h", "string.h":
        (tmp_path / name).write_text(LIBRARY)
    command = [*AS_MSVC, "--target=x86_64-pc-windows-msvc", "-ffreestanding", f"-isystem{tmp_path}", *FLAGS]
    strict = "-pedantic-errors", "-Werror", "-Wgnu", "-Wno-language-extension-token"  # which are MSVC's own
    subprocess.run([*command, "-fsyntax-only", *strict, "-xc", EXT / header], check=True)

    # With empty headers of instructions, all the code that is left is ours.
    for name in "immintrin.h", "intrin.h":
        (tmp_path / name).touch()
    code = output(*command, "-E", "-P", "-xc", EXT / header)
    assert "__cpuidex" in code
    assert ("_mm256_" in code) == (header != "text/bytes.h")
    assert not re.findall(r"__attribute__|__builtin|__asm|__typeof|__v\d+[a-z]+|#pragma", code)
