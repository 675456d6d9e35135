"""Generative arc-eager derivations: their states, features and links to earlier steps, and the oracle.

The front word has been generated and later words have not: `state.n` counts the words so far, so no feature can
see further. The stack holds no artificial root. Shift pushes the front word, if any, and generates the next.
"""

cimport cython
from libc.stdint cimport int32_t

from rbmfeat.ext.common.keys cimport KeyIndex, find_key, prefetch_key
from rbmfeat.ext.latent.layer cimport LEFT_ARC, LINEAR, N_LINKS, REDUCE, RIGHT_ARC, SHIFT, Network, takes_label
from rbmfeat.ext.transition.state cimport (
    MISSING, NO_LABEL, Node, State, attach, edge, has_head, on_stack, place_state, pop, push, reset_state, state_size
)
from rbmfeat.ext.transition.templates cimport Extractor, Inputs, TemplateTable, allocate

import numpy as np

from rbmfeat.ext.transition.templates import ADDRESS_KINDS


@cython.final
cdef class Derivation:
    """A derivation of up to `longest` words that can be extended and taken back, step by step."""

    def __cinit__(self, TemplateTable table not None, Inputs inputs not None, Py_ssize_t longest):
        cdef Py_ssize_t t
        self.table, self.extractor, self.arrays = table, Extractor(table, inputs), []
        self.most_steps, self.most_inputs = 3 * longest + 2, 2 + table.n_sparse
        for t in range(table.n_sparse, table.n_templates):
            self.most_inputs += self.extractor.dim(t)
        for t in range(table.n_addresses):
            self.reads_extents |= ADDRESS_KINDS[table.addresses[t].kind].endswith("rdesc")
        place_state(&self.state, allocate(self.arrays, state_size(longest)), longest)
        self.trail = <Undo*>allocate(self.arrays, self.most_steps * sizeof(Undo))
        self.on_top = <int32_t*>allocate(self.arrays, (longest + 2) * sizeof(int32_t)) + 1
        self.token_of = <int32_t*>allocate(self.arrays, (longest + 1) * sizeof(int32_t))
        self.product = <float*>allocate(self.arrays, self.most_inputs * sizeof(float))
        # A sentence may take its words from anywhere in the inputs, so it may be longer than any of theirs.
        self.extractor.sentence = self.extractor.new_sentence(longest)

    cdef void start(self) noexcept nogil:
        reset_state(&self.state, 0)
        self.state.depth = self.length = self.headless = self.label = 0
        self.on_top[MISSING] = self.step = MISSING

    cdef int legal(self) noexcept nogil:
        """One bit per action. Barring Shift after Reduce leaves each tree exactly one derivation."""
        cdef int32_t top = on_stack(&self.state, 0)
        if top == MISSING or self.state.last_move == RIGHT_ARC:
            return 1 << SHIFT
        cdef int popping = REDUCE if has_head(&self.state, top) else LEFT_ARC
        if self.state.last_move == REDUCE:
            return 1 << popping | 1 << RIGHT_ARC
        return 1 << popping | 1 << RIGHT_ARC | 1 << SHIFT

    cdef bint may_end(self) noexcept nogil:
        """Whether a Shift would leave exactly one word without a head."""
        return self.state.n > 0 and self.headless + (not has_head(&self.state, self.state.n)) == 1

    cdef int32_t root(self) noexcept nogil:
        """That word, if there is one."""
        return self.state.stack[0] if self.state.depth else self.state.n

    cdef void advance(self, int action, int32_t argument, int32_t step) noexcept nogil:
        """Takes a legal action; `argument` is as in a Move, and later steps will know this one as `step`."""
        cdef State* s = &self.state
        cdef int32_t top = on_stack(s, 0), front = s.n
        cdef Undo* undo = self.trail + self.length
        cdef Py_ssize_t c, n_columns = self.table.n_columns
        undo.top, undo.on_top, undo.headless = top, self.on_top[top], self.headless
        undo.action, undo.label, undo.step = s.last_move, self.label, self.step
        s.last_move, self.label, self.step, self.length = action, argument, step, self.length + 1
        if top != MISSING:
            self.on_top[top] = step
        if action == LEFT_ARC:
            undo.head = s.nodes[front]
            attach(s, front, pop(s), argument)
            self.headless -= 1
        elif action == RIGHT_ARC:
            undo.head = s.nodes[top]
            if not self.reads_extents:  # then `attach` need not climb to the root to update them
                s.nodes[top].head = MISSING
            attach(s, top, front, argument)
            s.nodes[top].head = undo.head.head
        elif action == REDUCE:
            pop(s)
        else:
            if front:
                push(s, front)
                self.headless += not has_head(s, front)
            s.n = s.unread = front = front + 1
            s.nodes[front] = s.nodes[MISSING]
            s.nodes[front].label, self.on_top[front], self.token_of[front] = NO_LABEL, MISSING, argument
            for c in range(n_columns):
                self.extractor.sentence.tokens[front * n_columns + c] = self.extractor.inputs.columns[c, argument]

    cdef void retreat(self) noexcept nogil:
        """Takes back the last action."""
        cdef State* s = &self.state
        cdef const Undo* undo = self.trail + self.length - 1
        if s.last_move == SHIFT:
            s.n -= 1
            s.unread = max(s.n, 1)
            if s.n > 0:
                pop(s)
        elif s.last_move == RIGHT_ARC:
            self.detach(undo.top, s.n, &undo.head)
        else:
            push(s, undo.top)
            if s.last_move == LEFT_ARC:
                self.detach(s.n, undo.top, &undo.head)
        self.on_top[undo.top], self.headless, self.length = undo.on_top, undo.headless, self.length - 1
        s.last_move, self.label, self.step = undo.action, undo.label, undo.step

    cdef void detach(self, int32_t head, int32_t dependent, const Node* before) noexcept nogil:
        """Removes the latest arc, given what its head was like before."""
        cdef State* s = &self.state
        cdef int side = dependent > head
        cdef Node* node = &s.nodes[dependent]
        s.nodes[head] = before[0]
        s.nodes[before.outermost[side]].sibling[side] = MISSING
        node.head, node.label, node.sibling[1 - side] = MISSING, NO_LABEL, MISSING
        cdef int32_t last = edge(s, head, 1)
        while self.reads_extents and has_head(s, head):
            head = s.nodes[head].head
            s.nodes[head].extent[1] = last

    cdef void links(self, Network network, int32_t* steps) noexcept nogil:
        """The seven earlier steps that the next one is linked to, with -1 for those that do not exist."""
        cdef int32_t top = on_stack(&self.state, 0)
        cdef const Node* node = &self.state.nodes[top]
        cdef bint shifted = self.state.last_move == SHIFT
        cdef Py_ssize_t link
        steps[0] = MISSING if shifted else self.step  # the front word was the same
        steps[1] = self.on_top[top]
        steps[2] = self.on_top[node.outermost[1]]
        steps[3] = self.on_top[node.outermost[0]]
        steps[4] = self.on_top[node.head]
        steps[5] = self.on_top[self.state.nodes[self.state.n].outermost[0]]
        steps[6] = self.step if shifted else MISSING  # the top word was in front
        if network.kind == LINEAR:
            for link in range(N_LINKS):
                steps[link] = MISSING

    cdef Py_ssize_t gather(self, Network network, int32_t* rows, float* factors) noexcept nogil:
        """The rows that the constant and the features add to the layer's input; returns their count."""
        cdef Py_ssize_t t, i, n = 2
        cdef int32_t number, action = self.state.last_move
        cdef const float* vector
        rows[0], factors[0] = network.constant_row, 1
        if not network.reads_action:
            return 1
        if takes_label(action):
            number = 3 + action * network.n_labels + self.label
        else:
            number = max(action - RIGHT_ARC, 0)
        rows[1], factors[1] = network.action_rows + number, 1
        self.extractor.extract(&self.state)
        for t in range(self.table.n_sparse):
            prefetch_key(network.sparse.buckets, self.extractor.key(t))
        for t in range(self.table.n_sparse):
            if not self.extractor.is_void(t):
                number = find_key(network.sparse.buckets, self.extractor.key(t))
                rows[n], factors[n] = network.rare_rows + t if number < 0 else network.sparse_rows + number, 1
                n += 1
        for t in range(self.table.n_sparse, self.table.n_templates):
            number = find_key(network.dense.buckets, self.extractor.key(t))
            vector = self.extractor.vector(t, 0, self.product)
            if number < 0 or vector == NULL:
                continue
            for i in range(min(self.extractor.dim(t), network.block_starts[number + 1] - network.block_starts[number])):
                rows[n], factors[n] = network.block_starts[number] + i, vector[i]
                n += 1
        return n


@cython.final
cdef class Examples:
    """Projective trees with one root. Per word: its head, label and tag, and its number among that tag's words.

    The root's label is a number among the words of the tag END.
    """

    def __cinit__(self, TemplateTable table not None, Inputs inputs not None, heads, labels, tags, words):
        cdef Py_ssize_t sentence, start, word
        cdef int32_t head
        self.table, self.inputs, self.starts = table, inputs, inputs.starts
        self.heads, self.labels, self.tags, self.words = heads, labels, tags, words
        if not len(heads) == len(labels) == len(tags) == len(words) == inputs.n_words:
            raise ValueError("the trees do not fit the inputs")
        # The leftmost word that a word has an arc to.
        self.reach = np.full(len(heads), np.iinfo(np.int32).max, np.int32)
        for sentence in range(inputs.n_sentences):
            start = self.starts[sentence] - 1
            for word in range(1, self.starts[sentence + 1] - start):
                head = self.heads[start + word]
                if head < 0 or start + head >= self.starts[sentence + 1] or self.labels[start + word] < 0:
                    raise ValueError("a head or a label is out of range")
                if head:
                    if self.labels[start + word] >= table.n_labels:
                        raise ValueError("a label is out of range")
                    self.reach[start + max(word, head)] = min(self.reach[start + max(word, head)], word, head)

    cdef int oracle(self, Py_ssize_t sentence, Derivation derivation, Move* move) except -1 nogil:
        cdef Py_ssize_t start = self.starts[sentence] - 1, front = derivation.state.n
        cdef int32_t top = on_stack(&derivation.state, 0)
        move[0] = Move(SHIFT, start + front + 1 if start + front + 1 < self.starts[sentence + 1] else -1)
        if top != MISSING and derivation.state.last_move != RIGHT_ARC:
            if self.heads[start + top] == front:
                move[0] = Move(LEFT_ARC, self.labels[start + top])
            elif self.heads[start + front] == top:
                move[0] = Move(RIGHT_ARC, self.labels[start + front])
            elif self.reach[start + front] < top:
                move[0] = Move(REDUCE, 0)
        cdef bint unfinished = move.argument < 0 and (
            not derivation.may_end() or self.heads[start + derivation.root()] != 0
        )
        if unfinished or not derivation.legal() >> move.action & 1:
            with gil:
                raise ValueError("a tree is not projective, or has not exactly one root")
        return 0

    def count_features(self, poll):
        """The keys of the sparse and of the dense templates along the derivations, with their counts."""
        cdef KeyIndex index, sparse = KeyIndex(), dense = KeyIndex()
        cdef Derivation derivation = Derivation(self.table, self.inputs, self.inputs.longest)
        cdef Py_ssize_t sentence, t
        cdef Move move
        for sentence in range(self.inputs.n_sentences):
            poll()
            derivation.start()
            while True:
                derivation.extractor.extract(&derivation.state)
                for t in range(self.table.n_templates):
                    index = sparse if t < self.table.n_sparse else dense
                    if not derivation.extractor.is_void(t):
                        index.add(derivation.extractor.key(t))
                self.oracle(sentence, derivation, &move)
                if move.argument < 0:
                    break
                derivation.advance(move.action, move.argument, 0)
        return sparse, dense
