"""The probability that a classifier gives to trees that it did not choose."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from rbmfeat.ext.transition.scoring cimport Classes, Scorer, Step, Weights
from rbmfeat.ext.transition.state cimport State
from rbmfeat.ext.transition.systems cimport System, Tree, TreeReader, apply_move, is_arc
from rbmfeat.ext.transition.templates cimport Inputs, allocate

import numpy as np


cdef Py_ssize_t class_of(Classes classes, const float* scores, int move, int32_t label) noexcept nogil:
    """The class of a move and a label. If there is none, the move's lowest-scoring class stands in."""
    cdef Py_ssize_t c, lowest = classes.first[move]
    if 0 <= label < classes.n_labels and classes.number[move, label] >= 0:
        return classes.number[move, label]
    for c in range(classes.first[move], classes.first[move + 1]):
        if scores[c] < scores[lowest]:
            lowest = c
    return lowest


cdef Py_ssize_t best_class(Classes classes, const float* scores, int move) noexcept nogil:
    cdef Py_ssize_t c, best = classes.first[move]
    for c in range(classes.first[move], classes.first[move + 1]):
        if scores[c] > scores[best]:
            best = c
    return best


def rescore(
    Weights weights not None, Inputs inputs not None, TreeReader trees not None,
    const int64_t[::1] sentences not None, poll,
):
    """Follows the static oracle to each tree. Tree t is over the words of the inputs' sentence sentences[t].

    Returns the log-probability of each tree's derivation, which is -inf if the system cannot build it, and for
    each word of each tree the label that the classifier prefers for its arc, or -1 if no move attaches it.
    Any limits on the inputs' labels are ignored.
    """
    lengths = np.diff(inputs.starts)
    if len(sentences) and not 0 <= np.min(sentences) <= np.max(sentences) < len(lengths):
        raise ValueError("no such sentence")
    if not np.array_equal(np.diff(trees.starts), lengths[sentences]):
        raise ValueError("the trees are of other sentences")
    totals, preferred = np.zeros(len(sentences)), np.full(len(trees.heads), -1, np.int32)
    cdef double[::1] total_view = totals
    cdef int32_t[::1] preferred_view = preferred
    cdef Scorer scorer = Scorer(weights, inputs, poll)
    cdef Classes classes = scorer.classes
    cdef System system = scorer.system
    cdef State* s = scorer.new_states(1)
    cdef Step* step = scorer.new_steps(1)
    cdef float* scratch = <float*>allocate(scorer.arrays, classes.width * sizeof(float))
    cdef const float* allowed
    cdef Tree* tree
    cdef Py_ssize_t t, chosen
    cdef int32_t word, label
    cdef int legal, move
    with nogil:
        for t in range(sentences.shape[0]):
            tree = trees.load(t)
            system.prepare(tree)
            system.start(s, scorer.load(&scorer.extractor.sentence, sentences[t]))
            while system.legal(s) and not s.unwinding:
                legal, move = system.legal(s), system.oracle(s, tree)
                if not legal >> move & 1:
                    total_view[t] = -INFINITY
                    break
                scorer.score(s, step)
                label = 0
                if is_arc(move):
                    word = system.arc(s, move).dependent
                    label = tree.labels[word]
                    chosen = best_class(classes, step.scores, move)
                    preferred_view[trees.starts[t] + word - 1] = classes.labels[chosen]
                chosen = class_of(classes, step.scores, move, label)
                allowed = classes.mask_of(&step.choices, legal)
                total_view[t] += step.scores[chosen] - scorer.softmax(step.scores, allowed, classes.width, scratch)
                apply_move(system, s, move, classes.labels[chosen])
    return totals, preferred
