"""Contrastive divergence for the word RBM of Dahl, Adams and Larochelle (2012).

For a window v of words and hidden states h centred to +-1/2,

    -E(v, h) = h . (c + sum_i U_i D[v_i]) + sum_i (b[v_i] + log q[v_i])

where q is the proposal distribution. Because b is an offset from log q, q cancels in the
Metropolis-Hastings ratio: a proposal w replaces v_i if log u < score(w) - score(v_i), with
score(w) = b[w] + h . U_i D[w]. A batch shares its proposals, so their scores are one matrix product.
"""

from libc.math cimport INFINITY, logf, sqrtf
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from rbmfeat.ext.common.cpu cimport PREFETCH
from rbmfeat.ext.common.random cimport random_below, random_bits, random_unit
from rbmfeat.ext.neural.adam cimport AdamRule, ascend
from rbmfeat.ext.neural.blas cimport multiply

import numpy as np


cdef extern from "rbm/loops.h" nogil:
    void centred_sigmoid(float* x, Py_ssize_t n, float sign)
    void draw_states(float* states, const float* centred, Py_ssize_t n, uint32_t key)
    void offer(
        int32_t* words, float* scores, Py_ssize_t n, int32_t word, float bias, float* products, float* log_u
    )
    float dot(const float* x, const float* y, Py_ssize_t n)
    void add_scaled(float* y, const float* x, Py_ssize_t n, float scale)


cdef enum:
    BIAS, VECTOR_SQUARES, BIAS_SQUARES, EXTRAS  # what follows the vector in a word's row

cdef enum:
    POOL = 4096  # values of log u, read from a random offset
    SLOT_BITS = 14  # of the hash table that finds a batch's distinct words
    AHEAD = 8  # rows to prefetch


def row_width(Py_ssize_t dim):
    """Floats in a word's row: D[w], b[w] and Adagrad's two sums of squares, in whole cache lines."""
    return (dim + EXTRAS + 15) // 16 * 16


def alias_table(const double[::1] probabilities):
    """Vose's tables: draw a cell uniformly, then keep it with its chance or else take its alias."""
    cdef Py_ssize_t n = len(probabilities)
    scaled = np.asarray(probabilities) * n
    aliases = np.arange(n, dtype=np.int32)
    cdef double[::1] chance = scaled
    cdef int32_t[::1] alias = aliases
    cdef list small = np.flatnonzero(scaled < 1).tolist(), large = np.flatnonzero(scaled >= 1).tolist()
    cdef Py_ssize_t taker, giver
    while small and large:
        taker, giver = small.pop(), large.pop()
        alias[taker] = giver
        chance[giver] -= 1 - chance[taker]
        if chance[giver] < 1:
            small.append(giver)
        else:
            large.append(giver)
    return scaled.astype(np.float32), aliases


cdef class RbmTrainer:
    """One thread's scratch memory over parameters that all threads update without locks.

    table: (words, row_width(dim)). weights: (width * dim + 1, hidden), the U_i and then c.
    moments: (2, *weights.shape), for Adam. chances, aliases: from `alias_table`.
    """

    cdef float[:, ::1] table, shared_weights
    cdef float[:, :, ::1] moments
    cdef const float[::1] chances
    cdef const int32_t[::1] aliases
    cdef Py_ssize_t dim, width, hidden, batch, proposals
    cdef uint64_t random
    # The first n rows of these belong to the observed windows, the next n to their confabulations.
    cdef int32_t[:, ::1] words
    cdef float[:, ::1] inputs, means, input_gradients
    cdef float[:, ::1] weights, weight_gradient, states, queries, offered_rows, products, sums
    cdef float[::1] scores, log_uniform
    cdef int32_t[::1] offered, chains, slots, distinct

    def __init__(self, table, weights, moments, chances, aliases, dim, batch, proposals, seed):
        self.table, self.shared_weights, self.moments = table, weights, moments
        self.chances, self.aliases = chances, aliases
        self.dim, self.batch, self.proposals, self.random = dim, batch, proposals, seed
        width, hidden = self.width, self.hidden = (len(weights) - 1) // dim, weights.shape[1]
        if not (
            min(dim, width, hidden, batch, proposals, len(table)) > 0
            and table.shape == (len(chances), row_width(dim))
            and moments.shape == (2, width * dim + 1, hidden) == (2, *weights.shape)
            and len(aliases) == len(table) > aliases.view(np.uint32).max()
            and 4 * batch * width <= 1 << SLOT_BITS
        ):
            raise ValueError("the RBM's arrays do not fit each other")
        self.words = np.empty((2 * batch, width), np.int32)
        self.inputs = np.ones((2 * batch, width * dim + 1), np.float32)  # the last 1 multiplies c
        self.means = np.empty((2 * batch, hidden), np.float32)
        self.input_gradients = np.empty((2 * batch, width * dim), np.float32)
        self.weights, self.weight_gradient = weights.copy(), np.empty_like(weights)
        self.states = np.empty((batch, hidden), np.float32)
        self.queries = np.empty((batch, dim), np.float32)
        self.offered_rows = np.empty((proposals, dim + 1), np.float32)
        self.products = np.empty((proposals, batch), np.float32)
        self.sums = np.empty((2 * batch * width, dim + 1), np.float32)
        self.scores, self.log_uniform = np.empty(batch, np.float32), np.empty(POOL + batch, np.float32)
        self.offered, self.chains = np.empty(proposals, np.int32), np.empty(batch, np.int32)
        self.slots = np.empty(1 << SLOT_BITS, np.int32)
        self.distinct = np.empty(2 * batch * width, np.int32)

    def train(self, const int32_t[:, ::1] windows, float vector_rate, float bias_rate, float weight_rate):
        """One update for each batch of `windows`."""
        cdef Py_ssize_t first = 0, n
        self.prepare(windows)
        with nogil:
            while first < windows.shape[0]:
                n = min(self.batch, windows.shape[0] - first)
                self.observe(&windows[first, 0], n)
                draw_states(&self.states[0, 0], &self.means[0, 0], n * self.hidden, random_bits(&self.random))
                self.run_chains(n)
                self.infer(n, n, -1)
                self.update_words(n, vector_rate, bias_rate)
                self.update_weights(n, weight_rate)
                first += n

    def last_batch(self, Py_ssize_t n):
        """The hidden states drawn for the last batch, of n windows, and its confabulations."""
        return np.array(self.states)[:n], np.array(self.words)[n:2 * n]

    cdef prepare(self, const int32_t[:, ::1] windows):
        if windows.shape[1] != self.width or np.asarray(windows).view(np.uint32).max() >= len(self.table):
            raise ValueError("the windows do not fit the RBM")
        cdef Py_ssize_t i
        with nogil:
            for i in range(POOL + self.batch):
                self.log_uniform[i] = logf(1 - random_unit(&self.random))

    cdef inline void prefetch(self, int32_t word) noexcept nogil:
        cdef Py_ssize_t line
        for line in range(self.table.shape[1] // 16):
            PREFETCH(&self.table[word, 16 * line])

    cdef void observe(self, const int32_t* windows, Py_ssize_t n) noexcept nogil:
        memcpy(&self.words[0, 0], windows, n * self.width * sizeof(int32_t))
        # A private copy, so that another thread's update does not pull lines away in mid-product.
        memcpy(&self.weights[0, 0], &self.shared_weights[0, 0], self.weights.shape[0] * self.weights.strides[0])
        self.infer(0, n, 1)

    cdef void infer(self, Py_ssize_t first, Py_ssize_t n, float sign) noexcept nogil:
        """means = sign * E[h | v] for n windows. With that sign, one product sums both phases' gradients."""
        cdef Py_ssize_t row, i, size = self.inputs.shape[1]
        for row in range(first, first + n):
            for i in range(self.width):
                self.prefetch(self.words[min(row + AHEAD, first + n - 1), i])
                memcpy(&self.inputs[row, i * self.dim], &self.table[self.words[row, i], 0], 4 * self.dim)
        multiply(
            "NN", n, self.hidden, size, &self.inputs[first, 0], size, &self.weights[0, 0], self.hidden,
            &self.means[first, 0],
        )
        centred_sigmoid(&self.means[first, 0], n * self.hidden, sign)

    cdef void run_chains(self, Py_ssize_t n) noexcept nogil:
        """Samples each position's word given the states, by a chain that starts at the observed word."""
        cdef Py_ssize_t i, row, step, dim = self.dim
        cdef float* observed
        for i in range(self.width):
            self.propose()
            multiply(
                "NT", n, dim, self.hidden, &self.states[0, 0], self.hidden, &self.weights[i * dim, 0],
                self.hidden, &self.queries[0, 0],
            )
            for row in range(n):
                self.chains[row] = self.words[row, i]
                observed = &self.table[self.chains[row], 0]
                self.scores[row] = observed[dim + BIAS] + dot(&self.queries[row, 0], observed, dim)
            for step in range(self.proposals):
                memcpy(&self.offered_rows[step, 0], &self.table[self.offered[step], 0], 4 * (dim + 1))
            multiply(
                "NT", self.proposals, n, dim, &self.offered_rows[0, 0], dim + 1, &self.queries[0, 0], dim,
                &self.products[0, 0],
            )
            for step in range(self.proposals):
                offer(
                    &self.chains[0], &self.scores[0], n, self.offered[step], self.offered_rows[step, dim],
                    &self.products[0, 0] + step * n, &self.log_uniform[random_below(&self.random, POOL)],
                )
            for row in range(n):
                self.words[n + row, i] = self.chains[row]

    cdef void propose(self) noexcept nogil:
        cdef Py_ssize_t step, cell
        for step in range(self.proposals):
            cell = random_below(&self.random, self.table.shape[0])
            self.offered[step] = cell if random_unit(&self.random) < self.chances[cell] else self.aliases[cell]
            self.prefetch(self.offered[step])

    cdef void update_words(self, Py_ssize_t n, float vector_rate, float bias_rate) noexcept nogil:
        """Adagrad with one sum of squares for a whole vector, and one for its bias."""
        cdef Py_ssize_t k, dim = self.dim
        cdef float* row
        cdef float* gradient
        multiply(
            "NT", 2 * n, self.width * dim, self.hidden, &self.means[0, 0], self.hidden, &self.weights[0, 0],
            self.hidden, &self.input_gradients[0, 0],
        )
        cdef Py_ssize_t count = self.sum_by_word(n * self.width)
        for k in range(count):
            self.prefetch(self.distinct[min(k + AHEAD, count - 1)])
            row, gradient = &self.table[self.distinct[k], 0], &self.sums[k, 0]
            row[dim + VECTOR_SQUARES] += dot(gradient, gradient, dim) / dim
            row[dim + BIAS_SQUARES] += gradient[dim] * gradient[dim]
            add_scaled(row, gradient, dim, vector_rate / sqrtf(row[dim + VECTOR_SQUARES]))
            row[dim + BIAS] += bias_rate * gradient[dim] / sqrtf(row[dim + BIAS_SQUARES])

    cdef Py_ssize_t sum_by_word(self, Py_ssize_t observed) noexcept nogil:
        """Sums the gradients of each distinct word, so that threads seldom write a common word's row."""
        cdef Py_ssize_t place, slot, k, count = 0, dim = self.dim
        cdef int32_t* words = &self.words[0, 0]
        cdef float* gradient = &self.input_gradients[0, 0]
        memset(&self.slots[0], -1, sizeof(int32_t) << SLOT_BITS)
        for place in range(2 * observed):
            slot = <uint32_t>(<uint32_t>words[place] * 0x9E3779B1U) >> (32 - SLOT_BITS)
            while self.slots[slot] >= 0 and self.distinct[self.slots[slot]] != words[place]:
                slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
            k = self.slots[slot]
            if k < 0:
                k = self.slots[slot] = count
                count += 1
                self.distinct[k], self.sums[k, dim] = words[place], 0
                memcpy(&self.sums[k, 0], gradient + place * dim, 4 * dim)
            else:
                add_scaled(&self.sums[k, 0], gradient + place * dim, dim, 1)
            self.sums[k, dim] += 1 if place < observed else -1
        return count

    cdef void update_weights(self, Py_ssize_t n, float rate) noexcept nogil:
        cdef Py_ssize_t size = self.inputs.shape[1]
        multiply(
            "TN", size, self.hidden, 2 * n, &self.inputs[0, 0], size, &self.means[0, 0], self.hidden,
            &self.weight_gradient[0, 0],
        )
        ascend(  # without bias correction, which decays of 0.9 and 0.99 hardly need
            &self.shared_weights[0, 0], &self.moments[0, 0, 0], &self.moments[1, 0, 0],
            &self.weight_gradient[0, 0], size * self.hidden, rate, AdamRule(0.01, 1e-12, 0, INFINITY, INFINITY),
        )
