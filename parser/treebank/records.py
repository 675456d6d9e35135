"""Documents from a file of records: JSON Lines, CSV or TSV."""

import csv
import io
import itertools
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rbmfeat.core.arguments import naming_mistakes
from rbmfeat.core.errors import RbmfeatError, choose, quoted
from rbmfeat.core.files import PathLike, check_encoding, display_name, read_characters
from rbmfeat.parser.treebank.documents import Document
from rbmfeat.parser.treebank.writers import extension

RECORD_FORMATS = ("jsonl", "csv", "tsv")
MAX_RECORD = 1 << 24  # characters in a line, or in a cell of several lines

_EXTENSIONS = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl", "csv": "csv", "tsv": "tsv", "tab": "tsv"}
_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}  # the likeliest first
_NO_SEPARATOR = "\x1f"  # for a table of one column, in whose cells a spreadsheet may leave commas unquoted
_TITLE_LINES = 30
_FIELDS_SHOWN = 30
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

_log = logging.getLogger(__name__)

Line = tuple[int, str]  # its number, and its text with the line end
Record = tuple[int, dict[str, Any]]  # the number of its first line, and its values by name


@naming_mistakes
def read_records(
    path: PathLike,
    text_field: str,
    id_field: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[tuple[Document, str]]:
    """Each record of a file of any size as a document and its text, as `Model.parse_texts` takes them.

    Parameters
    ----------
    path : the file, which may be compressed; "-" is standard input.
    text_field, id_field : the fields with the text and the id; without an id, records count from 1.
        All others become the document's `fields`, unless they are empty.
    format : jsonl, csv or tsv. By default, the file's extension tells.

    Examples
    --------
    >>> _ = open("notes.csv", "w").write("day;note\\nMonday;It rained.\\n")
    >>> list(read_records("notes.csv", "note"))
    [(Document(id='1', fields={'day': 'Monday'}), 'It rained.')]
    """
    name, format = display_name(path), _record_format(path, format)
    check_encoding(encoding)
    wanted = [field.strip() for field in ([text_field] if id_field is None else [text_field, id_field])]
    lines = enumerate(_lines(read_characters(path, encoding), name), 1)
    records = _objects(lines, name) if format == "jsonl" else _rows(lines, name, wanted, format)
    return _documents(records, name, *wanted)


def check_fields(text_field: str | None, id_field: str | None, format: object) -> None:
    """Refuses options for documents that do not go together, before any file is read."""
    if text_field is not None:
        if format is not None:
            choose("format of documents", str(format), RECORD_FORMATS)
    elif id_field is not None:
        raise RbmfeatError("--id-field needs --text-field")
    elif isinstance(format, str) and format.lower() in RECORD_FORMATS and not os.path.isfile(format):
        raise RbmfeatError(f"--format {format} is for documents: name their text's field with --text-field")


def _record_format(path: PathLike, format: str | None) -> str:
    """One of `RECORD_FORMATS`: the one that is given, or else that of the file's extension."""
    if format is not None:
        return choose("format of documents", format, RECORD_FORMATS)
    if extension(path) not in _EXTENSIONS:
        raise RbmfeatError("say how its records are written: --format jsonl, csv or tsv", display_name(path))
    return _EXTENSIONS[extension(path)]


def _documents(
    records: Iterable[Record], name: str, text_field: str, id_field: str | None = None
) -> Iterator[tuple[Document, str]]:
    for number, (line, record) in enumerate(records, 1):
        try:
            text_key, id_key = _key(record, text_field), id_field and _key(record, id_field)
            text = _text(record, text_key)
            own_id = _id(record, id_key) if id_key else str(number)
        except RbmfeatError as error:
            raise RbmfeatError(error.cause, name, line) from None
        fields = {key: _written(value) for key, value in record.items() if key not in (text_key, id_key)}
        yield Document(own_id, {key: value for key, value in fields.items() if value}), text


def _text(record: Mapping[str, Any], key: str) -> str:
    text = record[key]
    if not isinstance(text, str | None):
        raise RbmfeatError(f"the field {quoted(key)} is not text: {quoted(_written(text))}")
    if text and (fault := _NOT_TEXT.search(text)):
        raise RbmfeatError(f"the field {quoted(key)} holds {fault[0]!r}, which is not a character of text")
    return text or ""


def _id(record: Mapping[str, Any], key: str) -> str:
    if not (written := _written(record[key]).strip()):
        raise RbmfeatError(f"the record has no id: its field {quoted(key)} is empty")
    return written


def _written(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return str(value) if type(value) is int else json.dumps(value, ensure_ascii=False)


def _find(names: Iterable[str], field: str) -> str | None:
    """The field's name as it is written, perhaps in another letter case."""
    if field in names:
        return field
    return next((name for name in names if name.strip().casefold() == field.casefold()), None)


def _key(record: Mapping[str, Any], field: str) -> str:
    key = _find(record, field)
    if key is None:
        raise RbmfeatError(f"the record has no field {quoted(field)}; {_listed(list(record))}")
    return key


def _listed(names: Sequence[str]) -> str:
    shown = [*map(quoted, names[:_FIELDS_SHOWN]), *(["..."] if len(names) > _FIELDS_SHOWN else [])]
    return f"the fields are {', '.join(shown)}" if names else "it has no fields"


def _lines(chunks: Iterable[str], name: str) -> Iterator[str]:
    """Each with its own line end, since one within a cell counts in the offsets."""
    unfinished, count = "", 0
    for chunk in chunks:
        lines = io.StringIO(unfinished + chunk, newline="").readlines()
        if lines and len(lines[0]) > MAX_RECORD:
            raise RbmfeatError(
                f"the line is longer than the limit of {MAX_RECORD:,} characters", name, count + 1
            )
        unfinished = lines.pop() if lines and lines[-1][-1] not in "\r\n" else ""
        count += len(lines)
        yield from lines
    if unfinished:
        yield unfinished


def _objects(lines: Iterable[Line], name: str) -> Iterator[Record]:
    """Those of JSON Lines."""
    decode = json.JSONDecoder(strict=False).decode  # which allows a tab within a string
    for number, line in lines:
        if not (line := line.strip().removeprefix("\ufeff")):
            continue
        if not line.startswith("{"):
            raise RbmfeatError(
                f"each line must be one JSON object, in braces, not {quoted(line)}", name, number
            )
        try:
            yield number, decode(line)
        except json.JSONDecodeError as error:
            cause = f"the line is not a whole JSON object: {error.msg}: column {error.colno}"
            raise RbmfeatError(cause, name, number) from None
        except (ValueError, RecursionError):
            raise RbmfeatError(
                "the record has too long a number, or is nested too deeply", name, number
            ) from None


def _rows(lines: Iterator[Line], name: str, wanted: Sequence[str], format: str) -> Iterator[Record]:
    """Those of a table, below its header. Empty rows, and the header if it comes again, are skipped."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    opening = list(itertools.islice(lines, _TITLE_LINES))
    if not any(line.strip() for _, line in opening):
        lines = itertools.dropwhile(lambda line: not line[1].strip(), lines)
        if not (opening := list(itertools.islice(lines, _TITLE_LINES))):
            return
    place, separator = _find_header(opening, name, wanted, _SEPARATORS[format])
    if any(line.strip() for _, line in opening[:place]):
        _log.info(f"{name}: the header is on line {opening[place][0]}, and what stands above it is skipped.")
    rows = _cells(itertools.chain(opening[place:], lines), name, separator)
    first_line, header = next(rows)
    names = _names(header, wanted, name, first_line)
    named = max(column for column, cell in enumerate(header, 1) if cell.strip())
    for number, cells in rows:
        is_empty = not any(map(str.strip, cells)) and not (len(header) == 1 and cells == [""])
        if is_empty or (len(header) > 1 and cells == header):
            continue
        if len(cells) < named or any(map(str.strip, cells[len(names) :])):
            count = f"{len(cells)} cell{'s' if len(cells) > 1 else ''} where the header has {len(names)}"
            cause = f"the row has {count}, perhaps for want of quotes around one; {_listed(names)}"
            raise RbmfeatError(cause, name, number)
        yield number, dict(zip(names, cells, strict=False))


def _find_header(
    opening: Sequence[Line], name: str, wanted: Sequence[str], separators: str
) -> tuple[int, str]:
    """The place of the first row that has the wanted fields, and what separates its cells."""
    rows = [
        (place, separator, _split(opening[place:], separator))
        for place in range(len(opening))
        for separator in separators
    ]
    fitting = [row for row in rows if all(_find(row[2], field) for field in wanted)]
    if not fitting:
        place, _, cells = max(rows, key=lambda row: (any(_find(row[2], f) for f in wanted), len(row[2]) > 1))
        missing = next(field for field in wanted if not _find(cells, field))
        cause = f"the header has no field {quoted(missing)}; {_listed(cells)}"
        raise RbmfeatError(cause, name, opening[place][0])
    place, separator, cells = fitting[0]
    if len(cells) == 1:  # a title may be the very name of a field, and then the header is the next row
        next_place = next((later for later, _, others in rows if later > place and others), None)
        titled = [row for row in fitting if row[0] == next_place and len(row[2]) > 1]
        if titled:
            return titled[0][:2]
        return place, separator if separator in opening[place][1] else _NO_SEPARATOR
    return place, separator


def _split(lines: Sequence[Line], separator: str) -> list[str]:
    """The cells that are not empty in the row that starts on the first line."""
    try:
        cells = next(csv.reader((line for _, line in lines), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells if cell.strip()]


def _names(header: Sequence[str], wanted: Sequence[str], name: str, line: int) -> list[str]:
    """A name of its own for each column. One without a name, or with an earlier one's, gets its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        own = cell.strip()
        if own in names and own.casefold() in map(str.casefold, wanted):
            raise RbmfeatError(f"the header has the field {quoted(own)} twice", name, line)
        while not own or own in names:
            own = f"{own or 'column'} {number}"
        names[own] = None
    return list(names)


def _cells(lines: Iterator[Line], name: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The first line and the cells of each row, from the header on."""
    first = next(lines)
    is_spaced = f"{separator} " in first[1]  # as a table is typed
    dialect: dict[str, Any] = {"delimiter": separator, "strict": True, "skipinitialspace": is_spaced}
    tabs = first[1].count("\t") if separator == "\t" else 0
    pairs = itertools.pairwise(itertools.chain([first], lines, [(0, "\t" * tabs)]))
    for (number, line), (_, following) in pairs:
        if tabs and line.count("\t") == tabs and _has_bare_quotes(line, following.count("\t") == tabs):
            yield number, line.rstrip("\r\n").split("\t")
            continue
        try:
            yield number, next(csv.reader(itertools.chain([line], (pair[0][1] for pair in pairs)), **dialect))
        except csv.Error as error:
            cause = f'the row is broken ({error}); a quoted cell must end in ", and have "" for each " in it'
            raise RbmfeatError(cause, name, number) from None


def _has_bare_quotes(line: str, is_before_row: bool) -> bool:
    """Whether the quotes in a whole row of TSV are part of its text, as a script would write them."""
    try:
        next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error as error:
        return is_before_row or "end of data" not in str(error)
    return False
