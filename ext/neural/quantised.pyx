"""Matrix products and an LSTM in 8 bits. products.h and gates.h have the arithmetic."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from rbmfeat.ext.common.cpu cimport PLAIN_LOOPS, PREFETCH, byte_loops_in_use
from rbmfeat.ext.neural.lanes cimport N_LANES, Lane, Lanes, advance, start_lanes
from rbmfeat.ext.transition.templates cimport allocate

import numpy as np


cdef extern from "neural/products.h" nogil:
    enum: PANEL, RUN
    ctypedef struct Sums:
        float* floats
        int16_t* shorts
    void multiply_bytes(Sums out, const uint8_t* x, Py_ssize_t n_rows, Panels matrix)
    void take_bytes(uint8_t* out, const int8_t* x, Py_ssize_t n)
    float take_floats(uint8_t* out, const float* x, Py_ssize_t n)
    void scale_floats(float* x, Py_ssize_t n, float factor)
    void round_sums(int16_t* out, const float* x, float factor, const float* bias, Py_ssize_t n)

cdef extern from "neural/gates.h" nogil:
    enum: SUM_ONE, STATE_ONE
    void open_gates(int8_t* state, int16_t* cell, int16_t* sums, Py_ssize_t units)

cdef enum:
    MAX_DEPTH = 1 << 16  # so that no sum overflows
    WORK_PER_POLL = 1 << 30  # multiplications

SUM_SCALE, STATE_SCALE, RUN_LENGTH = SUM_ONE, STATE_ONE, RUN


cdef void* copy_of(list owner, array) except NULL:
    cdef bytes content = array.tobytes()
    return memcpy(allocate(owner, len(content)), <char*>content, len(content))


cdef int check_contiguous(const Py_ssize_t* shape, const Py_ssize_t* strides, Py_ssize_t item_size) except -1:
    if shape[0] and shape[1] > 1 and strides[1] != item_size:
        raise ValueError("each row must be contiguous")
    return 0


cdef inline void prefetch_bytes(const void* start, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((size + 63) // 64):
        PREFETCH(<const char*>start + 64 * line)


cdef int rest(Py_ssize_t* work, Py_ssize_t more, poll) except -1 nogil:
    """Counts work, and now and then lets Ctrl-C or `poll` end it."""
    work[0] += more
    if work[0] >= WORK_PER_POLL:
        work[0] = 0
        with gil:
            PyErr_CheckSignals()
            poll()
    return 0


@cython.final
cdef class PackedMatrix:
    """The matrix `weights * scales`, from int8 (inputs, outputs) and float32 (outputs,).

    Its products are exact if the weights keep the bound that products.h states.
    """

    def __cinit__(self, const int8_t[:, :] weights not None, const float[:] scales not None):
        self.inputs, self.outputs = weights.shape[0], weights.shape[1]
        if not (0 < self.inputs <= MAX_DEPTH and 0 < self.outputs == len(scales)):
            raise ValueError(f"a matrix needs 1 to {MAX_DEPTH} rows, and a scale for each of its columns")
        self.given, self.arrays = (np.array(weights), np.array(scales)), []
        depth = self.panels.depth = (self.inputs + RUN - 1) // RUN * RUN
        width = self.panels.width = (self.outputs + PANEL - 1) // PANEL * PANEL
        padded = np.pad(weights, [(0, depth - self.inputs), (0, width - self.outputs)])
        if byte_loops_in_use() == PLAIN_LOOPS:
            packed = padded.T.astype(np.int16)
        else:
            packed = padded.reshape(depth // 4, 4, -1, PANEL).transpose(2, 0, 3, 1)
        self.panels.weights = <int8_t*>copy_of(self.arrays, packed)
        self.panels.offsets = <int32_t*>copy_of(self.arrays, -128 * padded.sum(axis=0, dtype=np.int32))
        self.panels.scales = <float*>copy_of(self.arrays, np.pad(scales, (0, width - self.outputs)))

    def __reduce__(self):
        return PackedMatrix, self.given

    cdef void multiply_states(
        self, float* out, const int8_t* x, Py_ssize_t stride, Py_ssize_t n, uint8_t* scratch
    ) noexcept nogil:
        """Writes n rows of x @ matrix, each as wide as the panels. `scratch` holds ROWS_AT_ONCE of their depth."""
        cdef Py_ssize_t i, count, first = 0
        while first < n:
            count = min(<Py_ssize_t>ROWS_AT_ONCE, n - first)
            for i in range(count):
                prefetch_bytes(x + (n + first + i) * stride, self.inputs)  # the rows that are likely to be next
                take_bytes(scratch + i * self.panels.depth, x + (first + i) * stride, self.inputs)
            multiply_bytes(Sums(out + first * self.panels.width, NULL), scratch, count, self.panels)
            first += count

    cdef void multiply_floats(self, float* out, const float* x, Py_ssize_t n, uint8_t* scratch) noexcept nogil:
        """Writes up to ROWS_AT_ONCE rows of 127 x @ matrix. Each row of x is rounded to bytes by a scale of its own."""
        cdef float sizes[ROWS_AT_ONCE]
        cdef Py_ssize_t i
        for i in range(n):
            sizes[i] = take_floats(scratch + i * self.panels.depth, x + i * self.inputs, self.inputs)
        multiply_bytes(Sums(out, NULL), scratch, n, self.panels)
        for i in range(n):
            scale_floats(out + i * self.panels.width, self.panels.width, sizes[i])

    def times_floats(self, x, poll):
        """127 x @ matrix."""
        return self.times_rounded(*rounded_rows(x), poll)

    def times_rounded(
        self, const uint8_t[:, ::1] x not None, const float[::1] sizes not None, poll, const float[::1] bias=None
    ):
        """The same for what `rounded_rows` gives. With a `bias`, that is added, and the sums are rounded to 16 bits."""
        if x.shape[1] != self.inputs:
            raise ValueError(f"the matrix takes rows of {self.inputs} numbers, not of {x.shape[1]}")
        cdef bint rounds = bias is not None
        if sizes.shape[0] != x.shape[0] or (rounds and bias.shape[0] != self.outputs):
            raise ValueError("each row needs a size, and each column a bias")
        cdef Py_ssize_t i, n, first = 0, work = 0, depth = self.panels.depth, width = self.panels.width
        result, arrays = np.empty((x.shape[0], self.outputs), np.int16 if rounds else np.float32), []
        cdef uint8_t[:, ::1] out = result.view(np.uint8)
        n = min(<Py_ssize_t>ROWS_AT_ONCE, x.shape[0])
        cdef uint8_t* scratch = <uint8_t*>allocate(arrays, n * depth)
        cdef float* sums = <float*>allocate(arrays, n * width * sizeof(float))
        cdef float* own
        with nogil:
            while first < x.shape[0]:
                n = min(<Py_ssize_t>ROWS_AT_ONCE, x.shape[0] - first)
                for i in range(n):
                    memcpy(scratch + i * depth, &x[first + i, 0], self.inputs)
                multiply_bytes(Sums(sums, NULL), scratch, n, self.panels)
                for i in range(n):
                    own = sums + i * width
                    if rounds:
                        round_sums(<int16_t*>&out[first + i, 0], own, sizes[first + i], &bias[0], self.outputs)
                    else:
                        scale_floats(own, self.outputs, sizes[first + i])
                        memcpy(&out[first + i, 0], own, self.outputs * sizeof(float))
                rest(&work, n * depth * width, poll)
                first += n
        return result


def rounded_rows(const float[:, ::1] x not None):
    """The rows as the bytes that a product reads, and the size of each one's largest number."""
    result = np.empty((x.shape[0], x.shape[1]), np.uint8), np.empty(x.shape[0], np.float32)
    cdef uint8_t[:, ::1] out = result[0]
    cdef float[::1] sizes = result[1]
    cdef Py_ssize_t i
    with nogil:
        for i in range(x.shape[0]):
            sizes[i] = take_floats(&out[i, 0], &x[i, 0], x.shape[1])
    return result


def sum_scaled_rows(
    const int8_t[:, ::1] matrix not None, const float[::1] scales not None, const int32_t[:, ::1] rows not None
):
    """For each row of `rows`, the sum of `matrix[r] * scales[r]` over its numbers r."""
    cdef Py_ssize_t i, part, row, width = matrix.shape[1], n = rows.shape[0]
    result = np.zeros((n, width), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        for i in range(n):
            for part in range(rows.shape[1]):
                row = rows[min(i + 2, n - 1), part]
                if 0 <= row < matrix.shape[0]:
                    prefetch_bytes(&matrix[row, 0], width)
                row = rows[i, part]
                if not 0 <= row < min(matrix.shape[0], scales.shape[0]):
                    raise IndexError("no such row")
                add_scaled(&out[i, 0], &matrix[row, 0], scales[row], width)
    return result


cdef inline void add_scaled(float* out, const int8_t* row, float scale, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(width):
        out[j] += row[j] * scale


def run_direction(
    const int16_t[:, :] table not None,
    const int32_t[::1] rows not None,
    PackedMatrix from_input,
    const int8_t[:, :] x,
    PackedMatrix from_state not None,
    int8_t[:, :] states not None,
    const int64_t[::1] starts not None,
    bint backwards,
    poll,
):
    """One direction of one layer of an LSTM: fills `states`, (words, units).

    A word's gates get table[rows[word]] + x[word] @ from_input + the state before @ from_state. The second
    term is left out if `from_input` is None. Within a row, every array must be contiguous.
    """
    cdef Py_ssize_t i, following, work = 0, n_words = len(rows)
    cdef Py_ssize_t units = from_state.inputs, width = from_state.panels.width
    cdef bint reads_x = from_input is not None
    fits = (states.shape[0], states.shape[1]) == (n_words, units) and from_state.outputs == table.shape[1] == 4 * units
    if reads_x and fits:
        fits = x is not None and (x.shape[0], x.shape[1], from_input.outputs) == (n_words, from_input.inputs, 4 * units)
    if not fits:
        raise ValueError("the LSTM's arrays do not fit each other")
    check_contiguous(table.shape, table.strides, sizeof(int16_t))
    check_contiguous(states.shape, states.strides, 1)
    if reads_x:
        check_contiguous(x.shape, x.strides, 1)
    for i in range(n_words):
        if not 0 <= rows[i] < table.shape[0]:
            raise ValueError("a word's row is not in the table")

    cdef Py_ssize_t depth = from_state.panels.depth, x_depth = from_input.panels.depth if reads_x else 0
    cdef list arrays = []
    cdef uint8_t* before = <uint8_t*>allocate(arrays, N_LANES * depth)
    cdef uint8_t* inputs = <uint8_t*>allocate(arrays, N_LANES * x_depth)
    cdef int16_t* sums = <int16_t*>allocate(arrays, N_LANES * width * sizeof(int16_t))
    cdef int16_t* cells = <int16_t*>allocate(arrays, N_LANES * depth * sizeof(int16_t))
    cdef Lanes lanes
    cdef Lane lane
    with nogil:
        start_lanes(&lanes, starts, n_words, backwards)
        while advance(&lanes):
            for i in range(lanes.count):
                lane = lanes.at[i]
                memcpy(sums + i * width, &table[rows[lane.word], 0], 4 * units * sizeof(int16_t))
                if reads_x:
                    take_bytes(inputs + i * x_depth, &x[lane.word, 0], from_input.inputs)
                if lane.fresh:
                    memset(before + i * depth, 128, units)
                    memset(cells + lane.slot * depth, 0, units * sizeof(int16_t))
                else:
                    take_bytes(before + i * depth, &states[lane.word - lanes.step, 0], units)
            if reads_x:
                multiply_bytes(Sums(NULL, sums), inputs, lanes.count, from_input.panels)
            multiply_bytes(Sums(NULL, sums), before, lanes.count, from_state.panels)
            for i in range(lanes.count):
                lane = lanes.at[i]
                if lane.left:
                    following = lane.word + lanes.step
                    prefetch_bytes(&states[following, 0], units)
                    if reads_x:
                        prefetch_bytes(&x[following, 0], x_depth)
                    else:
                        prefetch_bytes(&table[rows[following], 0], 4 * units * sizeof(int16_t))
                open_gates(&states[lane.word, 0], cells + lane.slot * depth, sums + i * width, units)
            rest(&work, lanes.count * (depth + x_depth) * width, poll)
