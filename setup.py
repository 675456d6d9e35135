"""Compiles the kernels and maps parser/, ext/ and feature_models/ into the rbmfeat package."""

import os
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

OUTER_FOLDERS = ("parser", "ext", "feature_models")
SHARED_RUNTIME = "rbmfeat.ext._runtime"  # Cython's memoryview code, compiled once instead of once per kernel


class BuildKernels(build_ext):
    """Compiles on all cores, with flags that keep the wheel portable."""

    def build_extensions(self) -> None:
        self.parallel = os.cpu_count()
        if self.compiler.compiler_type == "unix":
            flags = ["-O3", "-g0", "-fno-math-errno"]
            if "gcc" in Path(self.compiler.compiler_so[0]).name:
                flags.append("-fno-loop-unroll-and-jam")  # it makes summing rows three times slower
            for extension in self.extensions:
                extension.extra_compile_args = ["-O1", "-g0"] if extension.name == SHARED_RUNTIME else flags
        super().build_extensions()


def kernels() -> list[Extension]:
    # cimport looks for rbmfeat/ext/*.pxd, a path that exists only once the package is installed.
    declarations = Path("build/pxd/rbmfeat/ext")
    declarations.mkdir(parents=True, exist_ok=True)
    for source in Path("ext").glob("*.pxd"):
        shutil.copy2(source, declarations)
    headers = [header.as_posix() for header in sorted(Path("ext").glob("*.h"))]
    extensions = [
        Extension(f"rbmfeat.ext.{source.stem}", [source.as_posix()], include_dirs=["ext"], depends=headers)
        for source in sorted(Path("ext").glob("*.pyx"))
    ]
    return cythonize(
        [*extensions, Extension(SHARED_RUNTIME, ["ext/_runtime.c"])],
        build_dir="build/c",
        include_path=["build/pxd"],
        shared_utility_qualified_name=SHARED_RUNTIME,
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "binding": False,
            "boundscheck": False,
            "cdivision": True,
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
