"""Algorithms on head arrays. In a sentence, heads[i] is the head of word i + 1, and 0 is the root."""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport labs

import numpy as np


def find_faults(const int32_t[::1] heads not None, const int64_t[::1] starts not None):
    """Per sentence, a word whose head is out of range or which lies on a cycle, or else -1."""
    result = np.full(starts.shape[0] - 1, -1, np.int64)
    cdef int64_t[::1] faults = result
    cdef int64_t[::1] reached_from = np.full(heads.shape[0], -1, np.int64)
    cdef Py_ssize_t s, w, at, base
    with nogil:
        for s in range(faults.shape[0]):
            base = starts[s]
            for w in range(base, starts[s + 1]):
                if not 0 <= heads[w] <= starts[s + 1] - base:
                    faults[s] = w
                    break
            w = base
            while w < starts[s + 1] and faults[s] < 0:
                at = w
                while at >= base and reached_from[at] < 0:
                    reached_from[at] = w
                    at = base + heads[at] - 1
                if at >= base and reached_from[at] == w:
                    faults[s] = at
                w += 1
    return result


cdef struct Tree:
    Py_ssize_t n
    const int32_t* heads  # indexed by node, from 1
    int32_t* entered  # preorder number; a node's descendants follow it without a gap
    int32_t* size
    int32_t* first_child
    int32_t* next_sibling


cdef void number_nodes(Tree* tree) noexcept nogil:
    cdef Py_ssize_t node, count = 0
    for node in range(tree.n + 1):
        tree.first_child[node] = 0
    for node in range(1, tree.n + 1):
        tree.next_sibling[node] = tree.first_child[tree.heads[node]]
        tree.first_child[tree.heads[node]] = node
    node = 0
    while True:
        tree.entered[node] = count
        count += 1
        if tree.first_child[node]:
            node = tree.first_child[node]
            continue
        while True:
            tree.size[node] = count - tree.entered[node]
            if node == 0:
                return
            if tree.next_sibling[node]:
                node = tree.next_sibling[node]
                break
            node = tree.heads[node]


cdef inline bint dominates(const Tree* tree, Py_ssize_t ancestor, Py_ssize_t node) noexcept nogil:
    return 0 <= tree.entered[node] - tree.entered[ancestor] < tree.size[ancestor]


cdef void mark_crossing(const Tree* tree, Py_ssize_t head, int32_t* crossing) noexcept nogil:
    """Flags the dependents of `head` whose arc spans a word that `head` does not dominate."""
    cdef Py_ssize_t child = tree.first_child[head], left = head - 1, right = head + 1
    while child:
        while left > child and dominates(tree, head, left):
            left -= 1
        while right < child and dominates(tree, head, right):
            right += 1
        crossing[child] = not left <= child <= right
        child = tree.next_sibling[child]


def lift(const int32_t[::1] heads not None, const int64_t[::1] starts not None, poll):
    """Projective heads for well-formed trees (Nivre and Nilsson 2005).

    The shortest non-projective arc, by its original length and leftmost on ties, is moved to its
    head's head until none is left. Also returns whether an arc was lifted over each word.
    """
    lifted, passed = np.array(heads), np.zeros(heads.shape[0], np.int32)
    cdef int32_t[::1] new_heads = lifted, was_passed = passed
    cdef int32_t[:, ::1] scratch = np.zeros((5, np.diff(starts).max(initial=0) + 1), np.int32)
    cdef Tree tree = Tree(0, NULL, &scratch[0, 0], &scratch[1, 0], &scratch[2, 0], &scratch[3, 0])
    cdef int32_t* crossing = &scratch[4, 0]
    cdef Py_ssize_t s, base, node, chosen, shortest, old_head, work = 0
    with nogil:
        for s in range(starts.shape[0] - 1):
            base = starts[s] - 1
            tree.n, tree.heads = starts[s + 1] - starts[s], &new_heads[0] + base
            number_nodes(&tree)
            for node in range(tree.n + 1):
                mark_crossing(&tree, node, crossing)
            while True:
                chosen, shortest = 0, tree.n + 1
                for node in range(1, tree.n + 1):
                    if crossing[node] and labs(heads[base + node] - node) < shortest:
                        chosen, shortest = node, labs(heads[base + node] - node)
                if chosen == 0:
                    break
                old_head = tree.heads[chosen]
                new_heads[base + chosen], was_passed[base + old_head] = tree.heads[old_head], True
                number_nodes(&tree)
                mark_crossing(&tree, old_head, crossing)
                mark_crossing(&tree, tree.heads[chosen], crossing)
                work += tree.n
                if work > 1 << 22:
                    work = 0
                    with gil:
                        poll()
    return lifted, passed.astype(bool)
