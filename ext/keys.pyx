"""A hash table that numbers features by their 64-bit keys."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t, uintptr_t

import numpy as np


@cython.final
cdef class KeyIndex:
    """Many threads may look keys up, as long as none adds."""

    def __cinit__(self, keys=()):
        self.key_of, self.count_of = np.array(keys, np.uint64), np.zeros(len(keys), np.int32)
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
