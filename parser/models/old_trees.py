"""What the input says of a tree that parsing is about to replace."""

import re

from rbmfeat.core.errors import warn
from rbmfeat.parser.treebank import Column, Treebank, treebank_from_string

_EMPTY_NODE = re.compile(rb"(?m)^\d+\.\d+\t.*\n")


class OldTrees:
    """Takes the old arcs' confidences out of each batch of a stream, and deals with its enhanced graph.

    `clear_deps` is True to clear DEPS, False to keep it, and None to keep it with a warning.
    """

    def __init__(self, clear_deps: bool | None) -> None:
        self._clear_deps = clear_deps
        self._kept_deps = False

    def forget(self, treebank: Treebank) -> Treebank:
        columns = treebank.format.columns
        if "DEPS" in columns and not treebank.is_empty("DEPS"):
            if self._clear_deps:
                treebank = _without_enhanced_graph(treebank)
            else:
                self._kept_deps = True
        if not (treebank.format.has("MISC") and treebank.may_hold("MISC", "Confidence=")):
            return treebank
        return treebank.with_columns({"MISC.Confidence": Column.blank(treebank.n_words)})

    def warn(self) -> None:
        if self._kept_deps and self._clear_deps is None:
            warn(
                "DEPS is copied from the input, and no longer matches the trees; "
                "`parse --clear-deps` (in Python, clear_deps=True) empties it"
            )


def _without_enhanced_graph(treebank: Treebank) -> Treebank:
    """Empty nodes go too, as they are attached in DEPS alone."""
    data, n_removed = _EMPTY_NODE.subn(b"", treebank.data)
    if n_removed:
        treebank = treebank.with_rows(treebank_from_string(data.decode(), treebank.format).rows)
    return treebank.with_columns({"DEPS": Column.blank(treebank.n_words)})
