"""CoNLL-U, CoNLL-U Plus, and every other format that a `DataFormat` describes."""

from rbmfeat.core.errors import warn
from rbmfeat.parser.treebank import plus
from rbmfeat.parser.treebank.converting import convert
from rbmfeat.parser.treebank.formats import DataFormat
from rbmfeat.parser.treebank.table import Treebank
from rbmfeat.parser.treebank.writers import Writer


class ConllWriter(Writer):
    """Writes the format `target` or, if that is None, the treebanks' own in the first one's layout."""

    def __init__(self, target: DataFormat | None) -> None:
        self._target = target
        self._unwritten: dict[str, None] = {}  # filled columns for which a CoNLL-U Plus layout has no place

    def header(self, first: Treebank) -> str:
        self._format = self._target or first.format
        return plus.declaration(self._format)

    def text(self, treebank: Treebank) -> str | bytes:
        if self._target:
            treebank = convert(treebank, self._target)
        if not self._format.layout:
            return treebank.data
        self._unwritten |= {name: None for name in plus.left_out(self._format) if not treebank.is_empty(name)}
        return plus.laid_out(treebank.data.decode(), self._format)

    def finish(self) -> None:
        if self._unwritten:
            advice = "`rbmfeat convert --to conllu` gives the input all columns"
            names = ", ".join(self._unwritten)
            warn(f"not written, for want of a place in global.columns: {names}; {advice}")
