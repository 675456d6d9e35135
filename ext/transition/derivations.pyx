"""Walks through derivations: the oracle's for whole treebanks, and any one, move by move, from Python."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from rbmfeat.ext.common.keys cimport KeyIndex, prefetch_key
from rbmfeat.ext.transition.scoring cimport Scorer, Step, Weights, is_forced
from rbmfeat.ext.transition.state cimport State, in_buffer, on_stack, place_state, state_size
from rbmfeat.ext.transition.systems cimport (
    N_MOVES, Arc, System, Tree, TreeReader, apply_move, best_moves, has_move, is_arc,
)
from rbmfeat.ext.transition.templates cimport BATCH, Extractor, Inputs, TemplateTable, allocate

import numpy as np


cdef class OracleWalk:
    """Follows the static oracle through every sentence. A subclass says what to do on the way."""

    cdef System system
    cdef TreeReader gold
    cdef State state
    cdef list arrays

    cdef int begin(self, Py_ssize_t sentence) except -1 nogil:
        return 0

    cdef int visit(self, Py_ssize_t sentence, int move, int32_t label) except -1 nogil:
        return 0

    cdef int end(self, Py_ssize_t sentence, const Tree* gold) except -1 nogil:
        return 0

    cdef walk(self, System system, TreeReader gold, poll):
        cdef Py_ssize_t sentence, steps = 0, longest = np.diff(gold.starts).max(initial=0)
        cdef State* s = &self.state
        cdef Tree* tree
        cdef int move
        cdef int32_t label
        self.system, self.gold, self.arrays = system, gold, []
        place_state(s, allocate(self.arrays, state_size(longest)), longest)
        with nogil:
            for sentence in range(gold.starts.shape[0] - 1):
                tree = gold.load(sentence)
                system.prepare(tree)
                system.start(s, tree.n)
                self.begin(sentence)
                while system.legal(s) and not s.unwinding:
                    move = system.oracle(s, tree)
                    label = tree.labels[system.arc(s, move).dependent] if is_arc(move) else 0
                    self.visit(sentence, move, label)
                    apply_move(system, s, move, label)
                    steps += 1
                    if steps % 8192 == 0:
                        with gil:
                            poll()
                self.end(sentence, tree)


@cython.final
cdef class MoveCounts(OracleWalk):
    """How often the oracle takes each move with each label, and which trees it rebuilds by legal moves."""

    cdef readonly object counts, rebuilt
    cdef int64_t[:, ::1] count_view
    cdef uint8_t[::1] rebuilt_view

    def __init__(self, System system not None, TreeReader gold not None, poll):
        self.count_view = self.counts = np.zeros((N_MOVES, np.max(gold.labels, initial=0) + 1), np.int64)
        self.rebuilt = np.ones(len(gold.starts) - 1, bool)
        self.rebuilt_view = self.rebuilt.view(np.uint8)
        self.walk(system, gold, poll)

    cdef int visit(self, Py_ssize_t sentence, int move, int32_t label) except -1 nogil:
        self.count_view[move, label] += 1
        self.rebuilt_view[sentence] &= has_move(self.system.legal(&self.state), move)
        return 0

    cdef int end(self, Py_ssize_t sentence, const Tree* gold) except -1 nogil:
        cdef Py_ssize_t node
        for node in range(1, gold.n + 1):
            self.rebuilt_view[sentence] &= max(self.state.nodes[node].head, 0) == gold.heads[node]
        return 0


cdef bint has_one_label(Extractor extractor, const State* s) noexcept nogil:
    """Whether the first unread word of the loaded sentence is limited to a single known label."""
    cdef Py_ssize_t i, label_set = extractor.inputs.label_set(&extractor.sentence, s)
    cdef int32_t label, found = -1
    if label_set < 0:
        return False
    for i in range(extractor.inputs.set_offsets[label_set], extractor.inputs.set_offsets[label_set + 1]):
        label = extractor.inputs.set_labels[i]
        if 0 <= label < extractor.table.n_labels and label != found:
            if found >= 0:
                return False
            found = label
    return found >= 0


@cython.final
cdef class FeatureCounts(OracleWalk):
    """Adds the keys of the sparse and of the dense templates in the oracle's states to two indexes."""

    cdef KeyIndex sparse, dense
    cdef Extractor extractor

    def __init__(
        self, System system not None, TreeReader gold not None, TemplateTable table, Inputs inputs,
        KeyIndex sparse not None, KeyIndex dense not None, poll,
    ):
        self.sparse, self.dense, self.extractor = sparse, dense, Extractor(table, inputs)
        self.walk(system, gold, poll)

    cdef int begin(self, Py_ssize_t sentence) except -1 nogil:
        return self.extractor.load(sentence)

    cdef int visit(self, Py_ssize_t sentence, int move, int32_t label) except -1 nogil:
        cdef Py_ssize_t t
        if self.system.tags and has_one_label(self.extractor, &self.state):
            return 0  # the word is never scored
        self.extractor.extract(&self.state)
        for t in range(self.extractor.table.n_sparse):
            prefetch_key(self.sparse.buckets, self.extractor.key(t))
        for t in range(self.extractor.table.n_templates):
            if self.extractor.is_void(t):
                continue
            if t < self.extractor.table.n_sparse:
                self.sparse.add(self.extractor.key(t))
            else:
                self.dense.add(self.extractor.key(t))
        return 0


@cython.final
cdef class Instances(OracleWalk):
    """The oracle's states as the `values`, `columns` and `starts` of a CSR matrix, and their `targets`.

    Its columns are the sparse rows of the weights and then the dense ones. Forced moves are left out.
    """

    cdef readonly object values, columns, starts, targets
    cdef double[::1] value_view
    cdef int32_t[::1] column_view, target_view
    cdef int64_t[::1] start_view
    cdef Scorer scorer
    cdef Step* step
    cdef Py_ssize_t count, size
    cdef bint writing

    def __init__(self, Weights weights not None, TreeReader gold not None, Inputs inputs, poll):
        self.scorer = Scorer(weights, inputs, poll)
        if weights.scales != NULL or inputs.given_states is not None:
            raise ValueError("instances need unrounded weights and vectors")
        self.step = self.scorer.new_steps(1)
        self.walk(self.scorer.system, gold, poll)  # once for the sizes
        self.value_view = self.values = np.ones(self.size)
        self.column_view = self.columns = np.empty(self.size, np.int32)
        self.start_view = self.starts = np.zeros(self.count + 1, np.int64)
        self.target_view = self.targets = np.empty(self.count, np.int32)
        self.count, self.size, self.writing = 0, 0, True
        self.walk(self.scorer.system, gold, poll)

    cdef int begin(self, Py_ssize_t sentence) except -1 nogil:
        return self.scorer.load(&self.scorer.extractor.sentence, sentence)

    cdef int visit(self, Py_ssize_t sentence, int move, int32_t label) except -1 nogil:
        cdef Py_ssize_t i, j, n_sparse = self.scorer.weights.sparse.finder.index.size
        if not is_arc(move) and self.system.legal(&self.state) == 1 << move:
            return 0
        self.scorer.list_choices(&self.scorer.extractor.sentence, &self.state, &self.step.choices)
        if is_forced(&self.step.choices):
            return 0
        self.scorer.extractor.extract(&self.state)
        self.scorer.find_rows(1)
        self.scorer.look_up(0, self.step)
        for i in range(self.step.n_rows):
            self.put(self.step.rows[i], 1)
        for i in range(self.step.n_dense):
            for j in range(self.step.dense[i].dim):
                self.put(n_sparse + self.step.dense[i].row + j, self.step.dense[i].vector[j])
        if self.writing:
            self.target_view[self.count] = self.scorer.classes.number[move, label]
            self.start_view[self.count + 1] = self.size
        self.count += 1
        return 0

    cdef inline void put(self, Py_ssize_t column, float value) noexcept nogil:
        if self.writing:
            self.column_view[self.size], self.value_view[self.size] = column, value
        self.size += 1


@cython.final
cdef class Stepper:
    """One sentence's state, for Python to inspect and move. `gold` holds the tree that the oracle aims at."""

    cdef System system
    cdef TreeReader gold
    cdef Tree* tree
    cdef State state
    cdef Py_ssize_t sentence
    cdef list arrays

    def __cinit__(self, System system not None, TreeReader gold not None, Py_ssize_t sentence=0):
        if not 0 <= sentence < gold.starts.shape[0] - 1:
            raise IndexError("no such sentence")
        self.system, self.gold, self.sentence, self.arrays = system, gold, sentence, []
        self.tree = gold.load(sentence)
        system.prepare(self.tree)
        place_state(&self.state, allocate(self.arrays, state_size(self.tree.n)), self.tree.n)
        system.start(&self.state, self.tree.n)

    def legal(self):
        return members(self.system.legal(&self.state))

    def best(self):
        """The moves that the dynamic oracle accepts, or the static one's if it is legal."""
        return members(best_moves(self.system, &self.state, self.tree, self.system.legal(&self.state)))

    def oracle(self):
        """The static oracle's move, legal or not, or None at the end."""
        if self.system.legal(&self.state) == 0 or self.state.unwinding:
            return None
        return self.system.oracle(&self.state, self.tree)

    def arc(self, int move):
        """The head and the dependent that a move would join."""
        cdef Arc arc = self.system.arc(&self.state, move)
        return arc.head, arc.dependent

    def apply(self, int move, int32_t label=0):
        if label < 0 or (move not in self.legal() and move != self.oracle()):
            raise ValueError("an illegal move")
        apply_move(self.system, &self.state, move, label)

    def stack(self, Py_ssize_t count):
        """Up to `count` nodes, the top one first."""
        return [on_stack(&self.state, i) for i in range(min(count, self.state.depth))]

    def buffer(self, Py_ssize_t count):
        return [node for node in [in_buffer(&self.state, i) for i in range(count)] if node > 0]

    def heads(self):
        return [self.state.nodes[node].head for node in range(1, self.state.n + 1)]

    def extract(self, Extractor extractor not None):
        """The table's values, per atom, and its keys, per template, in this state."""
        self.check(extractor)
        extractor.load(self.sentence)
        extractor.extract(&self.state)
        values = [extractor.values[i * BATCH] for i in range(extractor.table.n_atoms)]
        return values, [extractor.key(i) for i in range(extractor.table.n_templates)]

    def score(self, Scorer scorer not None):
        """The class scores, and what each template that has weights adds to the first layer."""
        cdef Py_ssize_t i, t, width = scorer.weights.width, kept = len(scorer.arrays)
        cdef Step* step = scorer.new_steps(1)
        cdef float[::1] share
        self.check(scorer.extractor)
        scorer.load(&scorer.extractor.sentence, self.sentence)
        scorer.score(&self.state, step)
        shares = {}
        for t in range(scorer.weights.table.n_sparse):
            row = scorer.weights.sparse.keys.find(scorer.extractor.key(t))
            if row >= 0:
                shares[t] = scorer.weights.row(row)
        for i in range(step.n_dense):
            share = shares[step.dense[i].template] = np.zeros(width, np.float32)
            scorer.add_dense(&step.dense[i], &share[0])
        scores = np.array(<float[:scorer.classes.count]>step.scores)
        del scorer.arrays[kept:]
        return scores, shares

    cdef check(self, Extractor extractor):
        cdef Py_ssize_t node
        if not np.array_equal(extractor.inputs.starts, self.gold.starts):
            raise ValueError("the inputs are of other sentences")
        for node in range(1, self.state.n + 1):
            if self.state.nodes[node].label >= extractor.table.n_labels:
                raise ValueError("a label that the table does not know")


cdef list members(int moves):
    return [move for move in range(N_MOVES) if has_move(moves, move)]
