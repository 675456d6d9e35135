"""Parses sentences, greedily or with a beam."""

cimport cython
from libc.stdint cimport int32_t, int64_t

from rbmfeat.ext.partial cimport choose_root, merge_arcs, restrict_moves
from rbmfeat.ext.scoring cimport Memo, Scorer, Step, Weights
from rbmfeat.ext.state cimport MISSING, State, copy_state
from rbmfeat.ext.systems cimport LEFT, N_MOVES, Tree, TreeReader, apply_move, best_moves
from rbmfeat.ext.templates cimport Inputs, allocate

import numpy as np

MAX_BEAM = WIDEST_BEAM


cdef inline void take(Scorer scorer, State* s, Py_ssize_t choice) noexcept nogil:
    apply_move(scorer.system, s, scorer.classes.moves[choice], scorer.classes.labels[choice])


cdef void note_confidence(Scorer scorer, State* s, const float* scores, Py_ssize_t choice, float* p) noexcept nogil:
    """A word's confidence is the probability of its arc's class, times that of each refusal to attach it."""
    cdef int move, legal = scorer.system.legal(s), chosen = scorer.classes.moves[choice]
    cdef int32_t word, attached = scorer.system.arc(s, chosen).dependent if chosen >= LEFT else MISSING
    cdef Py_ssize_t c
    cdef float mass
    scorer.softmax(scores, &scorer.classes.masks[legal, 0], p)
    s.nodes[attached].confidence *= p[choice]
    for move in range(LEFT, N_MOVES):
        word = scorer.system.arc(s, move).dependent if legal >> move & 1 else attached
        if word != attached:
            mass = 0
            for c in range(scorer.classes.first[move], scorer.classes.first[move + 1]):
                mass += p[c]
            s.nodes[word].confidence *= max(1 - mass, 0)


@cython.final
cdef class Beam:
    """The best few derivations of one sentence, by the sum of their classes' scores, best first."""

    def __cinit__(self, Scorer scorer not None, Py_ssize_t width):
        if not 1 <= width <= WIDEST_BEAM:
            raise ValueError("a bad width for a beam")
        self.scorer, self.width, self.pool = scorer, width, scorer.new_states(2 * width)
        self.mask = <float*>allocate(scorer.arrays, scorer.classes.width * sizeof(float))
        self.scratch = <float*>allocate(scorer.arrays, scorer.classes.width * sizeof(float))
        import os
        self.local = int(os.environ.get("X_LOCAL", 0))
        self.margin = float(os.environ.get("X_MARGIN", 15))

    cdef void start(self, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(2 * self.width):
            self.scorer.system.start(self.pool + i, n)
            self.spare[i] = self.pool + i
        self.size, self.n_spare = 1, 2 * self.width - 1
        self.states[0], self.items[0] = self.spare[self.n_spare], Item(0, 0, -1, True)

    cdef int expand(self, Step* steps, Tree* gold, const Tree* given) except -1 nogil:
        """Scores item i into steps[i], and puts the best successors in `next`. False if all are finished.

        With a `gold` tree, `best_correct` is the best successor that the oracle agrees with, if any.
        """
        cdef Py_ssize_t i, c
        cdef int legal, good
        cdef bint going = False
        cdef const float* allowed
        cdef const float* scores
        cdef double base
        cdef float floor
        cdef State* s
        self.n_next, self.best_correct.correct = 0, False
        for i in range(self.size):
            s = self.states[i]
            legal = self.scorer.system.legal(s)
            if legal == 0:
                self.offer(Item(self.items[i].score, i, -1, self.items[i].correct))
                continue
            going = True
            if given != NULL:
                legal = restrict_moves(self.scorer.system, s, given, legal)
            self.scorer.score(s, steps + i)
            scores, allowed, base = steps[i].scores, &self.scorer.classes.masks[legal, 0], self.items[i].score
            if self.local:
                base -= self.scorer.softmax(scores, allowed, self.scratch)
                for c in range(self.scorer.classes.width):
                    steps[i].scores[c] += base - self.items[i].score + allowed[c]
                base = self.items[i].score
            good = 0
            if gold != NULL and self.items[i].correct:
                good = legal if s.unwinding else best_moves(self.scorer.system, s, gold, legal)
            self.scorer.classes.mark_best(s, gold, good, self.mask)
            floor = scores[self.scorer.best(scores, allowed)] - self.margin
            for c in range(self.scorer.classes.count):
                if self.mask[c] == 0 or (not scores[c] < floor and allowed[c] == 0):
                    self.offer(Item(base + scores[c], i, c, self.mask[c] == 0))
        while self.next[self.n_next - 1].score < self.next[0].score - self.margin:
            self.n_next -= 1
        return going

    cdef void offer(self, Item item) noexcept nogil:
        cdef Py_ssize_t place = self.n_next
        if item.correct and (not self.best_correct.correct or item.score > self.best_correct.score):
            self.best_correct = item
        while place > 0 and item.score > self.next[place - 1].score:
            self.next[place] = self.next[place - 1]
            place -= 1
        self.next[place] = item
        self.n_next = min(self.n_next + 1, self.width)

    cdef void advance(self, const Step* steps) noexcept nogil:
        """Makes `next` the beam. A parent's last successor takes over its state; only the others need a copy."""
        cdef Py_ssize_t i, parent
        cdef int32_t heirs[WIDEST_BEAM]
        cdef State* parents[WIDEST_BEAM]
        for i in range(self.size):
            heirs[i], parents[i] = 0, self.states[i]
        for i in range(self.n_next):
            heirs[self.next[i].parent] += 1
        for i in range(self.size):
            if heirs[i] == 0:
                self.spare[self.n_spare] = parents[i]
                self.n_spare += 1
        for i in range(self.n_next):
            self.items[i], parent = self.next[i], self.next[i].parent
            self.states[i] = parents[parent]
            heirs[parent] -= 1
            if heirs[parent]:
                self.n_spare -= 1
                self.states[i] = self.spare[self.n_spare]
                copy_state(self.states[i], parents[parent])
            if self.items[i].choice >= 0:
                if self.confidence:
                    note_confidence(
                        self.scorer, self.states[i], steps[parent].scores, self.items[i].choice, self.scratch
                    )
                take(self.scorer, self.states[i], self.items[i].choice)
        self.size = self.n_next


cdef int parse_greedily(Scorer scorer, State* s, Step* step, const Tree* given, float* scratch) except -1 nogil:
    """`scratch` is NULL unless confidences are wanted."""
    cdef int move, legal = scorer.system.legal(s)
    cdef Py_ssize_t choice
    while legal:
        if given != NULL:
            legal = restrict_moves(scorer.system, s, given, legal)
        if legal < 1 << LEFT and legal & (legal - 1) == 0:  # one move, without a label: nothing to choose
            move = 0
            while legal >> move > 1:
                move += 1
            choice = scorer.classes.first[move]
        else:
            scorer.score(s, step)
            choice = scorer.best(step.scores, &scorer.classes.masks[legal, 0])
            if scratch != NULL:
                note_confidence(scorer, s, step.scores, choice, scratch)
        take(scorer, s, choice)
        legal = scorer.system.legal(s)
    return 0


cdef struct Result:
    # Each is indexed by node, from 1.
    int32_t* heads
    int32_t* labels
    float* confidences


cdef void finish(const State* s, const Tree* given, bint single_root, Result out) noexcept nogil:
    """Reads a whole tree off the state. An arc that no move made has the label -1 and no confidence."""
    cdef int32_t node, root = 0
    merge_arcs(s, given, out.heads)
    if single_root:
        root = choose_root(s, given, out.heads)
    for node in range(1, s.n + 1):
        if out.heads[node] <= 0 and not (given != NULL and given.heads[node] == 0):
            out.heads[node] = 0 if node == root else root
        if out.heads[node] == s.nodes[node].head:
            out.labels[node], out.confidences[node] = s.nodes[node].label, s.nodes[node].confidence
        else:
            out.labels[node], out.confidences[node] = -1, 0


def parse(
    Weights weights not None, Inputs inputs not None, poll, Memo memo, Py_ssize_t width, bint is_global,
    TreeReader given, bint confidence,
):
    """Each word's head, label and confidence. `given` holds the arcs to keep, or is None."""
    heads, labels = np.empty((2, inputs.n_words + 1), np.int32)
    confidences = np.empty(inputs.n_words + 1, np.float32)
    if given is not None and not np.array_equal(given.starts, inputs.starts):
        raise ValueError("the given trees are of other sentences")
    cdef int32_t[::1] head_view = heads, label_view = labels
    cdef float[::1] confidence_view = confidences
    cdef Scorer scorer = Scorer(weights, inputs, poll, memo)
    cdef Beam beam = Beam(scorer, width)
    cdef Step* steps = scorer.new_steps(width)
    cdef const Tree* arcs = NULL
    cdef State* s = beam.pool
    cdef Py_ssize_t sentence, n
    cdef int64_t at
    beam.confidence, beam.local = confidence, not is_global
    with nogil:
        for sentence in range(inputs.n_sentences):
            n, at = scorer.extractor.load(sentence), inputs.starts[sentence]
            if given is not None:
                arcs = given.load(sentence)
            if width == 1:
                scorer.system.start(s, n)
                parse_greedily(scorer, s, steps, arcs, beam.scratch if confidence else NULL)
            else:
                beam.start(n)
                while beam.expand(steps, NULL, arcs):
                    beam.advance(steps)
                s = beam.states[0]
            finish(s, arcs, scorer.system.single_root, Result(&head_view[at], &label_view[at], &confidence_view[at]))
    return heads[1:], labels[1:], confidences[1:]
