"""Writes the tokens of raw text as CoNLL-U, and multiword tokens as ranges over their words."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, strlen

from rbmfeat.ext.text.atoms cimport Characters, class_of, is_blank, put_character

import numpy as np

cdef const char* BLANKS = b"\t_\t_\t_\t_\t_\t_\t_\t"  # from the end of FORM to the start of MISC


cdef inline char* put_bytes(char* out, const char* source, int64_t size) noexcept nogil:
    memcpy(out, source, size)
    return out + size


cdef inline char* put(char* out, const char* text) noexcept nogil:
    return put_bytes(out, text, strlen(text))


cdef inline char* put_number(char* out, int64_t number) noexcept nogil:
    cdef int64_t i, digits = 1, rest = number
    while rest >= 10:
        digits, rest = digits + 1, rest // 10
    for i in range(digits):
        out[digits - 1 - i] = c'0' + number % 10
        number //= 10
    return out + digits


@cython.final
cdef class Writer:
    cdef Characters characters
    cdef const uint32_t* codes
    cdef char* out
    cdef char* misc  # where the MISC column that is being written starts

    cdef bint put_form(self, int64_t at, int64_t end) noexcept nogil:
        """White space inside a token becomes one space, unless it is a no-break space. True if that changed it."""
        cdef int64_t start
        cdef uint32_t code
        cdef bint changed = False
        while at < end:
            code, start = self.codes[at], at
            at += 1
            if is_blank(class_of(self.characters, code)):
                while at < end and is_blank(class_of(self.characters, self.codes[at])):
                    at += 1
                if at > start + 1 or code not in (0x20, 0xA0, 0x2007, 0x2009, 0x202F):
                    code, changed = 0x20, True
            self.out = put_character(self.out, code)
        return changed

    cdef inline void put_name(self, const char* name) noexcept nogil:
        if self.out > self.misc:
            self.out = put(self.out, b"|")
        self.out = put(self.out, name)

    cdef void put_escaped(self, const char* name, int64_t start, int64_t end) noexcept nogil:
        cdef const char* special = b" \t\r\n|\\"
        cdef const char* escapes = b"strnp\\"
        cdef const char* digits = b"0123456789ABCDEF"
        cdef int64_t at, i
        cdef uint32_t code
        self.put_name(name)
        for at in range(start, end):
            code, i = self.codes[at], 0
            while i < 6 and code != <uint32_t>special[i]:
                i += 1
            if i < 6:
                self.out[0], self.out[1] = c'\\', escapes[i]
                self.out += 2
            elif class_of(self.characters, code) in b" LPi":
                self.out = put(self.out, b"\\u")
                for i in range(4):
                    self.out[i] = digits[code >> (12 - 4 * i) & 15]
                self.out += 4
            else:
                self.out = put_character(self.out, code)

    cdef void put_token(self, int64_t before, int64_t start, int64_t end, int64_t after) noexcept nogil:
        """All but the ID and the offsets. White space reaches back to `before`, and on to `after`."""
        cdef bint changed = self.put_form(start, end)
        self.out = self.misc = put_bytes(self.out, BLANKS, 15)
        if after == end:
            self.put_name(b"SpaceAfter=No")
        elif after > end + 1 or self.codes[end] != 0x20:
            self.put_escaped(b"SpacesAfter=", end, after)
        if before < start:
            self.put_escaped(b"SpacesBefore=", before, start)
        if changed:
            self.put_escaped(b"SpacesInToken=", start, end)


def write_tokens(
    Characters characters not None,
    const uint32_t[::1] codes not None,
    const int64_t[::1] starts not None,
    const int64_t[::1] ends not None,
    const int64_t[::1] sentences not None,
    const uint8_t[::1] new_paragraphs not None,
    int64_t first_number,
    const int64_t[:, ::1] offsets,
):
    """CoNLL-U, in which sentence s holds the tokens sentences[s] : sentences[s + 1].

    Token t is codes[starts[t] : ends[t]], and all that lies outside tokens is white space.
    `offsets`, unless None, has two rows: the numbers of each token's TokenRange.
    """
    cdef int64_t s, t, n = starts.shape[0], size = codes.shape[0]
    cdef char[::1] data = np.empty(16 * size + 160 * n + 64 * sentences.shape[0], np.int8)
    cdef Writer writer = Writer()
    writer.characters, writer.codes, writer.out = characters, &codes[0], &data[0]
    with nogil:
        for s in range(sentences.shape[0] - 1):
            if new_paragraphs[s]:
                writer.out = put(writer.out, b"# newpar\n")
            writer.out = put(put_number(put(writer.out, b"# sent_id = "), first_number + s), b"\n# text =")
            for t in range(sentences[s], sentences[s + 1]):
                if t == sentences[s] or starts[t] > ends[t - 1]:
                    writer.out = put(writer.out, b" ")
                writer.put_form(starts[t], ends[t])
            writer.out = put(writer.out, b"\n")
            for t in range(sentences[s], sentences[s + 1]):
                writer.out = put(put_number(writer.out, t - sentences[s] + 1), b"\t")
                writer.put_token(starts[t] if t else 0, starts[t], ends[t], starts[t + 1] if t + 1 < n else size)
                if offsets is not None:
                    writer.put_name(b"TokenRange=")
                    writer.out = put_number(put(put_number(writer.out, offsets[0, t]), b":"), offsets[1, t])
                if writer.out == writer.misc:
                    writer.out = put(writer.out, b"_")
                writer.out = put(writer.out, b"\n")
            writer.out = put(writer.out, b"\n")
    return (&data[0])[: writer.out - &data[0]]


def split_tokens(
    bytes data not None,
    const int64_t[:, ::1] fields not None,
    const int64_t[::1] starts not None,
    const int32_t[::1] choices not None,
    const int64_t[::1] splits not None,
    bytes words not None,
    const int64_t[::1] offsets not None,
):
    """CoNLL-U like `data`, in which token t is a range over the words splits[k] : splits[k + 1], if it has any.

    There k is choices[t], and word w is words[offsets[w] : offsets[w + 1]].
    """
    cdef int64_t s, t, w, first, end, number, read = 0, size = len(data) + 1
    for t in range(choices.shape[0]):
        first, end = splits[choices[t]], splits[choices[t] + 1]
        size += 24 + 32 * (end - first) + offsets[end] - offsets[first]
    cdef char[::1] result = np.empty(size, np.int8)
    cdef char* out = &result[0]
    cdef const char* source = data
    cdef const char* text = words
    size = len(data)
    with nogil:
        for s in range(starts.shape[0] - 1):
            number = 1
            for t in range(starts[s], starts[s + 1]):
                first, end = splits[choices[t]], splits[choices[t] + 1]
                if first < end or number != t - starts[s] + 1:
                    out = put_number(put_bytes(out, source + read, fields[t, 0] - read), number)
                    read = fields[t, 1] - 1
                if first < end:
                    out = put_number(put(out, b"-"), number + end - first - 1)
                    out = put_bytes(out, source + read, fields[t, fields.shape[1] - 1] - read)
                    read = fields[t, fields.shape[1] - 1]
                for w in range(first, end):
                    out = put(put_number(out, number + w - first), b"\t")
                    out = put(put(put_bytes(out, text + offsets[w], offsets[w + 1] - offsets[w]), BLANKS), b"_\n")
                number += max(end - first, 1)
        out = put_bytes(out, source + read, size - read)
    return (&result[0])[: out - &result[0]]
