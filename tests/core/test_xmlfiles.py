import pytest

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.xmlfiles import MAX_XML_BYTES, read_elements

XML = '<?xml version="1.0" encoding="{}"?>\n<A>\n<b Name=" å ">x &amp;\n y</b></A>'


@pytest.mark.parametrize(
    "content, line",
    [
        (XML.format("UTF-8").encode(), 3),
        (XML.format("UTF-8").replace("\n", "\r\n").encode("utf-8-sig"), 3),
        (XML.format("ISO-8859-1").encode("latin-1"), 3),
        (XML.format("UTF-16").encode("utf-16"), 3),
        (("\n\n" + XML.format("UTF-8")).encode(), 5),
        (("\n\n" + XML.format("UTF-8")).encode("utf-8-sig"), 5),
    ],
)
def test_elements_come_with_their_lines(content, line, tmp_path):
    (tmp_path / "f").write_bytes(content)
    outer, inner = read_elements(tmp_path / "f")
    assert (outer.tag, inner.parent, inner.line) == ("a", outer, line)
    assert (inner.attributes, inner.text) == ({"name": "å"}, "x &\n y")


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "line 1: not well-formed"),
        ("<a>\n<b>\n</a>", "line 3: not well-formed"),
        ('<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>', "entities are not allowed"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a>&e;</a>', "entities are not allowed"),
        (XML.format("no-such"), "encoding"),
        pytest.param("<a>" + " " * MAX_XML_BYTES + "</a>", "limit", id="large"),
    ],
)
def test_faults_are_refused(text, message, tmp_path):
    (tmp_path / "f").write_text(text)
    with pytest.raises(RbmfeatError, match=message):
        read_elements(tmp_path / "f")
