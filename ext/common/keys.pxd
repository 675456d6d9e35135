from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t

from rbmfeat.ext.common.cpu cimport PREFETCH


cdef struct Bucket:
    uint32_t checks[4]  # bits 20 to 51 of a key; its lowest bits chose the bucket
    int32_t numbers[4]  # the key's number plus one, or 0 in a free place


cdef struct Buckets:
    Bucket* at
    uint64_t mask


cdef inline void prefetch_key(Buckets table, uint64_t key) noexcept nogil:
    PREFETCH(table.at + (key & table.mask))


cdef inline int32_t find_key(Buckets table, uint64_t key) noexcept nogil:
    """A key's number, or -1. Whether a feature is known is unpredictable, so nothing branches on it."""
    cdef uint32_t check = <uint32_t>(key >> 20)
    cdef const Bucket* bucket
    cdef int32_t found
    cdef Py_ssize_t i
    while True:
        bucket, found = table.at + (key & table.mask), 0
        for i in range(4):
            found = max(found, bucket.numbers[i] & -<int32_t>(bucket.checks[i] == check))
        if (found != 0) | (bucket.numbers[3] == 0):
            return found - 1
        key += 1


cdef class KeyIndex:
    cdef Buckets buckets
    cdef object memory
    cdef uint64_t[::1] key_of
    cdef int32_t[::1] count_of
    cdef Py_ssize_t size

    cdef int add(self, uint64_t key) except -1 nogil
    cdef void place(self, uint64_t key, int32_t number) noexcept nogil
    cdef reserve(self, Py_ssize_t capacity)


cdef extern from "common/slots.h" nogil:
    ctypedef struct Slots:
        const uint16_t* pilots
        const uint64_t* entries
        uint64_t group_mask, size
        int shift

    const uint64_t* slot_of(Slots table, uint64_t key)
    uint64_t number_in(const uint64_t* slot, uint64_t key)


cdef class FixedIndex:
    cdef Slots slots
    cdef object pilots, entries


cdef on_huge_pages(Py_ssize_t count)
