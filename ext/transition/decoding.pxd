cimport cython
from libc.stdint cimport int32_t, uint64_t

from rbmfeat.ext.transition.scoring cimport Scorer, Step
from rbmfeat.ext.transition.state cimport State
from rbmfeat.ext.transition.systems cimport Tree, apply_move

cdef enum:
    WIDEST_BEAM = 64


cdef struct Item:
    double score
    int32_t parent  # its place in the beam before
    int32_t choice  # the class that led here, or -1 if the parent was finished
    int32_t place  # of that class among the parent's scores, or -1 if the parent was not scored
    bint correct  # whether the oracle agrees with all its moves


cdef inline void take(Scorer scorer, State* s, Py_ssize_t choice) noexcept nogil:
    apply_move(scorer.system, s, scorer.classes.moves[choice], scorer.classes.labels[choice])


@cython.final
cdef class Beam:
    cdef Scorer scorer
    cdef Py_ssize_t width, size, n_next
    cdef State* states[WIDEST_BEAM]
    cdef State* spare[2 * WIDEST_BEAM]
    cdef Py_ssize_t n_spare
    cdef State* pool
    cdef Item items[WIDEST_BEAM]
    cdef Item next[WIDEST_BEAM + 1]
    cdef Item best_correct
    cdef const Step* step_of[WIDEST_BEAM]  # each item's scores, which items with the same features share
    cdef int legal[WIDEST_BEAM]
    cdef uint64_t signatures[WIDEST_BEAM]
    cdef uint64_t version  # the last one given to a state
    cdef float* mask
    cdef float* scratch
    cdef bint confidence

    cdef void start(self, Py_ssize_t n) noexcept nogil
    cdef int expand(self, Step* steps, Tree* gold, const Tree* given) except -1 nogil
    cdef int score_items(self, Step* steps, const Py_ssize_t* items, Py_ssize_t n, bint share) except -1 nogil
    cdef void offer_successors(self, Py_ssize_t i, const Tree* given, const float* oracle_mask) noexcept nogil
    cdef void offer(self, Item item) noexcept nogil
    cdef void advance(self) noexcept nogil
