cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from rbmfeat.ext.transition.state cimport State


cdef extern from "transition/hashing.h" nogil:
    enum:
        BATCH  # the most states that are extracted at once
        MOST_PARTS

    ctypedef struct Recipe:
        uint64_t salt
        int32_t arity
        int32_t parts[MOST_PARTS]

    uint64_t key_of(const Recipe* recipe, const uint64_t* values)
    void make_keys(
        uint64_t* keys, const Recipe* recipes, Py_ssize_t n_templates, uint64_t* hashes, const uint64_t* values,
        Py_ssize_t n_atoms, Py_ssize_t n
    )
    void make_signatures(uint64_t* out, const uint64_t* hashes, Py_ssize_t n_atoms)


cdef enum:
    # An atom's values: 0, 1 and 2 are the nulls, and a token's symbols follow these two.
    UNKNOWN_VALUE = 3
    ABSENT_VALUE = 4  # a split value has fewer parts than this


cdef struct Address:
    int32_t kind
    int32_t argument  # an index into a stack or the buffer, or the earlier address that a step starts from


cdef struct Atom:
    int32_t kind
    int32_t first, second  # addresses
    int32_t offset  # a column, or where its map starts
    int32_t last  # the map's last index


cdef struct Template:
    int32_t group  # the feature-model entry that it comes from; it is the top 12 bits of its keys
    int32_t arity
    int32_t parts[MOST_PARTS]  # atoms; the rest point past the last atom, at a constant 0
    int32_t vectors[2]  # atoms whose values are rows of the sources, or -1
    int32_t sources[2]


cdef struct Source:
    const float* matrix
    Py_ssize_t n_rows, dim


cdef struct Sentence:
    int32_t* tokens  # column c of node i is tokens[i * n_columns + c], for i from -1
    Py_ssize_t first_word, n_words  # its place among all the words of the inputs
    float* sums  # those that a scorer is given for its first word, if any


@cython.final
cdef class Inputs:
    cdef const int32_t[:, ::1] columns
    cdef const int64_t[::1] starts
    cdef Source* sources
    cdef list matrices
    cdef object memory
    cdef bint has_limits
    cdef const int32_t[::1] set_of_word, set_labels
    cdef const int64_t[::1] set_offsets
    cdef readonly Py_ssize_t n_sentences, n_words, longest
    cdef public tuple given_states

    cdef inline Py_ssize_t label_set(self, const Sentence* sentence, const State* s) noexcept nogil:
        """The number of the set of labels that the first unread word is limited to, or -1."""
        if not self.has_limits or s.unread > s.n:
            return -1
        return self.set_of_word[sentence.first_word + s.unread - 1]


cdef class TemplateTable:
    cdef const Address* addresses
    cdef const Atom* atoms
    cdef const Template* templates
    cdef const int32_t* maps
    cdef Recipe* recipes  # per template
    cdef const int32_t* value_counts  # per atom
    cdef const int32_t[:, ::1] nulls
    cdef list arrays
    cdef readonly tuple dims
    cdef readonly Py_ssize_t n_addresses, n_atoms, n_templates, n_sparse, n_columns, n_labels
    cdef Py_ssize_t n_column_atoms
    cdef bint omit_nulls


@cython.final
cdef class Extractor:
    cdef TemplateTable table
    cdef Inputs inputs
    cdef Sentence sentence  # the one that `load` and `extract` use
    # Each of these has BATCH places, one for each state, for every address, atom or template.
    cdef int32_t* nodes
    cdef const int32_t** node_tokens
    cdef uint64_t* values
    cdef uint64_t* hashes  # of the values
    cdef uint64_t* keys
    cdef const Sentence* sentences[BATCH]  # of the states last extracted
    cdef list arrays

    cdef inline uint64_t key(self, Py_ssize_t t) noexcept nogil:
        """Template t's key, after `extract`."""
        return self.keys[t * BATCH]

    cdef Sentence new_sentence(self, Py_ssize_t longest) except *
    cdef Py_ssize_t load(self, Py_ssize_t number) noexcept nogil
    cdef Py_ssize_t load_into(self, Sentence* sentence, Py_ssize_t number) noexcept nogil
    cdef void extract(self, const State* s) noexcept nogil
    cdef void extract_batch(self, const State** states, const Sentence** sentences, Py_ssize_t n) noexcept nogil
    cdef bint is_void(self, Py_ssize_t t) noexcept nogil
    cdef Py_ssize_t dim(self, Py_ssize_t t) noexcept nogil
    cdef int32_t source_row(self, Py_ssize_t t, Py_ssize_t state) noexcept nogil
    cdef const float* vector(self, Py_ssize_t t, Py_ssize_t state, float* product) noexcept nogil


cdef void* allocate(list owner, Py_ssize_t size) except NULL
