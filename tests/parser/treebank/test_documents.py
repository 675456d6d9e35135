from rbmfeat.parser.treebank import treebank_from_string
from rbmfeat.parser.treebank.documents import NO_DOCUMENT, find_documents
from tests.strategies import conllu

WORD = conllu([0])
TEXT = f"{WORD}# newdoc id = a\n# meta::x y = 1=2\n{WORD}{WORD}# newdoc\n{WORD}# newdoc id = b\n{WORD}{WORD}"


def test_a_document_lasts_until_the_next():
    documents = find_documents(treebank_from_string(TEXT))
    assert documents.ids().values() == ["_", "a", "a", "_", "b", "b"]
    assert documents.column("x y").values() == ["_", "1=2", "1=2", "_", "_", "_"]
    assert documents.of(2).comments() == ["# newdoc id = a", "# meta::x y = 1=2"]
    assert documents.of(3).comments() == ["# newdoc"]


def test_a_document_goes_on_through_the_chunks_of_a_stream():
    before, found = NO_DOCUMENT, []
    for chunk in treebank_from_string(TEXT).batches(1):
        documents = find_documents(chunk, before)
        before = documents.last
        found += documents.column("x y").values()
    assert found == ["_", "1=2", "1=2", "_", "_", "_"]


def test_a_document_ends_with_its_file():
    joined = treebank_from_string(TEXT, name="one") + treebank_from_string(WORD, name="two")
    assert find_documents(joined).ids().values()[-2:] == ["b", "_"]
