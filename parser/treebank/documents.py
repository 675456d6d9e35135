"""The documents of a treebank.

`# newdoc id = ID` and `# meta::NAME = VALUE` stand on a document's first sentence, and hold until the next
`# newdoc` or the end of the file.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rbmfeat.parser.treebank.table import Column, Treebank

FIELD_PREFIX = "meta::"


@dataclass(frozen=True, eq=False)
class Document:
    """A document's id and its fields by name. Two documents are never equal, even with the same id."""

    id: str | None = None
    fields: dict[str, str] = field(default_factory=dict)

    def comments(self) -> list[str]:
        """The lines that open the document."""
        opening = "# newdoc" if self.id is None else f"# newdoc id = {self.id}"
        return [opening, *(f"# {FIELD_PREFIX}{name} = {value}" for name, value in self.fields.items())]


NO_DOCUMENT = Document()  # of the sentences before a file's first `# newdoc`


@dataclass(frozen=True, eq=False)
class Documents:
    """Sentence s belongs to `distinct[numbers[s]]`. The first of these began before the treebank did."""

    numbers: NDArray[np.int64]
    distinct: list[Document]

    def of(self, sentence: int) -> Document:
        return self.distinct[self.numbers[sentence]]

    @property
    def last(self) -> Document:
        """The one that goes on into the next chunk of a stream."""
        return self.distinct[-1]

    def ids(self) -> Column:
        """Per sentence, its document's id, or "_"."""
        return self._per_sentence([document.id or "_" for document in self.distinct])

    def column(self, name: str) -> Column:
        """Per sentence, a field of its document, or "_"."""
        return self._per_sentence([document.fields.get(name, "_") for document in self.distinct])

    def _per_sentence(self, values: list[str]) -> Column:
        column = Column.of(values)
        return Column(column.ids[self.numbers], column.strings)


def find_documents(treebank: Treebank, before: Document = NO_DOCUMENT) -> Documents:
    """Each sentence's document. For a chunk of a stream, `before` is the `last` of the chunk before.

    Examples
    --------
    >>> from rbmfeat.parser.treebank import treebank_from_string
    >>> word = "1 Yes _ _ _ _ 0 root _ _\\n\\n"
    >>> treebank = treebank_from_string(f"{word}# newdoc id = a\\n# meta::year = 1999\\n{word}{word}")
    >>> find_documents(treebank).column("year").values()
    ['_', '1999', '1999']
    """
    opens = np.zeros(len(treebank), bool)
    for key in ("newdoc id", "newdoc"):
        opens |= comment(treebank, key).flags(lambda value: value != "_")
    changes = opens.copy()
    if treebank.files is not None:
        changes[1:] |= np.diff(treebank.files.ids[treebank.starts[:-1]]) != 0
    distinct = [before]
    for sentence in np.flatnonzero(changes).tolist():
        distinct.append(_opened_by(treebank[sentence].metadata) if opens[sentence] else NO_DOCUMENT)
    return Documents(np.cumsum(changes), distinct)


def comment(treebank: Treebank, key: str) -> Column:
    """Per sentence, the value of its comment `# key = value`: "" for a bare `# key`, and "_" for none."""
    return Column.of([sentence.metadata.get(key, "_") for sentence in treebank])


def _opened_by(metadata: dict[str, str]) -> Document:
    fields = {
        name.removeprefix(FIELD_PREFIX): value
        for name, value in metadata.items()
        if name.startswith(FIELD_PREFIX)
    }
    return Document(metadata.get("newdoc id") or None, fields)
