cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t, uint64_t

from rbmfeat.ext.common.keys cimport FixedIndex
from rbmfeat.ext.neural.quantised cimport PackedMatrix
from rbmfeat.ext.transition.finding cimport RowIndex
from rbmfeat.ext.transition.state cimport State
from rbmfeat.ext.transition.systems cimport N_MOVES, System, Tree
from rbmfeat.ext.transition.templates cimport Extractor, Sentence, TemplateTable


cdef struct Choices:
    # The classes that a step scores: all of them, or those that a word's labels are limited to.
    bint limited
    bint few  # so few that reading their columns alone is faster than reading whole rows
    Py_ssize_t count
    Py_ssize_t width  # the count, rounded up to whole lanes
    const int32_t* classes  # if limited


cdef inline Py_ssize_t class_at(const Choices* choices, Py_ssize_t place) noexcept nogil:
    return choices.classes[place] if choices.limited else place


cdef inline bint is_forced(const Choices* choices) noexcept nogil:
    return choices.limited and choices.count == 1


cdef class Classes:
    cdef readonly System system
    cdef readonly Py_ssize_t count, width, n_labels
    cdef const int32_t[::1] moves, labels
    cdef const int32_t[:, ::1] number  # by move and label, or -1
    cdef const float[:, ::1] masks  # by set of moves: 0 for their classes and -inf for the others
    cdef const float[::1] open_mask  # `width` zeros, then a lane of -inf
    cdef Py_ssize_t first[N_MOVES + 1]  # each move's first class

    cdef const float* mask_of(self, const Choices* choices, int moves) noexcept nogil
    cdef bint mark_best(
        self, const State* s, const Choices* choices, const Tree* gold, int moves, float* mask
    ) noexcept nogil


cdef class Weights:
    cdef TemplateTable table
    cdef Classes classes
    cdef RowIndex sparse
    cdef FixedIndex blocks
    cdef const int32_t[::1] block_rows, counting
    cdef float* rows  # either these, while learning,
    cdef const int8_t* byte_rows  # or these, each column times its scale
    cdef const int8_t* no_weights  # a row of zeros, for the features that have none
    cdef const float* scales
    cdef float* dense
    cdef float* bias
    cdef float* output
    cdef PackedMatrix byte_output  # the same in 8 bits, if parsing is to use that
    cdef float* output_bias
    cdef Py_ssize_t width, longest_vector
    cdef bint has_hidden
    cdef list arrays


cdef struct Dense:
    int32_t row, dim  # its block of weights
    int32_t block, template
    int32_t source_row  # or -1 for a product
    const float* vector
    const float* sums  # the vector times its weights, if that is given; the block and the vector are then not set


cdef struct GivenSums:
    # Where some templates find a word's vector times their weights, after its sentence's `sums`.
    const int32_t* slots  # per template: its slot, or -1; NULL if nothing is given
    Py_ssize_t per_word, per_slot  # floats from one to the next


cdef struct Limits:
    # On the arcs of a tree. A row of a table flags some labels. All are NULL if there are no limits.
    const uint8_t* rivals  # by label: those that the word's siblings may not have
    const uint8_t* under_label  # by label: those that the word's dependents may not have
    const uint8_t* by_tag  # two rows a tag: those that the word may not have, and those that its dependents may not
    const int32_t* tags  # of the inputs' words


cdef struct Step:
    # One state's features and activations; learning keeps them until it knows the gradient.
    Py_ssize_t n_rows, n_dense, n_units
    int32_t* rows  # while learning, those of the features that have weights
    const int8_t** byte_rows  # otherwise, one for each sparse template, BATCH apart, until the next batch
    Dense* dense
    float* products
    int32_t* units  # the hidden units that are on
    float* activations  # of those units
    Choices choices
    float* scores  # of the choices
    Py_ssize_t best  # the place of the highest legal score, once decoding has found it
    bint teaches  # false if the gold label is not among the choices


@cython.final
cdef class Memo:
    cdef uint64_t[::1] tags
    cdef float[:, ::1] sums
    cdef Py_ssize_t n_blocks

    cdef inline Py_ssize_t place(self, const Dense* dense) noexcept nogil


@cython.final
cdef class Scorer:
    cdef Weights weights
    cdef Classes classes
    cdef System system
    cdef Extractor extractor
    cdef Memo memo
    cdef GivenSums given
    cdef const int8_t[:, :] states  # a context layer's, from which `load` makes the given sums
    cdef PackedMatrix state_weights
    cdef uint8_t* state_scratch
    cdef Limits limits
    cdef float* factors
    cdef float* hidden
    cdef float* all_scores
    cdef int32_t* places
    cdef const Choices* choices  # all the classes, and then those of each of the inputs' sets of labels
    # For a batch's products with `byte_output`.
    cdef float* units
    cdef uint8_t* unit_bytes
    cdef float* products
    # Each of these has BATCH places, one for each extracted state, for every sparse template.
    cdef const void** slots
    cdef uint32_t* numbers  # of the features' rows
    cdef const int8_t** byte_rows
    cdef uint64_t random
    cdef float dropout, vector_dropout, hidden_dropout
    cdef list arrays
    cdef object poll
    cdef Py_ssize_t work, n_sets

    cdef give(self, templates, Py_ssize_t per_word, Py_ssize_t per_slot)
    cdef give_states(self, templates, const int8_t[:, :] states, PackedMatrix weights)
    cdef Sentence new_sentence(self) except *
    cdef Py_ssize_t load(self, Sentence* sentence, Py_ssize_t number) noexcept nogil
    cdef const Choices* new_choices(self) except NULL
    cdef Step* new_steps(self, Py_ssize_t count) except NULL
    cdef State* new_states(self, Py_ssize_t count) except NULL

    cdef inline void list_choices(self, const Sentence* sentence, const State* s, Choices* choices) noexcept nogil:
        """The classes to score in this state, by the inputs' limits on labels."""
        cdef Py_ssize_t label_set = self.extractor.inputs.label_set(sentence, s) if self.system.tags else -1
        choices[0] = self.choices[1 + label_set if label_set < self.n_sets else 0]

    cdef int score(self, const State* s, Step* step) except -1 nogil
    cdef int score_batch(
        self, const State** states, const Sentence** sentences, Step** steps, Py_ssize_t n
    ) except -1 nogil
    cdef void find_rows(self, Py_ssize_t n) noexcept nogil
    cdef void look_up(self, Py_ssize_t state, Step* step) noexcept nogil
    cdef void look_up_floats(self, Py_ssize_t state, Step* step) noexcept nogil
    cdef void look_up_vectors(self, Py_ssize_t state, Step* step) noexcept nogil
    cdef void add_up(self, Step** steps, Py_ssize_t n) noexcept nogil
    cdef inline void add_up_in_floats(self, Step* step) noexcept nogil
    cdef int count_work(self, Py_ssize_t n) except -1 nogil
    cdef inline const float* given_sums(self, Py_ssize_t t, Py_ssize_t state) noexcept nogil
    cdef void add_dense(self, const Dense* dense, float* out) noexcept nogil
    cdef inline bint reads_whole_rows(self, const Step* step) noexcept nogil
    cdef inline void sum_first_layer(self, const Step* step, float* out) noexcept nogil
    cdef inline void score_all(self, Step* step, float* out) noexcept nogil
    cdef void score_few(self, Step* step) noexcept nogil
    cdef void activate(self, Step* step) noexcept nogil
    cdef Py_ssize_t best(self, const float* scores, const float* mask, Py_ssize_t width) noexcept nogil
    cdef float softmax(self, const float* scores, const float* mask, Py_ssize_t width, float* out) noexcept nogil
