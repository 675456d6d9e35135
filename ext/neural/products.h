/* Products of bytes, in three copies that give the same bits.
 *
 * Their sums are whole numbers, and so exact. The floats that follow are only ever multiplied, which leaves
 * a compiler nothing to fuse or to reorder.
 *
 * Inputs are unsigned, with 128 for zero. The plain copy reads a matrix as (width, depth) in 16 bits. The others read
 * it as (width / PANEL, depth / 4, PANEL, 4): one instruction multiplies a quad of inputs by four weights of each of
 * several columns. AVX2 sums a quad's first two products, and its last two, in 16 bits, and is much faster if it may
 * go on doing so for a whole RUN of inputs. So, of the eight weights that meet in such a sum, those of one sign must
 * add up to no more than 128. */
#ifndef RBMFEAT_NEURAL_PRODUCTS_H
#define RBMFEAT_NEURAL_PRODUCTS_H

#include <math.h>

#include "common/floats.h"
#include "neural/panels.h"
#include "common/x86.h"

/* Where rows of `width` scaled sums go: into `floats`, or if that is null, rounded and added to `shorts`. */
typedef struct {
    float *floats;
    int16_t *shorts;
} Sums;

INLINED int32_t saturated(int32_t x) { return x < INT16_MIN ? INT16_MIN : x > INT16_MAX ? INT16_MAX : x; }

/* Each copy has a tile: the sums of a few rows from `row`, for some columns from `column`. Here, 1 by 8. */
INLINED void tile_plain(Sums out, const uint8_t *x, const Panels *m, ptrdiff_t row, ptrdiff_t column) {
    const int16_t *w = (const int16_t *)m->weights + column * m->depth;
    int32_t sums[8] = {0};
    for (ptrdiff_t k = 0; k < m->depth; k++)
        for (ptrdiff_t j = 0; j < 8; j++) sums[j] += (int16_t)(x[row * m->depth + k] - 128) * w[j * m->depth + k];
    for (ptrdiff_t j = 0, at = row * m->width + column; j < 8; j++, at++) {
        float sum = (float)sums[j] * m->scales[column + j];
        if (out.floats) out.floats[at] = sum;
        else out.shorts[at] = (int16_t)saturated(out.shorts[at] + saturated((int32_t)lrintf(sum)));
    }
}

#ifdef X86_COPIES
#define EACH(i, n) for (int i = 0; i < n; i++)
/* Has a value computed at this point. Compilers otherwise put off additions until they run out of registers. */
#define NOW(value) __asm__ volatile("" : "+x"(value))

INLINED int32_t quad_at(const uint8_t *x) {
    int32_t quad;
    memcpy(&quad, x, sizeof quad);
    return quad;
}

/* 16 columns */
FOR_AVX2 INLINED
void tile_avx2(Sums out, const uint8_t *x, const Panels *m, ptrdiff_t row, ptrdiff_t column, int rows) {
    const __m256i *w = (const __m256i *)(m->weights + column / PANEL * PANEL * m->depth + column % PANEL * 4);
    __m256i sums[3][2], runs[3][2];
    EACH(r, rows) EACH(h, 2) sums[r][h] = _mm256_load_si256((const __m256i *)(m->offsets + column) + h);
    for (ptrdiff_t k = 0; k < m->depth; k += RUN, w += RUN) {
        EACH(q, 4) {
            __m256i weights[2] = {w[4 * q], w[4 * q + 1]};
            EACH(h, 2) NOW(weights[h]);
            EACH(r, rows) EACH(h, 2) {
                __m256i quad = _mm256_set1_epi32(quad_at(x + (row + r) * m->depth + k + 4 * q));
                __m256i pairs = _mm256_maddubs_epi16(quad, weights[h]);
                runs[r][h] = q ? _mm256_add_epi16(runs[r][h], pairs) : pairs;
                NOW(runs[r][h]);
            }
        }
        EACH(r, rows) EACH(h, 2)
            sums[r][h] = _mm256_add_epi32(sums[r][h], _mm256_madd_epi16(runs[r][h], _mm256_set1_epi16(1)));
    }
    EACH(r, rows) {
        ptrdiff_t at = (row + r) * m->width + column;
        __m256 scaled[2];
        EACH(h, 2) scaled[h] = _mm256_cvtepi32_ps(sums[r][h]) * _mm256_load_ps(m->scales + column + 8 * h);
        if (out.floats) {
            EACH(h, 2) _mm256_storeu_ps(out.floats + at + 8 * h, scaled[h]);
        } else {
            __m256i *to = (__m256i *)(out.shorts + at);
            __m256i packed = _mm256_packs_epi32(_mm256_cvtps_epi32(scaled[0]), _mm256_cvtps_epi32(scaled[1]));
            _mm256_storeu_si256(to, _mm256_adds_epi16(_mm256_loadu_si256(to), _mm256_permute4x64_epi64(packed, 0xD8)));
        }
    }
}

/* 32 columns. Were the sums declared as __m512i, GCC would copy each of them twice at every turn. */
FOR_VNNI INLINED
void tile_vnni(Sums out, const uint8_t *x, const Panels *m, ptrdiff_t row, ptrdiff_t column, int rows) {
    const __m512i *w = (const __m512i *)(m->weights + column * m->depth);
    __v16si sums[6][2];
    EACH(r, rows) EACH(h, 2) sums[r][h] = (__v16si)_mm512_load_si512(m->offsets + column + 16 * h);
    for (ptrdiff_t k = 0; k < m->depth; k += 4, w += 2)
        EACH(r, rows) EACH(h, 2) {
            __m512i quad = _mm512_set1_epi32(quad_at(x + (row + r) * m->depth + k));
            sums[r][h] = (__v16si)_mm512_dpbusd_epi32((__m512i)sums[r][h], quad, w[h]);
        }
    EACH(r, rows) EACH(h, 2) {
        ptrdiff_t at = (row + r) * m->width + column + 16 * h;
        __m512 scaled = _mm512_cvtepi32_ps((__m512i)sums[r][h]) * _mm512_load_ps(m->scales + column + 16 * h);
        if (out.floats) {
            _mm512_storeu_ps(out.floats + at, scaled);
        } else {
            __m256i *to = (__m256i *)(out.shorts + at), packed = _mm512_cvtsepi32_epi16(_mm512_cvtps_epi32(scaled));
            _mm256_storeu_si256(to, _mm256_adds_epi16(_mm256_loadu_si256(to), packed));
        }
    }
}

/* A panel stays in the nearest cache while all the rows pass by. */
FOR_AVX2 static void multiply_avx2(Sums out, const uint8_t *x, ptrdiff_t n_rows, Panels m) {
    for (ptrdiff_t column = 0; column < m.width; column += 16) {
        ptrdiff_t row = 0;
        for (; row + 3 <= n_rows; row += 3) tile_avx2(out, x, &m, row, column, 3);
        for (; row < n_rows; row++) tile_avx2(out, x, &m, row, column, 1);
    }
}

FOR_VNNI static void multiply_vnni(Sums out, const uint8_t *x, ptrdiff_t n_rows, Panels m) {
    for (ptrdiff_t column = 0; column < m.width; column += PANEL) {
        ptrdiff_t row = 0;
        for (; row + 6 <= n_rows; row += 6) tile_vnni(out, x, &m, row, column, 6);
        for (; row + 2 <= n_rows; row += 2) tile_vnni(out, x, &m, row, column, 2);
        if (row < n_rows) tile_vnni(out, x, &m, row, column, 1);
    }
}
#endif

/* x (n_rows, depth) @ m */
static inline void multiply_bytes(Sums out, const uint8_t *x, ptrdiff_t n_rows, Panels m) {
#ifdef X86_COPIES
    if (byte_loops_in_use == AVX512_LOOPS) return multiply_vnni(out, x, n_rows, m);
    if (byte_loops_in_use == AVX2_LOOPS) return multiply_avx2(out, x, n_rows, m);
#endif
    for (ptrdiff_t column = 0; column < m.width; column += 8)
        for (ptrdiff_t row = 0; row < n_rows; row++) tile_plain(out, x, &m, row, column);
}

VECTORISED(void, take_bytes, (uint8_t *__restrict out, const int8_t *x, ptrdiff_t n), (out, x, n)) {
    SHORT_LOOP for (ptrdiff_t j = 0; j < n; j++) out[j] = (uint8_t)(x[j] + 128);
}

/* Rounds x to inputs, the largest being 127 from zero. Returns that largest size. */
VECTORISED(float, take_floats, (uint8_t *__restrict out, const float *x, ptrdiff_t n), (out, x, n)) {
    union { float size; int32_t bits; } largest = {1e-30f};
    int32_t most = largest.bits;
    for (ptrdiff_t j = 0; j < n; j++) {
        int32_t bits;
        memcpy(&bits, x + j, sizeof bits);
        most = (bits & INT32_MAX) > most ? bits & INT32_MAX : most;
    }
    largest.bits = most;
    float factor = 254 / largest.size;
    for (ptrdiff_t j = 0; j < n; j++) {
        int32_t halves = (int32_t)clamped(x[j] * factor, 254);
        out[j] = (uint8_t)((256 + halves + (halves > 0)) >> 1);
    }
    return largest.size;
}

VECTORISED(void, scale_floats, (float *x, ptrdiff_t n, float factor), (x, n, factor)) {
    for (ptrdiff_t j = 0; j < n; j++) x[j] *= factor;
}

/* x + bias, rounded to the nearest 16-bit number. A float near 2^23 has no bits left for a fraction. */
VECTORISED(void, round_sums, (int16_t *__restrict out, const float *x, const float *bias, ptrdiff_t n),
           (out, x, bias, n)) {
    for (ptrdiff_t j = 0; j < n; j++) {
        float shifted = clamped(x[j] + bias[j], INT16_MAX) + 12582912.f;
        out[j] = (int16_t)((int32_t)shifted - 12582912);
    }
}

#endif
