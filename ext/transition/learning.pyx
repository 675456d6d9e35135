"""Online learning by stochastic gradient descent on the log loss, with dropout.

Greedy learning maximises the total probability of the oracle's classes in each state, after adding a margin
to the other classes' scores (Gimpel and Smith 2010). Beam learning maximises the probability of the oracle's
derivations, normalised over the beam, with early updates (Andor et al. 2016).
"""

cimport cython
from libc.math cimport exp, expf, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from rbmfeat.ext.transition.decoding cimport WIDEST_BEAM, Beam, Item, take
from rbmfeat.ext.common.random cimport random_unit
from rbmfeat.ext.common.rows cimport add_to_columns, add_to_rows, dot_columns, dot_rows
from rbmfeat.ext.transition.scoring cimport Choices, Dense, Scorer, Step, Weights, class_at, is_forced
from rbmfeat.ext.transition.state cimport State
from rbmfeat.ext.transition.systems cimport Tree, TreeReader, best_moves
from rbmfeat.ext.transition.templates cimport Inputs, Sentence, allocate

import numpy as np

cdef enum:
    HORIZON = 256  # beam learning updates at least this often, which bounds the steps that it keeps

cdef float NEGLIGIBLE = 0.002  # a smaller loss, or share of a gradient, is not worth an update


cdef struct Gradient:
    # The loss's gradient at a layer of `width` sums.
    float* values
    Py_ssize_t width
    const int32_t* columns  # the sums that have values, or NULL for all
    Py_ssize_t n_columns


cdef inline void add_gradient(
    float* matrix, const int32_t* rows, const float* factors, Py_ssize_t n, const Gradient* gradient
) noexcept nogil:
    """matrix[rows[i]] += factors[i] * gradient"""
    if gradient.columns == NULL:
        add_to_rows(matrix, gradient.width, rows, factors, n, gradient.values)
    else:
        add_to_columns(matrix, gradient.width, rows, factors, n, gradient.values, gradient.columns, gradient.n_columns)


cdef inline void add_gradient_to_row(float* row, float factor, const Gradient* gradient) noexcept nogil:
    cdef int32_t only_row = 0
    add_gradient(row, &only_row, &factor, 1, gradient)


@cython.final
cdef class Learner:
    """One thread's learner. Several may update the same weights at once, without locks.

    The weights that every state uses, biases and the output layer, learn at `shared_rate` times the rate.
    """

    cdef Scorer scorer
    cdef Weights weights
    cdef TreeReader gold
    cdef Beam beam
    cdef State* state
    cdef Step* steps
    cdef Item* history
    cdef float* gradient
    cdef float* class_gradient
    cdef float* hidden_gradient
    cdef float* mask
    cdef float* ideal
    cdef float* given_sums
    cdef float* given_gradients
    cdef float rate, exploration, margin, shared_rate
    cdef double loss

    def __init__(
        self, Weights weights not None, Inputs inputs not None, TreeReader gold not None, poll, Py_ssize_t width,
        uint64_t seed, *, float dropout, float hidden_dropout, float margin, float shared_rate, vector_dropout=None,
    ):
        if weights.scales != NULL or inputs.given_states is not None or not np.array_equal(gold.starts, inputs.starts):
            raise ValueError("learning needs unrounded weights and vectors, and the trees of its sentences")
        self.scorer, self.weights, self.gold = Scorer(weights, inputs, poll), weights, gold
        self.scorer.dropout, self.scorer.hidden_dropout, self.scorer.random = dropout, hidden_dropout, seed
        self.scorer.vector_dropout = dropout if vector_dropout is None else vector_dropout
        self.beam, self.margin, self.shared_rate = Beam(self.scorer, width), margin, shared_rate
        cdef Py_ssize_t horizon = 1 if width == 1 else HORIZON, size = weights.classes.width * sizeof(float)
        self.steps = self.scorer.new_steps(horizon * width)
        self.state = self.scorer.new_states(1)
        self.history = <Item*>allocate(self.scorer.arrays, horizon * (width + 1) * sizeof(Item))
        self.gradient = <float*>allocate(self.scorer.arrays, size)
        self.class_gradient = <float*>allocate(self.scorer.arrays, size)
        self.mask = <float*>allocate(self.scorer.arrays, size)
        self.ideal = <float*>allocate(self.scorer.arrays, size)
        self.hidden_gradient = <float*>allocate(self.scorer.arrays, weights.width * sizeof(float))

    @property
    def seed(self):
        """The seed with which another learner would go on where this one's random numbers stand."""
        return self.scorer.random

    @seed.setter
    def seed(self, uint64_t seed):
        self.scorer.random = seed

    def learn(self, const int64_t[::1] sentences not None, float rate, float exploration):
        """Learns from these sentences, in order, and returns the sum of their losses.

        Where the oracle is dynamic, the learner follows its own choice with probability `exploration`.
        """
        cdef Py_ssize_t i, n, words_done = 0
        cdef Sentence* sentence = &self.scorer.extractor.sentence
        cdef Tree* gold
        self.count_words(sentences)
        self.rate, self.loss = rate, 0
        self.exploration = exploration if self.scorer.system.explores else 0
        with nogil:
            for i in range(sentences.shape[0]):
                n, gold = self.scorer.load(sentence, sentences[i]), self.gold.load(sentences[i])
                self.scorer.system.prepare(gold)
                if self.given_sums != NULL:
                    sentence.sums = self.given_sums + words_done * self.weights.width
                words_done += n
                if self.beam.width == 1:
                    self.learn_greedily(n, gold)
                else:
                    self.learn_with_beam(n, gold)
        return self.loss

    def learn_with_sums(
        self, sentences, float rate, float exploration, templates,
        const float[:, :, ::1] sums not None, float[:, :, ::1] gradients not None,
    ):
        """As `learn`, but the weights of some `templates`, each a word's own vector alone, are the caller's job.

        `sums[k, w]` stands for the vector of word w, counted through these sentences, times the weights of
        `templates[k]`. The loss's gradient at it is added to `gradients[k, w]`, and those weights stay as they are.
        """
        shape = len(templates), self.count_words(sentences), self.weights.width
        if not np.shape(gradients) == np.shape(sums) == shape:
            raise ValueError("the sums and their gradients must be (templates, words, width)")
        self.scorer.give(templates, self.weights.width, sums.shape[1] * self.weights.width)
        self.given_sums, self.given_gradients = <float*>&sums[0, 0, 0], &gradients[0, 0, 0]
        try:
            return self.learn(sentences, rate, exploration)
        finally:
            self.scorer.given.slots, self.given_sums = NULL, NULL

    cdef Py_ssize_t count_words(self, const int64_t[::1] sentences) except -1:
        """Those of some sentences, which must exist."""
        cdef Inputs inputs = self.scorer.extractor.inputs
        cdef Py_ssize_t i, count = 0
        for i in range(len(sentences)):
            if not 0 <= sentences[i] < inputs.n_sentences:
                raise ValueError("no such sentence")
            count += inputs.starts[sentences[i] + 1] - inputs.starts[sentences[i]]
        return count

    cdef int learn_greedily(self, Py_ssize_t n, Tree* gold) except -1 nogil:
        cdef State* s = self.state
        cdef Step* step = self.steps
        cdef const float* allowed
        cdef Choices* choices = &step.choices
        cdef Py_ssize_t c, place
        cdef int legal, good
        cdef float loss
        self.scorer.system.start(s, n)
        while True:
            legal = self.scorer.system.legal(s)
            good = best_moves(self.scorer.system, s, gold, legal)
            if good == 0:
                return 0
            self.scorer.list_choices(&self.scorer.extractor.sentence, s, choices)
            if is_forced(choices):
                take(self.scorer, s, choices.classes[0])
                continue
            self.scorer.score(s, step)
            allowed = self.scorer.classes.mask_of(choices, legal)
            self.scorer.classes.mark_best(s, choices, gold, good, self.mask)
            if random_unit(&self.scorer.random) < self.exploration:
                place = self.scorer.best(step.scores, allowed, choices.width)
            else:
                place = self.scorer.best(step.scores, self.mask, choices.width)
            for c in range(choices.width):
                step.scores[c] += self.margin if self.mask[c] != 0 else 0
            loss = self.scorer.softmax(step.scores, allowed, choices.width, self.gradient)
            loss -= self.scorer.softmax(step.scores, self.mask, choices.width, self.ideal)
            self.loss += loss
            if loss > NEGLIGIBLE:
                for c in range(choices.width):
                    self.gradient[c] -= self.ideal[c]
                self.descend(step)
            take(self.scorer, s, class_at(choices, place))

    cdef int learn_with_beam(self, Py_ssize_t n, Tree* gold) except -1 nogil:
        cdef Py_ssize_t i, t = 0, width = self.beam.width
        cdef bint alive
        self.beam.start(n)
        while self.beam.expand(self.steps + t * width, gold, NULL) and self.beam.best_correct.correct:
            alive = False
            for i in range(self.beam.n_next):
                alive |= self.beam.next[i].correct
            if not alive:
                self.beam.next[self.beam.n_next] = self.beam.best_correct
                self.beam.n_next += 1
            memcpy(self.history + t * (width + 1), self.beam.next, self.beam.n_next * sizeof(Item))
            t += 1
            if not alive or t == HORIZON:
                self.update_paths(t, self.beam.n_next)
                if random_unit(&self.scorer.random) >= self.exploration:
                    self.beam.next[0] = self.beam.best_correct
                self.beam.next[0].correct, self.beam.n_next, t = True, 1, 0  # and go on from there
            self.beam.advance()
        if t:
            self.update_paths(t, self.beam.size)
        return 0

    cdef void update_paths(self, Py_ssize_t length, Py_ssize_t count) noexcept nogil:
        """The gradient for the last `count` items of the history, passed back along their paths."""
        cdef Py_ssize_t t, i, c, parent, width = self.beam.width
        cdef const Item* items = self.history + (length - 1) * (width + 1)
        cdef double total = 0, correct = 0, best_correct = 0
        cdef float shares[WIDEST_BEAM + 1]
        cdef float inherited[WIDEST_BEAM + 1]
        cdef bint matters
        cdef const Step* step
        for i in range(count - 1, -1, -1):
            best_correct = items[i].score if items[i].correct else best_correct
        for i in range(count):
            total += exp(items[i].score - items[0].score)
            correct += exp(items[i].score - best_correct) if items[i].correct else 0
        self.loss += items[0].score + log(total) - best_correct - log(correct)
        memset(shares, 0, sizeof(shares))
        for i in range(count):
            shares[i] = exp(items[i].score - items[0].score) / total
            shares[i] -= exp(items[i].score - best_correct) / correct if items[i].correct else 0
        for t in range(length - 1, -1, -1):
            items = self.history + t * (width + 1)
            memset(inherited, 0, sizeof(inherited))
            for parent in range(width):
                step, matters = self.steps + t * width + parent, False
                for i in range(width + 1):
                    if shares[i] != 0 and items[i].parent == parent:
                        inherited[parent] += shares[i]
                        if items[i].place >= 0 and step.teaches and abs(shares[i]) > NEGLIGIBLE:
                            if not matters:
                                memset(self.gradient, 0, step.choices.width * sizeof(float))
                            self.gradient[items[i].place] = shares[i]
                            matters = True
                if matters:
                    for c in range(step.choices.count):  # through the step's own normalisation
                        self.gradient[c] -= inherited[parent] * expf(step.scores[c])
                    self.descend(step)
            memcpy(shares, inherited, sizeof(shares))

    cdef void descend(self, const Step* step) noexcept nogil:
        """One step down `gradient`, the loss's gradient at the step's scores."""
        cdef Py_ssize_t i, width = self.scorer.classes.width
        cdef const Choices* choices = &step.choices
        cdef Gradient gradient = Gradient(self.gradient, width, NULL, 0)
        if choices.few:
            gradient.columns, gradient.n_columns = choices.classes, choices.count
        elif choices.limited:
            gradient.values = self.class_gradient
            memset(gradient.values, 0, width * sizeof(float))
            for i in range(choices.count):
                gradient.values[choices.classes[i]] = self.gradient[i]
        if self.weights.has_hidden:
            gradient = self.update_output_layer(step, &gradient)
        self.update_first_layer(step, &gradient)

    cdef Gradient update_output_layer(self, const Step* step, const Gradient* gradient) noexcept nogil:
        """Takes the gradient at the classes, and returns that at the hidden units."""
        cdef Py_ssize_t i
        cdef float* factors = self.scorer.factors
        cdef float* output = self.weights.output
        cdef float rate = self.rate * self.shared_rate
        memset(self.hidden_gradient, 0, self.weights.width * sizeof(float))
        if gradient.columns == NULL:
            dot_rows(self.hidden_gradient, output, gradient.width, step.units, step.n_units, gradient.values)
        else:
            dot_columns(
                self.hidden_gradient, output, gradient.width, step.units, step.n_units, gradient.values,
                gradient.columns, gradient.n_columns,
            )
        for i in range(step.n_units):
            self.hidden_gradient[step.units[i]] /= 1 - self.scorer.hidden_dropout
            factors[i] = -rate * step.activations[i]
        add_gradient(output, step.units, factors, step.n_units, gradient)
        add_gradient_to_row(self.weights.output_bias, -rate, gradient)
        return Gradient(self.hidden_gradient, self.weights.width, NULL, 0)

    cdef void update_first_layer(self, const Step* step, const Gradient* gradient) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef float* factors = self.scorer.factors
        cdef float rate = self.rate / (1 - self.scorer.dropout)
        cdef const Dense* dense
        cdef float* given
        add_gradient_to_row(self.weights.bias, -self.rate * self.shared_rate, gradient)
        for i in range(step.n_rows):
            factors[i] = -rate
        add_gradient(self.weights.rows, step.rows, factors, step.n_rows, gradient)
        rate = self.rate / (1 - self.scorer.vector_dropout)
        for i in range(step.n_dense):
            dense = &step.dense[i]
            if dense.sums != NULL:
                given = self.given_gradients + (dense.sums - self.given_sums)
                add_gradient_to_row(given, 1 / (1 - self.scorer.vector_dropout), gradient)
                continue
            for j in range(dense.dim):
                factors[j] = -rate * dense.vector[j]
            add_gradient(
                self.weights.dense + dense.row * gradient.width, &self.weights.counting[0], factors, dense.dim, gradient
            )
