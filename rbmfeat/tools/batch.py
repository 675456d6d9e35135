"""Parsing a folder of files, on many processes or machines."""

import os
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from rbmfeat.core.errors import RbmfeatError, quoted
from rbmfeat.core.files import PathLike, check_encoding, guarding
from rbmfeat.core.jobs import run_jobs
from rbmfeat.parser.models import Model, load
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.treebank import FormatLike, data_format
from rbmfeat.parser.treebank.fromtext import TextOptions
from rbmfeat.text.rules import language_code

_FAULTS_SHOWN = 20


def parse_folder(
    model: PathLike,
    source: PathLike,
    target: PathLike,
    *,
    pattern: str = "*",
    resume: bool = False,
    text: bool = False,
    sentence_per_line: bool = False,
    token_ranges: bool = False,
    language: str = "en",
    format: FormatLike = None,
    encoding: str = "utf-8",
    functions: Functions = (),
    n_jobs: int = 1,
    verbose: bool = False,
    **options: Any,
) -> list[Path]:
    """Parses each file under `source` whose name matches `pattern` to the same place under `target`.

    Hidden files are left out, and with `resume` so are those that have an output. Returns the files written.
    A faulty file stops no other: all faults are raised together at the end. `options` are `parse_file`'s.
    With `text` or `sentence_per_line` the files are raw text, as for `parse_text_file`, and become CoNLL-U.
    """
    model, source, target = (Path(path).resolve() for path in (model, source, target))
    if target.is_relative_to(source) or source.is_relative_to(target):
        raise RbmfeatError("the output folder must lie apart from the input folder", target)
    names = _names(source, pattern)
    inputs = [model, functions, *(source / name for name in names)]
    names = [name for name in names if not (resume and (target / name).exists())]
    check_encoding(encoding)
    saved = _SavedModel(model, uuid.uuid4(), functions)
    with guarding([target / name for name in names], inputs):
        _loaded(saved)  # a faulty model is refused once, here
        format = format and data_format(format)
    if text or sentence_per_line:
        reading = TextOptions(language_code(language), sentence_per_line, token_ranges)
        parse = partial(Model.parse_text_file, encoding=encoding, **reading._asdict(), **options)
    elif token_ranges:
        raise RbmfeatError("token ranges are for raw text only")
    else:
        parse = partial(Model.parse_file, format=format, encoding=encoding, **options)
    target.mkdir(parents=True, exist_ok=True)
    # Drafts are kept apart, so that a worker which dies leaves nothing among the results.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target, ignore_cleanup_errors=True) as drafts:
        os.chmod(drafts, target.stat().st_mode)
        jobs = [
            partial(_parse, saved, source / name, Path(drafts, f"{i}{name.suffix}"), target / name, parse)
            for i, name in enumerate(names)
        ]
        faults = [fault for fault in run_jobs(jobs, n_jobs, "Parsing", verbose) if fault]
    _loaded.cache_clear()
    if faults:
        listed = faults[:_FAULTS_SHOWN] + ["..."] * (len(faults) > _FAULTS_SHOWN)
        raise RbmfeatError("\n".join([f"{len(faults):,} of {len(names):,} files were not parsed:", *listed]))
    return [target / name for name in names]


def _names(source: Path, pattern: str) -> list[Path]:
    if not source.is_dir():
        raise RbmfeatError("is not a folder", source)
    names = (path.relative_to(source) for path in source.rglob("*") if path.is_file())
    shown = (name for name in names if not any(part.startswith(".") for part in name.parts))
    if not (matching := sorted(name for name in shown if fnmatch(name.name, pattern))):
        raise RbmfeatError(f"holds no file whose name matches {quoted(pattern)}", source)
    return matching


@dataclass(frozen=True)
class _SavedModel:
    path: Path
    job: uuid.UUID
    functions: Functions = field(compare=False)


@lru_cache(1)
def _loaded(model: _SavedModel) -> Model:
    """A worker loads the model once for each job."""
    return load(model.path, model.functions)


def _parse(
    model: _SavedModel,
    source: Path,
    draft: Path,
    target: Path,
    parse: Callable[[Model, Path, Path], None],
) -> str | None:
    """Writes `target`, or returns what is wrong with `source`."""
    parser = _loaded(model)
    try:
        parse(parser, source, draft)
    except RbmfeatError as error:
        if error.file is None:  # a wrong option, which every file would meet
            raise
        return str(error)
    target.parent.mkdir(parents=True, exist_ok=True)
    os.replace(draft, target)
    return None
