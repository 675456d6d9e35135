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
from rbmfeat.core.files import COMPRESSED, PathLike, check_encoding, check_writable, guarding
from rbmfeat.core.jobs import run_jobs
from rbmfeat.parser.models import Model, load
from rbmfeat.parser.models.reading import whole_forms_of
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.treebank import FORMATS, FormatLike, data_format
from rbmfeat.parser.treebank.fromtext import TextOptions
from rbmfeat.parser.treebank.records import check_fields
from rbmfeat.parser.treebank.writers import is_treebank_format, writer_for
from rbmfeat.shipped import model_file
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
    text_field: str | None = None,
    id_field: str | None = None,
    to: FormatLike = None,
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
    `parse_text_file`, and become CoNLL-U, each a document named by its path. With `text_field` they hold
    records, as for `parse_records`. With that or with `to`, each name gains the output's extension.
    """
    model = model if isinstance(model, Model) else model_file(model)
    source, target = Path(source).resolve(), Path(target).resolve()
    names = _names(source, target, pattern)
    check_fields(text_field, id_field, format)
    ending = "" if text_field is None and to is None else f".{_extension(to)}"
    inputs = [model, functions, to, options.get("lexicon"), *(source / name for name in names)]
    outputs = {name: target / f"{name}{ending}" for name in names}
    outputs = {name: output for name, output in outputs.items() if not (resume and os.path.isfile(output))}
    check_encoding(encoding)
    with guarding(outputs.values(), inputs):
        if not isinstance(model, Model):
            saved = _SavedModel(Path(model).resolve(), uuid.uuid4(), functions)
            _loaded(saved)  # a faulty model is refused once, here
        if format and text_field is None:
            format = data_format(format)
        whole_forms_of(options)  # and so is a faulty lexicon
    keep, ignore = compiled("keep", keep), compiled("ignore", ignore)
    reading = TextOptions(language, sentence_per_line, token_ranges, keep, ignore, tokenised)
    options |= {"encoding": encoding, "to": to}
    naming = None  # the argument that takes a file's name
    if text_field is not None:
        options |= reading.keywords | {"language": language_code(language), "token_ranges": True}
        fields: dict[str, Any] = {"text_field": text_field, "id_field": id_field, "format": format}
        parse, naming = partial(Model.parse_records, **fields, **options), "prefix"
    elif text or reading.implies_text:
        options |= reading.keywords | {"language": language_code(language)}
        parse, naming = partial(Model.parse_text_file, **options), "document"
    elif token_ranges:
        raise RbmfeatError("token ranges are for raw text only")
    else:
        parse = partial(Model.parse_file, format=format, **options)
    target.mkdir(parents=True, exist_ok=True)
    # Drafts are kept apart, so that a worker which dies leaves nothing among the results.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target, ignore_cleanup_errors=True) as drafts:
        os.chmod(drafts, target.stat().st_mode)
        if isinstance(model, Model):
            saved = _SavedModel(Path(drafts, "model"), uuid.uuid4(), model.functions)
            model.save(saved.path)
        jobs = []
        for number, (name, output) in enumerate(outputs.items()):
            draft = Path(drafts, f"{number}{output.suffix if output.suffix in COMPRESSED else ''}")
            named = partial(parse, **{naming: name.as_posix()}) if naming else parse
            jobs.append(partial(_parse, saved, source / name, draft, output, named))
        faults = [fault for fault in run_jobs(jobs, n_jobs, "Parsing", verbose) if fault]
    _loaded.cache_clear()
    if faults:
        listed = faults[:_FAULTS_SHOWN] + ["..."] * (len(faults) > _FAULTS_SHOWN)
        raise RbmfeatError(
            "\n".join([f"{len(faults):,} of {len(outputs):,} files were not parsed:", *listed])
        )
    return list(outputs.values())


def _extension(to: FormatLike) -> str:
    """That of a file in this format."""
    if not is_treebank_format(to):
        return str(to).lower()
    writer_for(to)  # which refuses an unknown one
    name = data_format(to).name
    return name if name in FORMATS else "conll"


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
