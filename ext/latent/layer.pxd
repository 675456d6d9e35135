from libc.stdint cimport int32_t, uint64_t

from rbmfeat.ext.common.keys cimport KeyIndex


cdef extern from "latent/loops.h" nogil:
    void sigmoids(float* on, float* off, const float* z, const float* live, Py_ssize_t width)
    void exponentiate(float* out, const float* weights, Py_ssize_t n)
    void free_energies(
        float* out, const float* exps, Py_ssize_t n, Py_ssize_t width, const float* on, const float* off, float* lanes
    )
    void add_posteriors(
        float* gradient, float* sum, const float* exps, const float* errors, Py_ssize_t n, Py_ssize_t width,
        const float* on, const float* off
    )


cdef enum:
    TRBM, FEED_FORWARD, MEAN_FIELD, LINEAR

cdef enum:
    LEFT_ARC, RIGHT_ARC, REDUCE, SHIFT, N_ACTIONS

cdef enum:
    N_LINKS = 7
    END = 0  # the tag that ends a sentence; its "words" are the labels that a root can have
    OPTION_BOUND = 6
    INPUT_BOUND = 1000


cdef inline bint takes_label(int action) noexcept nogil:
    return action == LEFT_ARC or action == RIGHT_ARC


cdef struct Choice:
    int32_t first, count  # its options' rows
    int32_t barred  # bit k is set if option k is illegal


cdef class Network:
    cdef readonly Py_ssize_t hidden, width, n_labels, n_tags, n_options, n_rows
    cdef readonly Py_ssize_t bias_rows, constant_row, link_rows, action_rows, rare_rows, sparse_rows, dense_rows
    cdef readonly object matrix
    cdef int kind
    cdef bint reads_action
    cdef Py_ssize_t widest
    cdef const int32_t[::1] word_starts, block_starts, counting
    cdef KeyIndex sparse, dense
    cdef float* weights
    cdef float* biases
    cdef float* exps
    cdef float* live
    cdef list arrays

    cdef inline Choice actions(self, int legal) noexcept nogil:
        return Choice(0, N_ACTIONS, ~legal & 15)

    cdef inline Choice labels(self, int action) noexcept nogil:
        return Choice(N_ACTIONS + action * self.n_labels, self.n_labels, 0)

    cdef inline Choice tags(self, bint may_end) noexcept nogil:
        return Choice(N_ACTIONS + 2 * self.n_labels, self.n_tags, not may_end)

    cdef inline Choice words(self, int32_t tag) noexcept nogil:
        return Choice(self.word_starts[tag], self.word_starts[tag + 1] - self.word_starts[tag], 0)

    cdef inline float* row(self, Py_ssize_t number) noexcept nogil:
        return self.weights + number * self.width

    cdef void add_link(self, float* z, Py_ssize_t link, const float* means) noexcept nogil


cdef class LatentLayer:
    cdef Network network
    cdef float* on
    cdef float* off
    cdef float* scores
    cdef float* p
    cdef float* errors
    cdef float* lanes
    cdef float* spare
    cdef float log_sum
    cdef uint64_t random
    cdef Py_ssize_t work
    cdef object poll
    cdef list arrays

    cdef inline float log_p(self, Choice choice, Py_ssize_t option) noexcept nogil:
        return self.scores[option] + self.network.biases[choice.first + option] - self.log_sum

    cdef int rest(self, Py_ssize_t rows) except -1 nogil
    cdef int start_step(
        self, float* z, const int32_t* rows, const float* factors, Py_ssize_t n, const int32_t* links,
        const float* means, Py_ssize_t stride,
    ) except -1 nogil
    cdef void means(self, const float* z, float* out) noexcept nogil
    cdef int score(self, Choice choice, const float* z) except -1 nogil
    cdef void score_linearly(self, Choice choice, const float* units) noexcept nogil
    cdef void normalise(self, Choice choice) noexcept nogil
    cdef int32_t draw(self, Choice choice) noexcept nogil
    cdef int observe(self, Choice choice, int32_t option, float* z) except -1 nogil
    cdef float mismatch(self, Choice choice, const float* target, const float* z, float* out) except? -1 nogil
    cdef int curve(self, Choice choice, const float* x, float* out) except -1 nogil
    cdef int solve(self, Choice choice, float* x, float tolerance) except -1 nogil
    cdef void differentiate(
        self, Choice choice, int32_t option, bint contrastive, float* gradient, float* at_z
    ) noexcept nogil
    cdef int unobserve(self, Choice choice, int32_t option, const float* z, float* gradient, float* g) except -1 nogil
