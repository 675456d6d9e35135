import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.ext.text.lines import align, other_lines
from rbmfeat.parser.treebank import treebank_from_string
from rbmfeat.parser.treebank.columns import offsets

WORD = "1\ta=b\t_\t_\t_\t_\t0\troot\t_\t_\n"
OTHERS = st.lists(st.sampled_from(["#\n", "# é = b = c\n", "#x\n", "0.1" + WORD[1:]]), max_size=3).map(
    "".join
)


@given(st.lists(st.tuples(OTHERS, OTHERS), max_size=4))
def test_other_lines(sentences):
    data, fields, _ = treebank_from_string("".join(f"{a}{WORD}{b}\n" for a, b in sentences)).rows
    expected = [
        [line.start(), line.end(1), line.end(), int(np.searchsorted(fields[:, 0], line.start()))]
        for line in re.finditer(rb"(?m)^([#0][^=\n]*).*", data)
    ]
    assert other_lines(data, fields).tolist() == expected


def aligned(text, forms):
    places, at = [], 0
    for form in forms:
        if not text.startswith(form, at):
            at = re.compile(r"[\s\u200b]*").match(text, at).end()
        if not text.startswith(form, at):
            break
        places.append(at)
        at += len(form)
    return places + [-1] * (len(forms) - len(places))


TEXT = st.text("a😀 \xa0\u200b", max_size=6)


@given(
    st.lists(st.tuples(TEXT, st.lists(st.text("a😀\xa0", min_size=1, max_size=2), max_size=4)), max_size=3)
)
def test_align(sentences):
    strings = [text for text, _ in sentences] + [form for _, forms in sentences for form in forms]
    bounds = offsets(list(map(len, strings)))
    spans = np.column_stack([bounds[:-1], bounds[1:]])
    codes = np.array(list(map(ord, "".join(strings))), np.uint32)
    starts = offsets([len(forms) for _, forms in sentences])
    found = align(codes, spans[len(sentences) :], spans[: len(sentences)], starts)
    assert found.tolist() == [place for sentence in sentences for place in aligned(*sentence)]


@pytest.mark.parametrize(("span", "end"), [([0, 3], 1), ([-1, 1], 1), ([2, 1], 1), ([0, 1], 2)])
def test_what_lies_outside_the_arrays_is_refused(span, end):
    with pytest.raises(ValueError, match="out of"):
        align(np.zeros(2, np.uint32), np.array([span]), np.array([[0, 2]]), np.array([0, end]))
