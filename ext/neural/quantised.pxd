cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t


cdef extern from "neural/panels.h" nogil:
    ctypedef struct Panels:
        const int8_t* weights
        const int32_t* offsets
        const float* scales
        Py_ssize_t depth, width


cdef enum:
    ROWS_AT_ONCE = 48


@cython.final
cdef class PackedMatrix:
    cdef readonly Py_ssize_t inputs, outputs
    cdef Panels panels
    cdef tuple given
    cdef list arrays

    cdef void multiply_states(
        self, float* out, const int8_t* x, Py_ssize_t stride, Py_ssize_t n, uint8_t* scratch
    ) noexcept nogil
    cdef void multiply_floats(self, float* out, const float* x, Py_ssize_t n, uint8_t* scratch) noexcept nogil
