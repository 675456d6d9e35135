"""Scores a state's classes. Each sparse feature adds one row, and each vector a weighted sum of rows, to
the class scores or, in a network, to a layer of rectified units beneath them.
"""

cimport cython
from libc.math cimport INFINITY, logf
from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from rbmfeat.ext.common.cpu cimport LOWEST_BIT, PREFETCH
from rbmfeat.ext.common.keys cimport FixedIndex, Slots, number_in, slot_of
from rbmfeat.ext.common.random cimport random_bits
from rbmfeat.ext.common.rows cimport (
    MOST_BYTE_ROWS, above, add_floats, best_place, exponentials, rectify, sum_byte_columns, sum_byte_rows, sum_columns,
    sum_rows,
)
from rbmfeat.ext.neural.quantised cimport ROWS_AT_ONCE, PackedMatrix
from rbmfeat.ext.transition.finding cimport Finder, RowIndex, find_byte_rows, find_numbers, prefetch_byte_rows
from rbmfeat.ext.transition.state cimport State, place_state, state_size
from rbmfeat.ext.transition.systems cimport ARCS, N_MOVES, ROOT, Arc, System, Tree, has_move
from rbmfeat.ext.transition.templates cimport BATCH, Extractor, Inputs, Sentence, TemplateTable, allocate

import numpy as np

cdef enum:
    LANE = 16  # every row's width is a multiple of this
    WORK_BETWEEN_POLLS = 1 << 26  # weights added: well under a tenth of a second
    MOST_BYTE_CLASSES = 256  # of more, a few choices are scored sooner by their own columns of floats
    MEMO_ROWS = 1 << 15
    MEMO_FLOATS = 1 << 22

LANES = LANE


cdef inline Py_ssize_t in_whole_lanes(Py_ssize_t count) noexcept nogil:
    return (count + LANE - 1) // LANE * LANE


@cython.final
cdef class Classes:
    """What a classifier chooses among: (move, label) pairs, sorted by move, with one at least for each move."""

    def __cinit__(self, System system not None, moves, labels, Py_ssize_t n_labels):
        all_moves = np.arange(N_MOVES)
        if len(moves) != len(labels) or (np.diff(moves) < 0).any() or not ((0 <= labels) & (labels < n_labels)).all():
            raise ValueError("bad classes")
        if set(moves.tolist()) != set(np.flatnonzero(system.moves >> all_moves & 1).tolist()):
            raise ValueError("the classes do not match the system's moves")
        self.system, self.moves, self.labels, self.n_labels = system, moves, labels, n_labels
        self.count, self.width = len(moves), in_whole_lanes(len(moves))
        self.first = np.searchsorted(moves, np.arange(N_MOVES + 1)).tolist()
        number = np.full((N_MOVES, n_labels), -1, np.int32)
        number[moves, labels] = np.arange(self.count)
        masks = np.full((1 << N_MOVES, self.width), -np.inf, np.float32)
        sets_of_moves = np.arange(1 << N_MOVES)[:, None]
        masks[:, : self.count] = np.where(sets_of_moves >> moves & 1, 0, -np.inf)
        self.number, self.masks = number, masks
        self.open_mask = np.repeat(np.float32([0, -np.inf]), [self.width, LANE])

    cdef const float* mask_of(self, const Choices* choices, int moves) noexcept nogil:
        """For each place among the choices, 0 if it holds a class of one of these moves, and -inf otherwise."""
        if choices.limited and moves:
            return &self.open_mask[self.width - choices.count]
        return &self.masks[moves, 0]

    cdef bint mark_best(
        self, const State* s, const Choices* choices, const Tree* gold, int moves, float* mask
    ) noexcept nogil:
        """Masks all choices but the oracle's: a gold arc needs its label, and any label suits a wrong arc.

        Returns false, and masks none of them, if limited choices leave out the gold label.
        """
        cdef Py_ssize_t c, move, right
        cdef Arc arc
        memcpy(mask, self.mask_of(choices, moves), choices.width * sizeof(float))
        for move in range(N_MOVES):
            if not has_move(moves & ARCS, move):
                continue
            arc, right = self.system.arc(s, move), -1
            if gold.heads[arc.dependent] == arc.head and 0 <= gold.labels[arc.dependent] < self.n_labels:
                right = self.number[move, gold.labels[arc.dependent]]
            if choices.limited:
                return mask_all_but(choices, right, mask)
            if right >= 0:
                for c in range(self.first[move], self.first[move + 1]):
                    mask[c] = -INFINITY
                mask[right] = 0
        return True


cdef bint mask_all_but(const Choices* choices, Py_ssize_t right, float* mask) noexcept nogil:
    """Masks the limited choices other than the class `right`, if it is among them. Returns whether it is."""
    cdef Py_ssize_t place, other
    for place in range(choices.count):
        if choices.classes[place] == right:
            for other in range(choices.count):
                mask[other] = -INFINITY
            mask[place] = 0
            return True
    return False


cdef void* pointer(list owner, array, dtype, shape) except? NULL:
    if array.dtype != dtype or array.shape != shape or not array.flags.c_contiguous:
        raise ValueError("the weights have the wrong type or shape")
    owner.append(array)
    return <void*><size_t>array.ctypes.data


@cython.final
cdef class Weights:
    """The kernel's checked view of a classifier's `Parameters`. Learning changes the arrays in place."""

    def __cinit__(
        self, TemplateTable table not None, Classes classes not None, parameters, PackedMatrix byte_output=None
    ):
        p = parameters
        self.table, self.classes, self.arrays = table, classes, []
        self.has_hidden = p.output is not None
        self.width = len(p.bias)
        if self.width % LANES or not self.width or not (self.has_hidden or self.width == classes.width):
            raise ValueError("the rows have the wrong width")
        if table.n_labels != classes.n_labels:
            raise ValueError("the features were compiled for other labels")
        self.sparse, self.blocks = RowIndex(table, p.keys), FixedIndex(p.block_keys)
        if p.scales is None:
            self.rows = <float*>pointer(self.arrays, p.rows, np.float32, (len(p.keys), self.width))
        else:
            self.byte_rows = <int8_t*>pointer(self.arrays, p.rows, np.int8, (len(p.keys), self.width))
            self.scales = <float*>pointer(self.arrays, p.scales, np.float32, (self.width,))
            self.no_weights = <int8_t*>allocate(self.arrays, self.width)
        sizes = table.block_sizes(p.block_keys)
        self.block_rows = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
        self.dense = <float*>pointer(self.arrays, p.dense, np.float32, (sizes.sum(), self.width))
        self.bias = <float*>pointer(self.arrays, p.bias, np.float32, (self.width,))
        if self.has_hidden:
            self.output = <float*>pointer(self.arrays, p.output, np.float32, (self.width, classes.width))
            self.output_bias = <float*>pointer(self.arrays, p.output_bias, np.float32, (classes.width,))
        if byte_output is not None:
            if not self.has_hidden or (byte_output.inputs, byte_output.outputs) != (self.width, classes.width):
                raise ValueError("the output layer's bytes do not fit its weights")
            self.byte_output = byte_output
        self.longest_vector = max(table.dims, default=0)
        self.counting = np.arange(self.longest_vector + 1, dtype=np.int32)

    def row(self, Py_ssize_t number):
        """A sparse feature's weights."""
        rows = self.arrays[0]
        return rows[number].copy() if self.scales == NULL else rows[number] * self.arrays[1]


@cython.final
cdef class Memo:
    """One thread's store of vectors already multiplied by their weights, which then cost one row each."""

    def __cinit__(self, Weights weights not None):
        cdef Py_ssize_t size = 1, width = weights.width
        self.n_blocks = len(weights.blocks)
        while self.n_blocks and 2 * size * width <= MEMO_FLOATS and size < MEMO_ROWS:
            size *= 2
        floats = np.empty(size * width + LANE, np.float32)
        first = (64 - floats.ctypes.data % 64) // 4 % LANE  # so that rows start on cache lines
        self.tags, self.sums = np.zeros(size, np.uint64), floats[first : first + size * width].reshape(size, width)

    cdef inline Py_ssize_t place(self, const Dense* dense) noexcept nogil:
        """A vector's products lie together. Common words are numbered early, and so seldom share places."""
        return (dense.source_row * self.n_blocks + dense.block) & (self.tags.shape[0] - 1)

    def clear(self):
        """To be called when the rows of the sources come to mean other vectors."""
        self.tags[:] = 0


cdef inline uint64_t tag_of(const Dense* dense) noexcept nogil:
    return <uint64_t>(dense.row + 1) << 32 | <uint64_t>dense.source_row


cdef inline uint64_t survivors(uint64_t* random, float dropout) noexcept nogil:
    """64 bits, each 0 with probability `dropout`, to the nearest 256th."""
    cdef uint64_t dropped = 0, share = <uint64_t>(256 * dropout + 0.5)
    cdef int digit
    if share == 0:
        return ~dropped
    for digit in range(8):  # AND halves the chance so far, and OR adds a half to that
        dropped = dropped | random_bits(random) if share >> digit & 1 else dropped & random_bits(random)
    return ~dropped


cdef inline void prefetch_rows(const char* matrix, Py_ssize_t size, const int32_t* rows, Py_ssize_t n) noexcept nogil:
    """Asks memory for n rows of `size` bytes."""
    cdef Py_ssize_t i, at = 0
    cdef const char* row
    while at + 64 < size:  # two cache lines at a time, which is most rows whole
        for i in range(n):
            row = matrix + rows[i] * size + at
            PREFETCH(row)
            PREFETCH(row + 64)
        at += 128
    if at < size:
        for i in range(n):
            PREFETCH(matrix + rows[i] * size + at)


cdef inline void take_scores(Step* step, const float* scores) noexcept nogil:
    """Gives a step those of its choices, from the scores of all the classes."""
    cdef Py_ssize_t i
    if not step.choices.limited:
        memcpy(step.scores, scores, step.choices.width * sizeof(float))
        return
    memset(step.scores + step.choices.width - LANE, 0, LANE * sizeof(float))
    for i in range(step.choices.count):
        step.scores[i] = scores[step.choices.classes[i]]


@cython.final
cdef class Scorer:
    """Takes states of the sentences of `inputs`, and fills a Step for each with its features and scores.

    It holds scratch memory, so each thread needs its own. It calls `poll` now and then.
    """

    def __init__(self, Weights weights not None, Inputs inputs not None, poll, Memo memo=None):
        cdef Py_ssize_t most = max(weights.width, weights.classes.width, weights.longest_vector)
        most = max(most, weights.table.n_templates)
        self.weights, self.classes, self.system = weights, weights.classes, weights.classes.system
        self.extractor, self.memo, self.poll, self.arrays = Extractor(weights.table, inputs), memo, poll, []
        self.factors = <float*>allocate(self.arrays, most * sizeof(float))
        self.hidden = <float*>allocate(self.arrays, most * sizeof(float))
        self.all_scores = <float*>allocate(self.arrays, most * sizeof(float))
        self.choices = self.new_choices()
        self.places = <int32_t*>allocate(self.arrays, most * sizeof(int32_t))
        self.slots = <const void**>allocate(self.arrays, BATCH * weights.table.n_sparse * sizeof(uint64_t*))
        self.numbers = <uint32_t*>allocate(self.arrays, BATCH * weights.table.n_sparse * sizeof(uint32_t))
        self.byte_rows = <const int8_t**>allocate(self.arrays, BATCH * weights.table.n_sparse * sizeof(int8_t*))
        if weights.byte_output is not None:
            self.units = <float*>allocate(self.arrays, BATCH * weights.width * sizeof(float))
            self.unit_bytes = <uint8_t*>allocate(self.arrays, BATCH * weights.byte_output.panels.depth)
            self.products = <float*>allocate(self.arrays, BATCH * weights.byte_output.panels.width * sizeof(float))
        if memo is not None and memo.sums.shape[1] != weights.width:
            raise ValueError("the memo was made for other weights")
        if inputs.given_states is not None:
            self.give_states(inputs.given_states[0], inputs.given_states[1], inputs.given_states[2])

    cdef give(self, templates, Py_ssize_t per_word, Py_ssize_t per_slot):
        """From now on these templates, each a word's vector alone, add their sentence's `sums`, a slot each."""
        cdef Py_ssize_t slot, t, n_templates = self.weights.table.n_templates
        cdef int32_t* slots = <int32_t*>allocate(self.arrays, n_templates * sizeof(int32_t))
        memset(slots, -1, n_templates * sizeof(int32_t))
        for slot, t in enumerate(templates):
            if not 0 <= t < n_templates:
                raise IndexError("no such template")
            slots[t] = slot
        self.given = GivenSums(slots, per_word, per_slot)

    cdef give_states(self, templates, const int8_t[:, :] states, PackedMatrix weights):
        """Has `load` multiply each word's row of `states` by the templates' `weights`, which stand side by side."""
        if states is None or weights is None or weights.outputs != len(templates) * self.weights.width:
            raise ValueError("the weights do not fit the templates")
        if (states.shape[0], states.shape[1]) != (self.extractor.inputs.n_words, weights.inputs):
            raise ValueError("the states do not fit the words and the weights")
        if states.shape[0] and states.shape[1] > 1 and states.strides[1] != 1:
            raise ValueError("each word's states must be contiguous")
        self.give(templates, weights.panels.width, self.weights.width)
        self.states, self.state_weights = states, weights
        self.state_scratch = <uint8_t*>allocate(self.arrays, ROWS_AT_ONCE * weights.panels.depth)
        self.extractor.sentence = self.new_sentence()

    cdef Sentence new_sentence(self) except *:
        """Room for any sentence of the inputs."""
        cdef Py_ssize_t longest = self.extractor.inputs.longest
        cdef Sentence sentence = self.extractor.new_sentence(longest)
        if self.state_weights is not None:
            sentence.sums = <float*>allocate(self.arrays, longest * self.given.per_word * sizeof(float))
        return sentence

    cdef Py_ssize_t load(self, Sentence* sentence, Py_ssize_t number) noexcept nogil:
        """Turns to a sentence and returns its length. Made only now, its sums are still in the cache when read."""
        cdef Py_ssize_t n = self.extractor.load_into(sentence, number)
        if self.state_weights is not None:
            self.state_weights.multiply_states(
                sentence.sums, &self.states[sentence.first_word, 0], self.states.strides[0], n, self.state_scratch
            )
        return n

    cdef Step* new_steps(self, Py_ssize_t count) except NULL:
        cdef TemplateTable table = self.weights.table
        cdef Py_ssize_t i, n_dense = table.n_templates - table.n_sparse, width = self.weights.width
        cdef Py_ssize_t n_numbers = n_dense * self.weights.longest_vector
        cdef Step* steps = <Step*>allocate(self.arrays, count * sizeof(Step))
        cdef int32_t* rows = <int32_t*>allocate(self.arrays, count * (table.n_sparse + 1) * sizeof(int32_t))
        cdef Dense* dense = <Dense*>allocate(self.arrays, count * n_dense * sizeof(Dense))
        cdef float* products = <float*>allocate(self.arrays, count * n_numbers * sizeof(float))
        cdef int32_t* units = <int32_t*>allocate(self.arrays, count * width * sizeof(int32_t))
        cdef float* activations = <float*>allocate(self.arrays, count * width * sizeof(float))
        cdef float* scores = <float*>allocate(self.arrays, count * self.classes.width * sizeof(float))
        for i in range(count):
            steps[i] = Step(
                0, 0, 0, rows + i * (table.n_sparse + 1), NULL, dense + i * n_dense,
                products + i * n_numbers, units + i * width, activations + i * width, self.choices[0],
                scores + i * self.classes.width, 0, True,
            )
        return steps

    cdef State* new_states(self, Py_ssize_t count) except NULL:
        cdef Py_ssize_t i, longest = self.extractor.inputs.longest
        cdef State* states = <State*>allocate(self.arrays, count * sizeof(State))
        for i in range(count):
            place_state(states + i, allocate(self.arrays, state_size(longest)), longest)
        return states

    cdef const Choices* new_choices(self) except NULL:
        """Labels that have no class are left out of a set, and a set without others is no limit."""
        cdef Inputs inputs = self.extractor.inputs
        self.n_sets = inputs.set_offsets.shape[0] - 1 if inputs.has_limits else 0
        cdef Py_ssize_t k, i, count, n_labels = inputs.set_labels.shape[0] if inputs.has_limits else 0
        cdef Choices* choices = <Choices*>allocate(self.arrays, (1 + self.n_sets) * sizeof(Choices))
        cdef int32_t* classes = <int32_t*>allocate(self.arrays, n_labels * sizeof(int32_t))
        cdef Py_ssize_t* last_set = <Py_ssize_t*>allocate(self.arrays, self.classes.n_labels * sizeof(Py_ssize_t))
        cdef int32_t label
        choices[0] = Choices(False, False, self.classes.count, self.classes.width, NULL)
        for k in range(1, 1 + self.n_sets):
            count = 0
            for i in range(inputs.set_offsets[k - 1], inputs.set_offsets[k]):
                label = inputs.set_labels[i]
                if not 0 <= label < self.classes.n_labels:
                    continue
                if self.classes.number[ROOT, label] >= 0 and last_set[label] != k:
                    classes[count], last_set[label] = self.classes.number[ROOT, label], k
                    count += 1
            choices[k] = Choices(True, count <= self.classes.width // LANE, count, in_whole_lanes(count), classes)
            if count == 0:
                choices[k] = choices[0]
            classes += count
        return choices

    cdef int score(self, const State* s, Step* step) except -1 nogil:
        """Scores one state of the loaded sentence."""
        cdef const Sentence* sentence = &self.extractor.sentence
        return self.score_batch(&s, &sentence, &step, 1)

    cdef int score_batch(
        self, const State** states, const Sentence** sentences, Step** steps, Py_ssize_t n
    ) except -1 nogil:
        """Scores up to BATCH states. Each stage asks memory for what the next one reads, which gives it time."""
        cdef Py_ssize_t i
        self.extractor.extract_batch(states, sentences, n)
        self.find_rows(n)
        for i in range(n):
            self.look_up(i, steps[i])
        self.add_up(steps, n)
        return self.count_work(n)

    cdef void add_up(self, Step** steps, Py_ssize_t n) noexcept nogil:
        """Fills the scores of up to BATCH steps, from the weights that `look_up` found."""
        cdef Step* in_bytes[BATCH]
        cdef Py_ssize_t i, count = 0, width = self.weights.width
        cdef float* scores
        for i in range(n):
            if self.units == NULL or (steps[i].choices.few and self.classes.width > MOST_BYTE_CLASSES):
                self.add_up_in_floats(steps[i])
            else:
                self.sum_first_layer(steps[i], self.units + count * width)
                in_bytes[count] = steps[i]
                count += 1
        if count == 0:
            return
        rectify(self.units, count * width)
        self.weights.byte_output.multiply_floats(self.products, self.units, count, self.unit_bytes)
        for i in range(count):
            scores = self.products + i * self.weights.byte_output.panels.width
            add_floats(scores, self.weights.output_bias, self.classes.width)
            take_scores(in_bytes[i], scores)

    cdef inline void add_up_in_floats(self, Step* step) noexcept nogil:
        if not step.choices.limited:
            self.score_all(step, step.scores)
        elif step.choices.few:
            self.score_few(step)
        else:
            self.score_all(step, self.all_scores)
            take_scores(step, self.all_scores)

    cdef int count_work(self, Py_ssize_t n) except -1 nogil:
        """Notes that n states have been scored, and polls now and then."""
        cdef Py_ssize_t rows = 64 + self.weights.table.n_templates + self.weights.has_hidden * self.classes.width
        rows += (self.weights.table.n_templates - self.weights.table.n_sparse) * self.weights.longest_vector
        self.work += n * (rows * self.weights.width + self.extractor.inputs.longest)
        if self.work > WORK_BETWEEN_POLLS:
            self.work = 0
            with gil:
                self.poll()
        return 0

    cdef inline bint reads_whole_rows(self, const Step* step) noexcept nogil:
        return self.weights.has_hidden or not step.choices.few

    cdef inline void sum_first_layer(self, const Step* step, float* out) noexcept nogil:
        cdef Py_ssize_t i, first = 0, width = self.weights.width
        cdef const float* start = self.weights.bias
        if step.n_dense or self.weights.scales == NULL or step.n_rows == 0:
            start = <float*>memcpy(out, start, width * sizeof(float))
        for i in range(step.n_dense):  # first, while the sparse rows are on their way from memory
            self.add_dense(&step.dense[i], out)
        if self.weights.scales != NULL:
            while first < step.n_rows:
                i = min(step.n_rows - first, MOST_BYTE_ROWS)
                sum_byte_rows(out, start, step.byte_rows + first * BATCH, BATCH, i, width, self.weights.scales)
                start, first = out, first + i
        else:
            for i in range(step.n_rows):
                self.factors[i] = 1 / (1 - self.dropout)
            sum_rows(out, self.weights.rows, width, step.rows, self.factors, step.n_rows)

    cdef inline void score_all(self, Step* step, float* out) noexcept nogil:
        """Writes every class's score to `out`."""
        if self.weights.has_hidden:
            self.sum_first_layer(step, self.hidden)
            self.activate(step)
            memcpy(out, self.weights.output_bias, self.classes.width * sizeof(float))
            sum_rows(out, self.weights.output, self.classes.width, step.units, step.activations, step.n_units)
        else:
            self.sum_first_layer(step, out)

    cdef void score_few(self, Step* step) noexcept nogil:
        """Fills the step's scores, reading no other class's weights."""
        cdef Py_ssize_t i, j, width = self.classes.width, count = step.choices.count
        cdef const int32_t* columns = step.choices.classes
        cdef const float* bias = self.weights.output_bias if self.weights.has_hidden else self.weights.bias
        cdef const Dense* dense
        take_scores(step, bias)
        if self.weights.has_hidden:
            self.sum_first_layer(step, self.hidden)
            self.activate(step)
            sum_columns(
                step.scores, self.weights.output, width, step.units, step.activations, step.n_units, columns, count
            )
            return
        for i in range(step.n_dense):
            dense = &step.dense[i]
            if dense.sums != NULL:
                for j in range(count):
                    step.scores[j] += dense.sums[columns[j]] / (1 - self.vector_dropout)
                continue
            for j in range(dense.dim):
                self.factors[j] = dense.vector[j] / (1 - self.vector_dropout)
            sum_columns(
                step.scores, self.weights.dense + dense.row * width, width, &self.weights.counting[0], self.factors,
                dense.dim, columns, count,
            )
        if self.weights.scales != NULL:
            sum_byte_columns(step.scores, step.byte_rows, BATCH, step.n_rows, self.weights.scales, columns, count)
        else:
            for i in range(step.n_rows):
                self.factors[i] = 1 / (1 - self.dropout)
            sum_columns(step.scores, self.weights.rows, width, step.rows, self.factors, step.n_rows, columns, count)

    cdef void find_rows(self, Py_ssize_t n) noexcept nogil:
        """Finds the sparse features of the n extracted states."""
        cdef const Finder* finder = &self.weights.sparse.finder
        cdef Py_ssize_t width = self.weights.width, count = BATCH * self.weights.table.n_sparse
        find_numbers(self.numbers, self.slots, finder, self.extractor.values, self.extractor.keys, n)
        if self.weights.scales != NULL:
            find_byte_rows(
                self.byte_rows, self.numbers, count, self.weights.byte_rows, finder.index.size, width,
                self.weights.no_weights,
            )

    cdef void look_up(self, Py_ssize_t state, Step* step) noexcept nogil:
        """Gives a step the weights of one of those states, and asks memory for them."""
        if self.weights.scales != NULL:
            step.byte_rows, step.n_rows = self.byte_rows + state, self.weights.table.n_sparse
            prefetch_byte_rows(step.byte_rows, step.n_rows, self.weights.width if self.reads_whole_rows(step) else 128)
        else:
            self.look_up_floats(state, step)
        if self.weights.table.n_sparse < self.weights.table.n_templates or self.vector_dropout:  # which draws numbers
            self.look_up_vectors(state, step)

    cdef void look_up_floats(self, Py_ssize_t state, Step* step) noexcept nogil:
        cdef Py_ssize_t t, found, n = 0
        cdef uint64_t kept = 0, n_rows = self.weights.sparse.finder.index.size
        cdef int32_t* rows = step.rows
        for t in range(self.weights.table.n_sparse):
            rows[n] = self.numbers[t * BATCH + state]
            n += self.numbers[t * BATCH + state] < n_rows
        if self.dropout:
            found, n = n, 0
            for t in range(found):
                kept = kept >> 1 if t & 63 else survivors(&self.random, self.dropout)
                rows[n] = rows[t]
                n += kept & 1
        step.n_rows = n
        if self.reads_whole_rows(step):
            prefetch_rows(<const char*>self.weights.rows, self.weights.width * sizeof(float), rows, n)

    cdef void look_up_vectors(self, Py_ssize_t state, Step* step) noexcept nogil:
        cdef Slots blocks = self.weights.blocks.slots
        cdef Py_ssize_t t, at, place
        cdef uint64_t key, block, kept = survivors(&self.random, self.vector_dropout)
        cdef Dense* dense
        cdef float* product
        step.n_dense = 0
        for t in range(self.weights.table.n_sparse, self.weights.table.n_templates):
            if not kept >> (t & 63) & 1:
                continue
            dense, product = &step.dense[step.n_dense], step.products + step.n_dense * self.weights.longest_vector
            dense.template, dense.sums = t, NULL
            if self.given.slots != NULL and self.given.slots[t] >= 0:
                dense.sums = self.given_sums(t, state)
                step.n_dense += dense.sums != NULL
                continue
            key = self.extractor.keys[t * BATCH + state]
            block = number_in(slot_of(blocks, key), key)
            if block >= blocks.size:
                continue
            dense.vector = self.extractor.vector(t, state, product)
            dense.block, dense.row = block, self.weights.block_rows[block]
            dense.dim = self.weights.block_rows[block + 1] - dense.row
            dense.source_row = self.extractor.source_row(t, state)
            step.n_dense += dense.vector != NULL and dense.dim == self.extractor.dim(t)
            if self.memo is not None and self.reads_whole_rows(step):
                place = self.memo.place(dense)
                PREFETCH(&self.memo.tags[place])
                for at in range(self.weights.width // LANE):
                    PREFETCH(&self.memo.sums[place, at * LANE])

    cdef inline const float* given_sums(self, Py_ssize_t t, Py_ssize_t state) noexcept nogil:
        """Template t's in an extracted state, or NULL if its word is missing."""
        cdef const Sentence* sentence = self.extractor.sentences[state]
        cdef Py_ssize_t word = self.extractor.source_row(t, state) - sentence.first_word
        if not 0 <= word < sentence.n_words:
            return NULL
        return sentence.sums + word * self.given.per_word + self.given.slots[t] * self.given.per_slot

    cdef void add_dense(self, const Dense* dense, float* out) noexcept nogil:
        cdef Py_ssize_t i, place, width = self.weights.width
        cdef const float* block = self.weights.dense + dense.row * width
        cdef const int32_t* counting = &self.weights.counting[0]
        cdef float undropped
        if dense.sums != NULL:
            if self.vector_dropout:
                undropped = 1 / (1 - self.vector_dropout)
                sum_rows(out, dense.sums, width, counting, &undropped, 1)
            else:
                add_floats(out, dense.sums, width)
            return
        if self.memo is None or dense.source_row < 0:
            for i in range(dense.dim):
                self.factors[i] = dense.vector[i] / (1 - self.vector_dropout)
            sum_rows(out, block, width, counting, self.factors, dense.dim)
            return
        place = self.memo.place(dense)
        cdef float* known = &self.memo.sums[place, 0]
        if self.memo.tags[place] != tag_of(dense):
            self.memo.tags[place] = tag_of(dense)
            memset(known, 0, width * sizeof(float))
            sum_rows(known, block, width, counting, dense.vector, dense.dim)
        add_floats(out, known, width)

    cdef void activate(self, Step* step) noexcept nogil:
        """Lists the hidden units that are on, with their activations. Most units are off, and cost nothing."""
        cdef Py_ssize_t j, first = 0, n = 0, width = self.weights.width
        cdef uint64_t kept
        cdef float scale = 1 / (1 - self.hidden_dropout)
        cdef const float* sums = self.hidden
        while first < width:
            kept = above(sums + first, 0, min(64, width - first)) & survivors(&self.random, self.hidden_dropout)
            while kept:
                j = first + LOWEST_BIT(kept)
                step.units[n], step.activations[n] = j, sums[j] * scale
                n, kept = n + 1, kept & (kept - 1)
            first += 64
        step.n_units = n

    cdef Py_ssize_t best(self, const float* scores, const float* mask, Py_ssize_t width) noexcept nogil:
        """The best place that the mask allows. It allows one, and one is returned even if scores overflow."""
        cdef Py_ssize_t place = best_place(scores, mask, width, self.places)
        if mask[place] != 0:
            place = best_place(mask, mask, width, self.places)
        return place

    cdef float softmax(self, const float* scores, const float* mask, Py_ssize_t width, float* out) noexcept nogil:
        """Writes the probabilities of the places that the mask allows. Returns the log of their normaliser."""
        cdef float highest = scores[self.best(scores, mask, width)]
        cdef float total = exponentials(out, scores, mask, highest, width), share = 1 / total
        cdef Py_ssize_t c
        for c in range(width):
            out[c] *= share
        return highest + logf(total)
