"""Tabular treebanks as bytes: scanning them.

Scanning makes a *clean* copy of its input (tabs, every column present, one blank line after each sentence)
and a table `fields`, in which column c of word w is data[fields[w, c] : fields[w, c + 1] - 1].
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr, memcpy

import numpy as np


cdef extern from "text/bytes.h" nogil:
    Py_ssize_t count_byte(const char* text, Py_ssize_t size, char wanted)
    bint holds_bytes(const char* text, Py_ssize_t size, const char* wanted, Py_ssize_t n)
    void mark_separators(uint8_t* out, const char* text, Py_ssize_t size)
    Py_ssize_t next_separator(const uint8_t* marks, Py_ssize_t at)


cdef enum:
    MOST_COLUMNS = 256

MAX_COLUMNS = MOST_COLUMNS

cdef enum Fault:
    NONE, COLUMNS, BAD_ID, OUT_OF_ORDER, NO_WORDS, TOO_LONG

cdef enum:
    NOT_AN_ID = -1
    NOT_A_WORD = -2  # a multiword token's range, or an empty node


cdef struct Line:
    const char* start[MOST_COLUMNS + 1]
    const char* end[MOST_COLUMNS + 1]
    Py_ssize_t count  # of fields
    Py_ssize_t filled  # the same, less the empty fields at the end


class ScanError(Exception):
    """Its arguments are the kind of fault, the line, what was found and what was expected."""


cdef inline bint is_blank(char c) noexcept nogil:
    return c == b' ' or c == b'\t'


cdef inline bint is_digit(char c) noexcept nogil:
    return b'0' <= c <= b'9'


cdef void split_on_tabs(const char* at, const char* end, Line* line) noexcept nogil:
    cdef Py_ssize_t i, n = 0
    line.start[0] = at
    while at < end and n < MOST_COLUMNS:
        if at[0] == b'\t':
            line.end[n], line.start[n + 1] = at, at + 1
            n += 1
        at += 1
    line.end[n] = end
    line.count, line.filled = n + 1, 0
    for i in range(line.count):
        while line.start[i] < line.end[i] and line.start[i][0] == b' ':
            line.start[i] += 1
        while line.start[i] < line.end[i] and (line.end[i] - 1)[0] == b' ':
            line.end[i] -= 1
        if line.start[i] < line.end[i]:
            line.filled = i + 1


cdef void split_on_spaces(const char* at, const char* end, Line* line) noexcept nogil:
    line.count = 0
    while at < end and line.count <= MOST_COLUMNS:
        if is_blank(at[0]):
            at += 1
            continue
        line.start[line.count] = at
        while at < end and not is_blank(at[0]):
            at += 1
        line.end[line.count] = at
        line.count += 1
    line.filled = line.count


cdef inline Py_ssize_t read_number(const char* at, const char* end) noexcept nogil:
    """The number that the bytes spell, or -1."""
    cdef Py_ssize_t value = 0
    if not 0 < end - at < 10:
        return -1
    while at < end:
        if not is_digit(at[0]):
            return -1
        value = 10 * value + at[0] - 48
        at += 1
    return value


cdef Py_ssize_t read_id(const char* start, const char* end) noexcept nogil:
    cdef const char* at = start
    while at < end and is_digit(at[0]):
        at += 1
    if at == end:
        return read_number(start, end)
    if at > start and (at[0] == b'-' or at[0] == b'.') and read_number(at + 1, end) >= 0:
        return NOT_A_WORD
    return NOT_AN_ID


cdef struct Output:
    char* data
    int64_t* fields
    int64_t* lines
    int64_t* starts
    int64_t* bounds
    Py_ssize_t size, words, sentences


@cython.final
cdef class Scanner:
    """Scans one file, chunk after chunk. The first word's line fixes the separator and the column count."""

    cdef Py_ssize_t columns, max_words, found, expected
    cdef Py_ssize_t short_widths[2]
    cdef Py_ssize_t width
    cdef bint numbered, open_ended, spaces
    cdef readonly Py_ssize_t line  # the number of the first line that has not been consumed

    def __init__(self, columns, short_widths, numbered, open_ended, max_words):
        if not all(0 < width <= columns <= MOST_COLUMNS for width in short_widths):
            raise ValueError("bad column counts")
        self.columns, self.max_words = columns, max_words
        self.short_widths[0], self.short_widths[1] = sorted(short_widths, reverse=True)
        self.numbered, self.open_ended = numbered, open_ended
        self.line = 1

    def scan(self, bytes text not None, bint final):
        """Reads the complete sentences of `text`, whose lines all end in LF.

        Returns the bytes consumed, the clean data, `fields`, each word's line, and each sentence's
        first word and first byte (with one more entry for the end).
        """
        if text and not text.endswith(b"\n"):
            raise ValueError("the text must end with a line end")
        cdef const char* source = text
        cdef Py_ssize_t consumed = 0, line = 0, n, size = len(text)
        cdef uint8_t[::1] marks = np.zeros(size // 8 + 16, np.uint8)
        n = count_byte(source, size, b'\n') + 1
        cdef char[::1] data = np.empty(2 * size + n * (2 * self.columns + 2), np.int8)
        fields = np.empty((n, self.columns + 1), np.int64)
        lines, starts, bounds = np.zeros((3, n + 1), np.int64)
        cdef int64_t[:, ::1] field_view = fields
        cdef int64_t[::1] line_view = lines, start_view = starts, bound_view = bounds
        cdef Output out = Output(
            &data[0], &field_view[0, 0], &line_view[0], &start_view[0], &bound_view[0], 0, 0, 0
        )
        cdef Fault fault
        with nogil:
            mark_separators(&marks[0], source, size)
            fault = self.run(source, &marks[0], size, final, &out, &consumed, &line)
        if fault != NONE:
            kind = ("", "columns", "id", "order", "empty", "long")[fault]
            raise ScanError(kind, line, self.found, self.expected)
        words, ends = starts[out.sentences], out.sentences + 1
        clean = out.data[: out.size if final else bounds[out.sentences]]
        return consumed, clean, fields[:words], lines[:words], starts[:ends], bounds[:ends]

    cdef Fault run(
        self, const char* text, const uint8_t* marks, Py_ssize_t size, bint final, Output* out, Py_ssize_t* consumed,
        Py_ssize_t* line,
    ) noexcept nogil:
        cdef const char* at = text
        cdef const char* stop = text + size
        cdef const char* first
        cdef const char* end
        cdef Py_ssize_t length, rows = 0  # of this sentence
        cdef Fault fault
        line[0] = self.line
        while at < stop:
            length = self.add_clean_word(text, marks, at - text, line[0], out)
            if length:
                at, rows = at + length, rows + 1
                line[0] += 1
                continue
            end = <const char*>memchr(at, b'\n', stop - at)
            if end - at >= 3 and at[0] == <char>0xEF and at[1] == <char>0xBB and at[2] == <char>0xBF:
                at += 3  # joined files keep their byte order marks
            first = at
            while is_blank(first[0]):
                first += 1
            if first == end:
                if rows and not end_sentence(out):
                    line[0] -= 1
                    return NO_WORDS
                rows = 0
                if out.size == out.bounds[out.sentences]:  # else comments are waiting for their sentence
                    consumed[0], self.line = end + 1 - text, line[0] + 1
            elif self.numbered and first[0] == b'#':
                memcpy(out.data + out.size, first, end + 1 - first)
                out.size += end + 1 - first
            else:
                fault = self.add_row(first if self.numbered else at, end, rows == 0, line[0], out)
                if fault != NONE:
                    return fault
                rows += 1
            at = end + 1
            line[0] += 1
        if final:
            consumed[0] = size
            if rows and not end_sentence(out):
                line[0] -= 1
                return NO_WORDS
        return NONE

    cdef inline Py_ssize_t add_clean_word(
        self, const char* text, const uint8_t* marks, Py_ssize_t start, Py_ssize_t number, Output* out
    ) noexcept nogil:
        """The short way for the usual line: the next word's, with all its columns filled and no space in any.

        Returns the line's length, or 0 if it is any other line, which is then left alone.
        """
        cdef int64_t* fields = out.fields + out.words * (self.columns + 1)
        cdef Py_ssize_t c, end, at = start, shift = out.size - start, last = self.columns - 1
        cdef Py_ssize_t position = out.words - out.starts[out.sentences] + 1
        if self.width != self.columns or self.spaces or position > self.max_words or text[start] == <char>0xEF:
            return 0
        for c in range(self.columns):
            end = next_separator(marks, at)
            if end == at or text[end] != (<char>b'\n' if c == last else <char>b'\t'):
                return 0
            fields[c], at = at + shift, end + 1
        fields[self.columns] = at + shift
        if self.numbered and read_number(text + start, text + fields[1] - shift - 1) != position:
            return 0
        memcpy(out.data + out.size, text + start, at - start)
        out.size += at - start
        out.lines[out.words] = number
        out.words += 1
        return at - start

    cdef Fault add_row(
        self, const char* at, const char* end, bint opens_sentence, Py_ssize_t number, Output* out
    ) noexcept nogil:
        cdef Line line
        cdef Py_ssize_t word_id, position = out.words - out.starts[out.sentences] + 1
        if self.width == 0:
            self.spaces = memchr(at, b'\t', end - at) == NULL
        if self.spaces:
            split_on_spaces(at, end, &line)
        else:
            split_on_tabs(at, end, &line)
        if self.width == 0 or (self.open_ended and opens_sentence and self.width >= self.columns):
            self.width = self.width_of(&line, self.width == 0)
        if not line.filled <= self.width <= line.count:
            self.found, self.expected = line.count, self.width
            return COLUMNS
        word_id = read_id(line.start[0], line.end[0]) if self.numbered else position
        if word_id == NOT_AN_ID:
            return BAD_ID
        if word_id != NOT_A_WORD and word_id != position:
            self.found, self.expected = word_id, position
            return OUT_OF_ORDER
        if word_id > self.max_words:
            return TOO_LONG
        self.copy_row(&line, out)
        if word_id != NOT_A_WORD:
            out.lines[out.words] = number
            out.words += 1
        return NONE

    cdef Py_ssize_t width_of(self, const Line* line, bint may_be_short) noexcept nogil:
        """The column count of a file that starts with this line. Unparsed input may stop short."""
        cdef Py_ssize_t i
        if self.open_ended and self.columns < line.filled <= MOST_COLUMNS:
            return line.filled
        if may_be_short and line.count < self.columns:
            for i in range(2):
                if line.filled <= self.short_widths[i] <= line.count:
                    return self.short_widths[i]
        return self.columns

    cdef void copy_row(self, const Line* line, Output* out) noexcept nogil:
        cdef int64_t* fields = out.fields + out.words * (self.columns + 1)
        cdef Py_ssize_t c, length
        for c in range(max(self.columns, self.width)):
            if c < self.columns:
                fields[c] = out.size
            length = line.end[c] - line.start[c] if c < line.filled else 0
            if length:
                memcpy(out.data + out.size, line.start[c], length)
            else:
                out.data[out.size], length = b'_', 1
            out.data[out.size + length] = b'\t'
            out.size += length + 1
            if c < self.columns:
                fields[c + 1] = out.size
        out.data[out.size - 1] = b'\n'


cdef bint end_sentence(Output* out) noexcept nogil:
    """Closes the sentence; false if it has no word."""
    if out.words == out.starts[out.sentences]:
        return False
    out.data[out.size] = b'\n'
    out.size += 1
    out.sentences += 1
    out.starts[out.sentences], out.bounds[out.sentences] = out.words, out.size
    return True


def numbers(bytes data not None, const int64_t[:, ::1] fields not None, Py_ssize_t column):
    """A column as whole numbers, with -1 for anything else."""
    result = np.empty(fields.shape[0], np.int32)
    cdef int32_t[::1] values = result
    cdef const char* text = data
    cdef Py_ssize_t w
    with nogil:
        for w in range(fields.shape[0]):
            values[w] = read_number(text + fields[w, column], text + fields[w, column + 1] - 1)
    return result


def holds(bytes data not None, bytes wanted not None):
    """`wanted in data`, many times as fast where it is not."""
    return not wanted or holds_bytes(data, len(data), wanted, len(wanted))


def is_empty(bytes data not None, const int64_t[:, ::1] fields not None, Py_ssize_t column):
    """Whether a column holds nothing but "_"."""
    cdef const char* text = data
    cdef Py_ssize_t w
    for w in range(fields.shape[0]):
        if fields[w, column + 1] - fields[w, column] != 2 or text[fields[w, column]] != b'_':
            return False
    return True
