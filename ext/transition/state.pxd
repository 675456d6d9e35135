"""A parser's configuration. Node 0 is the root, nodes 1..n are the words, and -1 is "no such node".

nodes[-1] exists and all its links are -1, so following a link needs no test.
"""

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    MISSING = -1
    # What Node.label holds where there is no label.
    LABEL_OF_MISSING = -3
    LABEL_OF_ROOT = -2
    NO_LABEL = -1
    BLOCK_BITS = 5  # nodes are copied between states in blocks of 32


cdef struct Node:
    int32_t head
    int32_t label
    int32_t outermost[2]  # the leftmost dependent on the left, the rightmost on the right
    int32_t sibling[2]  # the nearest to the left and to the right, on the same side of the head
    int32_t extent[2]  # the lowest and the highest proper descendant
    int32_t valency[2]
    uint64_t label_set[2]  # the `label_bit` of each dependent on that side
    float confidence


cdef struct State:
    Node* nodes
    int32_t* stack
    int32_t* inactive  # the 2-planar system's other stack
    int32_t* returned  # words put back on the buffer; its front is the last one here
    uint64_t* versions  # per block of nodes, the `version` in which one of them last changed
    uint64_t version  # whoever copies states gives each a new one before changing it
    Py_ssize_t n, depth, n_inactive, n_returned
    Py_ssize_t unread  # the first word that was never shifted
    int last_move
    bint switched  # the 2-planar system is on its second plane
    bint unwinding  # the arc-eager system is attaching what the end of the input left on the stack


cdef inline Py_ssize_t state_size(Py_ssize_t longest) noexcept nogil:
    """The bytes that `place_state` needs for sentences of up to `longest` words."""
    return (longest + 2) * (sizeof(Node) + sizeof(uint64_t) + 3 * sizeof(int32_t))


cdef inline void place_state(State* s, void* memory, Py_ssize_t longest) noexcept nogil:
    s.nodes = <Node*>memory + 1
    s.versions = <uint64_t*>(s.nodes + longest + 1)
    s.stack = <int32_t*>(s.versions + longest + 2)
    s.inactive = s.stack + longest + 2
    s.returned = s.inactive + longest + 2


cdef inline void reset_state(State* s, Py_ssize_t n) noexcept nogil:
    """No arcs, the root on the stack, and n words in the buffer."""
    cdef Node* blank = s.nodes - 1
    cdef Py_ssize_t i
    blank.head, blank.label, blank.confidence = MISSING, NO_LABEL, 1
    for i in range(2):
        blank.outermost[i] = blank.sibling[i] = blank.extent[i] = MISSING
        blank.valency[i] = blank.label_set[i] = 0
    for i in range(n + 1):
        s.nodes[i] = blank[0]
    for i in range((n >> BLOCK_BITS) + 1):
        s.versions[i] = 0
    blank.label, s.nodes[0].label = LABEL_OF_MISSING, LABEL_OF_ROOT
    s.stack[0] = s.inactive[0] = 0
    s.n, s.depth, s.n_inactive, s.n_returned, s.unread = n, 1, 1, 0, 1
    s.last_move, s.switched, s.unwinding = -1, False, False


cdef inline void copy_state(State* to, const State* source) noexcept nogil:
    """Both must be states of one sentence. Only the nodes in which they may differ are copied."""
    cdef State own = to[0]
    cdef Py_ssize_t block, first, reached = min(max(own.unread, source.unread), source.n)
    for block in range((reached >> BLOCK_BITS) + 1):
        if own.versions[block] != source.versions[block]:
            own.versions[block], first = source.versions[block], block << BLOCK_BITS
            memcpy(own.nodes + first, source.nodes + first, min(reached + 1 - first, 1 << BLOCK_BITS) * sizeof(Node))
    memcpy(own.stack, source.stack, source.depth * sizeof(int32_t))
    memcpy(own.inactive, source.inactive, source.n_inactive * sizeof(int32_t))
    memcpy(own.returned, source.returned, source.n_returned * sizeof(int32_t))
    to[0] = source[0]
    to.nodes, to.versions = own.nodes, own.versions
    to.stack, to.inactive, to.returned = own.stack, own.inactive, own.returned


cdef inline Node* changing(State* s, int32_t node) noexcept nogil:
    """The node, noted as changed for `copy_state`."""
    s.versions[node >> BLOCK_BITS] = s.version
    return s.nodes + node


cdef inline int32_t on_stack(const State* s, Py_ssize_t i) noexcept nogil:
    return s.stack[max(s.depth - 1 - i, 0)] | -(i >= s.depth)  # arithmetic, as a branch would be mispredicted


cdef inline int32_t lookahead(const State* s, Py_ssize_t i) noexcept nogil:
    return <int32_t>(s.unread + i) | -(s.unread + i > s.n)


cdef inline int32_t in_buffer(const State* s, Py_ssize_t i) noexcept nogil:
    return s.returned[s.n_returned - 1 - i] if i < s.n_returned else lookahead(s, i - s.n_returned)


cdef inline void push(State* s, int32_t node) noexcept nogil:
    s.stack[s.depth] = node
    s.depth += 1


cdef inline int32_t pop(State* s) noexcept nogil:
    s.depth -= 1
    return s.stack[s.depth]


cdef inline int32_t take_front(State* s) noexcept nogil:
    if s.n_returned:
        s.n_returned -= 1
        return s.returned[s.n_returned]
    s.unread += 1
    return s.unread - 1


cdef inline void put_back(State* s, int32_t node) noexcept nogil:
    s.returned[s.n_returned] = node
    s.n_returned += 1


cdef inline bint has_head(const State* s, int32_t node) noexcept nogil:
    return s.nodes[node].head != MISSING


cdef inline int32_t top_ancestor(const State* s, int32_t node) noexcept nogil:
    while has_head(s, node):
        node = s.nodes[node].head
    return node


cdef inline int32_t edge(const State* s, int32_t node, int side) noexcept nogil:
    """The lowest (side 0) or highest (side 1) node of a subtree."""
    cdef int32_t far = s.nodes[node].extent[side]
    if far == MISSING:
        return node
    return max(far, node) if side else min(far, node)


cdef inline uint64_t label_bit(int32_t label) noexcept nogil:
    return 1ULL << (4 + label % 60)


cdef inline void attach(State* s, int32_t head, int32_t dependent, int32_t label) noexcept nogil:
    """Adds an arc. The dependent must have no head yet, and the arc must close no cycle."""
    cdef int side = dependent > head
    cdef int32_t inner = s.nodes[head].outermost[side], outer = MISSING
    cdef int32_t low = edge(s, dependent, 0), high = edge(s, dependent, 1)
    while inner != MISSING and (inner > dependent) == side:
        outer, inner = inner, s.nodes[inner].sibling[1 - side]
    cdef Node* node = changing(s, dependent)
    node.head, node.label = head, label
    node.sibling[side], node.sibling[1 - side] = outer, inner
    if inner != MISSING:
        changing(s, inner).sibling[side] = dependent
    node = changing(s, head)
    if outer != MISSING:
        changing(s, outer).sibling[1 - side] = dependent
    else:
        node.outermost[side] = dependent
    node.valency[side] += 1
    node.label_set[side] |= label_bit(label)
    while head != MISSING:
        node = changing(s, head)
        node.extent[0] = low if node.extent[0] == MISSING else min(low, node.extent[0])
        node.extent[1] = max(high, node.extent[1])
        head = node.head
