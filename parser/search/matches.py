"""The result of a search: its matches one by one, counted by keys, or as a table."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.search.request import Request
from rbmfeat.parser.search.syntax import parse_key
from rbmfeat.parser.search.values import Values
from rbmfeat.parser.treebank import Column, Sentence, Token
from rbmfeat.parser.treebank.documents import Document
from rbmfeat.parser.treebank.phrases import Phrases

if TYPE_CHECKING:
    import pandas

# What a table tells of each match, and of each of its nodes.
SENTENCE_FIELDS = ("file", "document", "sentence", "sent_id", "text")
_TEXTS = ("form", "lemma", "upos", "deprel", "phrase")
_OFFSETS = ("start_char", "end_char", "phrase_start", "phrase_end")
NODE_FIELDS = ("id", *_TEXTS, *_OFFSETS)


class Match(Mapping[str, Token]):
    """One way of matching: the word of each node, by the node's name.

    Attributes
    ----------
    sentence : Sentence
    document : Document
        With an `id`, which may be None, and `fields` by name.
    """

    def __init__(self, matches: "Matches", sentence: Sentence, words: list[int]) -> None:
        self.sentence = sentence
        self._matches = matches
        start = int(sentence.treebank.starts[sentence.index])
        self._ids = {node: word - start + 1 for node, word in zip(matches.request.nodes, words, strict=True)}

    def __getitem__(self, node: str) -> Token:
        return Token(self.sentence, self._ids[node])

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<Match{''.join(f' {node}={token.form!r}' for node, token in self.items())}>"

    @property
    def document(self) -> Document:
        return self._matches.values.documents.of(self.sentence.index)

    def phrase(self, node: str) -> str:
        """The text of the node's subtree, as it was written."""
        phrases, start = self._matches.wording(self.sentence.index)
        return phrases.phrase(start + self._ids[node] - 1)

    def described(self, node: str) -> dict[str, Any]:
        """The `NODE_FIELDS` of a node. Offsets count as a `Token`'s do."""
        token = self[node]
        phrases, start = self._matches.wording(self.sentence.index)
        first, last = (phrases.subtrees.words(start + token.id - 1)[[0, -1]] - start).tolist()
        texts = token.form, token.lemma, token.upos, token.deprel, self.phrase(node)
        phrase_offsets = self.sentence[first].start_char, self.sentence[last].end_char
        values = token.id, *texts, token.start_char, token.end_char, *phrase_offsets
        return dict(zip(NODE_FIELDS, values, strict=True))


class Matches(Sequence[Match]):
    """The matches in a treebank, by sentence and then by the places of their nodes. `search` makes these.

    Attributes
    ----------
    request : Request
    treebank : Treebank
    sentences : array of int, shape (matches,)
        Each match's sentence, from 0.
    words : array of int, shape (matches, nodes)
        Each node's word, from 0 through the whole treebank.
    preceding : int
        For a chunk of a file, the number of sentences before it.
    """

    def __init__(
        self,
        request: Request,
        values: Values,
        sentences: NDArray[np.int64],
        words: NDArray[np.int64],
        preceding: int = 0,
    ) -> None:
        self.request, self.values, self.treebank = request, values, values.treebank
        self.sentences, self.words, self.preceding = sentences, words, preceding

    def __len__(self) -> int:
        return len(self.sentences)

    @overload
    def __getitem__(self, key: int) -> Match: ...

    @overload
    def __getitem__(self, key: slice) -> "Matches": ...

    def __getitem__(self, key: int | slice) -> "Match | Matches":
        if isinstance(key, slice):
            return Matches(self.request, self.values, self.sentences[key], self.words[key], self.preceding)
        return Match(self, self.treebank[int(self.sentences[key])], self.words[key].tolist())

    def __iter__(self) -> Iterator[Match]:
        for number, rows in itertools.groupby(range(len(self)), self.sentences.__getitem__):
            sentence = self.treebank[int(number)]  # one view for all its matches, since it keeps its offsets
            yield from (Match(self, sentence, self.words[row].tolist()) for row in rows)

    def __repr__(self) -> str:
        return f"<Matches: {len(self):,} in {len(self._matched):,} sentences>"

    def counts(self, *keys: str) -> Counter[Any]:
        """How many matches have each value of a key, or each tuple of values of several.

        A key is a node's feature ("X.lemma"), its "X.phrase", an edge's "e.label", or metadata
        ("meta.genre"). What is absent counts as "_".
        """
        if not keys:
            raise RbmfeatError("name a key to count by, such as X.lemma")
        columns = [self.column(key) for key in keys]
        groups = np.zeros(len(self), np.int64)
        for column in columns:
            combined = groups * len(column.strings) + column.ids
            _, firsts, groups = np.unique(combined, return_index=True, return_inverse=True)
        values = [Column(column.ids[firsts], column.strings).values() for column in columns]
        names = values[0] if len(keys) == 1 else zip(*values, strict=True)
        return Counter(dict(zip(names, np.bincount(groups).tolist(), strict=True)))

    def column(self, key: str) -> Column:
        """Per match, the value of a key such as `counts` takes."""
        parsed = parse_key(key, self.request)
        if parsed.node is None:
            places = self.sentences
        else:
            places = self.words[:, self.request.nodes.index(parsed.node)]
        if parsed.node is not None and parsed.name == "phrase":
            _, firsts, inverse = np.unique(places, return_index=True, return_inverse=True)
            ids, strings = Column.of([self[row].phrase(parsed.node) for row in firsts.tolist()])
            return Column(ids[inverse], strings)
        ids, strings = self.values.of(parsed)
        return Column(ids[places], strings)

    def records(self, *keys: str) -> Iterator[dict[str, Any]]:
        """Per match, its `SENTENCE_FIELDS`, its document's "meta", its "nodes" by name, and further keys."""
        further = {key: self.column(key) for key in keys if key not in SENTENCE_FIELDS}
        for row, match in enumerate(self):
            sentence, document = match.sentence, match.document
            file = self.treebank.file_of(self.treebank.starts[sentence.index])
            values = file, document.id, self.preceding + sentence.index + 1, sentence.sent_id, sentence.text
            record: dict[str, Any] = dict(zip(SENTENCE_FIELDS, values, strict=True))
            record |= {"meta": document.fields, "nodes": {node: match.described(node) for node in match}}
            yield {key: strings[ids[row]] for key, (ids, strings) in further.items()} | record

    def rows(self, *keys: str) -> Iterator[list[Any]]:
        """The records as flat rows, under `table_header`."""
        header = table_header(self.request, keys)
        further = {key: self.column(key) for key in header[len(table_header(self.request)) :]}
        for row, record in enumerate(self.records()):
            cells = [record[name] for name in SENTENCE_FIELDS]
            cells += [value for node in record["nodes"].values() for value in node.values()]
            yield cells + [strings[ids[row]] for ids, strings in further.values()]

    def to_pandas(self, *keys: str) -> "pandas.DataFrame":
        """A row per match: its sentence, each node's word, phrase and offsets, and any further keys."""
        try:
            import pandas
        except ImportError:
            raise RbmfeatError("a frame needs pandas: pip install 'rbmfeat[pandas]'") from None
        frame = pandas.DataFrame(self.rows(*keys), columns=table_header(self.request, keys))
        return frame.astype({f"{node}.{name}": "Int64" for node in self.request.nodes for name in _OFFSETS})

    def wording(self, sentence: int) -> tuple[Phrases, int]:
        """For a sentence that has a match, what gives its text, and the number of its first word there."""
        phrases, starts = self._phrases
        return phrases, starts[sentence]

    @cached_property
    def _matched(self) -> NDArray[np.int64]:
        return np.unique(self.sentences)

    @cached_property
    def _phrases(self) -> tuple[Phrases, dict[int, int]]:
        matched = self.treebank[self._matched]
        return Phrases(matched), dict(zip(self._matched.tolist(), matched.starts[:-1].tolist(), strict=True))


def table_header(request: Request, keys: Sequence[str] = ()) -> list[str]:
    """The columns of a table of matches. A key that is among the usual ones is not repeated."""
    usual = [*SENTENCE_FIELDS, *(f"{node}.{name}" for node in request.nodes for name in NODE_FIELDS)]
    return list(dict.fromkeys([*usual, *keys]))
