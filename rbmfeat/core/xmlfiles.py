"""MaltParser's XML files, read with line numbers and without expanding entities."""

import codecs
from dataclasses import dataclass, field
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike, read_bytes

MAX_XML_BYTES = 1 << 22


@dataclass
class Element:
    """Its tag and its attributes' names are in lower case."""

    tag: str
    attributes: dict[str, str]
    line: int
    parent: "Element | None"
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()


def read_elements(path: PathLike) -> list[Element]:
    """Every element of the file, in document order."""
    parser = create_parser()
    elements: list[Element] = []

    class Collector(ContentHandler):
        current: Element | None = None

        def startElement(self, name: str, attrs: AttributesImpl) -> None:
            attributes = {key.lower(): value.strip() for key, value in attrs.items()}
            self.current = Element(name.lower(), attributes, parser.getLineNumber() or 1, self.current)
            elements.append(self.current)

        def endElement(self, name: str) -> None:
            self.current = self.current and self.current.parent

        def characters(self, content: str) -> None:
            if self.current:
                self.current.pieces.append(content)

    content = b""
    for chunk in read_bytes(path):
        content += chunk
        if len(content) > MAX_XML_BYTES:
            raise RbmfeatError(f"larger than the limit of {MAX_XML_BYTES >> 20} MB for XML files", path)
    parser.setContentHandler(Collector())
    try:
        # XML allows nothing before its declaration; moving blank lines after it keeps the line numbers.
        content = content.removeprefix(codecs.BOM_UTF8)
        start = content.lstrip()
        blank = content[: len(content) - len(start)]
        parser.feed(start.replace(b"?>", b"?>" + blank, 1) if start.startswith(b"<?xml") else content)
        parser.close()
    except SAXParseException as error:
        raise RbmfeatError(
            f"not well-formed XML: {error.getMessage()}", path, error.getLineNumber()
        ) from None
    except DefusedXmlException:
        raise RbmfeatError("XML entities are not allowed", path, parser.getLineNumber()) from None
    except (LookupError, ValueError) as error:
        raise RbmfeatError(f"the XML declaration's encoding cannot be read: {error}", path, 1) from None
    return elements
