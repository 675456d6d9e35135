"""Keeping a head from having two dependents whose labels are rivals, such as two subjects.

A beam drops the derivations that would. A greedy parser that refused the second arc would lose accuracy, as the
first is as often the wrong one. It goes on instead, and in the end relabels the word that it was less sure of.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from rbmfeat.ext.transition.scoring cimport Scorer, Step, class_at
from rbmfeat.ext.transition.state cimport MISSING, State
from rbmfeat.ext.transition.systems cimport LEFT, RIGHT, Arc, Tree


cdef struct Attachment:
    # The step that gave a word a unique label.
    int legal, move
    float* scores


cdef struct Relabelling:
    int32_t word, label
    float loss  # of probability; infinite if the word must keep its label
    float ratio  # of the new label's probability to the old one's


cdef inline bint is_unique(Scorer scorer, int32_t label) noexcept nogil:
    return scorer.rivals[label * (scorer.classes.n_labels + 1)]


cdef inline bint may_clash(Scorer scorer, Py_ssize_t choice) noexcept nogil:
    """Whether a class joins two words by a unique label."""
    cdef int move = scorer.classes.moves[choice]
    if scorer.rivals == NULL:
        return False
    return (move == LEFT or move == RIGHT) and is_unique(scorer, scorer.classes.labels[choice])


cdef inline bint has_given_label(Scorer scorer, const Tree* given, int32_t word) noexcept nogil:
    return given != NULL and given.heads[word] != MISSING and 0 <= given.labels[word] < scorer.classes.n_labels


cdef inline int32_t find_rival(Scorer scorer, const State* s, const Tree* given, Arc arc, int32_t label) noexcept nogil:
    """Another dependent of the arc's head, built or given, whose label is a rival of this one; or MISSING.

    A word's given label counts in place of the one that a move gives it.
    """
    cdef const uint8_t* is_rival = scorer.rivals + label * scorer.classes.n_labels
    cdef int32_t child
    cdef int side
    if has_given_label(scorer, given, arc.dependent):
        return MISSING
    for side in range(2):
        child = s.nodes[arc.head].outermost[side]
        while child != MISSING:
            if is_rival[s.nodes[child].label] and child != arc.dependent and not has_given_label(scorer, given, child):
                return child
            child = s.nodes[child].sibling[1 - side]
    child = MISSING if given == NULL else given.first_child[arc.head]
    while child != MISSING and not (has_given_label(scorer, given, child) and is_rival[given.labels[child]]):
        child = given.next_child[child]
    return child


cdef inline bint clashes(Scorer scorer, const State* s, const Tree* given, Py_ssize_t choice) noexcept nogil:
    """Whether a class adds an arc that has a rival."""
    if not may_clash(scorer, choice):
        return False
    cdef Arc arc = scorer.system.arc(s, scorer.classes.moves[choice])
    return find_rival(scorer, s, given, arc, scorer.classes.labels[choice]) != MISSING


cdef inline Py_ssize_t best_without_clash(
    Scorer scorer, const State* s, const Tree* given, const Step* step, int legal, float* scratch
) noexcept nogil:
    """The place of the best legal class that does not clash, or `step.best` if all do."""
    cdef Py_ssize_t place = step.best
    cdef float* mask = scratch
    if not clashes(scorer, s, given, class_at(&step.choices, place)):
        return place
    memcpy(mask, scorer.classes.mask_of(&step.choices, legal), step.choices.width * sizeof(float))
    while True:
        mask[place] = -INFINITY
        place = scorer.best(step.scores, mask, step.choices.width)
        if mask[place] != 0:
            return step.best
        if not clashes(scorer, s, given, place):
            return place


cdef inline Relabelling next_best(
    Scorer scorer, const State* s, const Tree* given, int32_t word, const Attachment* attachment, float* p
) noexcept nogil:
    """The word's likeliest label among those without a rival. `p` is scratch memory."""
    cdef Relabelling found = Relabelling(word, s.nodes[word].label, INFINITY, 1)
    cdef Arc arc = Arc(s.nodes[word].head, word)
    cdef Py_ssize_t c
    if has_given_label(scorer, given, word):
        return found
    scorer.softmax(attachment.scores, &scorer.classes.masks[attachment.legal, 0], scorer.classes.width, p)
    cdef float present = p[scorer.classes.number[attachment.move, found.label]], highest = -INFINITY
    for c in range(scorer.classes.first[attachment.move], scorer.classes.first[attachment.move + 1]):
        if attachment.scores[c] > highest and find_rival(scorer, s, given, arc, scorer.classes.labels[c]) == MISSING:
            highest = attachment.scores[c]
            found = Relabelling(word, scorer.classes.labels[c], present - p[c], p[c] / present if present else 0)
    return found


cdef inline void settle_clashes(
    Scorer scorer, State* s, const Tree* given, const Attachment* attachments, float* scratch
) noexcept nogil:
    """Of each two rivals in a finished state, relabels the one that loses less. `attachments` is by word."""
    cdef Relabelling change, other
    cdef int32_t word, rival
    for word in range(1, s.n + 1):
        while s.nodes[word].head > 0 and is_unique(scorer, s.nodes[word].label):
            rival = find_rival(scorer, s, given, Arc(s.nodes[word].head, word), s.nodes[word].label)
            if rival == MISSING:
                break
            change = next_best(scorer, s, given, word, attachments + word, scratch)
            other = next_best(scorer, s, given, rival, attachments + rival, scratch)
            if other.loss < change.loss:
                change = other
            if change.label == s.nodes[change.word].label:
                break
            s.nodes[change.word].label = change.label
            s.nodes[change.word].confidence *= change.ratio
