# A recurrent layer reads several sentences in step, one in each lane, so that a step is one matrix product.
# When a sentence ends, the next one takes over its lane.

from libc.stdint cimport int64_t


cdef enum:
    N_LANES = 24

cdef struct Lane:
    Py_ssize_t word
    Py_ssize_t left  # words of its sentence that are still to come
    Py_ssize_t slot  # where the caller keeps what the lane carries from word to word
    bint fresh  # whether the word is the first to be read of its sentence

cdef struct Lanes:
    Lane at[N_LANES]
    Py_ssize_t count  # of those in use
    Py_ssize_t step  # 1 or -1
    const int64_t* waiting  # the start of the next sentence
    const int64_t* end


cdef inline int start_lanes(
    Lanes* lanes, const int64_t[::1] starts, Py_ssize_t n_words, bint backwards
) except -1 nogil:
    """`starts` has each sentence's first word, and then the number of words."""
    cdef Py_ssize_t i, last = starts.shape[0] - 1
    if last < 0 or starts[0] != 0 or starts[last] != n_words:
        raise ValueError("the sentences' starts must go from 0 to the number of words")
    for i in range(last):
        if starts[i] > starts[i + 1]:
            raise ValueError("the sentences' starts must be in order")
    lanes.count, lanes.step = N_LANES, -1 if backwards else 1
    lanes.waiting, lanes.end = &starts[0], &starts[last]
    for i in range(N_LANES):
        lanes.at[i] = Lane(0, 0, i, False)
    return 0


cdef inline bint advance(Lanes* lanes) noexcept nogil:
    """Moves each lane to its next word, and closes those that have none. False when all words are read."""
    cdef Py_ssize_t i = 0
    cdef Lane* lane
    while i < lanes.count:
        lane = &lanes.at[i]
        lane.fresh = lane.left == 0
        while lane.left == 0 and lanes.waiting < lanes.end:
            lane.word = lanes.waiting[0] - 1 if lanes.step > 0 else lanes.waiting[1]
            lane.left = lanes.waiting[1] - lanes.waiting[0]
            lanes.waiting += 1
        if lane.left == 0:
            lanes.count -= 1
            lane[0] = lanes.at[lanes.count]
        else:
            lane.word += lanes.step
            lane.left -= 1
            i += 1
    return lanes.count > 0
