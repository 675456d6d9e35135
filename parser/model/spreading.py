"""How `rbmfeat parse` shares a model's batches out among processes."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from rbmfeat.core.files import PathLike
from rbmfeat.core.processes import Processes
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.model.language import SAMPLED_WORDS
from rbmfeat.parser.model.run import Run
from rbmfeat.parser.model.storage import load
from rbmfeat.parser.reading.text import PendingBatch, TextReader
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.treebank import Treebank
from rbmfeat.parser.treebank.formats.conll import treebank_from_bytes
from rbmfeat.parser.treebank.rows import Rows
from rbmfeat.shipped import model_file

if TYPE_CHECKING:
    from rbmfeat.parser.model.model import Model


class ModelProcesses(Processes):
    """Processes for the model in a file. A method that parses a file takes them as its option `processes`."""

    def __init__(self, n_jobs: int, model: PathLike, functions: Functions) -> None:
        self._file = model_file(model)
        self._stamp = _stamp(self._file)
        super().__init__(n_jobs, partial(load, self._file, functions))

    def parse(
        self,
        run: Run,
        reader: TextReader | None,
        options: Mapping[str, Any],
        batches: Iterable[Any],
        deliver: Callable[[Treebank], object],
    ) -> None:
        """As `run.stream`. The run has these `options`, and the batches are treebanks or the `reader`'s."""

        def annotate(batch: Treebank | PendingBatch) -> Treebank:
            given = batch if isinstance(batch, Treebank) else batch.draft(partial(self.call, "tokens"))
            parsed, beginning, report = self.call("analyse", given)
            run.note(batch, beginning)
            run.report.add(report)
            return parsed

        keywords = {**options, **(reader.options.keywords if reader else {})}
        copy = partial(_copied_work, self._file, self._stamp, keywords, reader is not None)
        self.stream(_Work(run, reader, is_remote=False), copy, annotate, batches, deliver)
        run.warn()


class _Work:
    """What any process can do for any batch."""

    def __init__(self, run: Run, reader: TextReader | None, is_remote: bool) -> None:
        self._run, self._reader, self._is_remote = run, reader, is_remote

    def tokens(self, *arguments: Any) -> Any:
        assert self._reader is not None
        return self._reader.tokens(*arguments)

    def analyse(self, given: Any) -> tuple["Treebank | _Parcel", Treebank, InputReport]:
        """The prediction for a treebank or a draft, enough of it to tell the language, and its report."""
        report = self._run.new_report()
        parsed = self._run.analysis(partial(self._reader.sentences, given) if self._reader else given, report)
        if not self._is_remote:
            return parsed, parsed, report
        return _Parcel(parsed), parsed.part(0, int(parsed.starts[:-1].searchsorted(SAMPLED_WORDS))), report


class _Parcel:
    """Sends a treebank as its text, which as a rule is all that the process that writes it needs."""

    def __init__(self, treebank: Treebank) -> None:
        self._bare, self._data = replace(treebank, scanned=None, changed={}, before=None), treebank.data

    def __reduce__(self) -> tuple[Any, ...]:
        return _Unscanned.of, (self._bare, self._data)


class _Unscanned(Treebank):
    """What a `_Parcel` arrives as. It finds the columns in its text only if they are asked for."""

    @classmethod
    def of(cls, bare: Treebank, data: bytes) -> Treebank:
        treebank = object.__new__(cls)
        vars(treebank).update(vars(bare), data=data)
        del treebank.scanned
        return treebank

    @cached_property
    def scanned(self) -> Rows:  # type: ignore[override]
        return treebank_from_bytes(self.data, self.format, self.name).rows


def _copied_work(
    file: PathLike, stamp: object, keywords: dict[str, Any], reads_text: bool, model: "Model"
) -> _Work:
    """In a worker. By now both processes have loaded the file, and it must not have changed between."""
    if _stamp(file) != stamp:
        raise OSError("the model has been replaced")
    reader, options = model._reading(keywords) if reads_text else (None, keywords)
    return _Work(model._run(options), reader, is_remote=True)


def _stamp(file: PathLike) -> object:
    status = os.stat(file) if os.path.isfile(file) else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)
