"""Parsing a folder of files, on many processes or machines."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from rbmfeat.core.arguments import naming_mistakes
from rbmfeat.core.errors import RbmfeatError, file_error, quoted, warn
from rbmfeat.core.files import PathLike, check_encoding, check_writable, guarding
from rbmfeat.core.jobs import run_jobs
from rbmfeat.parser.models import Model, load
from rbmfeat.parser.models.reading import whole_forms_of
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.treebank import FormatLike, data_format
from rbmfeat.parser.treebank.fromtext import TextOptions
from rbmfeat.text.patterns import PatternsLike, compiled
from rbmfeat.text.rules import language_code

_FAULTS_SHOWN = 20


@naming_mistakes
def parse_folder(
    model: Model | PathLike,
    source: PathLike,
    target: PathLike,
    *,
    pattern: str = "*",
    resume: bool = False,
    text: bool = False,
    sentence_per_line: bool = False,
    token_ranges: bool = False,
    keep: PatternsLike = None,
    ignore: PatternsLike = None,
    tokenised: bool = False,
    language: str = "en",
    format: FormatLike = None,
    encoding: str = "utf-8",
    functions: Functions = (),
    n_jobs: int = 1,
    verbose: bool = False,
    **options: Any,
) -> list[Path]:
    """Parses each file under `source` whose name matches `pattern` to the same place under `target`.

    Links are followed. Hidden files are left out, and with `resume` so are those that have an output.
    Returns the files written. `functions` are those of a model that is given as its file.
    A faulty file stops no other: all faults are raised together at the end. `options` are `parse_file`'s.
    With `text`, `sentence_per_line`, `keep`, `ignore` or `tokenised` the files are raw text, as for
    `parse_text_file`, and become CoNLL-U.
    """
    source, target = Path(source).resolve(), Path(target).resolve()
    names = _names(source, target, pattern)
    inputs = [model, functions, options.get("lexicon"), *(source / name for name in names)]
    names = [name for name in names if not (resume and os.path.isfile(target / name))]
    check_encoding(encoding)
    with guarding([target / name for name in names], inputs):
        if not isinstance(model, Model):
            saved = _SavedModel(Path(model).resolve(), uuid.uuid4(), functions)
            _loaded(saved)  # a faulty model is refused once, here
        format = format and data_format(format)
        whole_forms_of(options)  # and so is a faulty lexicon
    keep, ignore = compiled("keep", keep), compiled("ignore", ignore)
    reading = TextOptions(language, sentence_per_line, token_ranges, keep, ignore, tokenised)
    if text or reading.implies_text:
        keywords: dict[str, Any] = reading.keywords | {"language": language_code(language)}
        parse = partial(Model.parse_text_file, encoding=encoding, **keywords, **options)
    elif token_ranges:
        raise RbmfeatError("token ranges are for raw text only")
    else:
        parse = partial(Model.parse_file, format=format, encoding=encoding, **options)
    target.mkdir(parents=True, exist_ok=True)
    # Drafts are kept apart, so that a worker which dies leaves nothing among the results.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target, ignore_cleanup_errors=True) as drafts:
        os.chmod(drafts, target.stat().st_mode)
        if isinstance(model, Model):
            saved = _SavedModel(Path(drafts, "model"), uuid.uuid4(), model.functions)
            model.save(saved.path)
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


def _names(source: Path, target: Path, pattern: str) -> list[Path]:
    """The paths from `source` to the files to parse."""
    if not source.is_dir():
        raise RbmfeatError("is not a folder", source)
    if not (names := [path.relative_to(source) for path in _files(source, target, pattern, ())]):
        raise RbmfeatError(f"holds no file whose name matches {quoted(pattern)}", source)
    return names


def _files(folder: Path, target: Path, pattern: str, above: tuple[Path, ...]) -> Iterator[Path]:
    """In order. `above` has the real paths of the folders that lead here."""
    real = folder.resolve()
    if any(earlier.is_relative_to(real) for earlier in above):
        warn(f"{folder} is left out: it is a link to a folder that holds it")
        return
    if target.is_relative_to(real) or real.is_relative_to(target):
        raise RbmfeatError(f"the output folder must lie apart from the input folder {folder}", target)
    if not os.access(folder, os.R_OK | os.X_OK):
        warn(f"{folder} is left out: no permission to read it")
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        is_broken = not os.path.exists(path)
        if os.path.isdir(path):
            yield from _files(path, target, pattern, (*above, real))
        elif not fnmatch(path.name, pattern):
            if is_broken:  # perhaps to a folder
                warn(f"{path} is left out: it is a broken link")
        elif is_broken or path.is_file():
            yield path  # a broken link is then listed among the faults
        else:
            warn(f"{path} is left out: it is a pipe or a device")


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
    """Writes `target`, or returns what is wrong with it or with `source`."""
    parser = _loaded(model)
    try:
        if os.path.isdir(target.parent):
            check_writable(target)
        parse(parser, source, draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(draft, target)
    except RbmfeatError as error:
        if error.file is None:  # a wrong option, which every file would meet
            raise
        return str(error).replace(str(draft), str(target))
    except OSError as error:
        return str(file_error(error, target if error.filename else source))
    return None
