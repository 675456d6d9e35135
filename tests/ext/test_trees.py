import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.ext.transition.trees import find_faults, lift
from tests.strategies import ancestors, crossing_words, head_lists


def arrays(sentences):
    return np.array(sum(sentences, []), np.int32), np.cumsum([0, *map(len, sentences)])


def slow_lift(original):
    heads, passed = list(original), [False] * len(original)
    while crossing := crossing_words(heads):
        word = min(crossing, key=lambda word: abs(original[word - 1] - word))
        passed[heads[word - 1] - 1] = True
        heads[word - 1] = heads[heads[word - 1] - 1]
    return heads, passed


@given(st.lists(st.lists(st.integers(-1, 5), min_size=1, max_size=6) | head_lists(), max_size=4))
def test_a_fault_is_found_exactly_where_there_is_no_tree(sentences):
    heads, starts = arrays(sentences)
    for sentence, start, fault in zip(sentences, starts, find_faults(heads, starts), strict=False):
        lost = [i for i in range(len(sentence)) if ancestors(sentence, i + 1) is None]
        assert fault - start in lost if lost else fault == -1


@given(st.lists(head_lists(16), max_size=4))
def test_lifting_equals_plain_python(sentences):
    heads, passed = lift(*arrays(sentences), lambda: None)
    expected = [slow_lift(sentence) for sentence in sentences]
    assert heads.tolist() == [head for lifted, _ in expected for head in lifted]
    assert passed.tolist() == [flag for _, flags in expected for flag in flags]


def test_long_lifting_can_be_interrupted():
    def poll():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lift(*arrays([[0, 0, *range(1, 2999)]]), poll)
