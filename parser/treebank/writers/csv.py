"""CSV, with a row for each word."""

from rbmfeat.core.tables import delimited
from rbmfeat.parser.treebank.documents import Continuation
from rbmfeat.parser.treebank.exporting import as_csv, full_table
from rbmfeat.parser.treebank.table import Treebank
from rbmfeat.parser.treebank.writers import Writer


class CsvWriter(Writer):
    """Writes the columns of `Treebank.to_pandas`. What a spreadsheet would take for a formula stays text."""

    NAME = "csv"

    def __init__(self) -> None:
        self._file = Continuation()

    def header(self, first: Treebank) -> str:
        return delimited([list(full_table(first.part(0, 0)))])

    def text(self, treebank: Treebank) -> bytes:
        return as_csv(full_table(*self._file.follow(treebank)))
