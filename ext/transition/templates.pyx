"""Runs a compiled feature model on a state: addresses give nodes, atoms give values, templates give keys.

It works on a batch of states at a time, so that each row of the table is interpreted once for all of them.
"""

cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint64_t, uintptr_t
from libc.string cimport memcpy

from rbmfeat.ext.common.cpu cimport PREFETCH
from rbmfeat.ext.common.random cimport scramble
from rbmfeat.ext.transition.state cimport (
    LABEL_OF_MISSING, MISSING, Node, State, edge, has_head, in_buffer, lookahead, on_stack, top_ancestor
)

import numpy as np

cdef enum:
    STACK, BUFFER, RETURNED, LOOKAHEAD, INACTIVE, LEFT_CONTEXT, RIGHT_CONTEXT
    HEAD, LDEP, RDEP, RDEP2, LSIB, RSIB, PRED, SUCC, ANC, PANC, LDESC, PLDESC, RDESC, PRDESC

cdef enum:
    COLUMN, LABEL, EXISTS, N_LEFT, N_RIGHT, N_BOTH, LEFT_LABELS, RIGHT_LABELS, DISTANCE, ARC, INPUT_ARC

# The names of the kinds above, in their order.
ADDRESS_KINDS = (
    "stack", "buffer", "returned", "lookahead", "inactive", "leftcontext", "rightcontext",
    "head", "ldep", "rdep", "rdep2", "lsib", "rsib", "pred", "succ", "anc", "panc",
    "ldesc", "pldesc", "rdesc", "prdesc",
)
ATOM_KINDS = (
    "column", "deprel", "exists", "nleft", "nright", "ndeps", "leftlabels", "rightlabels",
    "distance", "arc", "inputarc",
)
MAX_PARTS = MOST_PARTS
MAX_TEMPLATES = 1 << 12
GROUP_SHIFT = 52
UNKNOWN, ABSENT, FIRST_SYMBOL = UNKNOWN_VALUE, ABSENT_VALUE, ABSENT_VALUE + 1

cdef enum:
    FIRST = ABSENT_VALUE + 1


@cython.final
@cython.internal
cdef class Allocation:
    """Frees its memory when it goes."""

    cdef void* start

    def __dealloc__(self):
        PyMem_RawFree(self.start)


cdef void* allocate(list owner, Py_ssize_t size) except NULL:
    """Zeroed memory that starts on a cache line and lives as long as `owner`."""
    cdef Allocation allocation = Allocation.__new__(Allocation)
    if size >= 0:
        allocation.start = PyMem_RawCalloc(size + 64, 1)
    if allocation.start == NULL:
        raise MemoryError
    owner.append(allocation)
    return <void*>((<uintptr_t>allocation.start + 63) & ~<uintptr_t>63)


cdef const void* keep(list owner, values) except NULL:
    cdef const int32_t[::1] flat = np.append(np.asarray(values, np.int32), np.int32(0))
    owner.append(flat)
    return &flat[0]


@cython.final
cdef class TemplateTable:
    """A compiled feature model; `features/compiler.py` makes its rows, laid out as the structs of the .pxd.

    Column atoms come before other atoms and sparse templates before dense ones. `nulls` holds each column's
    value for a missing node and for the root. The maps of label atoms cover `n_labels` labels. Each atom's values
    are below its `value_counts`, unless that is 0.
    """

    def __cinit__(self, addresses, atoms, templates, maps, value_counts, nulls, dims, n_labels, omit_nulls):
        self.arrays = []
        self.addresses = <const Address*>keep(self.arrays, addresses)
        self.atoms = <const Atom*>keep(self.arrays, atoms)
        self.templates = <const Template*>keep(self.arrays, templates)
        self.maps = <const int32_t*>keep(self.arrays, maps)
        self.value_counts = <const int32_t*>keep(self.arrays, value_counts)
        self.nulls = np.array(nulls, np.int32).reshape(-1, 2)
        self.n_addresses, self.n_atoms, self.n_templates = len(addresses), len(atoms), len(templates)
        self.n_columns, self.n_labels, self.dims, self.omit_nulls = len(nulls), n_labels, tuple(dims), omit_nulls
        self.n_column_atoms = sum([atom[0] == COLUMN for atom in atoms])
        self.n_sparse = sum([template[2 + MOST_PARTS] < 0 for template in templates])
        self.recipes = <Recipe*>allocate(self.arrays, self.n_templates * sizeof(Recipe))
        for t in range(self.n_templates):
            self.recipes[t].salt = <uint64_t>self.templates[t].group << 52 | scramble(self.templates[t].group + 1) >> 12
            self.recipes[t].arity = self.templates[t].arity
            memcpy(self.recipes[t].parts, self.templates[t].parts, MOST_PARTS * sizeof(int32_t))

    def block_sizes(self, keys):
        """For keys of dense templates, the size of each one's vector."""
        sizes = np.zeros(MAX_TEMPLATES, np.int64)
        for t in range(self.n_sparse, self.n_templates):
            sizes[self.templates[t].group] = self.dims[self.templates[t].sources[0]]
        return sizes[keys >> np.uint64(GROUP_SHIFT)]


cdef int32_t highest(const int32_t* values, Py_ssize_t n) noexcept nogil:
    """The highest of n values, or -1 if that is higher."""
    cdef int32_t found = -1
    cdef Py_ssize_t i
    for i in range(n):
        found = max(found, values[i])
    return found


@cython.final
cdef class Inputs:
    """What a table reads of some sentences: a row of values per column, and a matrix per vector source.

    `given_states` may be set to the arguments of `Scorer.give_states`, which every scorer of these inputs then calls.
    A matrix without rows has no vector for any word.
    """

    def __cinit__(self, TemplateTable table not None, columns, starts, matrices):
        cdef const float[:, ::1] matrix
        cdef const Template* template
        cdef const int32_t* rows
        cdef Py_ssize_t t, k, i
        self.columns, self.starts, self.matrices = columns, starts, list(matrices)
        self.n_sentences, self.n_words = len(starts) - 1, starts[len(starts) - 1]
        if columns.shape != (table.n_columns, self.n_words) or self.starts[0] != 0:
            raise ValueError("the columns do not fit the sentences")
        for i in range(self.n_sentences):
            if self.starts[i + 1] <= self.starts[i]:
                raise ValueError("a sentence has no words")
            self.longest = max(self.longest, self.starts[i + 1] - self.starts[i])
        if tuple([array.shape[1] for array in self.matrices]) != table.dims:
            raise ValueError("the vectors do not have the table's dimensions")
        self.memory = []
        self.sources = <Source*>allocate(self.memory, len(self.matrices) * sizeof(Source))
        for k, matrix in enumerate(self.matrices):
            self.sources[k] = Source(&matrix[0, 0], matrix.shape[0], matrix.shape[1])
        for t in range(table.n_sparse, table.n_templates):
            template = &table.templates[t]
            for k in range(2):
                if template.vectors[k] < 0 or self.sources[template.sources[k]].n_rows == 0:
                    continue
                rows = &self.columns[table.atoms[template.vectors[k]].offset, 0]
                if highest(rows, self.n_words) >= len(self.matrices[template.sources[k]]):
                    raise ValueError("a word's vector is not in its source")

    def limit_labels(self, sets, offsets, labels):
        """Limits the labels that the tagging system may give each word. Other systems ignore the limits.

        Word w chooses among `labels[offsets[k]:offsets[k + 1]]`, where k is `sets[w]`, or among all labels if k
        is -1. Labels that have no class are ignored, and a set with no others is no limit. A word with one
        choice gets it without being scored. A word whose gold label is not among its choices teaches nothing.
        """
        sets, offsets, labels = np.array(sets, np.int32), np.array(offsets, np.int64), np.array(labels, np.int32)
        if offsets.ndim != 1 or labels.ndim != 1 or len(offsets) == 0:
            raise ValueError("the offsets and the labels must be flat, with one offset more than there are sets")
        if sets.shape != (self.n_words,):
            raise ValueError("each word needs the number of a set, or -1")
        cdef const int32_t[::1] set_of_word = sets
        cdef const int64_t[::1] set_offsets = offsets
        cdef Py_ssize_t i, n_sets = len(offsets) - 1, n_labels = len(labels)
        for i in range(n_sets):
            if not 0 <= set_offsets[i] <= set_offsets[i + 1] <= n_labels:
                raise ValueError("the offsets must rise, and lie within the labels")
        for i in range(self.n_words):
            if not -1 <= set_of_word[i] < n_sets:
                raise ValueError("each word needs the number of a set, or -1")
        self.set_of_word, self.set_offsets, self.set_labels, self.has_limits = set_of_word, set_offsets, labels, True


def spread_codes(
    const int32_t[:, ::1] codes not None, const int32_t[::1] rows not None, int32_t[:, ::1] columns not None,
    const Py_ssize_t[::1] places not None,
):
    """Sets columns[places[k], w] to codes[rows[w], k]: each word gets the codes of its type."""
    cdef Py_ssize_t k, w, count, first = 0, n_words = rows.shape[0]
    cdef int32_t* column
    cdef const int32_t* own[128]  # the rows of a run
    if places.shape[0] != codes.shape[1] or n_words != columns.shape[1]:
        raise ValueError("the codes do not fit the columns")
    for k in range(places.shape[0]):
        if not 0 <= places[k] < columns.shape[0]:
            raise IndexError("no such column")
    with nogil:
        for w in range(n_words):
            if not 0 <= rows[w] < codes.shape[0]:
                raise IndexError("no such type")
        while first < n_words:  # a run of words at a time, whose rows stay in the cache
            count = min(128, n_words - first)
            for w in range(count):
                own[w] = &codes[rows[first + w], 0]
                PREFETCH(&codes[rows[min(first + 128 + w, n_words - 1)], 0])
            for k in range(places.shape[0]):
                column = &columns[places[k], first]
                for w in range(count):
                    column[w] = own[w][k]
            first += 128


cdef int32_t context(const State* s, Py_ssize_t index, int direction) noexcept nogil:
    """Covington's contexts: the words between the two targets that have no head within their span."""
    cdef int32_t left = on_stack(s, 0), right = s.unread
    cdef int32_t node = left + 1 if direction > 0 else right - 1
    while left < node < right:
        if not left <= s.nodes[node].head <= right:
            if index == 0:
                return node
            index -= 1
        node += direction
    return MISSING


cdef inline void locate(
    const State** states, Py_ssize_t n, Address address, const int32_t* earlier, int32_t* out
) noexcept nogil:
    """Writes the address's node in each of n states. The commonest kinds have a loop of their own."""
    cdef Py_ssize_t i
    cdef int32_t kind = address.kind, argument = address.argument
    if kind == STACK:
        for i in range(n):
            out[i] = on_stack(states[i], argument)
    elif kind == BUFFER:
        for i in range(n):
            out[i] = in_buffer(states[i], argument)
    elif kind == LDEP or kind == RDEP:
        for i in range(n):
            out[i] = states[i].nodes[earlier[argument * BATCH + i]].outermost[kind == RDEP]
    elif kind >= HEAD:
        for i in range(n):
            out[i] = step(states[i], kind, earlier[argument * BATCH + i])
    else:
        for i in range(n):
            out[i] = rare_base(states[i], kind, argument)


cdef int32_t rare_base(const State* s, int32_t kind, int32_t i) noexcept nogil:
    if kind == LOOKAHEAD:
        return lookahead(s, i)
    if kind == RETURNED:
        return in_buffer(s, i) if i < s.n_returned else MISSING
    if kind == INACTIVE:
        return s.inactive[s.n_inactive - 1 - i] if i < s.n_inactive else MISSING
    return context(s, i, 1 if kind == LEFT_CONTEXT else -1)


cdef inline int32_t step(const State* s, int32_t kind, int32_t start) noexcept nogil:
    """The node one step from `start`. Masks stand in for branches that would be mispredicted."""
    cdef const Node* node = &s.nodes[start]
    if kind == LSIB or kind == RSIB:
        return node.sibling[kind == RSIB]
    if kind == HEAD:
        return node.head
    if kind == ANC:
        return top_ancestor(s, start)
    if kind == PRED:
        return (start - 1) | -(start <= 1)
    if kind == SUCC:
        return (start + 1) | -((start <= 0) | (start >= s.n))
    if start <= 0:
        return MISSING
    if kind == LDESC or kind == RDESC:
        return edge(s, start, kind == RDESC)
    if kind == PLDESC or kind == PRDESC:
        return node.extent[kind == PRDESC]
    if kind == RDEP2:
        return node.outermost[1]
    return top_ancestor(s, start) if has_head(s, start) else MISSING


cdef inline uint64_t direction(int32_t a, int32_t head_of_a, int32_t b, int32_t head_of_b) noexcept nogil:
    """LEFT if b is a's head, RIGHT if a is b's, else null."""
    if a == MISSING or b == MISSING:
        return 0
    if a > 0 and head_of_a == b:
        return FIRST
    return FIRST + 1 if b > 0 and head_of_b == a else 0


@cython.final
cdef class Extractor:
    """One thread's scratch memory for running a table on the sentences of `inputs`."""

    def __cinit__(self, TemplateTable table not None, Inputs inputs not None):
        if inputs.columns.shape[0] != table.n_columns:
            raise ValueError("the inputs were made for another table")
        self.table, self.inputs, self.arrays = table, inputs, []
        self.sentence = self.new_sentence(inputs.longest)
        self.nodes = <int32_t*>allocate(self.arrays, BATCH * table.n_addresses * sizeof(int32_t))
        self.node_tokens = <const int32_t**>allocate(self.arrays, BATCH * table.n_addresses * sizeof(int32_t*))
        self.values = <uint64_t*>allocate(self.arrays, BATCH * (table.n_atoms + 1) * sizeof(uint64_t))
        self.hashes = <uint64_t*>allocate(self.arrays, BATCH * (table.n_atoms + 1) * sizeof(uint64_t))
        self.keys = <uint64_t*>allocate(self.arrays, BATCH * table.n_templates * sizeof(uint64_t))

    cdef Sentence new_sentence(self, Py_ssize_t longest) except *:
        """Room for `longest` words, after the columns of the missing node and of the root."""
        cdef Py_ssize_t c, width = self.table.n_columns
        cdef int32_t* tokens = <int32_t*>allocate(self.arrays, (longest + 2) * width * sizeof(int32_t)) + width
        for c in range(width):
            tokens[c - width], tokens[c] = self.table.nulls[c, 0], self.table.nulls[c, 1]
        return Sentence(tokens, 0, 0, NULL)

    cdef Py_ssize_t load(self, Py_ssize_t number) noexcept nogil:
        """Turns to a sentence and returns its length."""
        return self.load_into(&self.sentence, number)

    cdef Py_ssize_t load_into(self, Sentence* sentence, Py_ssize_t number) noexcept nogil:
        cdef Py_ssize_t c, w, width = self.table.n_columns, start = self.inputs.starts[number]
        cdef Py_ssize_t n = self.inputs.starts[number + 1] - start
        cdef const int32_t* column
        cdef int32_t* words = sentence.tokens + width
        sentence.first_word, sentence.n_words = start, n
        for c in range(width):
            column = &self.inputs.columns[c, start]
            for w in range(n):
                words[w * width + c] = column[w]
        return n

    cdef void extract(self, const State* s) noexcept nogil:
        """Extracts a state of the loaded sentence, as state 0 of a batch."""
        cdef const Sentence* sentence = &self.sentence
        extract_states(self, &s, &sentence, 1)

    cdef void extract_batch(self, const State** states, const Sentence** sentences, Py_ssize_t n) noexcept nogil:
        """Fills `values` and `keys` for up to BATCH states, each of its own sentence."""
        if n == BATCH:  # a count that the compiler knows lets it unroll the loops
            extract_states(self, states, sentences, BATCH)
        else:
            extract_states(self, states, sentences, n)

    cdef bint is_void(self, Py_ssize_t t) noexcept nogil:
        """Whether template t has no feature in state 0. Training gives such keys no row, so parsing never asks."""
        cdef const Template* template = &self.table.templates[t]
        cdef uint64_t value, highest = 0
        cdef Py_ssize_t i
        for i in range(template.arity):
            value = self.values[template.parts[i] * BATCH]
            if value == ABSENT_VALUE:
                return True
            highest = max(highest, value)
        return self.table.omit_nulls and template.arity > 0 and highest < UNKNOWN_VALUE

    cdef Py_ssize_t dim(self, Py_ssize_t t) noexcept nogil:
        return self.inputs.sources[self.table.templates[t].sources[0]].dim

    cdef int32_t source_row(self, Py_ssize_t t, Py_ssize_t state) noexcept nogil:
        """Which of its source's vectors dense template t has in a state of the batch; -1 for none, or for a product."""
        cdef const Template* template = &self.table.templates[t]
        return <int32_t>self.values[template.vectors[0] * BATCH + state] if template.vectors[1] < 0 else -1

    cdef const float* vector(self, Py_ssize_t t, Py_ssize_t state, float* product) noexcept nogil:
        """Dense template t's vector, or NULL if a word is missing. A product is written to `product`."""
        cdef const Template* template = &self.table.templates[t]
        cdef const float* factors[2]
        cdef Py_ssize_t i, row, dim = self.dim(t)
        for i in range(2):
            if template.vectors[i] < 0:
                return factors[0]
            row = <int32_t>self.values[template.vectors[i] * BATCH + state]
            if not 0 <= row < self.inputs.sources[template.sources[i]].n_rows:
                return NULL
            factors[i] = self.inputs.sources[template.sources[i]].matrix + row * dim
        cdef float scale = sqrtf(dim)  # which brings the product of two unit vectors to about length 1
        for i in range(dim):
            product[i] = scale * factors[0][i] * factors[1][i]
        return product


cdef inline void extract_states(
    Extractor extractor, const State** states, const Sentence** sentences, Py_ssize_t n
) noexcept nogil:
    cdef const Address* addresses = extractor.table.addresses
    cdef const Atom* atoms = extractor.table.atoms
    cdef const int32_t* maps = extractor.table.maps
    cdef int32_t* nodes = extractor.nodes
    cdef const int32_t** node_tokens = extractor.node_tokens
    cdef uint64_t* values = extractor.values
    cdef Py_ssize_t a, i, at, column, width = extractor.table.n_columns, n_addresses = extractor.table.n_addresses
    cdef Py_ssize_t n_column_atoms = extractor.table.n_column_atoms, n_atoms = extractor.table.n_atoms
    for i in range(n):
        extractor.sentences[i] = sentences[i]
    for a in range(n_addresses):
        locate(states, n, addresses[a], nodes, nodes + a * BATCH)
        for i in range(n):
            node_tokens[a * BATCH + i] = sentences[i].tokens + nodes[a * BATCH + i] * width
    for a in range(n_column_atoms):
        at, column = atoms[a].first * BATCH, atoms[a].offset
        for i in range(n):
            values[a * BATCH + i] = node_tokens[at + i][column]
    for a in range(n_column_atoms, n_atoms):
        evaluate(states, n, atoms[a], nodes, node_tokens, maps, values + a * BATCH)
    make_keys(
        extractor.keys, extractor.table.recipes, extractor.table.n_templates, extractor.hashes, values, n_atoms, n
    )


cdef inline void evaluate(
    const State** states, Py_ssize_t n, Atom atom, const int32_t* nodes, const int32_t** node_tokens,
    const int32_t* maps, uint64_t* out,
) noexcept nogil:
    """Writes the value in each of n states of an atom that is not a column.

    A missing node gives 0. That is done by a product, as a branch would be mispredicted.
    """
    cdef const int32_t* a = nodes + atom.first * BATCH
    cdef const int32_t* b = nodes + atom.second * BATCH
    cdef const int32_t* mapped = maps + atom.offset
    cdef const int32_t* valency
    cdef Py_ssize_t i, count
    if atom.kind == LABEL:
        for i in range(n):
            out[i] = mapped[states[i].nodes[a[i]].label - LABEL_OF_MISSING]
    elif atom.kind == LEFT_LABELS or atom.kind == RIGHT_LABELS:
        for i in range(n):
            out[i] = (states[i].nodes[a[i]].label_set[atom.kind == RIGHT_LABELS] | 8) * (a[i] != MISSING)
    elif atom.kind == DISTANCE:
        for i in range(n):
            out[i] = mapped[min(max(a[i] - b[i], b[i] - a[i]), atom.last)] * ((a[i] > 0) & (b[i] > 0))
    elif atom.kind == EXISTS:
        for i in range(n):
            out[i] = FIRST + (a[i] != MISSING)
    elif atom.kind == ARC:
        for i in range(n):
            out[i] = direction(a[i], states[i].nodes[a[i]].head, b[i], states[i].nodes[b[i]].head)
    elif atom.kind == INPUT_ARC:
        for i in range(n):
            out[i] = direction(
                a[i], node_tokens[atom.first * BATCH + i][atom.offset],
                b[i], node_tokens[atom.second * BATCH + i][atom.offset],
            )
    else:
        for i in range(n):
            valency = states[i].nodes[a[i]].valency
            count = valency[0] + valency[1] if atom.kind == N_BOTH else valency[atom.kind == N_RIGHT]
            out[i] = mapped[min(count, atom.last)] * (a[i] != MISSING)
