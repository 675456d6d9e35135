"""From treebank to treebank: another format, lifted or lowered arcs, and whole files of these."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rbmfeat.core.arguments import naming_mistakes
from rbmfeat.core.files import PathLike, guarding
from rbmfeat.parser.treebank.formats import DataFormat, FormatLike, data_format
from rbmfeat.parser.treebank.pseudoprojective import deprojectivise, has_marks, is_marked, projectivise
from rbmfeat.parser.treebank.reading import stream_treebank, treebank_from_string
from rbmfeat.parser.treebank.table import Treebank
from rbmfeat.parser.treebank.trees import read_trees, with_trees
from rbmfeat.parser.treebank.writers import is_treebank_format, treebank_writer

# CoNLL-U and CoNLL-X have these in the same places, but mean different things by them.
_EXACT_NAMES = ("DEPS", "MISC", "PHEAD", "PDEPREL")


def convert(treebank: Treebank, format: FormatLike) -> Treebank:
    """The same words in another format. Columns are matched by name, and are "_" where the source has none.

    Only CoNLL-U keeps comments, multiword tokens and empty nodes. A format with one tag column gets the
    fine tag, or the coarse one where that is missing.
    """
    source, target = treebank.format, data_format(format)
    if source == target:
        return replace(treebank, format=target)  # the layout may differ
    origins = [_origins(source, target, column) for column in target.columns]
    numbered, lines, position = source.columns[0] == "ID", [], 0
    for line in treebank.data.decode().split("\n"):
        cells = line.split("\t")
        is_word = bool(line) and (not numbered or cells[0].isdigit())
        if is_word:
            position += 1
        elif not line:
            position = 0
        if not line or (not is_word and target.is_conllu and line[0] == "#"):
            lines.append(line)
        elif is_word or target.is_conllu:
            row = [next((cells[i] for i in places if cells[i] != "_"), "_") for places in origins]
            if target.columns[0] == "ID" and is_word:
                row[0] = str(position)
            lines.append("\t".join(row))
    return replace(treebank_from_string("\n".join(lines), target, treebank.name), lines=treebank.lines)


def _origins(source: DataFormat, target: DataFormat, column: str) -> list[int]:
    """The source's columns that may fill one of the target's, the best first."""
    if column in _EXACT_NAMES:
        return [source.columns.index(column)] if column in source.columns else []
    names = [{target.head: "HEAD", target.label: "DEPREL"}.get(column, column)]
    if target.find(column) == target.find("XPOS") and target.find("UPOS") is None:
        names.append("UPOS")
    return [place for place in map(source.find, names) if place is not None]


def projectivised(
    treebank: Treebank, strategy: str | None = "head", covered_root: str = "none", order: str = "shortest"
) -> Treebank:
    """The treebank with its crossing arcs lifted, and marked in the labels as `strategy` says.

    With no strategy, only covered roots are moved.
    """
    trees = read_trees(treebank)
    marked = trees.labels.flags(is_marked)
    if marked.any() and has_marks(strategy or "baseline", covered_root):
        cause = "the label holds | or ends in %; is the file projectivised already?"
        raise treebank.fault(int(marked.argmax()), cause)
    where = np.full(len(treebank), strategy is not None)
    return with_trees(treebank, projectivise(trees, strategy or "baseline", 1, where, covered_root, order))


def deprojectivised(
    treebank: Treebank, strategy: str | None = "head", covered_root: str = "none"
) -> Treebank:
    """The treebank with the arcs that `strategy` marked lowered again, and without the marks."""
    return with_trees(treebank, deprojectivise(read_trees(treebank), strategy or "baseline", covered_root))


@naming_mistakes
def convert_file(
    source: PathLike,
    target: PathLike,
    format: FormatLike = None,
    encoding: str = "utf-8",
    *,
    output_format: FormatLike = None,
    output_encoding: str | None = None,
    change: Callable[[Treebank], Treebank] = lambda treebank: treebank,
) -> None:
    """Streams a file through `change`. The output's format and encoding default to the input's.

    The output may replace the input, unless it is no treebank, such as a table.
    """
    in_place = source if is_treebank_format(output_format) else None
    with (
        guarding([target], [format, output_format], in_place),
        treebank_writer(target, output_encoding or encoding, output_format) as write,
    ):
        for treebank in stream_treebank(source, format, encoding):
            write(change(treebank))
