"""The part of an LSTM that goes from word to word, in floats. The products for whole batches are the caller's.

    write, keep, show = (1 + tanh(a)) / 2,  candidate = tanh(a),  where a = x W + state before U + bias
    cell = keep * cell before + write * candidate
    state = show * tanh(cell)
"""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from rbmfeat.ext.neural.lanes cimport N_LANES, Lane, Lanes, advance, start_lanes
from rbmfeat.ext.transition.templates cimport allocate

import numpy as np


cdef extern from "neural/lstm.h" nogil:
    enum: PANEL
    void multiply_panels(
        float* out, const float** rows, Py_ssize_t n_rows, const float* panels, Py_ssize_t depth, Py_ssize_t width
    )
    void step_forward(
        float* gates, float* cell, float* state, const float* from_state, const float* bias, const float* cell_before,
        Py_ssize_t units
    )
    void step_back(
        float* d_gates, float* d_state, float* d_cell, const float* d_result, const float* gates, const float* cell,
        const float* cell_before, Py_ssize_t units
    )


@cython.final
@cython.internal
cdef class StepProduct:
    """Multiplies a row for each lane by one matrix."""

    cdef const float* rows[N_LANES]
    cdef float* panels
    cdef float* products
    cdef Py_ssize_t depth, width
    cdef list arrays

    def __cinit__(self, const float[:, :] matrix not None):
        cdef Py_ssize_t panel, k, j
        self.depth, self.width, self.arrays = matrix.shape[0], (matrix.shape[1] + PANEL - 1) // PANEL * PANEL, []
        self.panels = <float*>allocate(self.arrays, self.depth * self.width * sizeof(float))
        self.products = <float*>allocate(self.arrays, N_LANES * self.width * sizeof(float))
        with nogil:
            for panel in range(self.width // PANEL):
                for k in range(self.depth):
                    for j in range(min(<Py_ssize_t>PANEL, matrix.shape[1] - panel * PANEL)):
                        self.panels[(panel * self.depth + k) * PANEL + j] = matrix[k, panel * PANEL + j]

    cdef inline void multiply(self, Py_ssize_t n_rows) noexcept nogil:
        multiply_panels(self.products, self.rows, n_rows, self.panels, self.depth, self.width)

    cdef inline float* product(self, Py_ssize_t row) noexcept nogil:
        return self.products + row * self.width


@cython.final
cdef class Recurrence:
    """One direction of an LSTM, run over a batch of sentences.

    sums: (words, 4 * units), x W; it is overwritten with the gates. from_state: (units, 4 * units), U.
    `states` and `states_before` are (words, units).
    """

    cdef readonly object states, states_before
    cdef object from_state
    cdef float[:, ::1] gates, cells, cells_before
    cdef const int64_t[::1] starts
    cdef Py_ssize_t n_words, units
    cdef bint backwards

    def __cinit__(self, sums, from_state, const float[::1] bias not None, starts, bint backwards):
        self.gates, self.from_state, self.starts, self.backwards = sums, from_state, starts, backwards
        self.n_words, self.units = len(sums), len(from_state)
        if not sums.shape[1] == from_state.shape[1] == len(bias) == 4 * self.units or starts is None:
            raise ValueError("the LSTM's arrays do not fit each other")
        self.states, self.states_before, self.cells, self.cells_before = np.zeros(
            (4, self.n_words, self.units), np.float32
        )
        self.forward(&bias[0])

    cdef int forward(self, const float* bias) except -1:
        cdef StepProduct step = StepProduct(self.from_state)
        cdef float[:, ::1] states = self.states, states_before = self.states_before
        cdef Py_ssize_t i, word, size = self.units * sizeof(float)
        cdef Lanes lanes
        with nogil:
            start_lanes(&lanes, self.starts, self.n_words, self.backwards)
            while advance(&lanes):
                for i in range(lanes.count):
                    word = lanes.at[i].word
                    if not lanes.at[i].fresh:
                        memcpy(&states_before[word, 0], &states[word - lanes.step, 0], size)
                        memcpy(&self.cells_before[word, 0], &self.cells[word - lanes.step, 0], size)
                    step.rows[i] = &states_before[word, 0]
                step.multiply(lanes.count)
                for i in range(lanes.count):
                    word = lanes.at[i].word
                    step_forward(
                        &self.gates[word, 0], &self.cells[word, 0], &states[word, 0], step.product(i), bias,
                        &self.cells_before[word, 0], self.units
                    )
        return 0

    def backward(self, const float[:, ::1] d_states not None):
        """The gradient at the sums, (words, 4 * units), from that at the states."""
        if (d_states.shape[0], d_states.shape[1]) != (self.n_words, self.units):
            raise ValueError("the gradient does not fit the LSTM's states")
        result = np.empty((self.n_words, 4 * self.units), np.float32)
        cdef StepProduct step = StepProduct(self.from_state.T)
        cdef float[:, ::1] d_sums = result, d_cells = np.empty((N_LANES, self.units), np.float32)
        cdef float[::1] zeros = np.zeros(4 * self.units, np.float32)
        cdef Py_ssize_t i
        cdef Lanes lanes
        cdef Lane lane
        with nogil:
            start_lanes(&lanes, self.starts, self.n_words, not self.backwards)
            while advance(&lanes):
                for i in range(lanes.count):
                    lane = lanes.at[i]
                    if lane.fresh:
                        memset(&d_cells[lane.slot, 0], 0, self.units * sizeof(float))
                    step.rows[i] = &zeros[0] if lane.fresh else &d_sums[lane.word - lanes.step, 0]
                step.multiply(lanes.count)
                for i in range(lanes.count):
                    lane = lanes.at[i]
                    step_back(
                        &d_sums[lane.word, 0], step.product(i), &d_cells[lane.slot, 0], &d_states[lane.word, 0],
                        &self.gates[lane.word, 0], &self.cells[lane.word, 0], &self.cells_before[lane.word, 0],
                        self.units
                    )
        return result
