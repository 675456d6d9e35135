"""Hash tables that number features by their 64-bit keys: one that grows, and a faster one that cannot."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t

import numpy as np


@cython.final
cdef class KeyIndex:
    """Many threads may look keys up, as long as none adds."""

    def __cinit__(self, keys=(), counts=0):
        self.key_of, self.count_of = np.array(keys, np.uint64), np.full(len(keys), counts, np.int32)
        self.size = len(keys)
        self.reserve(self.size)

    def __len__(self):
        return self.size

    @property
    def keys(self):
        return np.array(self.key_of[: self.size])

    @property
    def counts(self):
        """How often each key was added."""
        return np.array(self.count_of[: self.size])

    def find(self, uint64_t key):
        return find_key(self.buckets, key)

    cdef int add(self, uint64_t key) except -1 nogil:
        cdef int32_t number = find_key(self.buckets, key)
        if number < 0:
            if self.size == self.key_of.shape[0]:
                with gil:
                    self.reserve(max(2 * self.size, 1536))
            number = self.size
            self.size += 1
            self.key_of[number] = key
            self.place(key, number)
        self.count_of[number] += 1
        return 0

    cdef void place(self, uint64_t key, int32_t number) noexcept nogil:
        cdef Py_ssize_t i = 0, at = key & self.buckets.mask
        while self.buckets.at[at].numbers[3]:
            at = (at + 1) & self.buckets.mask
        while self.buckets.at[at].numbers[i]:
            i += 1
        self.buckets.at[at].checks[i], self.buckets.at[at].numbers[i] = <uint32_t>(key >> 20), number + 1

    cdef reserve(self, Py_ssize_t capacity):
        cdef Py_ssize_t i, count = 1
        while 3 * count < 2 * capacity:  # at most one and a half keys a bucket: few buckets overflow
            count *= 2
        self.key_of = np.concatenate([self.key_of, np.zeros(capacity - self.size, np.uint64)])
        self.count_of = np.concatenate([self.count_of, np.zeros(capacity - self.size, np.int32)])
        cdef uint8_t[::1] memory = np.zeros((count + 2) * sizeof(Bucket), np.uint8)
        self.memory = memory
        self.buckets = Buckets(<Bucket*>((<uintptr_t>&memory[0] + 63) & ~<uintptr_t>63), count - 1)
        with nogil:
            for i in range(self.size):
                prefetch_key(self.buckets, self.key_of[min(i + 16, self.size - 1)])
                self.place(self.key_of[i], i)


cdef uint64_t FREE = 0xFFFFFF
cdef Py_ssize_t HUGE_PAGE = 1 << 21


cdef on_huge_pages(Py_ssize_t count):
    """An empty array of 64-bit numbers. Unless it is small it starts on a huge page, so that random reads are quicker.

    NumPy asks for such pages only for arrays of two or more.
    """
    if 8 * count < HUGE_PAGE // 8:
        return np.empty(count, np.uint64)
    memory = np.empty(count + 2 * HUGE_PAGE // 8, np.uint64)
    first = -memory.ctypes.data % HUGE_PAGE // 8
    return memory[first : first + count]


@cython.final
cdef class FixedIndex:
    """A perfect hash (Pibiri and Trani 2021) of distinct keys: a lookup reads one slot, and never branches."""

    def __cinit__(self, keys):
        cdef const uint64_t[::1] key_of = np.append(np.asarray(keys, np.uint64), np.uint64(0))
        size = len(keys)
        if size >= FREE:
            raise ValueError("too many keys")
        slot_bits, n_groups = (size + size // 3 + 1).bit_length(), 1 << (size // 4).bit_length()
        cdef uint16_t[::1] pilots = np.zeros(n_groups, np.uint16)
        cdef uint64_t[::1] entries = on_huge_pages(1 << slot_bits)
        entries[:] = FREE
        self.pilots, self.entries = pilots, entries
        self.slots = Slots(&pilots[0], &entries[0], n_groups - 1, size, 64 - slot_bits)
        groups = (np.asarray(key_of)[:size] >> np.uint64(24)).astype(np.int64) & (n_groups - 1)
        # The keys of each group together, and the largest groups first, while most slots are free.
        ranks = (255 - np.minimum(np.bincount(groups, minlength=n_groups), 255))[groups] << 24 | groups
        cdef const int64_t[::1] order = np.append(np.sort(ranks << 24 | np.arange(size)), -1)
        cdef Py_ssize_t first = 0, end
        with nogil:
            while first < order.shape[0] - 1:
                end = first + 1
                while order[end] >> 24 == order[first] >> 24:
                    end += 1
                while not place_group(self.slots, &key_of[0], &order[first], end - first):
                    pilots[order[first] >> 24 & FREE] += 1
                    if pilots[order[first] >> 24 & FREE] == 0:
                        raise ValueError("the keys are not distinct hashes")
                first = end

    def __len__(self):
        return self.slots.size

    def find(self, uint64_t key):
        number = number_in(slot_of(self.slots, key), key)
        return number if number < self.slots.size else -1


cdef bint place_group(Slots table, const uint64_t* keys, const int64_t* members, Py_ssize_t n) noexcept nogil:
    """Places all the keys that the low 24 bits of `members` number, or none."""
    cdef Py_ssize_t i, placed
    cdef uint64_t* slot
    for placed in range(n):
        slot = <uint64_t*>slot_of(table, keys[members[placed] & FREE])
        if slot[0] != FREE:
            for i in range(placed):
                (<uint64_t*>slot_of(table, keys[members[i] & FREE]))[0] = FREE
            return False
        slot[0] = keys[members[placed] & FREE] << 24 | members[placed] & FREE
    return True
