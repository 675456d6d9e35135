"""Compiles the kernels and maps parser/, ext/ and feature_models/ into the rbmfeat package."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

OUTER_FOLDERS = ("parser", "ext", "feature_models")
SHARED_RUNTIME = "rbmfeat.ext._runtime"  # Cython's memoryview code, compiled once instead of once per kernel
# Each is used if the compiler takes it. Unroll-and-jam makes summing rows several times slower.
WANTED_FLAGS = ("-O3", "-g0", "-fno-math-errno", "-fno-loop-unroll-and-jam")


class BuildKernels(build_ext):
    """Compiles on all cores, with flags that keep the wheel portable."""

    def build_extensions(self) -> None:
        self.parallel = os.cpu_count()
        if self.compiler.compiler_type != "msvc":
            flags = [flag for flag in WANTED_FLAGS if self.accepts(flag)]
            for extension in self.extensions:
                extension.extra_compile_args = [*flags, "-O1"] if extension.name == SHARED_RUNTIME else flags
        super().build_extensions()

    def accepts(self, flag: str) -> bool:
        """Whether the compiler takes a flag silently. Its name proves nothing: macOS calls clang gcc."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "trial.c").write_text("int trial;\n")
            command = [*self.compiler.compiler_so, flag, "-c", f"{folder}/trial.c", "-o", f"{folder}/trial.o"]
            trial = subprocess.run(command, capture_output=True)
        return trial.returncode == 0 and flag.encode() not in trial.stderr


def not_declarations(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not name.endswith(".pxd") and not Path(folder, name).is_dir()]


def kernels() -> list[Extension]:
    # cimport looks for rbmfeat/ext/*.pxd, a path that exists only once the package is installed.
    shutil.copytree("ext", "build/pxd/rbmfeat/ext", ignore=not_declarations, dirs_exist_ok=True)
    headers = [header.as_posix() for header in sorted(Path("ext").rglob("*.h"))]
    extensions = [
        Extension(
            f"rbmfeat.ext.{source.parent.name}.{source.stem}",
            [source.as_posix()],
            include_dirs=["ext"],
            depends=headers,
        )
        for source in sorted(Path("ext").glob("*/*.pyx"))
    ]
    return cythonize(
        [*extensions, Extension(SHARED_RUNTIME, ["ext/_runtime.c"])],
        build_dir="build/c",
        include_path=["build/pxd"],
        shared_utility_qualified_name=SHARED_RUNTIME,
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "autotestdict": False,
            "binding": False,
            "boundscheck": False,
            "cdivision": True,
            "embedsignature": True,
            "embedsignature.format": "clinic",  # which lets stubtest compare arguments with the .pyi files
            "initializedcheck": False,
            "wraparound": False,
        },
    )


setup(
    packages=[
        *find_packages(include=["rbmfeat", "rbmfeat.*"]),
        *(f"rbmfeat.{name}" for name in find_packages(include=[f"{folder}*" for folder in OUTER_FOLDERS])),
    ],
    package_dir={"rbmfeat": "rbmfeat"} | {f"rbmfeat.{folder}": folder for folder in OUTER_FOLDERS},
    package_data={"": ["py.typed", "*.pyi", "*.feat", "*.xml", "*.conllu", "*.txt", "*.toml"]},
    include_package_data=False,
    ext_modules=kernels(),
    cmdclass={"build_ext": BuildKernels},
)
