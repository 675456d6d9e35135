import pickle
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.core import caches
from rbmfeat.core.caches import PerThread, TypeCache


@given(st.lists(st.lists(st.text("ab", max_size=3), unique=True), max_size=8))
def test_each_type_is_computed_once_a_generation_and_found_again(batches):
    cache, computed, generation = TypeCache(), [], 0

    def compute(new):
        computed.append(new)
        return [np.array([len(word) for word in new], int), caches.objects(new)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(caches, "MAX_TYPES", 6)
        for words in batches:
            known, calls = sum(computed, []), len(computed)
            rows, (lengths, same), now = cache.look_up(words, compute)
            assert lengths[rows].tolist() == list(map(len, words)) and same[rows].tolist() == words
            assert now > generation or not set(known) & set(sum(computed[calls:], []))
            assert now > generation or len(known) <= 6
            assert now == generation or len(known) > 3  # it may have kept three from before
            if now > generation:
                generation, computed[:] = now, computed[calls:]


def test_a_failure_leaves_nothing_half_done():
    cache = TypeCache()
    with pytest.raises(ZeroDivisionError):
        cache.look_up(["a"], lambda new: 1 / 0)
    rows, (table,), _ = cache.look_up(["b", "a"], lambda new: [caches.objects(new)])
    assert table[rows].tolist() == ["b", "a"]


def test_each_thread_and_each_copy_has_its_own():
    own, found = PerThread(list), []
    own.get().append(1)
    thread = threading.Thread(target=lambda: found.append(own.get()))
    thread.start()
    thread.join()
    assert (own.get(), found, pickle.loads(pickle.dumps(own)).get()) == ([1], [[]], [])


def test_pairs_are_types_in_their_order():
    pairs = caches.Pairs(np.array([0, 1, 0]), ["a", "b"], np.array([1, 0, 0]), ["a", "b"])
    rows, (table,), _ = TypeCache().look_up(pairs, lambda new: [caches.objects(new)])
    assert table[rows].tolist() == [("a", "b"), ("b", "a"), ("a", "a")]


def test_strings_with_the_same_bytes_in_memory_are_two_types():
    words = ["IP", "偉", "\x00\xf6\x01\x00", "😀", "last"]
    rows, (same,), _ = TypeCache().look_up(words, lambda new: [caches.objects(new)])
    assert same[rows].tolist() == words


def test_a_full_cache_keeps_its_common_types():
    cache, computed = TypeCache(most=4), []

    def compute(new):
        computed.extend(new)
        return [caches.objects(new)]

    for rare in "abcdefghij":
        rows, (table,), generation = cache.look_up([rare, "the"], compute)
        assert table[rows].tolist() == [rare, "the"] and len(table) <= 6
    assert computed.count("the") == 1 and generation > 1
