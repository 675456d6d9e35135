import csv
import io
from xml.etree import ElementTree

from rbmfeat.core.tables import Formatted, Table

TABLE = Table(["name", "LAS", "gain"], [["en_ewt", 84.567, Formatted("+0.50")], ["猫", None, 1200]])


def test_text_is_aligned():
    assert TABLE.text().splitlines() == [
        "name      LAS   gain",
        "en_ewt  84.57  +0.50",
        "猫          -  1,200",
    ]


def test_each_format():
    assert TABLE.markdown().splitlines()[1:3] == ["| ------ | ----: | ----: |", "| en_ewt | 84.57 | +0.50 |"]
    assert TABLE.csv() == "name,LAS,gain\nen_ewt,84.567,+0.50\n猫,,1200\n"
    lines = TABLE.latex().splitlines()
    assert (lines[0], lines[4]) == (r"\begin{tabular}{lrr}", r"en\_ewt & 84.57 & +0.50 \\")


def test_text_stays_text():
    def table(text):
        return Table([""], [[text]])

    assert r"a\|b \*c\* \<i\> \_d\_ \[e\]" in table("a|b *c* <i> _d_ [e]").markdown()
    assert r"{[}1\% \& \textbackslash{}x\{\$\}" in table(r"[1% & \x{$}").latex()
    assert list(csv.reader(io.StringIO(table('=A1,"b"').csv())))[1] == ['\'=A1,"b"']
    assert ElementTree.fromstring(table("<b>&\x01").html()).findtext("tr/td") == "<b>&\ufffd"
