"""The latent layer of the generative parsers: how likely a choice's options are, and what observing one does.

With z the layer's input, and W_k and a_k the weights and the bias of option k:

    kind           score of option k                  z after observing option d
    trbm           a_k + sum of softplus(z + W_k)     z + W_d
    feed-forward   a_k + W_k . sigmoid(z)             z
    mean-field     a_k + W_k . sigmoid(z)             the z' that solves z' = z + W_d - W^T p(z')
    linear         a_k + W_k . z                      z
"""

cimport cython
from libc.math cimport INFINITY, logf, sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from rbmfeat.ext.common.keys cimport KeyIndex
from rbmfeat.ext.common.random cimport random_unit
from rbmfeat.ext.common.rows cimport add_to_rows, best_place, dot_rows, exponentials, sum_rows
from rbmfeat.ext.transition.templates cimport TemplateTable, allocate

import numpy as np

KINDS = ("trbm", "feed-forward", "mean-field", "linear")
MAX_OPTION_WEIGHT, MAX_INPUT_WEIGHT = OPTION_BOUND, INPUT_BOUND

cdef enum:
    # Vectors in LatentLayer.spare.
    TARGET, RESIDUAL, STEP, TRIAL, ROOTS, REMAINDER, DIRECTION, SCALED, IMAGE, N_SPARE

cdef enum:
    MOST_ITERATIONS = 40
    WORK_PER_POLL = 1 << 25  # weights read


@cython.final
cdef class Network:
    """All weights, as the rows of one `matrix`. After changing it, call `refresh`.

    First come the options: four actions, the left labels, the right labels, the tags, and each tag's words.
    The attributes named *_rows tell where the rest start: the options' biases, packed; the constant input;
    seven blocks of links; the previous actions; per template, one row for all its rare values; the sparse
    keys; and a block per dense key.
    """

    def __cinit__(self, kind, hidden, n_labels, word_counts, TemplateTable table not None, sparse_keys, dense_keys):
        if min(hidden, n_labels, len(word_counts) - 1, np.min(word_counts)) < 1 or table.n_labels != n_labels:
            raise ValueError("a choice has no options")
        self.kind, self.hidden, self.width = KINDS.index(kind), hidden, (hidden + 15) // 16 * 16
        self.n_labels, self.n_tags, self.reads_action = n_labels, len(word_counts), table.n_templates > 0
        self.sparse, self.dense, self.arrays = KeyIndex(sparse_keys), KeyIndex(dense_keys), []
        word_starts = np.cumsum([N_ACTIONS + 2 * n_labels + self.n_tags, *word_counts])
        self.n_options = self.bias_rows = word_starts[self.n_tags]
        self.constant_row = self.bias_rows + (self.n_options + self.width - 1) // self.width
        self.link_rows = self.constant_row + 1
        self.action_rows = self.link_rows + N_LINKS * hidden
        self.rare_rows = self.action_rows + 2 * n_labels + 3
        self.sparse_rows = self.rare_rows + table.n_sparse
        self.dense_rows = self.sparse_rows + len(sparse_keys)
        block_starts = np.cumsum([self.dense_rows, *table.block_sizes(dense_keys)])
        self.n_rows = block_starts[len(dense_keys)]
        self.word_starts, self.block_starts = word_starts.astype(np.int32), block_starts.astype(np.int32)
        self.widest = max(N_ACTIONS, n_labels, self.n_tags, np.max(word_counts)) + 16
        self.counting = np.arange(max(self.widest, self.width), dtype=np.int32)

    def adopt(self, matrix):
        """Takes `matrix` as its weights, without a copy."""
        cdef float[:, ::1] rows = matrix
        cdef Py_ssize_t j
        if self.matrix is not None or matrix.shape != (self.n_rows, self.width) or self.n_rows >= 2 ** 31:
            raise ValueError("the weights do not fit the network")
        self.exps = <float*>allocate(self.arrays, self.n_options * self.width * sizeof(float))
        self.live = <float*>allocate(self.arrays, self.width * sizeof(float))
        self.matrix, self.weights, self.biases = matrix, &rows[0, 0], &rows[self.bias_rows, 0]
        for j in range(self.hidden):
            self.live[j] = 1
        self.refresh()

    def refresh(self):
        if self.matrix is not None:
            exponentiate(self.exps, self.weights, self.n_options * self.width)

    cdef void add_link(self, float* z, Py_ssize_t link, const float* means) noexcept nogil:
        sum_rows(z, self.row(self.link_rows + link * self.hidden), self.width, &self.counting[0], means, self.hidden)


cdef inline float inner(const float* x, const float* y, Py_ssize_t n) noexcept nogil:
    cdef float total
    cdef int32_t first = 0
    dot_rows(&total, x, (n + 7) & ~7, &first, 1, y)
    return total


@cython.final
cdef class LatentLayer:
    """One thread's scratch memory. `score` leaves the probabilities in `p`, and their logs for `log_p`."""

    def __cinit__(self, Network network not None, seed, poll):
        if network.matrix is None:
            raise ValueError("the network has no weights")
        cdef Py_ssize_t vector = network.width * sizeof(float), options = network.widest * sizeof(float)
        self.network, self.random, self.poll, self.arrays = network, seed, poll, []
        self.on, self.off = <float*>allocate(self.arrays, vector), <float*>allocate(self.arrays, vector)
        self.scores, self.p = <float*>allocate(self.arrays, options), <float*>allocate(self.arrays, options)
        self.errors, self.lanes = <float*>allocate(self.arrays, options), <float*>allocate(self.arrays, 8 * options)
        self.spare = <float*>allocate(self.arrays, N_SPARE * vector)

    cdef int rest(self, Py_ssize_t rows) except -1 nogil:
        """Counts the rows read, and now and then lets Ctrl-C in."""
        self.work += (rows + 16) * self.network.width
        if self.work > WORK_PER_POLL:
            self.work = 0
            with gil:
                self.poll()
        return 0

    cdef int start_step(
        self, float* z, const int32_t* rows, const float* factors, Py_ssize_t n, const int32_t* links,
        const float* means, Py_ssize_t stride,
    ) except -1 nogil:
        """Sets z to a step's input: n rows times their factors, and what each of the `links` carries.

        A link is the number of an earlier step, whose means start at `means + step * stride`, or -1.
        """
        cdef Py_ssize_t link
        memset(z, 0, self.network.width * sizeof(float))
        sum_rows(z, self.network.weights, self.network.width, rows, factors, n)
        for link in range(N_LINKS):
            if links[link] >= 0:
                self.network.add_link(z, link, means + links[link] * stride)
        return self.rest(n + N_LINKS * self.network.hidden)

    cdef void means(self, const float* z, float* out) noexcept nogil:
        if self.network.kind == LINEAR:
            memcpy(out, z, self.network.width * sizeof(float))
        else:
            sigmoids(out, self.off, z, self.network.live, self.network.width)

    cdef int score(self, Choice choice, const float* z) except -1 nogil:
        cdef Py_ssize_t width = self.network.width
        self.means(z, self.on)
        if self.network.kind == TRBM:
            free_energies(
                self.scores, self.network.exps + choice.first * width, choice.count, width, self.on, self.off,
                self.lanes
            )
            self.normalise(choice)
        else:
            self.score_linearly(choice, self.on)
        return self.rest(choice.count)

    cdef void score_linearly(self, Choice choice, const float* units) noexcept nogil:
        cdef const float* rows = self.network.row(choice.first)
        dot_rows(self.scores, rows, self.network.width, &self.network.counting[0], choice.count, units)
        self.normalise(choice)

    cdef void normalise(self, Choice choice) noexcept nogil:
        cdef Py_ssize_t k, padded = (choice.count + 7) & ~7
        cdef const float* biases = self.network.biases + choice.first
        cdef float* p = self.p
        for k in range(choice.count, padded):
            self.scores[k] = -INFINITY
        for k in range(N_ACTIONS):
            if choice.barred >> k & 1:
                self.scores[k] = -INFINITY
        k = best_place(self.scores, biases, padded, <int32_t*>self.lanes)
        cdef float highest = self.scores[k] + biases[k]
        cdef float share = 1 / exponentials(p, self.scores, biases, highest, padded)
        for k in range(padded):
            p[k] *= share
        self.log_sum = highest - logf(share)

    cdef int32_t draw(self, Choice choice) noexcept nogil:
        """A legal option, drawn from `p`."""
        cdef float left = random_unit(&self.random)
        cdef int32_t k, drawn = 0
        for k in range(choice.count):
            if k >= N_ACTIONS or not choice.barred >> k & 1:
                drawn, left = k, left - self.p[k]
                if left < 0:
                    break
        return drawn

    cdef int observe(self, Choice choice, int32_t option, float* z) except -1 nogil:
        cdef Py_ssize_t j, _, width = self.network.width
        cdef const float* row = self.network.row(choice.first + option)
        if self.network.kind == TRBM:
            for j in range(width):
                z[j] += row[j]
        if self.network.kind != MEAN_FIELD:
            return 0
        # Newton's method, with its steps halved until they help. The Jacobian is I + CD, as in `solve`.
        cdef float* target = self.spare + TARGET * width
        cdef float* residual = self.spare + RESIDUAL * width
        cdef float* step = self.spare + STEP * width
        cdef float* trial = self.spare + TRIAL * width
        cdef float before, length, error
        for j in range(width):
            target[j] = z[j] + row[j]
        error = self.mismatch(choice, target, z, residual)
        for _ in range(MOST_ITERATIONS):
            if not error > 1e-7:
                break
            memcpy(trial, residual, width * sizeof(float))
            self.solve(choice, trial, 1e-4)
            self.curve(choice, trial, step)
            for j in range(width):
                step[j] = residual[j] - step[j]
            before, length = error, 1
            while not error < before:
                if length < 1e-3:
                    return 0
                for j in range(width):
                    trial[j] = z[j] + length * step[j]
                error, length = self.mismatch(choice, target, trial, residual), length / 2
            memcpy(z, trial, width * sizeof(float))
        return 0

    cdef float mismatch(self, Choice choice, const float* target, const float* z, float* out) except? -1 nogil:
        """out = target - z - W^T p(z); returns its squared length."""
        cdef Py_ssize_t j, width = self.network.width
        self.score(choice, z)
        memcpy(out, z, width * sizeof(float))
        sum_rows(out, self.network.row(choice.first), width, &self.network.counting[0], self.p, choice.count)
        for j in range(width):
            out[j] = target[j] - out[j]
        return inner(out, out, width)

    cdef int curve(self, Choice choice, const float* x, float* out) except -1 nogil:
        """out = Cx, where C = W^T (diag p - p p^T) W. It leaves (diag p - p p^T) W x in `errors`."""
        cdef Py_ssize_t k, width = self.network.width
        cdef const float* rows = self.network.row(choice.first)
        cdef float* v = self.errors
        dot_rows(v, rows, width, &self.network.counting[0], choice.count, x)
        cdef float mean = inner(self.p, v, choice.count)
        for k in range(choice.count):
            v[k] = self.p[k] * (v[k] - mean)
        memset(out, 0, width * sizeof(float))
        sum_rows(out, rows, width, &self.network.counting[0], v, choice.count)
        return self.rest(2 * choice.count)

    cdef int solve(self, Choice choice, float* x, float tolerance) except -1 nogil:
        """x <- S (I + SCS)^-1 S x by conjugate gradients, where SS = D is the slope of the sigmoids.

        If that is Mx, then (I + CD)^-1 = I - CM and (I + DC)^-1 = I - MC.
        """
        cdef Py_ssize_t j, _, width = self.network.width
        cdef float* roots = self.spare + ROOTS * width
        cdef float* remainder = self.spare + REMAINDER * width
        cdef float* direction = self.spare + DIRECTION * width
        cdef float* scaled = self.spare + SCALED * width
        cdef float* image = self.spare + IMAGE * width
        cdef float length, before
        for j in range(width):
            roots[j] = sqrtf(self.on[j] * self.off[j])
            direction[j] = remainder[j] = roots[j] * x[j]
            x[j] = 0
        cdef float error = inner(remainder, remainder, width), enough = tolerance * error + 1e-20
        for _ in range(MOST_ITERATIONS):
            if not error > enough:
                break
            for j in range(width):
                scaled[j] = roots[j] * direction[j]
            self.curve(choice, scaled, image)
            for j in range(width):
                image[j] = direction[j] + roots[j] * image[j]
            length = error / inner(direction, image, width)
            for j in range(width):
                x[j] += length * scaled[j]
                remainder[j] -= length * image[j]
            before, error = error, inner(remainder, remainder, width)
            for j in range(width):
                direction[j] = remainder[j] + error / before * direction[j]
        return 0

    cdef void differentiate(
        self, Choice choice, int32_t option, bint contrastive, float* gradient, float* at_z
    ) noexcept nogil:
        """After `score`: adds the gradient of log p(option) to `gradient`, and writes that at z to `at_z`."""
        cdef Py_ssize_t j, k, width = self.network.width
        cdef float* rows = gradient + choice.first * width
        cdef float* biases = gradient + self.network.bias_rows * width + choice.first
        cdef float* errors = self.errors
        cdef float* states = self.spare
        cdef const int32_t* counting = &self.network.counting[0]
        if contrastive:
            for j in range(width):
                states[j] = self.on[j] * self.network.exps[(choice.first + option) * width + j]
                states[j] = random_unit(&self.random) * (self.off[j] + states[j]) < states[j]
            self.score_linearly(choice, states)
            memset(errors, 0, choice.count * sizeof(float))
            errors[self.draw(choice)] = -1
        else:
            for k in range(choice.count):
                errors[k] = -self.p[k]
        errors[option] += 1
        for k in range(choice.count):
            biases[k] += errors[k]
        memset(at_z, 0, width * sizeof(float))
        if self.network.kind == TRBM:
            add_posteriors(
                rows, at_z, self.network.exps + choice.first * width, errors, choice.count, width, self.on, self.off
            )
            return
        add_to_rows(rows, width, counting, errors, choice.count, self.on)
        sum_rows(at_z, self.network.row(choice.first), width, counting, errors, choice.count)
        if self.network.kind != LINEAR:
            for j in range(width):
                at_z[j] *= self.on[j] * self.off[j]

    cdef int unobserve(self, Choice choice, int32_t option, const float* z, float* gradient, float* g) except -1 nogil:
        """Takes g, the gradient at the `z` that `observe` left, back to the one that it was given."""
        cdef Py_ssize_t j, k, width = self.network.width
        cdef float* rows = gradient + choice.first * width
        cdef float* x = self.spare
        if self.network.kind == MEAN_FIELD:
            self.score(choice, z)
            self.curve(choice, g, x)
            self.solve(choice, x, 1e-9)
            for j in range(width):
                g[j] -= x[j]
            self.curve(choice, g, x)
            for k in range(choice.count):
                self.errors[k], self.p[k] = -self.errors[k], -self.p[k]
                gradient[self.network.bias_rows * width + choice.first + k] += self.errors[k]
            add_to_rows(rows, width, &self.network.counting[0], self.errors, choice.count, self.on)
            add_to_rows(rows, width, &self.network.counting[0], self.p, choice.count, g)
        if self.network.kind == MEAN_FIELD or self.network.kind == TRBM:
            for j in range(width):
                rows[option * width + j] += g[j]
        return 0
