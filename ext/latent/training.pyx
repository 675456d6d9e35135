"""The likelihood of given trees under a generative parser, and its gradient by back-propagation through time."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from rbmfeat.ext.latent.layer cimport (
    END, INPUT_BOUND, MEAN_FIELD, N_LINKS, OPTION_BOUND, SHIFT, TRBM, Choice, LatentLayer, Network, exponentiate,
    takes_label
)
from rbmfeat.ext.latent.steps cimport Derivation, Examples, Move
from rbmfeat.ext.common.random cimport random_unit
from rbmfeat.ext.common.rows cimport add_to_rows, dot_rows
from rbmfeat.ext.neural.adam cimport AdamRule, ascend
from rbmfeat.ext.neural.blas cimport multiply
from rbmfeat.ext.transition.templates cimport allocate

import numpy as np

cdef enum:
    MOST_CHOICES = 3
    BLOCK = 128  # uses of one link whose gradient is one matrix product

cdef enum:
    # A step's vectors: its means, their slope at z, the gradient that later steps send to them, and per choice
    # the gradient of its own probability at its z, and the z that it leaves.
    MEANS = 0
    SLOPE = 1
    SENT = 2
    OWN = 3
    LEFT_BEHIND = OWN + MOST_CHOICES


cdef struct Step:
    Choice choices[MOST_CHOICES]
    int32_t options[MOST_CHOICES]
    int32_t links[N_LINKS]
    int32_t n_choices, n_inputs, generated


@cython.final
cdef class LatentTrainer:
    """One thread's scratch memory for following the derivations of `examples`."""

    cdef Network network
    cdef Examples examples
    cdef LatentLayer layer
    cdef Derivation derivation
    cdef Step* steps
    cdef float* vectors
    cdef int32_t* rows
    cdef float* factors
    cdef float* z
    cdef float* sum
    cdef float* link_means
    cdef float* link_gradients
    cdef Py_ssize_t pending[N_LINKS]
    cdef Py_ssize_t n_vectors
    cdef float[:, ::1] gradient
    cdef uint8_t* touched
    cdef float dropout  # of features, and of the means that links carry
    cdef bint contrastive, learning
    cdef list arrays

    def __cinit__(self, Network network not None, Examples examples not None, poll):
        cdef Py_ssize_t word, tag, option, vector = network.width * sizeof(float)
        for word in range(examples.inputs.n_words):
            tag, option = examples.tags[word], examples.words[word]
            if not (0 < tag < network.n_tags and 0 <= option < network.words(tag).count):
                raise ValueError("a tag or a word is out of range")
            if examples.labels[word] >= (network.n_labels if examples.heads[word] else network.words(END).count):
                raise ValueError("a label is out of range")
        self.network, self.examples, self.layer, self.arrays = network, examples, LatentLayer(network, 0, poll), []
        self.derivation = Derivation(examples.table, examples.inputs, examples.inputs.longest)
        cdef Py_ssize_t steps = self.derivation.most_steps
        self.n_vectors = LEFT_BEHIND + MOST_CHOICES if network.kind == MEAN_FIELD else LEFT_BEHIND
        self.steps = <Step*>allocate(self.arrays, steps * sizeof(Step))
        self.vectors = <float*>allocate(self.arrays, steps * self.n_vectors * vector)
        self.rows = <int32_t*>allocate(self.arrays, steps * self.derivation.most_inputs * sizeof(int32_t))
        self.factors = <float*>allocate(self.arrays, steps * self.derivation.most_inputs * sizeof(float))
        self.z, self.sum = <float*>allocate(self.arrays, vector), <float*>allocate(self.arrays, vector)
        self.link_means = <float*>allocate(self.arrays, N_LINKS * BLOCK * vector)
        self.link_gradients = <float*>allocate(self.arrays, N_LINKS * BLOCK * vector)
        self.touched = <uint8_t*>allocate(self.arrays, network.n_rows)

    def log_likelihoods(self):
        cdef double[::1] result = np.zeros(self.examples.inputs.n_sentences)
        cdef Py_ssize_t sentence
        self.learning, self.dropout = False, 0
        with nogil:
            for sentence in range(result.shape[0]):
                self.forward(sentence, &result[sentence])
        return np.asarray(result)

    def latents(self, bint following):
        """Per word, the means of the step that generated it, or of the step after."""
        cdef float[:, ::1] result = np.zeros((self.examples.inputs.n_words, self.network.hidden), np.float32)
        cdef Py_ssize_t sentence, t, size = self.network.hidden * sizeof(float)
        cdef double ignored = 0
        self.learning, self.dropout = False, 0
        with nogil:
            for sentence in range(self.examples.inputs.n_sentences):
                for t in range(self.forward(sentence, &ignored)):
                    if self.steps[t].generated >= 0:
                        memcpy(&result[self.steps[t].generated, 0], self.vector(t + following, MEANS), size)
        return np.asarray(result)

    def differentiate(self, const int64_t[::1] sentences, seed=0, dropout=0, contrastive=False):
        """Adds to the gradient that of these sentences. Returns their log-likelihood, and the gradient."""
        cdef Py_ssize_t i
        cdef double total = 0
        if not 0 <= np.min(sentences) <= np.max(sentences) < self.examples.inputs.n_sentences:
            raise ValueError("no such sentence")
        if not self.learning:
            self.gradient = np.zeros_like(self.network.matrix)
        self.learning, self.dropout, self.layer.random = True, dropout, seed
        self.contrastive = contrastive and self.network.kind == TRBM
        with nogil:
            for i in range(sentences.shape[0]):
                self.backward(self.forward(sentences[i], &total))
            for i in range(N_LINKS):
                self.flush(i)
        return total, np.asarray(self.gradient)

    def update(self, float[:, ::1] moments, float rate, float decay):
        """Spends the gradient on a step of Adam, for the rows that it reaches. Threads do so without locks."""
        cdef Py_ssize_t row, width = self.network.width, n_options = self.network.n_options
        cdef AdamRule rule = AdamRule(0.01, 1e-8, decay, 1e4, INPUT_BOUND)
        if not self.learning or (moments.shape[0], moments.shape[1]) != (self.network.n_rows, 2 * width):
            raise ValueError("there is no gradient, or the moments do not fit it")
        with nogil:
            memset(self.touched + n_options, 1, self.network.action_rows - n_options)
            for row in range(self.network.n_rows):
                if self.touched[row]:
                    self.touched[row] = False
                    rule.weight_decay = 0 if n_options <= row <= self.network.constant_row else decay  # not for biases
                    rule.weight_bound = OPTION_BOUND if row < n_options else INPUT_BOUND
                    gradient = &self.gradient[row, 0]
                    ascend(self.network.row(row), &moments[row, 0], &moments[row, width], gradient, width, rate, rule)
                    memset(gradient, 0, width * sizeof(float))
                    if row < n_options and self.network.kind == TRBM:
                        exponentiate(self.network.exps + row * width, self.network.row(row), width)

    cdef inline float* vector(self, Py_ssize_t t, Py_ssize_t which) noexcept nogil:
        return self.vectors + (t * self.n_vectors + which) * self.network.width

    cdef Py_ssize_t forward(self, Py_ssize_t sentence, double* total) except -1 nogil:
        """Adds the sentence's log-likelihood to `total`, and returns its number of steps."""
        cdef Py_ssize_t t = 0
        cdef Move move
        self.derivation.start()
        while True:
            self.examples.oracle(sentence, self.derivation, &move)
            self.begin_step(t)
            self.choose(t, self.network.actions(self.derivation.legal()), move.action, total)
            if takes_label(move.action):
                self.choose(t, self.network.labels(move.action), move.argument, total)
            elif move.action == SHIFT:
                self.generate(t, sentence, move.argument, total)
            self.end_step(t)
            if move.argument < 0:
                return t + 1
            self.derivation.advance(move.action, move.argument, t)
            t += 1

    cdef int begin_step(self, Py_ssize_t t) except -1 nogil:
        cdef Step* step = self.steps + t
        cdef int32_t* rows = self.rows + t * self.derivation.most_inputs
        cdef float* factors = self.factors + t * self.derivation.most_inputs
        cdef Py_ssize_t i, kept = 1, n = self.derivation.gather(self.network, rows, factors)
        if self.dropout:
            for i in range(1, n):
                rows[kept], factors[kept] = rows[i], factors[i] / (1 - self.dropout)
                kept += random_unit(&self.layer.random) >= self.dropout
            n = kept
        step.n_choices, step.n_inputs, step.generated = 0, n, -1
        self.derivation.links(self.network, step.links)
        return self.layer.start_step(
            self.z, rows, factors, n, step.links, self.vector(0, MEANS), self.n_vectors * self.network.width
        )

    cdef int generate(self, Py_ssize_t t, Py_ssize_t sentence, int32_t token, double* total) except -1 nogil:
        cdef int32_t tag = END, word
        if token >= 0:
            tag, word = self.examples.tags[token], self.examples.words[token]
        else:
            word = self.examples.labels[self.examples.starts[sentence] + self.derivation.root() - 1]
        self.steps[t].generated = token
        self.choose(t, self.network.tags(self.derivation.may_end()), tag, total)
        return self.choose(t, self.network.words(tag), word, total)

    cdef int choose(self, Py_ssize_t t, Choice choice, int32_t option, double* total) except -1 nogil:
        cdef Step* step = self.steps + t
        cdef Py_ssize_t i = step.n_choices
        step.choices[i], step.options[i], step.n_choices = choice, option, i + 1
        self.layer.score(choice, self.z)
        total[0] += self.layer.log_p(choice, option)
        if self.learning:  # now, while the options' rows are in the cache
            self.layer.differentiate(choice, option, self.contrastive, &self.gradient[0, 0], self.vector(t, OWN + i))
            memset(self.touched + choice.first, 1, choice.count)
        self.layer.observe(choice, option, self.z)
        if self.network.kind == MEAN_FIELD:
            memcpy(self.vector(t, LEFT_BEHIND + i), self.z, self.network.width * sizeof(float))
        return 0

    cdef void end_step(self, Py_ssize_t t) noexcept nogil:
        cdef float* means = self.vector(t, MEANS)
        cdef float* slope = self.vector(t, SLOPE)
        cdef float scale = 1 / (1 - self.dropout)
        cdef Py_ssize_t j
        self.layer.means(self.z, means)
        if self.dropout:
            for j in range(self.network.hidden):
                means[j] *= scale * <int>(random_unit(&self.layer.random) >= self.dropout)
        for j in range(self.network.width):
            slope[j] = means[j] * self.layer.off[j]
        memset(self.vector(t, SENT), 0, self.network.width * sizeof(float))

    cdef int backward(self, Py_ssize_t n_steps) except -1 nogil:
        cdef Py_ssize_t t, i, j, width = self.network.width
        cdef float* g = self.z
        cdef float* gradient = &self.gradient[0, 0]
        cdef const Step* step
        cdef const int32_t* rows
        for t in reversed(range(n_steps)):
            step, rows = self.steps + t, self.rows + t * self.derivation.most_inputs
            for j in range(width):
                g[j] = self.vector(t, SENT)[j] * self.vector(t, SLOPE)[j]
            for i in reversed(range(step.n_choices)):
                self.layer.unobserve(step.choices[i], step.options[i], self.vector(t, LEFT_BEHIND + i), gradient, g)
                for j in range(width):
                    g[j] += self.vector(t, OWN + i)[j]
            add_to_rows(gradient, width, rows, self.factors + t * self.derivation.most_inputs, step.n_inputs, g)
            for i in range(step.n_inputs):
                self.touched[rows[i]] = True
            for i in range(N_LINKS):
                if step.links[i] >= 0:
                    self.send(i, step.links[i], g)
            self.layer.rest(step.n_inputs + N_LINKS * self.network.hidden)
        return 0

    cdef void send(self, Py_ssize_t link, Py_ssize_t earlier, const float* g) noexcept nogil:
        """Takes the gradient at a step's input back along one link."""
        cdef Py_ssize_t j, width = self.network.width, hidden = self.network.hidden
        cdef Py_ssize_t place = (link * BLOCK + self.pending[link]) * width
        cdef float* sent = self.vector(earlier, SENT)
        cdef const float* rows = self.network.row(self.network.link_rows + link * hidden)
        dot_rows(self.sum, rows, width, &self.network.counting[0], hidden, g)
        for j in range(hidden):
            sent[j] += self.sum[j]
        memcpy(self.link_means + place, self.vector(earlier, MEANS), width * sizeof(float))
        memcpy(self.link_gradients + place, g, width * sizeof(float))
        self.pending[link] += 1
        if self.pending[link] == BLOCK:
            self.flush(link)

    cdef void flush(self, Py_ssize_t link) noexcept nogil:
        """The link's gradient += means^T gradients, over its pending uses."""
        cdef int width = self.network.width, hidden = self.network.hidden, n = self.pending[link]
        cdef Py_ssize_t place = link * BLOCK * width
        cdef float* out = &self.gradient[self.network.link_rows + link * hidden, 0]
        multiply("TN", hidden, width, n, self.link_means + place, width, self.link_gradients + place, width, out, 1)
        self.pending[link] = 0
