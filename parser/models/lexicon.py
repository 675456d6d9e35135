"""A user's table of words and their annotation, which wins over what a model predicts."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rbmfeat.core.arguments import naming_mistakes
from rbmfeat.core.errors import RbmfeatError, quoted, unknown, warn
from rbmfeat.core.files import PathLike, check_not_output, display_name, read_lines
from rbmfeat.parser.treebank import Column
from rbmfeat.parser.treebank.formats import canonical
from rbmfeat.text.normalise import PLAIN_LETTERS, plain

_COLUMNS = ("FORM", "LEMMA", "UPOS", "XPOS", "FEATS")
_SEPARATORS = ("\t", ",", ";", " ")
_UNIVERSAL_TAG = re.compile(
    "ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X", re.I
)
_FEATURE = re.compile(r"[^\s=|]+=[^\s=|]+")
_QUOTED = re.compile('"((?:[^"]|"")*)"')
_LETTERS = str.maketrans(PLAIN_LETTERS)


class Lexicon:
    """What some forms' lemmas, tags and features are. A word matches as written, or else in lower case.

    Parameters
    ----------
    path : a table with a header, of `form` and any of `lemma`, `upos`, `xpos` and `feats`. Its cells are
        separated by tabs, commas or semicolons. An empty cell, or `_`, leaves the value to the model.
    encoding : of the file.

    Attributes
    ----------
    forms : its forms, as they are written, in NFC.
    columns : those that it has a value for, such as LEMMA.

    Examples
    --------
    >>> from pathlib import Path
    >>> from rbmfeat import Lemmatiser, sample
    >>> _ = Path("birds.csv").write_text("form,lemma\\ngeese,goose\\n")
    >>> lemmatiser = Lemmatiser(["b0.lower"]).fit(sample.path("train.conllu"))
    >>> lemmatiser.predict([[("Geese", "NOUN")]], lexicon=Lexicon("birds.csv"))[0][0].lemma
    'goose'
    """

    @naming_mistakes
    def __init__(self, path: PathLike, encoding: str = "utf-8") -> None:
        self.path, self._name = path, display_name(os.fspath(path))
        self._entries: dict[str, dict[str, str]] = {}
        self._lines: dict[str, dict[str, int]] = {}  # per column, where each value first occurs
        forms = set()
        for line, row in _rows(path, encoding):
            form = row.pop("FORM")
            forms.add(form)
            entry = self._entries.setdefault(_key(form), {})
            for column, value in row.items():
                if entry.setdefault(column, value) != value:
                    both = f"{quoted(entry[column])} on an earlier line, and {quoted(value)} here"
                    raise RbmfeatError(
                        f"{quoted(form)} has two values of {column.lower()}: {both}", self._name, line
                    )
                self._lines.setdefault(column, {}).setdefault(value, line)
        self.forms, self.columns = frozenset(forms), tuple(self._lines)

    def __repr__(self) -> str:
        return f"<Lexicon {self._name!r}: {len(self.forms):,} forms>"

    def entry(self, form: str) -> dict[str, str] | None:
        """A word's values by column, or None if no form matches it."""
        key = _key(form)
        found = self._entries.get(key)
        return self._entries.get(_key(key.lower())) if found is None else found

    def overlaid(self, column: str, forms: Column, values: Column) -> Column:
        """The words' values of a column, with the lexicon's own where it has any."""
        if column not in self.columns:
            return values
        own = forms.mapped(lambda form: (self.entry(form) or {}).get(column, "_"))
        return values.replaced(own.flags("_".__ne__), own)

    def check_tags(self, column: str, known: Sequence[str]) -> None:
        """Warns of the first tag that a model does not know."""
        for tag, line in self._lines.get(column, {}).items():
            if tag not in known:
                warn(f"{self._name}, line {line}: {unknown(column, tag, known)}")
                return


def as_lexicon(given: Lexicon | PathLike | None) -> Lexicon | None:
    """What the option `lexicon` stands for. A file is read again only if it has changed."""
    if given is None or isinstance(given, Lexicon):
        return given
    if not isinstance(given, str | os.PathLike):
        raise RbmfeatError(f"lexicon must be a file or a Lexicon, not a {type(given).__name__}")
    if not os.path.isfile(given):
        return Lexicon(given)
    check_not_output(given)
    status = os.stat(given)
    return _remembered(os.fspath(given), (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=4)
def _remembered(path: str, version: tuple[int, ...]) -> Lexicon:
    return Lexicon(path)


def _key(form: str) -> str:
    return form if form.isascii() else plain(form.translate(_LETTERS) or form)


def _rows(path: PathLike, encoding: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line, and its values by column. It has a FORM."""
    name, lines = display_name(path), read_lines(path, encoding)
    header, separator = _header(lines, name)
    for number, line in lines:
        try:
            cells = _cells(line, separator)
            if any(cells) and list(map(canonical, cells)) != header:
                yield number, _row(cells, header, separator)
        except csv.Error as error:
            raise RbmfeatError(f"a quoted cell is not closed properly: {error}", name, number) from None
        except RbmfeatError as error:
            raise RbmfeatError(error.cause, name, number) from None


def _header(lines: Iterator[tuple[int, str]], name: str) -> tuple[list[str], str]:
    """The columns and the separator. Lines above the header, such as a title, are passed over."""
    for number, line in lines:
        for separator in _SEPARATORS:
            header = [
                canonical(cell.strip(' "')) for cell in line.split(separator) if cell or separator != " "
            ]
            if "FORM" not in header or (separator == " " and not set(header) <= set(_COLUMNS)):
                continue
            for column in filter(None, header):
                if column not in _COLUMNS:
                    problem = unknown("column", column.lower(), map(str.lower, _COLUMNS))
                    warn(f"{name}, line {number}: {problem}. It is ignored")
                elif header.count(column) > 1:
                    raise RbmfeatError(f"the header has {column.lower()} twice", name, number)
            return header, separator
    raise RbmfeatError("a lexicon needs a header, of form and any of lemma, upos, xpos and feats", name, 1)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        cells = line.split()
    elif separator == "\t":  # where a lone quote is a word, and no mistake
        cells = [_unquoted(cell.strip()) for cell in line.split("\t")]
    else:
        cells = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True, strict=True))
    return [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in cells]


def _unquoted(cell: str) -> str:
    found = _QUOTED.fullmatch(cell)
    return found[1].replace('""', '"') if found else cell


def _row(cells: list[str], header: list[str], separator: str) -> dict[str, str]:
    """Empty cells at a row's end may be left out, unless spaces separate them."""
    if any(cells[len(header) :]) or (separator == " " and len(cells) < len(header)):
        raise RbmfeatError(f"the row has {len(cells)} cells, and the header {len(header)}")
    if len(cells) == 1 < len(header) and re.search(r"\w[ ,;]\w", cells[0]):
        raise RbmfeatError(
            f"{quoted(cells[0])} is one cell; separate cells by {separator!r}, as the header does"
        )
    row = {}
    for column, cell in zip(header, cells, strict=False):
        if column in _COLUMNS and cell and (cell != "_" or column == "FORM"):
            row[column] = _value(column, cell)
    if "FORM" not in row:
        raise RbmfeatError("the row has no form")
    return row


def _value(column: str, cell: str) -> str:
    """A cell as CoNLL-U has it."""
    if column == "FEATS":
        features = [feature.strip() for feature in cell.split("|")]
        if not all(map(_FEATURE.fullmatch, features)):
            raise RbmfeatError(f"feats must be like Case=Nom|Number=Sing, not {quoted(cell)}")
        return "|".join(sorted(features, key=lambda feature: feature.partition("=")[0].lower()))
    if column in ("UPOS", "XPOS") and " " in cell:
        raise RbmfeatError(f"a tag cannot hold a space, as {quoted(cell)} does")
    return cell.upper() if column == "UPOS" and _UNIVERSAL_TAG.fullmatch(cell) else cell
