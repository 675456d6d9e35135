from libc.stdint cimport uint8_t, uint32_t


cdef class Characters:
    cdef object describe
    cdef uint32_t[::1] entries  # per code point, its class in the top byte and its folded form below; 0 until met


cdef inline uint8_t class_of(Characters characters, uint32_t code) noexcept nogil:
    return characters.entries[code] >> 24


cdef inline bint is_blank(uint8_t letter) noexcept nogil:
    return letter == c' ' or letter == c'L' or letter == c'P'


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
