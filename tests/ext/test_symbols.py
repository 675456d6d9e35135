import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from rbmfeat.ext.text.symbols import SymbolTable


@given(st.lists(st.lists(st.text("abé", max_size=20)), max_size=3))
@example([[f"word number {i % 1500}" for i in range(2000)], ["x" * 10_000, "word number 7"]])
def test_numbers_equal_those_of_a_dictionary(batches):
    table, expected = SymbolTable(), {}
    for words in batches:
        known = len(table)
        starts = np.cumsum([0, *(len(word.encode()) + 1 for word in words)])
        numbers = table.number("\t".join(words).encode(), np.stack([starts[:-1], starts[1:]], axis=1), 0)
        assert numbers.tolist() == [expected.setdefault(word, len(expected)) for word in words]
        assert table.strings(known) == list(expected)[known:]
    assert table.text_size == len("".join(expected).encode())


@given(st.lists(st.tuples(*[st.text("abé", max_size=12)] * 3), min_size=1))
@example([("x" * 600, "", str(i % 100)) for i in range(300)])
def test_joined_columns_are_numbered_as_their_joined_strings(rows):
    cells = [cell for row in rows for cell in row]
    starts = np.cumsum([0, *(len(cell.encode()) + 1 for cell in cells)])
    fields = np.array([starts[at : at + 4] for at in range(0, len(cells), 3)])
    table, expected = SymbolTable(), {}
    numbers = table.number_joined("".join(f"{cell}\n" for cell in cells).encode(), fields, np.array([2, 0]))
    assert numbers.tolist() == [expected.setdefault(f"{c}\t{a}", len(expected)) for a, _, c in rows]
    assert table.strings() == list(expected)


STRINGS = st.lists(st.text("ab\0é我\ud800", max_size=12) | st.text("ab\0", max_size=12))


@given(STRINGS, STRINGS, st.integers(-9, 9))
@example([f"word number {i}" for i in range(100)], [np.str_("word number 7"), "word"], 0)
def test_finding_affixes_equals_slicing_and_a_dictionary(known, others, affix):
    def cut(string):
        return string[affix:] if affix < 0 else string[: affix or None]

    numbers = {string: number for number, string in enumerate(dict.fromkeys(map(cut, known)), 5)}
    table = SymbolTable(map(cut, known))
    found = table.find(known + others, affix, 5, 3)
    assert found.tolist() == [numbers.get(cut(string), 3) for string in known + others]
    assert len(table) == len(numbers)
