"""How `rbmfeat parse` shares a model's batches out among processes."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from rbmfeat.core.files import PathLike
from rbmfeat.core.processes import Processes
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.model.run import Run
from rbmfeat.parser.model.storage import load
from rbmfeat.parser.reading.text import Draft, PendingBatch, TextReader
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.treebank import Treebank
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
            parsed, report, keeps_lines = self.call("analyse", given)
            if keeps_lines and isinstance(given, Treebank):
                parsed = replace(parsed, scanned=given.scanned)
            run.note(batch, parsed)
            run.report.add(report)
            _ = parsed.data  # now, since only one thread writes
            return parsed

        keywords = {**options, **(reader.options.keywords if reader else {})}
        copy = partial(_copied_work, self._file, self._stamp, keywords, reader is not None)
        self.stream(_Work(run, reader), copy, annotate, batches, deliver)
        run.warn()


class _Work:
    """What any process can do for any batch."""

    def __init__(self, run: Run, reader: TextReader | None) -> None:
        self._run, self._reader = run, reader

    def tokens(self, *arguments: Any) -> Any:
        assert self._reader is not None
        return self._reader.tokens(*arguments)

    def analyse(self, given: Treebank | Draft | None) -> tuple[Treebank, InputReport, bool]:
        """The prediction, what was unusual in the input, and whether it lacks the given treebank's lines.

        Those are most of its size, and need not be sent back.
        """
        report = self._run.new_report()
        if not isinstance(given, Treebank):
            assert self._reader is not None
            return self._run.analysis(partial(self._reader.sentences, given), report), report, False
        parsed = self._run.analysis(given, report)
        if parsed.scanned is given.scanned:
            return replace(parsed, scanned=None), report, True
        return parsed, report, False


def _copied_work(
    file: PathLike, stamp: object, keywords: dict[str, Any], reads_text: bool, model: "Model"
) -> _Work:
    """In a worker. By now both processes have loaded the file, and it must not have changed between."""
    if _stamp(file) != stamp:
        raise OSError("the model has been replaced")
    reader, options = model._reading(keywords) if reads_text else (None, keywords)
    return _Work(model._run(options), reader)


def _stamp(file: PathLike) -> object:
    status = os.stat(file) if os.path.isfile(file) else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)
