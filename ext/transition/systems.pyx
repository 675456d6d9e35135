"""The transition systems. Each says which moves are legal, what they do, and which one its oracle takes.

In the comments, s0 and s1 are the top two items of the stack and b is the front of the buffer.
"""

cimport cython
from libc.stdint cimport int32_t

from rbmfeat.ext.transition.state cimport (
    MISSING, State, attach, edge, has_head, in_buffer, on_stack, pop, push, put_back, reset_state, take_front,
    top_ancestor,
)

import numpy as np

MOVES = ("SH", "RE", "SW", "NA", "UN", "LA", "RA", "ROOT")
ARC_MOVES = frozenset(move for move in range(N_MOVES) if is_arc(move))  # those that take a label


@cython.final
cdef class TreeReader:
    """One thread's view of some trees, a sentence at a time. The trees must have no cycle."""

    def __init__(self, heads, labels, starts):
        lengths = np.diff(starts)
        if not len(heads) == len(labels) == starts[len(lengths)] or (heads > np.repeat(lengths, lengths)).any():
            raise ValueError("the trees do not fit the sentences")
        self.heads, self.labels, self.starts = heads, labels, starts
        self.make_room(lengths.max(initial=0) + 2)

    cdef TreeReader copy(self):
        """Another view of the same trees."""
        cdef TreeReader reader = TreeReader.__new__(TreeReader)
        reader.heads, reader.labels, reader.starts = self.heads, self.labels, self.starts
        reader.make_room(self.memory.shape[1])
        return reader

    cdef make_room(self, Py_ssize_t nodes):
        cdef Py_ssize_t i
        self.memory = np.zeros((13, nodes), np.int32)
        cdef int32_t* at[13]
        for i in range(13):
            at[i] = &self.memory[i, 1]  # so that node -1 has a place
        self.tree = Tree(
            n=0, heads=at[0], labels=at[1], n_children=at[2], first_child=at[3], next_child=at[4], order=at[5],
            block=at[6], group=at[7], colour=at[8], first_plane=at[9], unvisited=at[10], n_unattached=at[11],
            stack=at[12],
        )

    cdef Tree* load(self, Py_ssize_t sentence) noexcept nogil:
        cdef Tree* tree = &self.tree
        cdef Py_ssize_t node, head, base = self.starts[sentence] - 1
        tree.n = self.starts[sentence + 1] - self.starts[sentence]
        for node in range(-1, tree.n + 1):
            tree.heads[node] = tree.first_child[node] = MISSING
            tree.n_children[node] = 0
        for node in range(tree.n, 0, -1):
            head = max(self.heads[base + node], MISSING)
            tree.heads[node], tree.labels[node] = head, self.labels[base + node]
            tree.next_child[node], tree.first_child[head] = tree.first_child[head], node
            tree.n_children[head] += 1
        return tree


cdef void apply_move(System system, State* s, int move, int32_t label) noexcept nogil:
    cdef Arc arc
    if is_arc(move):
        arc = system.arc(s, move)
        attach(s, arc.head, arc.dependent, label)
    system.advance(s, move)
    s.last_move = move


cdef int best_moves(System system, const State* s, Tree* gold, int legal) noexcept nogil:
    """The legal moves that lose the fewest gold arcs. A static oracle knows one, on the gold path only."""
    cdef int move, cost, best = 0, lowest = 0
    if s.unwinding:
        return 0
    if legal and not system.explores:
        return legal & 1 << system.oracle(s, gold)
    for move in range(N_MOVES):
        if has_move(legal, move):
            cost = system.cost(s, gold, move)
            if best == 0 or cost < lowest:
                best, lowest = 0, cost
            best |= move_if(cost == lowest, move)
    return best


cdef inline int rightward(int32_t head) noexcept nogil:
    return RIGHT if head else ROOT


cdef inline bint is_complete(const State* s, const Tree* gold, int32_t node) noexcept nogil:
    return s.nodes[node].valency[0] + s.nodes[node].valency[1] == gold.n_children[node]


cdef inline bint has_last_child(const State* s, const Tree* gold, int32_t node) noexcept nogil:
    """Whether the node has its rightmost right dependent, which in a projective tree is its last."""
    cdef int32_t outermost = s.nodes[node].outermost[1]
    return children_from(gold, node, max(outermost, node) + 1) == 0


cdef inline int children_from(const Tree* gold, int32_t node, int32_t first) noexcept nogil:
    cdef int32_t child = gold.first_child[node], count = 0
    while child != MISSING:
        count += child >= first
        child = gold.next_child[child]
    return count


cdef inline int lost_on_stack(const State* s, const Tree* gold, int32_t b, Py_ssize_t spared) noexcept nogil:
    """The gold arcs between b and the stack that b's leaving the buffer loses; the top `spared` may head it."""
    cdef Py_ssize_t i
    cdef int32_t node
    cdef int lost = 0
    for i in range(s.depth):
        node = on_stack(s, i)
        lost += (gold.heads[node] == b and not has_head(s, node)) + (gold.heads[b] == node and i >= spared)
    return lost


cdef class System:
    """The interface. Unless a system says otherwise, arcs join s0 and b, and the oracle is static.

    Without `allow_root` no move attaches a word to the root: whatever has no head in the end goes there.
    With `single_root`, a system that can do so at no loss attaches just one word to the root.
    """

    def __init__(
        self, allow_root=True, single_root=True, allow_reduce=False, enforce_tree=False, allow_shift=False,
        reduce_on_switch=False,
    ):
        self.allow_root, self.single_root, self.allow_reduce = allow_root, single_root, allow_reduce
        self.enforce_tree, self.allow_shift, self.reduce_on_switch = enforce_tree, allow_shift, reduce_on_switch
        self.shift_is_final = True  # a shifted word can get no further arc from its left
        self.moves = 1 << SHIFT | ARCS
        self.configure()

    def configure(self):
        """Sets `moves`, those that may ever be legal, and `explores`, whether there is a dynamic oracle."""

    cdef void start(self, State* s, Py_ssize_t n) noexcept nogil:
        reset_state(s, n)

    cdef int legal(self, const State* s) noexcept nogil:
        """The legal moves; none when the parse is finished."""
        return 0

    cdef Arc arc(self, const State* s, int move) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0), b = in_buffer(s, 0)
        return Arc(b, s0) if move == LEFT else Arc(s0, b)

    cdef int32_t discarded(self, const State* s, int move) noexcept nogil:
        """The word that can get no further arc after this move, if any."""
        return MISSING

    cdef void advance(self, State* s, int move) noexcept nogil:
        """A move's effect on the stack and the buffer, once its arc is in place."""

    cdef void prepare(self, Tree* gold) noexcept nogil:
        """Fills the tree's arrays that the oracle needs."""

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        """The move towards the gold tree. On a tree outside the system's class it may be illegal."""
        return SHIFT

    cdef int cost(self, const State* s, const Tree* gold, int move) noexcept nogil:
        """The gold arcs that a legal move puts out of reach (Goldberg and Nivre 2013)."""
        return 0


cdef inline int32_t first_head(System system) noexcept nogil:
    """The lowest node that a move may make a head."""
    return 0 if system.allow_root else 1


cdef inline bint links_further_left(System system, const State* s, const Tree* gold) noexcept nogil:
    """Whether b's gold head or leftmost gold dependent lies left of s0, and is not yet linked to it."""
    cdef int32_t s0 = on_stack(s, 0), b = in_buffer(s, 0), child = gold.first_child[b]
    if 0 < child < s0 and not has_head(s, child):
        return True
    return gold.heads[b] < s0 and not has_head(s, b) and (gold.heads[b] > 0 or system.allow_root)


cdef inline int gold_arc(System system, const State* s, const Tree* gold) noexcept nogil:
    """The move that adds the missing gold arc between s0 and b, or -1."""
    cdef int32_t s0 = on_stack(s, 0), b = in_buffer(s, 0)
    if gold.heads[s0] == b and not has_head(s, s0):
        return LEFT
    if gold.heads[b] == s0 and not has_head(s, b) and (s0 > 0 or system.allow_root):
        return rightward(s0)
    return -1


cdef inline int acyclic_arcs(System system, const State* s) noexcept nogil:
    """The arcs between s0 and b that give no word a second head and close no cycle."""
    cdef int32_t s0 = on_stack(s, 0), b = in_buffer(s, 0)
    cdef int legal = 0
    if s0 > 0 and not has_head(s, s0) and top_ancestor(s, b) != s0:
        legal = 1 << LEFT
    if not has_head(s, b) and (s0 > 0 or system.allow_root) and top_ancestor(s, s0) != b:
        legal |= 1 << rightward(s0)
    return legal


cdef class ArcEager(System):
    """Nivre 2003. LEFT pops s0, RIGHT pushes b, and REDUCE pops an s0 that has its head.

    With `enforce_tree`, words left without a head at the end return to the buffer one by one and must
    be attached (Nivre and Fernández-González 2014).
    """

    def configure(self):
        self.moves |= 1 << REDUCE | 1 << UNSHIFT
        self.explores = self.allow_root and not self.allow_reduce

    cdef int legal(self, const State* s) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0)
        cdef int legal
        if in_buffer(s, 0) == MISSING:
            if not self.enforce_tree or s.depth <= first_head(self) + 1:
                return 0
            return 1 << REDUCE if has_head(s, s0) else 1 << UNSHIFT
        legal = move_if(not s.unwinding, SHIFT)
        if s0 == 0:
            return legal | 1 << ROOT if self.allow_root else 1 << SHIFT
        if not has_head(s, s0):
            return legal | 1 << LEFT | 1 << RIGHT | move_if(self.allow_reduce and not s.unwinding, REDUCE)
        cdef bint holds_the_rest = s.unwinding and self.single_root and s.nodes[s0].head == 0
        return legal | 1 << RIGHT | move_if(not holds_the_rest, REDUCE)

    cdef int32_t discarded(self, const State* s, int move) noexcept nogil:
        return on_stack(s, 0) if move == LEFT or move == REDUCE else MISSING

    cdef void advance(self, State* s, int move) noexcept nogil:
        if move == LEFT or move == REDUCE:
            pop(s)
        elif move == UNSHIFT:
            put_back(s, pop(s))
        else:
            push(s, take_front(s))
            s.unwinding = self.enforce_tree and s.unread > s.n

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int move = gold_arc(self, s, gold)
        if move >= 0:
            return move
        if not (self.allow_reduce or has_head(s, on_stack(s, 0))):
            return SHIFT
        return REDUCE if links_further_left(self, s, gold) else SHIFT

    cdef int cost(self, const State* s, const Tree* gold, int move) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0), b = in_buffer(s, 0)
        if move == LEFT or move == REDUCE:
            return children_from(gold, s0, b) + (move == LEFT and gold.heads[s0] > b)
        if move == SHIFT:
            return lost_on_stack(s, gold, b, 0)
        return lost_on_stack(s, gold, b, 1) + (gold.heads[b] > b)


cdef class ArcStandard(System):
    """Nivre 2004. LEFT pops s0; RIGHT drops b and moves s0 back to the buffer."""

    def configure(self):
        self.shift_is_final = False

    cdef int legal(self, const State* s) noexcept nogil:
        cdef bint at_end = in_buffer(s, 1) == MISSING
        if in_buffer(s, 0) == MISSING:
            return 0
        if s.depth > 1:
            return 1 << LEFT | 1 << RIGHT | move_if(not (self.single_root and at_end), SHIFT)
        if not self.allow_root:
            return 1 << SHIFT
        if self.single_root:
            return 1 << ROOT if at_end else 1 << SHIFT
        return 1 << ROOT | 1 << SHIFT

    cdef int32_t discarded(self, const State* s, int move) noexcept nogil:
        return self.arc(s, move).dependent if is_arc(move) else MISSING

    cdef void advance(self, State* s, int move) noexcept nogil:
        if move == LEFT:
            pop(s)
        elif move == SHIFT:
            push(s, take_front(s))
        else:
            take_front(s)
            if move == RIGHT:
                put_back(s, pop(s))

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int move = gold_arc(self, s, gold)
        return move if move == LEFT or (move >= 0 and has_last_child(s, gold, in_buffer(s, 0))) else SHIFT


cdef class StackProjective(System):
    """Nivre 2009 without swapping. An arc joins s1 and s0, and its dependent leaves the stack."""

    def configure(self):
        self.shift_is_final = False

    cdef int legal(self, const State* s) noexcept nogil:
        cdef bint more = in_buffer(s, 0) != MISSING
        if s.depth > 2:
            return move_if(more, SHIFT) | 1 << LEFT | 1 << RIGHT
        return move_if(more, SHIFT) | move_if(s.depth == 2 and not (more and self.single_root), ROOT)

    cdef Arc arc(self, const State* s, int move) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0), s1 = on_stack(s, 1)
        return Arc(s0, s1) if move == LEFT else Arc(s1, s0)

    cdef int32_t discarded(self, const State* s, int move) noexcept nogil:
        return self.arc(s, move).dependent if is_arc(move) else MISSING

    cdef void advance(self, State* s, int move) noexcept nogil:
        if move == SHIFT and in_buffer(s, 0) != MISSING:
            push(s, take_front(s))
            return
        cdef int32_t s0 = pop(s)  # also for the oracle's illegal SHIFT, when a crossing arc has it stuck
        if move == SWAP:
            put_back(s, on_stack(s, 0))
        if move == SWAP or move == LEFT:
            s.stack[s.depth - 1] = s0

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0), s1 = on_stack(s, 1)
        if s1 > 0 and gold.heads[s1] == s0:
            return LEFT
        return rightward(s1) if s1 >= 0 and gold.heads[s0] == s1 and has_last_child(s, gold, s0) else SHIFT


cdef class StackEager(StackProjective):
    """Nivre 2009. SWAP returns s1 to the buffer, as soon as s0 precedes it in the tree's projective order."""

    def configure(self):
        StackProjective.configure(self)
        self.moves |= 1 << SWAP

    cdef int legal(self, const State* s) noexcept nogil:
        return StackProjective.legal(self, s) | move_if(0 < on_stack(s, 1) < on_stack(s, 0), SWAP)

    cdef void prepare(self, Tree* gold) noexcept nogil:
        """Finds the projective order, and makes each node a block of its own."""
        cdef int32_t node, child, count = 0
        for node in range(gold.n + 1):
            gold.order[node], gold.block[node], gold.unvisited[node] = MISSING, node, gold.first_child[node]
        node = 0
        while node != MISSING:
            child = gold.unvisited[node]
            if gold.order[node] == MISSING and (child == MISSING or child > node):
                gold.order[node] = count
                count += 1
            if child == MISSING:
                node = gold.heads[node]
            else:
                gold.unvisited[node] = gold.next_child[child]
                node = child

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0), s1 = on_stack(s, 1), b = in_buffer(s, 0)
        if s1 == MISSING:
            return SHIFT
        if gold.heads[s1] == s0 and is_complete(s, gold, s1):
            return LEFT
        if gold.heads[s0] == s1 and is_complete(s, gold, s0):
            return rightward(s1)
        if gold.order[s0] < gold.order[s1] and (b == MISSING or gold.block[s0] != gold.block[b]):
            return SWAP
        return SHIFT


cdef class StackLazy(StackEager):
    """Nivre, Kuhlmann and Hall 2009. The oracle puts off a SWAP while s0 and b are in one projective block."""

    cdef void prepare(self, Tree* gold) noexcept nogil:
        """The blocks are the subtrees that a parse without swapping builds."""
        StackEager.prepare(self, gold)
        cdef int32_t* block = gold.block
        cdef int32_t* missing = gold.n_unattached
        cdef int32_t* stack = gold.stack
        cdef int32_t node, s0, s1, depth = 0
        for node in range(gold.n + 1):
            missing[node], stack[depth] = gold.n_children[node], node
            depth += 1
            while depth > 1:
                s0, s1 = stack[depth - 1], stack[depth - 2]
                if gold.heads[s1] == s0 and missing[s1] == 0:
                    s0, s1 = s1, s0
                elif gold.heads[s0] != s1 or missing[s0]:
                    break
                depth -= 1
                block[s0], stack[depth - 1] = s1, s1
                missing[s1] -= 1
        for node in range(gold.n + 1):
            s0 = node
            while block[s0] != s0:
                s0 = block[s0]
            block[node] = s0


cdef class ArcHybrid(StackProjective):
    """Kuhlmann, Gómez-Rodríguez and Satta 2011. An arc pops s0: LEFT gives it the head b, RIGHT the head s1."""

    def configure(self):
        self.explores = True

    cdef int legal(self, const State* s) noexcept nogil:
        cdef bint can_go_left = s.depth > 1 and s.unread <= s.n
        return StackProjective.legal(self, s) & ~(1 << LEFT) | move_if(can_go_left, LEFT)

    cdef Arc arc(self, const State* s, int move) noexcept nogil:
        return Arc(in_buffer(s, 0) if move == LEFT else on_stack(s, 1), on_stack(s, 0))

    cdef void advance(self, State* s, int move) noexcept nogil:
        StackProjective.advance(self, s, RIGHT if move == LEFT else move)

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0), s1 = on_stack(s, 1)
        if s0 == 0 or not is_complete(s, gold, s0):
            return SHIFT
        if gold.heads[s0] == in_buffer(s, 0):
            return LEFT
        return rightward(s1) if gold.heads[s0] == s1 else SHIFT

    cdef int cost(self, const State* s, const Tree* gold, int move) noexcept nogil:
        cdef int32_t s0 = on_stack(s, 0), b = <int32_t>s.unread, head = gold.heads[s0]
        if move == SHIFT:
            return lost_on_stack(s, gold, b, 1)
        return children_from(gold, s0, b) + (head > b or head == (on_stack(s, 1) if move == LEFT else b))


cdef class CovingtonNonProjective(System):
    """Covington 2001: every earlier word is tried, nearest first, as b's head or dependent.

    The stack holds all the nodes in order, and its depth marks the left target. Pairs that cannot be linked
    are passed over without a move. With `allow_shift`, SHIFT goes on to the next word at once.
    """

    def configure(self):
        self.moves = 1 << NO_ARC | ARCS | move_if(self.allow_shift, SHIFT)

    cdef void start(self, State* s, Py_ssize_t n) noexcept nogil:
        reset_state(s, n)
        cdef Py_ssize_t node
        for node in range(n + 1):
            s.stack[node] = node
        s.depth = s.unread = first_head(self) + 1

    cdef int legal(self, const State* s) noexcept nogil:
        if s.unread > s.n:
            return 0
        return 1 << NO_ARC | move_if(self.allow_shift, SHIFT) | acyclic_arcs(self, s)

    cdef void advance(self, State* s, int move) noexcept nogil:
        cdef int32_t left = MISSING if move == SHIFT else self.next_left(s, move)
        if left < first_head(self):
            left = s.unread
            s.unread += 1
        s.depth = left + 1

    cdef int32_t next_left(self, const State* s, int move) noexcept nogil:
        cdef int32_t left = on_stack(s, 1), b = <int32_t>s.unread, top = top_ancestor(s, b)
        while left >= 0 and ((top != b and has_head(s, left)) or top_ancestor(s, left) == top):
            left -= 1
        return left

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int move = gold_arc(self, s, gold)
        if move >= 0:
            return move
        return SHIFT if self.allow_shift and not links_further_left(self, s, gold) else NO_ARC


cdef class CovingtonProjective(CovingtonNonProjective):
    """Only the left targets that b can reach without crossing an arc are tried."""

    cdef int32_t next_left(self, const State* s, int move) noexcept nogil:
        if move == NO_ARC:
            return s.nodes[on_stack(s, 0)].head
        return edge(s, on_stack(s, 0), 0) - 1 if move == LEFT else MISSING


cdef class Planar(System):
    """Gómez-Rodríguez and Nivre 2010. Arcs move nothing; REDUCE pops s0 whether it has a head or not."""

    def configure(self):
        self.moves |= 1 << REDUCE

    cdef int legal(self, const State* s) noexcept nogil:
        if s.unread > s.n:
            return 0
        return 1 << SHIFT | move_if(s.depth > 1, REDUCE) | acyclic_arcs(self, s)

    cdef int32_t discarded(self, const State* s, int move) noexcept nogil:
        return on_stack(s, 0) if move == REDUCE else MISSING

    cdef void advance(self, State* s, int move) noexcept nogil:
        if move == SHIFT:
            push(s, take_front(s))
        elif move == REDUCE:
            pop(s)

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int move = gold_arc(self, s, gold)
        if move >= 0:
            return move
        return REDUCE if links_further_left(self, s, gold) else SHIFT


cdef class TwoPlanar(Planar):
    """The planar system with two stacks. SHIFT pushes on both, and SWAP makes the other one active."""

    def configure(self):
        self.moves |= 1 << REDUCE | 1 << SWAP

    cdef int legal(self, const State* s) noexcept nogil:
        cdef int legal = Planar.legal(self, s)
        if s.last_move == SWAP:
            return 1 << REDUCE if self.reduce_on_switch and s.depth > 1 else legal
        return legal | move_if(legal != 0, SWAP)

    cdef int32_t discarded(self, const State* s, int move) noexcept nogil:
        return MISSING

    cdef void advance(self, State* s, int move) noexcept nogil:
        if move == SWAP:
            s.stack, s.inactive, s.depth, s.n_inactive = s.inactive, s.stack, s.n_inactive, s.depth
            s.switched = not s.switched
        elif move == SHIFT:
            s.inactive[s.n_inactive] = s.unread
            s.n_inactive += 1
        Planar.advance(self, s, move)

    cdef void prepare(self, Tree* gold) noexcept nogil:
        """Two-colours the arcs so that crossing ones differ, one group of linked arcs at a time."""
        cdef int32_t first, arc, other, depth
        for first in range(1, gold.n + 1):
            gold.group[first] = gold.first_plane[first] = MISSING
        for first in range(1, gold.n + 1):
            if gold.group[first] != MISSING:
                continue
            gold.group[first], gold.colour[first] = first, 0
            gold.stack[0], depth = first, 1
            while depth:
                depth -= 1
                arc = gold.stack[depth]
                for other in range(first + 1, gold.n + 1):
                    if gold.group[other] == MISSING and self.cross(gold, arc, other):
                        gold.group[other], gold.colour[other] = first, 1 - gold.colour[arc]
                        gold.stack[depth] = other
                        depth += 1

    cdef bint cross(self, const Tree* gold, int32_t a, int32_t b) noexcept nogil:
        cdef int32_t a0 = min(a, gold.heads[a]), a1 = max(a, gold.heads[a])
        cdef int32_t b0 = min(b, gold.heads[b]), b1 = max(b, gold.heads[b])
        return (a0 < b0 < a1 < b1 or b0 < a0 < b1 < a1) and (self.allow_root or min(a0, b0) > 0)

    cdef bint has_pending(self, const State* s, const Tree* gold, bint plane, int32_t top) noexcept nogil:
        """Whether an unbuilt arc that may lie on this plane joins b with a word left of `top`."""
        cdef int32_t b = <int32_t>s.unread, child = gold.first_child[b]
        while 0 < child < top:
            if not has_head(s, child) and may_lie_on(gold, child, plane):
                return True
            child = gold.next_child[child]
        if gold.heads[b] >= top or has_head(s, b) or not (gold.heads[b] > 0 or self.allow_root):
            return False
        return may_lie_on(gold, b, plane)

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        cdef int move = gold_arc(self, s, gold)
        cdef int32_t arc
        if s.last_move == SWAP and self.reduce_on_switch and s.depth > 1:
            return REDUCE
        if move >= 0:
            arc = self.arc(s, move).dependent
            if gold.first_plane[gold.group[arc]] == MISSING:
                gold.first_plane[gold.group[arc]] = gold.colour[arc] != s.switched
            return move
        if self.has_pending(s, gold, s.switched, on_stack(s, 0)):
            return REDUCE
        if s.last_move != SWAP and self.has_pending(s, gold, not s.switched, s.inactive[s.n_inactive - 1] + 1):
            return SWAP
        return SHIFT


cdef inline bint may_lie_on(const Tree* gold, int32_t arc, bint plane) noexcept nogil:
    cdef int32_t first_plane = gold.first_plane[gold.group[arc]]
    return first_plane == MISSING or (first_plane != gold.colour[arc]) == plane


cdef class Tagging(System):
    """Tagging as parsing: each word in turn hangs from the root, with its tag as the label, and is pushed."""

    def configure(self):
        self.moves, self.explores, self.tags = 1 << ROOT, True, True

    cdef int legal(self, const State* s) noexcept nogil:
        return move_if(s.unread <= s.n, ROOT)

    cdef Arc arc(self, const State* s, int move) noexcept nogil:
        return Arc(0, s.unread)

    cdef void advance(self, State* s, int move) noexcept nogil:
        push(s, take_front(s))

    cdef int oracle(self, const State* s, Tree* gold) noexcept nogil:
        return ROOT
