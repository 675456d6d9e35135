import pytest

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.treebank import FORMATS, data_format, read_trees, treebank_from_string

OWN_FORMAT = """<dataformat name="own">
<column name="ID" category="INPUT"/>
<column name="form" category="input"/>
<column name="GOVERNOR" category="HEAD"/>
<column name="FUNCTION" category="DEPENDENCY_EDGE_LABEL"/>
<column name="ANIMACY" category="INPUT"/>
</dataformat>"""


@pytest.mark.parametrize("name", FORMATS)
def test_maltparsers_files_are_the_built_in_formats(name, shared):
    assert data_format(shared / "maltparser" / "dataformat" / f"{name}.xml") is FORMATS[name]


def test_names_are_forgiving():
    assert data_format("CoNLL-X").index("upos") == data_format(None).index("CPOSTAG") == 3
    with pytest.raises(RbmfeatError, match="the nearest is 'malttab'"):
        data_format("maltab")


def test_a_format_may_name_and_order_its_own_columns(tmp_path):
    (tmp_path / "own.xml").write_text(OWN_FORMAT)
    treebank = treebank_from_string("1\tcats\t2\tsubj\tyes\n2\tsleep\t0\ttop\tno\n", tmp_path / "own.xml")
    trees = read_trees(treebank)
    assert (trees.heads.tolist(), trees.labels.values()) == ([2, 0], ["subj", "top"])
    assert treebank.column("animacy").values() == ["yes", "no"]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"input"', '"imput"', "line 3: .*the nearest is 'INPUT'"),
        ('"input"', '"HEAD"', "line 4: only one HEAD"),
        ('"HEAD"', '"INPUT"', "line 1: .*needs a head column"),
        ("ANIMACY", "FORM", "line 1: .*distinct"),
        ('name="form"', "", "line 3: expected <column"),
    ],
)
def test_a_faulty_format_file_is_refused(old, new, message, tmp_path):
    (tmp_path / "own.xml").write_text(OWN_FORMAT.replace(old, new))
    with pytest.raises(RbmfeatError, match=message):
        data_format(tmp_path / "own.xml")


def test_malttab_has_no_comments_and_may_lack_trees():
    assert str(treebank_from_string("#\tSYM\n1\tCD\n", "malttab")) == "#\tSYM\t_\t_\n1\tCD\t_\t_\n\n"


def test_conll2009_keeps_each_sentences_argument_columns():
    row = "1\tgo\tgo\tgo\tVB\tVB\t_\t_\t0\t0\tROOT\tROOT\tY\tgo.01"
    text = f"{row}\tA0\tA1\n\n{row}\n\n{row}\tA2\n\n"
    changed = treebank_from_string(text, "conll2009").with_columns({"DEPREL": ["x"] * 3})
    assert str(changed) == text.replace("0\tROOT", "0\tx")
