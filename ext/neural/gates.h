/* An LSTM's gates in 16-bit fixed point, which is the same on every processor, and twice as wide as floats.
 * One is 2^15 in a gate, SUM_ONE in a gate's sum and in a cell, and STATE_ONE in a state.
 *
 * Compilers seldom find the instruction for `times`, so the few lines are written again in vector_gates.h. */
#include "common/x86.h"

enum { SUM_ONE = 512, STATE_ONE = 127, CELL_BOUND = 60 * SUM_ONE };

/* Up to |a| = 4, tanh |a| is within 0.002 of 1 - q^4, where q = 1 + P1 x + ... + P4 x^4 and x = |a| / 4.
 * One is 2^12 in these coefficients. */
enum { P1 = -4068, P2 = -7077, P3 = 16945, P4 = -9968, FURTHEST = 4 * SUM_ONE - 1 };

/* a b / 2^15, rounded */
INLINED int16_t times(int16_t a, int16_t b) { return (int16_t)((a * b + 16384) >> 15); }

INLINED int16_t fixed_tanh(int16_t a) {
    int16_t x = (int16_t)(16 * (abs(a) < FURTHEST ? abs(a) : FURTHEST));
    int16_t p = times(x, times(x, times(x, P4) + P3) + P2) + P1;
    int16_t q = INT16_MAX + 2 * times(x, 4 * p);
    q = times(q, q);
    return (int16_t)(((a > 0) - (a < 0)) * (INT16_MAX - times(q, q)));
}

INLINED int16_t fixed_gate(int16_t a) { return (fixed_tanh(a) >> 1) + 16384; }

#ifdef X86_COPIES
#define Vector __m256i
#define OP(name) _mm256_##name
#define COPY(name) name##_avx2
#define FOR_COPY FOR_AVX2
#define SIGNED_LIKE(x, a) _mm256_sign_epi16(x, a)
#define STORE_BYTES(out, x) \
    _mm_storeu_si128((__m128i *)(out), _mm_packs_epi16(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1)))
#include "neural/vector_gates.h"

#define Vector __m512i
#define OP(name) _mm512_##name
#define COPY(name) name##_avx512
#define FOR_COPY FOR_VNNI
#define SIGNED_LIKE(x, a) _mm512_maskz_mov_epi16( \
    _mm512_test_epi16_mask(a, a), _mm512_mask_sub_epi16(x, _mm512_movepi16_mask(a), _mm512_setzero_si512(), x))
#define STORE_BYTES(out, x) _mm256_storeu_si256((__m256i *)(out), _mm512_cvtepi16_epi8(x))
#include "neural/vector_gates.h"
#endif

/* One word. `sums` has `units` each for write, keep, show and candidate. */
INLINED void open_gates(int8_t *__restrict state, int16_t *__restrict cell, const int16_t *sums, ptrdiff_t units) {
    ptrdiff_t j = 0;
#ifdef X86_COPIES
    if (byte_loops_in_use == AVX512_LOOPS) j = open_gates_avx512(state, cell, sums, units);
    else if (byte_loops_in_use == AVX2_LOOPS) j = open_gates_avx2(state, cell, sums, units);
#endif
    for (; j < units; j++) {
        int16_t written = times(fixed_gate(sums[j]), fixed_tanh(sums[3 * units + j]));
        int16_t sum = times(fixed_gate(sums[units + j]), cell[j]) + times(written, SUM_ONE);
        cell[j] = sum < -CELL_BOUND ? -CELL_BOUND : sum > CELL_BOUND ? CELL_BOUND : sum;
        state[j] = (int8_t)times(times(fixed_gate(sums[2 * units + j]), fixed_tanh(cell[j])), STATE_ONE);
    }
}
