"""Finds the lines of a treebank that are not words, and the places of tokens in their sentences' texts."""

from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memchr, memcmp

import numpy as np


cdef extern from "Python.h":
    bint Py_UNICODE_ISSPACE(Py_UCS4 character) nogil


cdef inline Py_ssize_t find(const char* text, char wanted, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """The first place of a byte in text[start : end], or else `end`."""
    cdef const char* found = <const char*>memchr(text + start, wanted, end - start)
    return found - text if found else end


cdef Py_ssize_t list_lines(
    const char* text, Py_ssize_t size, const int64_t[:, ::1] fields, int64_t[:, ::1] lines
) noexcept nogil:
    """Fills in as many lines as there is room for, and counts them all."""
    cdef Py_ssize_t w, end, limit, at = 0, count = 0
    for w in range(fields.shape[0] + 1):
        limit = min(fields[w, 0], size) if w < fields.shape[0] else size
        while at < limit:
            end = find(text, b'\n', at, limit)
            if end > at and count < lines.shape[0]:
                lines[count, 0], lines[count, 1] = at, find(text, b'=', at, end)
                lines[count, 2], lines[count, 3] = end, w
            count += end > at
            at = end + 1
        if w < fields.shape[0]:
            at = max(fields[w, fields.shape[1] - 1], 0)
    return count


def other_lines(bytes data not None, const int64_t[:, ::1] fields not None):
    """A row for each line that is neither a word's nor blank.

    It holds the line's start, its first = or else its end, its end, and the number of the next word.
    """
    if fields.shape[1] == 0:
        raise ValueError("there are no columns")
    cdef const char* text = data
    cdef Py_ssize_t size = len(data), count = fields.shape[0] // 4
    cdef int64_t[:, ::1] lines
    while True:
        result = np.empty((count, 4), np.int64)
        lines = result
        with nogil:
            count = list_lines(text, size, fields, lines)
        if count <= lines.shape[0]:
            return result[:count]


cdef inline bint stands_at(
    const uint32_t* form, Py_ssize_t length, const uint32_t* place, const uint32_t* end
) noexcept nogil:
    return length <= end - place and memcmp(form, place, length * sizeof(uint32_t)) == 0


def align(
    const uint32_t[::1] codes not None,
    const int64_t[:, ::1] forms not None,
    const int64_t[:, ::1] texts not None,
    const int64_t[::1] starts not None,
):
    """Where each token starts in its sentence's text, or -1 from where the two disagree.

    Rows of `forms` and `texts` are a start and an end in `codes`. Sentence s has the tokens
    starts[s] : starts[s + 1], and only white space may stand between them.
    """
    for spans in (np.asarray(forms), np.asarray(texts)):
        if spans.shape[1] != 2 or spans.min(initial=0) < 0 or spans.max(initial=0) > codes.shape[0]:
            raise ValueError("a span is out of range")
        if np.any(spans[:, 0] > spans[:, 1]):
            raise ValueError("a span is out of order")
    if starts.shape[0] != texts.shape[0] + 1 or np.any(np.diff(starts, prepend=0, append=forms.shape[0]) < 0):
        raise ValueError("the sentences are out of order")
    result = np.full(forms.shape[0], -1, np.int64)
    cdef int64_t[::1] found = result
    cdef const uint32_t* first
    cdef const uint32_t* place
    cdef const uint32_t* end
    cdef const uint32_t* form
    cdef Py_ssize_t s, t, length
    with nogil:
        for s in range(texts.shape[0]):
            first = place = &codes[texts[s, 0]]
            end = &codes[texts[s, 1]]
            for t in range(starts[s], starts[s + 1]):
                form, length = &codes[forms[t, 0]], forms[t, 1] - forms[t, 0]
                if not stands_at(form, length, place, end):
                    while place < end and (Py_UNICODE_ISSPACE(place[0]) or place[0] == 0x200B):
                        place += 1
                    if not stands_at(form, length, place, end):
                        break
                found[t] = place - first
                place += length
    return result
