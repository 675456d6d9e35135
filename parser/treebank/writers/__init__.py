"""Output formats. Each module here defines a `Writer`, and is found by lying here."""

import codecs
import importlib
import os
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from rbmfeat.core.errors import RbmfeatError, quoted, unknown
from rbmfeat.core.files import PathLike, check_encoding, write_atomically
from rbmfeat.parser.treebank.formats import FORMATS, FormatLike, data_format
from rbmfeat.parser.treebank.table import Treebank

WRITERS: dict[str, type["Writer"]] = {}


class Writer:
    """Makes the text of one file, from one treebank after another.

    A subclass has a `NAME`, by which `to` chooses it, and defines `text`.

    Examples
    --------
    >>> from rbmfeat.parser.treebank import treebank_from_words
    >>> class Lines(Writer):
    ...     NAME = "lines"
    ...     def text(self, treebank):
    ...         return "".join(f"{sentence.text}\\n" for sentence in treebank)
    >>> treebank_from_words([["Dogs", "bark"]]).write("lines.txt", to="lines")
    >>> open("lines.txt").read()
    'Dogs bark\\n'
    """

    NAME: str

    def __init_subclass__(cls) -> None:
        if "NAME" in vars(cls):
            WRITERS[cls.NAME.lower()] = cls

    def header(self, first: Treebank) -> str:
        """What the file starts with. The first treebank may be empty."""
        return ""

    def text(self, treebank: Treebank) -> str | bytes:
        """The text of some sentences. Bytes are UTF-8."""
        raise NotImplementedError

    def finish(self) -> None:
        """Is called once the file is complete."""


def writer_for(to: FormatLike) -> Writer:
    """A new writer of the format that a name or a MaltParser file gives; None keeps a treebank's own."""
    from rbmfeat.parser.treebank.writers.conll import ConllWriter

    if isinstance(to, str) and not os.path.isfile(to) and to.lower().replace("-", "") not in FORMATS:
        for module in pkgutil.iter_modules(__path__):
            importlib.import_module(f"{__name__}.{module.name}")
        if to.lower() not in WRITERS:
            raise RbmfeatError(unknown("format or format file", to, [*FORMATS, *WRITERS]))
    if isinstance(to, str) and to.lower() in WRITERS:
        return WRITERS[to.lower()]()
    return ConllWriter(None if to is None else data_format(to))


@contextmanager
def treebank_writer(
    path: PathLike, encoding: str = "utf-8", to: FormatLike = None
) -> Iterator[Callable[[Treebank], None]]:
    """A function that appends a treebank to a file, which appears only if the block ends well.

    `to` is the file's format, by default the treebanks' own.
    """
    check_encoding(encoding)
    writer, has_begun = writer_for(to), False
    encoder, is_utf8 = codecs.getincrementalencoder(encoding)(), codecs.lookup(encoding).name == "utf-8"

    def encoded(text: str | bytes) -> bytes:
        if isinstance(text, str):
            return encoder.encode(text)
        return text if is_utf8 else encoder.encode(text.decode())

    with write_atomically(path) as stream:

        def write(treebank: Treebank) -> None:
            nonlocal has_begun
            try:
                if not has_begun:
                    stream.write(encoded(writer.header(treebank)))
                    has_begun = True
                stream.write(encoded(writer.text(treebank)))
            except UnicodeEncodeError as error:
                raise _unwritable(treebank, error.object[error.start], encoding, path) from None
            if path == "-":
                stream.flush()

        yield write
    writer.finish()


def _unwritable(treebank: Treebank, character: str, encoding: str, path: PathLike) -> RbmfeatError:
    cause = f"{quoted(character)} cannot be written in {encoding}"
    if not len(treebank):
        return RbmfeatError(cause, path)
    offset = treebank.data.find(character.encode())
    word = int(np.searchsorted(treebank.rows.fields[:, 0], offset, "right")) - 1
    return treebank.fault(max(word, 0), cause)
