/* An LSTM's gates in 16-bit fixed point, which is the same on every processor, and twice as wide as floats.
 * One is 2^15 in a gate, SUM_ONE in a gate's sum and in a cell, and STATE_ONE in a state.
 *
 * Compilers seldom find the instruction for `times`, so the few lines are written again for AVX2. */
#include "neural/x86.h"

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
#define ALL _mm256_set1_epi16
#define PLUS _mm256_add_epi16
#define TIMES _mm256_mulhrs_epi16
#define AT(address) _mm256_loadu_si256((const __m256i *)(address))

FOR_AVX2 INLINED __m256i tanh_avx2(__m256i a) {
    __m256i x = _mm256_slli_epi16(_mm256_min_epu16(_mm256_abs_epi16(a), ALL(FURTHEST)), 4);
    __m256i p = PLUS(TIMES(x, PLUS(TIMES(x, PLUS(TIMES(x, ALL(P4)), ALL(P3))), ALL(P2))), ALL(P1));
    __m256i q = PLUS(ALL(INT16_MAX), _mm256_slli_epi16(TIMES(x, _mm256_slli_epi16(p, 2)), 1));
    q = TIMES(q, q);
    return _mm256_sign_epi16(_mm256_sub_epi16(ALL(INT16_MAX), TIMES(q, q)), a);
}

FOR_AVX2 INLINED __m256i gate_avx2(__m256i a) { return PLUS(_mm256_srai_epi16(tanh_avx2(a), 1), ALL(16384)); }

/* Takes units 16 at a time, and returns how many it took. */
FOR_AVX2 static ptrdiff_t open_gates_avx2(int8_t *state, int16_t *cell, const int16_t *sums, ptrdiff_t units) {
    ptrdiff_t j;
    for (j = 0; j + 16 <= units; j += 16) {
        __m256i written = TIMES(gate_avx2(AT(sums + j)), tanh_avx2(AT(sums + 3 * units + j)));
        __m256i sum = PLUS(TIMES(gate_avx2(AT(sums + units + j)), AT(cell + j)), TIMES(written, ALL(SUM_ONE)));
        sum = _mm256_max_epi16(_mm256_min_epi16(sum, ALL(CELL_BOUND)), ALL(-CELL_BOUND));
        _mm256_storeu_si256((__m256i *)(cell + j), sum);
    }
    for (j = 0; j + 16 <= units; j += 16) {
        __m256i shown = TIMES(TIMES(gate_avx2(AT(sums + 2 * units + j)), tanh_avx2(AT(cell + j))), ALL(STATE_ONE));
        __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(shown), _mm256_extracti128_si256(shown, 1));
        _mm_storeu_si128((__m128i *)(state + j), bytes);
    }
    return j;
}
#endif

/* One word. `sums` has `units` each for write, keep, show and candidate. */
INLINED void open_gates(int8_t *__restrict state, int16_t *__restrict cell, const int16_t *sums, ptrdiff_t units) {
    ptrdiff_t j = 0;
#ifdef X86_COPIES
    if (loops_in_use != PLAIN_LOOPS) j = open_gates_avx2(state, cell, sums, units);
#endif
    for (; j < units; j++) {
        int16_t written = times(fixed_gate(sums[j]), fixed_tanh(sums[3 * units + j]));
        int16_t sum = times(fixed_gate(sums[units + j]), cell[j]) + times(written, SUM_ONE);
        cell[j] = sum < -CELL_BOUND ? -CELL_BOUND : sum > CELL_BOUND ? CELL_BOUND : sum;
        state[j] = (int8_t)times(times(fixed_gate(sums[2 * units + j]), fixed_tanh(cell[j])), STATE_ONE);
    }
}
