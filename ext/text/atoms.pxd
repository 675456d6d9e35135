from libc.stdint cimport uint8_t, uint32_t


cdef class Characters:
    cdef object describe
    cdef uint32_t[::1] entries  # per code point, its class in the top byte and its folded form below; 0 until met


cdef inline uint8_t class_of(Characters characters, uint32_t code) noexcept nogil:
    return characters.entries[code] >> 24


cdef inline bint is_blank(uint8_t letter) noexcept nogil:
    return letter == c' ' or letter == c'L' or letter == c'P'
