from libc.stdint cimport int32_t, int64_t

from rbmfeat.ext.transition.state cimport State

# A set of moves is a mask with the bit 1 << move for each. ROOT is a right arc from the root.
cdef enum:
    SHIFT, REDUCE, SWAP, NO_ARC, UNSHIFT, LEFT, RIGHT, ROOT, N_MOVES

cdef enum:
    ARCS = 1 << LEFT | 1 << RIGHT | 1 << ROOT


cdef inline bint is_arc(int move) noexcept nogil:
    return ARCS >> move & 1


cdef inline bint has_move(int moves, int move) noexcept nogil:
    return moves >> move & 1


cdef inline int move_if(bint condition, int move) noexcept nogil:
    """The set that holds the move if the condition is met, and is otherwise empty."""
    return 1 << move if condition else 0


cdef struct Arc:
    int32_t head, dependent


cdef struct Tree:
    # Indexed by node. A head is -1 where a partial tree does not give it.
    Py_ssize_t n
    int32_t* heads
    int32_t* labels
    int32_t* n_children
    int32_t* first_child  # children are listed from left to right; -1 ends a list
    int32_t* next_child
    # What the swapping systems' oracles prepare.
    int32_t* order  # the node's place in an in-order walk of the tree
    int32_t* block  # the top node of its projective block
    # What the 2-planar oracle prepares. An arc is named by its dependent.
    int32_t* group  # the first of the arcs that crossings link it to
    int32_t* colour  # 0 or 1; crossing arcs differ
    int32_t* first_plane  # of a group's colour 0; -1 until one of its arcs is built
    # Scratch memory for preparing them.
    int32_t* unvisited  # the first child that the walk has not reached
    int32_t* n_unattached  # children
    int32_t* stack


cdef class TreeReader:
    cdef const int32_t[::1] heads, labels
    cdef const int64_t[::1] starts
    cdef int32_t[:, ::1] memory
    cdef Tree tree

    cdef make_room(self, Py_ssize_t nodes)
    cdef TreeReader copy(self)
    cdef Tree* load(self, Py_ssize_t sentence) noexcept nogil


cdef class System:
    cdef readonly bint allow_root, single_root, allow_reduce, enforce_tree, allow_shift, reduce_on_switch
    cdef readonly bint explores
    cdef readonly int moves
    cdef bint shift_is_final
    cdef bint tags  # whether each move labels the first unread word, so that `Inputs.limit_labels` applies

    cdef void start(self, State* s, Py_ssize_t n) noexcept nogil
    cdef int legal(self, const State* s) noexcept nogil
    cdef Arc arc(self, const State* s, int move) noexcept nogil
    cdef int32_t discarded(self, const State* s, int move) noexcept nogil
    cdef void advance(self, State* s, int move) noexcept nogil
    cdef void prepare(self, Tree* gold) noexcept nogil
    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil
    cdef int cost(self, const State* s, const Tree* gold, int move) noexcept nogil


cdef void apply_move(System system, State* s, int move, int32_t label) noexcept nogil
cdef int best_moves(System system, const State* s, Tree* gold, int legal) noexcept nogil
