cimport cython
from libc.stdint cimport int8_t, int32_t, uint32_t, uint64_t

from rbmfeat.ext.common.keys cimport FixedIndex, Slots
from rbmfeat.ext.transition.templates cimport MOST_PARTS


cdef extern from "transition/finding.h" nogil:
    ctypedef struct Listing:
        const uint32_t* numbers
        uint32_t size
        int32_t template, arity
        int32_t parts[MOST_PARTS]
        uint32_t strides[MOST_PARTS]

    ctypedef struct Finder:
        const Listing* listings
        const int32_t* hashed
        Py_ssize_t n_listed, n_hashed
        Slots index

    void find_numbers(
        uint32_t* numbers, const void** slots, const Finder* finder, const uint64_t* values, const uint64_t* keys,
        Py_ssize_t n,
    )
    void find_byte_rows(
        const int8_t** rows, const uint32_t* numbers, Py_ssize_t count, const int8_t* matrix, uint32_t n_rows,
        uint32_t width, const int8_t* zeros,
    )
    void prefetch_byte_rows(const int8_t** rows, Py_ssize_t n, Py_ssize_t size)


@cython.final
cdef class RowIndex:
    cdef FixedIndex keys
    cdef Finder finder
    cdef list arrays
