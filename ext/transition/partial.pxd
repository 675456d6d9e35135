"""Keeping given arcs while parsing, and making a whole tree of whatever the moves have built."""

from libc.stdint cimport int32_t

from rbmfeat.ext.transition.state cimport MISSING, State, edge, has_head, in_buffer
from rbmfeat.ext.transition.systems cimport LEFT, N_MOVES, RIGHT, ROOT, SHIFT, Arc, System, Tree, has_move, is_arc


cdef inline bint awaits_child(const State* s, const Tree* given, int32_t node, int32_t before) noexcept nogil:
    cdef int32_t child = given.first_child[node]
    while 0 < child < before:
        if not has_head(s, child):
            return True
        child = given.next_child[child]
    return False


cdef inline bint contradicts(System system, const State* s, const Tree* given, int move) noexcept nogil:
    """Whether a move breaks a given arc, or puts one out of reach."""
    cdef int32_t node = system.discarded(s, move)
    cdef Arc arc
    cdef Py_ssize_t _
    if node != MISSING and awaits_child(s, given, node, s.n + 1):
        return True
    if system.single_root and node != MISSING and given.heads[node] == 0 and in_buffer(s, 0) != MISSING:
        return True  # the words still to come must end up under the given root
    if move == SHIFT and system.shift_is_final:
        node = in_buffer(s, 0)
        if awaits_child(s, given, node, node):
            return True
        return system.arc(s, RIGHT).dependent == node and 0 <= given.heads[node] < node and not has_head(s, node)
    if not is_arc(move):
        return node != MISSING and given.heads[node] != MISSING and not has_head(s, node)
    arc = system.arc(s, move)
    if given.heads[arc.dependent] != MISSING:
        return given.heads[arc.dependent] != arc.head
    if move == ROOT:
        return system.single_root and given.n_children[0] > 0
    node = arc.head
    for _ in range(s.n):  # given and built arcs may already form a cycle, where no move could avoid it
        if node <= 0 or node == arc.dependent:
            break
        node = s.nodes[node].head if has_head(s, node) else given.heads[node]
    return node == arc.dependent


cdef inline int restrict_moves(System system, const State* s, const Tree* given, int legal) noexcept nogil:
    """The legal moves that agree with the given arcs, or all of them if none does."""
    cdef int move, allowed = 0
    for move in range(N_MOVES):
        if has_move(legal, move) and not contradicts(system, s, given, move):
            allowed |= 1 << move
            if is_arc(move) and given.heads[system.arc(s, move).dependent] != MISSING:
                if move == LEFT or system.discarded(s, move) == MISSING:  # else its dependent may want more
                    return 1 << move
    return allowed or legal


cdef inline int32_t top_of(const int32_t* heads, int32_t node) noexcept nogil:
    while heads[node] > 0:
        node = heads[node]
    return node


cdef inline void merge_arcs(const State* s, const Tree* given, int32_t* heads) noexcept nogil:
    """All the given arcs, then each built arc that closes no cycle with them. `heads` counts from 1."""
    cdef int32_t node, head
    for node in range(1, s.n + 1):
        heads[node] = s.nodes[node].head if given == NULL else given.heads[node]
    if given == NULL:
        return
    for node in range(1, s.n + 1):
        head = s.nodes[node].head
        if heads[node] == MISSING and (head <= 0 or top_of(heads, head) != node):
            heads[node] = head


cdef inline int32_t choose_root(const State* s, const Tree* given, const int32_t* heads) noexcept nogil:
    """Of the words under no other: a given root, else one that a move made the root, else the widest."""
    cdef int32_t node, best = 0
    cdef Py_ssize_t merit, highest = -1
    for node in range(1, s.n + 1):
        if heads[node] <= 0:
            merit = edge(s, node, 1) - edge(s, node, 0)
            if heads[node] == 0:
                merit += s.n
            if given != NULL and given.heads[node] == 0:
                merit += s.n
            if merit > highest:
                best, highest = node, merit
    return best
