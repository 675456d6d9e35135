import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat import RbmfeatError
from rbmfeat.core import files
from rbmfeat.parser.treebank import records
from rbmfeat.parser.treebank.records import read_records

CLEAN = 'id,body,stars\na,"One, two;\nthree ""x"".",5\nb,,\n'
EXPECTED = [("a", {"stars": "5"}, 'One, two;\nthree "x".'), ("b", {}, "")]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 7)

    def read(name, content, *fields, **options):
        data = content.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        found = read_records(tmp_path / name, *(fields or ("body", "id")), **options)
        return [(document.id, document.fields, text) for document, text in found]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN[:-1],
        'sep=;\r\nid;body;stars\r\na;"One, two;\nthree ""x"".";5\r\n;;\r\n\r\nb;;\r\n',
        f'"Reviews, 2024",,\n,,\n{CLEAN}id,body,stars\n',
        f"body\n{CLEAN}",
        "\n" * 40 + CLEAN,
        ' ID , Body , stars,\ra, "One, two;\nthree ""x"".", 5,\rb,,\r',
        'id\tbody\tstars\na\t"One, two;\nthree ""x""."\t5\t\nb\t\t\n',
    ],
)
def test_a_spreadsheets_table_reads_as_a_clean_one(content, read):
    assert read("in.CSV.gz", content) == EXPECTED


def test_json_lines(read):
    lines = [
        {"id": 7, "body": "a\u2028b", "tags": ["é", 1], "ok": True, "no": None},
        {"body": None, "id": "b"},
    ]
    content = "\ufeff" + "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    assert read("in.jsonl", content) == [("7", {"tags": '["é", 1]', "ok": "true"}, "a\u2028b"), ("b", {}, "")]
    assert [own_id for own_id, _, _ in read("in", content, "body", format="JSONL")] == ["1", "2"]


def test_quotes_in_tsv_may_be_text(read):
    texts = ['"Great" he said', '"never closed', 'a 5"', '"last']
    content = "id\tbody\n" + "".join(f"x\t{text}\n" for text in texts)
    assert [text for _, _, text in read("in.tsv", content)] == texts


def test_one_column_and_columns_without_a_name_of_their_own(read):
    assert [text for _, _, text in read("in.csv", 'body\na, b\n"c;\r\nd"\n""\n', "body")] == [
        "a, b",
        "c;\r\nd",
        "",
    ]
    assert read("in.csv", ",x,body,x\n0,a,b,c\n", "body")[0][1] == {"column 1": "0", "x": "a", "x 4": "c"}
    assert read("in.csv", "") == read("in.csv", "id,body\n") == read("in.jsonl", "\n") == []


@given(
    st.lists(st.tuples(*[st.text('a,;"\t\n\r é', max_size=6)] * 2), max_size=4),
    st.sampled_from(",;"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path, rows, separator, quoting):
    with open(tmp_path / "in.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=separator, quoting=quoting)
        writer.writerows([("body", "note", "n"), *((*row, 1) for row in rows)])
    found = read_records(tmp_path / "in.csv", "body")
    assert [(text, document.fields.get("note", "")) for document, text in found] == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Title\nid,text\n", "line 2: the header has no field 'body'; the fields are 'id', 'text'$"),
        (
            "a.csv",
            "Title, 1\nkey;body\n",
            "line 2: the header has no field 'id'; the fields are 'key', 'body'$",
        ),
        ("a.csv", "id,body,body\n", "line 1: the header has the field 'body' twice"),
        ("a.csv", CLEAN + "c,x, y,1\n", "line 5: the row has 4 cells where the header has 3.*'stars'"),
        ("a.csv", CLEAN + "c\n", "line 5: the row has 1 cell where"),
        ("a.csv", CLEAN + 'c,"x,1\nd,y,2\n', "line 5: the row is broken"),
        ("a.csv", CLEAN + " ,x,1\n", "line 5: the record has no id"),
        (
            "a.jsonl",
            '{"id": 1, "body": ""}\n\n{"id": 2, "x": 1}',
            "line 3: .* no field 'body'; .* 'id', 'x'$",
        ),
        ("a.jsonl", '{"id": 1, "body": "a', "line 1: the line is not a whole JSON object"),
        ("a.json", '[{"id": 1}]', "line 1: each line must be one JSON object"),
        ("a.jsonl", '{"id": 1, "body": ["a"]}', "line 1: the field 'body' is not text"),
        ("a.jsonl", r'{"id": 1, "body": "\ud83d"}', "line 1: .* not a character"),
        ("a.jsonl", r'{"id": 1, "body": "\u0000"}', "line 1: .* not a character"),
        pytest.param("a.jsonl", '{"id":' + "[" * 5000, "line 1: .* nested too deeply", id="deep"),
        ("a.txt", CLEAN, "--format jsonl, csv or tsv"),
    ],
)
def test_a_fault_is_refused_with_its_line(name, content, message, read):
    with pytest.raises(RbmfeatError, match=message):
        read(name, content)


def test_a_line_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD", 20)
    with pytest.raises(RbmfeatError, match="line 2: the line is longer than the limit"):
        read("a.csv", "id,body\n1," + "x" * 50)
