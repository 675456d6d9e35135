"""Numbers distinct strings, such as those of a treebank column, in order of first appearance."""

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memmove, memset

from rbmfeat.ext.common.cpu cimport PREFETCH, eight_bytes
from rbmfeat.ext.common.random cimport scramble

import numpy as np


cdef extern from "Python.h":
    bint PyUnicode_Check(object string)
    Py_ssize_t PyUnicode_GetLength(object string) except -1
    bint PyUnicode_IS_ASCII(object string)
    const uint8_t* PyUnicode_1BYTE_DATA(object string)


cdef enum:
    RUN = 32  # strings are looked up so many at a time, so that their waits for memory overlap


cdef inline uint64_t hash_bytes(const uint8_t* text, Py_ssize_t length, const uint8_t* limit) noexcept nogil:
    """A one-to-one function of strings of under eight bytes and of one length, a hash of longer ones."""
    cdef uint64_t code = 0, last = 0
    cdef Py_ssize_t i
    while length >= 8:
        code = (code ^ code >> 32 ^ eight_bytes(text)) * 0x9E3779B97F4A7C15ULL + 1
        text += 8
        length -= 8
    if text + 8 <= limit:
        last = eight_bytes(text) & ((1ULL << (8 * length)) - 1)
    else:
        for i in range(length):
            last |= <uint64_t>text[i] << (8 * i)
    return scramble(code ^ last)


cdef void* resized(void* memory, Py_ssize_t size) except NULL nogil:
    memory = PyMem_RawRealloc(memory, size)
    if memory == NULL:
        with gil:
            raise MemoryError
    return memory


cdef inline char* put_character(char* out, uint32_t code) noexcept nogil:
    """Writes UTF-8, and returns where it ends."""
    cdef int i, more
    if code < 0x80:
        out[0] = code
        return out + 1
    more = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    out[0] = (0xFF80 >> more) | (code >> 6 * more)
    for i in range(more):
        out[more - i] = 0x80 | (code >> 6 * i & 0x3F)
    return out + more + 1


cdef struct Symbol:
    uint64_t code
    int64_t start, length  # in the texts


cdef struct Query:
    const uint8_t* text
    Py_ssize_t length
    uint64_t code


cdef inline Query query(const uint8_t* text, Py_ssize_t length, const uint8_t* limit) noexcept nogil:
    """`limit` is the end of what may be read."""
    return Query(text, length, hash_bytes(text, length, limit))


cdef inline Query affix_query(string, Py_ssize_t affix, list owner) except *:
    """The UTF-8 of the first `affix` characters, of the last `-affix`, or of all for 0."""
    if not PyUnicode_Check(string):
        raise TypeError("a symbol must be a string")
    cdef Py_ssize_t size = PyUnicode_GetLength(string), length = min(abs(affix), size) if affix else size
    cdef Py_ssize_t first = size - length if affix < 0 else 0
    cdef const uint8_t* text
    if PyUnicode_IS_ASCII(string):
        text = PyUnicode_1BYTE_DATA(string)
        return query(text + first, length, text + size + 1)
    cdef bytes encoded = str.encode(string[first : first + length], "utf-8", "surrogatepass")
    owner.append(encoded)
    text = encoded
    return query(text, len(encoded), text + len(encoded) + 1)


@cython.final
cdef class SymbolTable:
    """Gives each string a number, and only grows. Threads may share one for `find_symbols` alone."""

    cdef int32_t* slots  # open addressing: a symbol's number, or -1; four for each symbol that there is room for
    cdef Symbol* symbols
    cdef uint8_t* texts
    cdef Py_ssize_t count, capacity, text_size, text_capacity

    def __cinit__(self, strings=()):
        cdef Query asked
        cdef list owner = []
        self.reserve(0, 1)
        for string in strings:
            asked = affix_query(string, 0, owner)
            self.make_room(asked.length)
            self.add(asked)

    @staticmethod
    def of_text(bytes text not None):
        """The table of the strings in some UTF-8, which has a NUL after each."""
        cdef SymbolTable table = SymbolTable()
        cdef const uint8_t* start = text
        cdef const uint8_t* limit = start + len(text)
        cdef const uint8_t* end
        cdef Py_ssize_t n = 0
        cdef Query run[RUN]
        cdef int32_t numbers[RUN]
        table.reserve(len(text), text.count(0))
        with nogil:
            while start < limit:
                end = <const uint8_t*>memchr(start, 0, limit - start)
                if end == NULL:
                    break
                run[n], start, n = query(start, end - start, limit), end + 1, n + 1
                if n == RUN:
                    table.add_run(run, n, numbers)
                    n = 0
            table.add_run(run, n, numbers)
        return table

    def __dealloc__(self):
        PyMem_RawFree(self.slots)
        PyMem_RawFree(self.symbols)
        PyMem_RawFree(self.texts)

    def __len__(self):
        return self.count

    def number(self, bytes data not None, const int64_t[:, ::1] fields not None, Py_ssize_t column):
        """The number of each word's string in `column`, adding the new ones."""
        result = np.empty(fields.shape[0], np.int32)
        cdef int32_t[::1] numbers = result
        cdef const uint8_t* text = data
        cdef const uint8_t* limit = text + len(data)
        cdef Py_ssize_t w, start
        cdef Query run[RUN]
        with nogil:
            for w in range(fields.shape[0]):
                PREFETCH(&fields[min(w + 2 * RUN, fields.shape[0] - 1), column])
                PREFETCH(text + fields[min(w + RUN, fields.shape[0] - 1), column])
                start = fields[w, column]
                run[w % RUN] = query(text + start, fields[w, column + 1] - 1 - start, limit)
                if w % RUN == RUN - 1 or w == fields.shape[0] - 1:
                    self.add_run(run, w % RUN + 1, &numbers[w - w % RUN])
        return result

    def number_spans(
        self, const uint32_t[::1] codes not None, const int64_t[:] starts not None, const int64_t[:] ends not None
    ):
        """The same for the pieces codes[starts[w] : ends[w]] of a text of code points."""
        result = np.empty(starts.shape[0], np.int32)
        cdef int32_t[::1] numbers = result
        cdef uint8_t* piece
        cdef uint8_t* end
        cdef Py_ssize_t w, at, short
        cdef int32_t of_short[129]  # the numbers of the ASCII characters, and of the empty string; or -1
        memset(of_short, -1, sizeof(of_short))
        with nogil:
            for w in range(starts.shape[0]):
                if not (w < ends.shape[0] and 0 <= starts[w] <= ends[w] <= codes.shape[0]):
                    raise ValueError("a span is out of range")
                short = 128 if starts[w] == ends[w] else -1
                if ends[w] - starts[w] == 1 and codes[starts[w]] < 128:
                    short = codes[starts[w]]
                if short >= 0 and of_short[short] >= 0:
                    numbers[w] = of_short[short]
                    continue
                self.make_room(4 * (ends[w] - starts[w]) + 8)
                piece = end = self.texts + self.text_size  # where a new symbol would go
                for at in range(starts[w], ends[w]):
                    end = <uint8_t*>put_character(<char*>end, codes[at])
                numbers[w] = self.add(query(piece, end - piece, end + 8))
                if short >= 0:
                    of_short[short] = numbers[w]
        return result

    cdef int find(self, list strings, Py_ssize_t affix, int32_t* out, Py_ssize_t stride, int32_t first_number,
                  int32_t absent) except -1:
        """One column of `find_symbols`."""
        cdef Py_ssize_t i, n, first = 0, count = len(strings)
        cdef int32_t number
        cdef Query run[RUN]
        cdef list owner = []
        while first < min(count, len(strings)):
            n = min(min(count, len(strings)) - first, RUN)
            for i in range(n):
                run[i] = affix_query(strings[first + i], affix, owner)
            self.prefetch(run, n)
            for i in range(n):
                number = self.slots[self.slot_of(run[i])]
                out[(first + i) * stride] = absent if number < 0 else first_number + number
            first += n
        return 0

    def strings(self):
        cdef Py_ssize_t i
        return [
            (<char*>self.texts + self.symbols[i].start)[: self.symbols[i].length].decode() for i in range(self.count)
        ]

    cdef inline int add_run(self, const Query* run, Py_ssize_t n, int32_t* numbers) except -1 nogil:
        cdef Py_ssize_t i
        self.prefetch(run, n)
        for i in range(n):
            self.make_room(run[i].length)
            numbers[i] = self.add(run[i])
        return 0

    cdef inline void prefetch(self, const Query* run, Py_ssize_t n) noexcept nogil:
        cdef uint64_t mask = 4 * self.capacity - 1
        cdef Py_ssize_t i
        for i in range(n):
            PREFETCH(self.symbols + max(self.slots[run[i].code & mask], 0))

    cdef inline Py_ssize_t slot_of(self, Query asked) noexcept nogil:
        """Where the string is, or else the free slot where it would go."""
        cdef uint64_t mask = 4 * self.capacity - 1, slot = asked.code & mask
        cdef const Symbol* known
        while self.slots[slot] >= 0:
            known = self.symbols + self.slots[slot]
            if known.code == asked.code and known.length == asked.length:
                if asked.length < 8 or memcmp(self.texts + known.start, asked.text, asked.length) == 0:
                    break
            slot = (slot + 1) & mask
        return slot

    cdef inline int32_t add(self, Query asked) noexcept nogil:
        """The string's number. There must be room for it, in case it is new."""
        cdef Py_ssize_t slot = self.slot_of(asked)
        if self.slots[slot] < 0:
            memmove(self.texts + self.text_size, asked.text, asked.length)
            self.slots[slot], self.symbols[self.count] = self.count, Symbol(asked.code, self.text_size, asked.length)
            self.text_size += asked.length
            self.count += 1
        return self.slots[slot]

    cdef inline int make_room(self, Py_ssize_t length) except -1 nogil:
        if self.count == self.capacity or self.text_size + length >= self.text_capacity:
            self.reserve(length, 1)
        return 0

    cdef int reserve(self, Py_ssize_t length, Py_ssize_t more) except -1 nogil:
        """Makes room for some more symbols, which have this length in all."""
        cdef Py_ssize_t i, slot, capacity = 64, text_capacity = 2 * self.text_size + length + 512
        if self.text_size + length >= self.text_capacity:
            self.texts = <uint8_t*>resized(self.texts, text_capacity)
            self.text_capacity = text_capacity
        if self.count + more <= self.capacity:
            return 0
        while capacity < self.count + more:
            capacity *= 2
        self.symbols = <Symbol*>resized(self.symbols, capacity * sizeof(Symbol))
        self.slots = <int32_t*>resized(self.slots, 4 * capacity * sizeof(int32_t))
        self.capacity = capacity
        memset(self.slots, -1, 4 * capacity * sizeof(int32_t))
        for i in range(self.count):
            slot = self.symbols[i].code & (4 * capacity - 1)
            while self.slots[slot] >= 0:
                slot = (slot + 1) & (4 * capacity - 1)
            self.slots[slot] = i
        return 0


def find_symbols(int32_t[:, ::1] out not None, list queries not None, int32_t first_number, int32_t absent):
    """For each query (column, table, strings, affix), writes the strings' numbers down that column of `out`.

    They are counted from `first_number`, and a string that the table lacks gets `absent`. Unless `affix` is 0,
    only a string's first `affix` characters are looked up, or its last `-affix`.
    """
    cdef SymbolTable table
    cdef list strings
    cdef Py_ssize_t column, affix
    for column, table, strings, affix in queries:
        if table is None or strings is None or len(strings) != out.shape[0] or not 0 <= column < out.shape[1]:
            raise ValueError("a query does not fit the array")
        table.find(strings, affix, &out[0, column], out.shape[1], first_number, absent)


cdef struct Entry:
    int64_t key
    int32_t number  # plus one, or 0 in a free slot
    int32_t uses


@cython.final
cdef class KeyCounter:
    """Numbers 64-bit keys in order of first appearance, and counts their uses. It starts with `keys` and `uses`."""

    cdef Entry* entries  # open addressing
    cdef Py_ssize_t count, size

    def __cinit__(self, const int64_t[::1] keys=None, const int32_t[::1] uses=None):
        cdef Py_ssize_t i, n = 0 if keys is None else keys.shape[0]
        if n and (uses is None or uses.shape[0] != n):
            raise ValueError("each key needs a count")
        self.reserve(n)
        for i in range(n):
            self.entry(keys[i]).uses = uses[i]

    def __dealloc__(self):
        PyMem_RawFree(self.entries)

    def __len__(self):
        return self.count

    def number(self, const int64_t[::1] keys not None):
        """Each key's number, and the places of those that are new."""
        cdef Py_ssize_t i, n = keys.shape[0], before = self.count
        result, places = np.empty(n, np.int32), np.empty(n, np.int64)
        cdef int32_t[::1] numbers = result
        cdef int64_t[::1] new = places
        cdef Entry* entry
        for i in range(n):
            if 3 * self.count >= 2 * self.size:
                self.reserve(self.count + 1)
            PREFETCH(self.entries + self.home(keys[min(i + 16, n - 1)]))
            new[self.count - before] = i
            entry = self.entry(keys[i])
            entry.uses += entry.uses < INT32_MAX
            numbers[i] = entry.number - 1
        return result, places[: self.count - before]

    def counted(self):
        """The keys and their uses, by number."""
        result = np.empty(self.count, np.int64), np.empty(self.count, np.int32)
        cdef int64_t[::1] keys = result[0]
        cdef int32_t[::1] uses = result[1]
        cdef Entry entry
        for entry in self.entries[: self.size]:
            if entry.number:
                keys[entry.number - 1], uses[entry.number - 1] = entry.key, entry.uses
        return result

    cdef inline Py_ssize_t home(self, int64_t key) noexcept:
        return scramble(key) & (self.size - 1)

    cdef inline Entry* slot(self, int64_t key) noexcept:
        """Where the key is, or else the free slot where it would go."""
        cdef Py_ssize_t at = self.home(key)
        while self.entries[at].key != key and self.entries[at].number:
            at = (at + 1) & (self.size - 1)
        return self.entries + at

    cdef inline Entry* entry(self, int64_t key) noexcept:
        """The key's own. There must be room for it, in case it is new."""
        cdef Entry* entry = self.slot(key)
        if not entry.number:
            self.count += 1
            entry.key, entry.number = key, self.count
        return entry

    cdef int reserve(self, Py_ssize_t count) except -1:
        """Makes room for so many keys."""
        cdef Entry* old = self.entries
        cdef Py_ssize_t i, old_size = self.size, size = 64
        while 3 * count >= 2 * size:
            size *= 2
        self.entries = <Entry*>memset(resized(NULL, size * sizeof(Entry)), 0, size * sizeof(Entry))
        self.size = size
        for i in range(old_size):
            if old[i].number:
                self.slot(old[i].key)[0] = old[i]
        PyMem_RawFree(old)
        return 0


def distinct(const int64_t[::1] keys not None):
    """The number of each key among the distinct ones, and those, in order of first appearance."""
    cdef Py_ssize_t w, slot, count = 0, n = keys.shape[0]
    cdef uint64_t largest = 0
    for w in range(n):
        largest = max(largest, <uint64_t>keys[w])
    cdef Py_ssize_t most = largest + 1 if largest < <uint64_t>n else n
    cdef int bits = int(2 * most + 1).bit_length()
    result, found = np.empty(n, np.int32), np.empty(most, np.int64)
    cdef int32_t[::1] numbers = result, slots = np.zeros(<Py_ssize_t>1 << bits, np.int32)  # a number + 1, or 0
    cdef int64_t[::1] known = found
    cdef uint64_t factor = 0x9E3779B97F4A7C15ULL
    if largest >> bits == 0:
        factor = 1ULL << (64 - bits)  # each key is its own slot, and none collide
    with nogil:
        for w in range(n):
            slot = (<uint64_t>keys[w] * factor) >> (64 - bits)
            while slots[slot] and known[slots[slot] - 1] != keys[w]:
                slot = (slot + 1) & (slots.shape[0] - 1)
            if not slots[slot]:
                known[count] = keys[w]
                count += 1
                slots[slot] = count
            numbers[w] = slots[slot] - 1
    return result, found[:count]
