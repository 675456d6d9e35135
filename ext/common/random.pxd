"""SplitMix64 (Steele, Lea and Flood 2014). The caller owns the state, so a seed fixes the stream."""

from libc.stdint cimport uint64_t


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    return scramble(state[0])


cdef inline float random_unit(uint64_t* state) noexcept nogil:
    """Uniform in [0, 1)."""
    return <float>(<int>(random_bits(state) >> 40)) * <float>(1.0 / 16777216.0)


cdef inline Py_ssize_t random_below(uint64_t* state, Py_ssize_t bound) noexcept nogil:
    """Uniform in [0, bound), for a bound under 2^32."""
    return <Py_ssize_t>(((random_bits(state) >> 32) * <uint64_t>bound) >> 32)
