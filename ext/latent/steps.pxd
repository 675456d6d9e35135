from libc.stdint cimport int32_t, int64_t

from rbmfeat.ext.latent.layer cimport Network
from rbmfeat.ext.transition.state cimport Node, State
from rbmfeat.ext.transition.templates cimport Extractor, Inputs, TemplateTable


cdef struct Undo:
    Node head
    int32_t top, on_top, action, label, step, headless


cdef class Derivation:
    cdef State state
    cdef TemplateTable table
    cdef Extractor extractor
    cdef Undo* trail
    cdef int32_t* on_top  # per word, the latest step in which it was on top
    cdef int32_t* token_of  # per word, its place in the inputs
    cdef float* product
    cdef int32_t label, step, headless
    cdef Py_ssize_t length, most_steps, most_inputs
    cdef bint reads_extents
    cdef list arrays

    cdef void start(self) noexcept nogil
    cdef int legal(self) noexcept nogil
    cdef bint may_end(self) noexcept nogil
    cdef int32_t root(self) noexcept nogil
    cdef void advance(self, int action, int32_t argument, int32_t step) noexcept nogil
    cdef void retreat(self) noexcept nogil
    cdef void detach(self, int32_t head, int32_t dependent, const Node* before) noexcept nogil
    cdef void links(self, Network network, int32_t* steps) noexcept nogil
    cdef Py_ssize_t gather(self, Network network, int32_t* rows, float* factors) noexcept nogil


cdef struct Move:
    int32_t action
    int32_t argument  # an arc's label, or the token that a Shift generates: -1 at the end


cdef class Examples:
    cdef TemplateTable table
    cdef Inputs inputs
    cdef const int32_t[::1] heads, labels, tags, words
    cdef int32_t[::1] reach
    cdef const int64_t[::1] starts

    cdef int oracle(self, Py_ssize_t sentence, Derivation derivation, Move* move) except -1 nogil
