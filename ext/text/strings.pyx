"""Loops over lists of strings, which every stage runs for each distinct word of a batch."""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

import numpy as np


def hashes(list strings not None):
    """A key for each string: Python's hash, and its length.

    The hash alone is of the bytes in memory, which are the same for `IP` and `偉`.
    """
    result = np.empty(len(strings), np.int64)
    cdef int64_t[::1] out = result
    cdef Py_ssize_t i
    for i, string in enumerate(strings):
        out[i] = hash(string) ^ len(string)
    return result


def picked(list strings not None, const int64_t[::1] places not None):
    """The string at each place."""
    cdef Py_ssize_t i
    for i in range(places.shape[0]):
        if not -len(strings) <= places[i] < len(strings):
            raise IndexError("no string has that number")
    return [strings[places[i] + len(strings) if places[i] < 0 else places[i]] for i in range(places.shape[0])]


def numbered(list strings not None):
    """The number of each string among the distinct ones, and those, in order of first appearance."""
    result = np.empty(len(strings), np.int32)
    cdef int32_t[::1] out = result
    cdef dict numbers = {}
    cdef Py_ssize_t i
    for i, string in enumerate(strings):
        out[i] = numbers.setdefault(string, len(numbers))
    return result, list(numbers)


OTHER_CASE, SMALL_WORD, CAPITALS = range(3)


def letter_cases(list strings not None):
    """For each string: SMALL_WORD if it starts with a small letter, CAPITALS if `isupper`, or OTHER_CASE."""
    result = np.zeros(len(strings), np.uint8)
    cdef uint8_t[::1] out = result
    cdef uint8_t small_word = SMALL_WORD, capitals = CAPITALS
    cdef Py_ssize_t i
    cdef str string
    cdef Py_UCS4 first
    for i, string in enumerate(strings):
        first = string[0] if len(string) else " "
        if first.islower() and first.isalpha():
            out[i] = small_word
        elif string.isupper():
            out[i] = capitals
    return result


cdef inline Py_UCS4 sign_of(Py_UCS4 character) noexcept:
    if character.isupper():
        return "X"
    if character.isalpha():
        return "x"
    if character.isdigit():
        return "d"
    return character


def shapes(list strings not None):
    """X for a capital, x for another letter, d for a digit, and any other character itself; at most two in a row."""
    cdef uint32_t[::1] shape = np.empty(64, np.uint32)
    cdef Py_ssize_t n
    cdef Py_UCS4 character
    cdef uint32_t sign
    cdef str string
    cdef list result = []
    for string in strings:
        if len(string) > shape.shape[0]:
            shape = np.empty(2 * len(string), np.uint32)
        n = 0
        for character in string:
            sign = <uint32_t>sign_of(character)
            if n < 2 or sign != shape[n - 1] or sign != shape[n - 2] or character == "\n":
                shape[n] = sign
                n += 1
        result.append(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, &shape[0], n))
    return result
