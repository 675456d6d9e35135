/* Products of bytes, whose sums are whole numbers, and so exact.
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

/* Where rows of `width` scaled sums go: into `floats`, or if that is null, rounded and added to `shorts`. */
typedef struct {
    float *floats;
    int16_t *shorts;
} Sums;

INLINED int32_t saturated(int32_t x) { return x < INT16_MIN ? INT16_MIN : x > INT16_MAX ? INT16_MAX : x; }

/* The sums of one row, for 8 columns from `column`. */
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

static void multiply_plain(Sums out, const uint8_t *x, ptrdiff_t n_rows, Panels m) {
    for (ptrdiff_t column = 0; column < m.width; column += 8)
        for (ptrdiff_t row = 0; row < n_rows; row++) tile_plain(out, x, &m, row, column);
}

#define VECTOR_LOOPS "neural/vector_products.h"
#include "common/copies.h"

/* x (n_rows, depth) @ m */
INLINED void multiply_bytes(Sums out, const uint8_t *x, ptrdiff_t n_rows, Panels m) {
    IN_USE(multiply)(out, x, n_rows, m);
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

/* factor x + bias, rounded to the nearest 16-bit number. A float near 2^23 has no bits left for a fraction. */
VECTORISED(void, round_sums, (int16_t *__restrict out, const float *x, float factor, const float *bias, ptrdiff_t n),
           (out, x, factor, bias, n)) {
    for (ptrdiff_t j = 0; j < n; j++) {
        float shifted = clamped(x[j] * factor + bias[j], INT16_MAX) + 12582912.f;
        out[j] = (int16_t)((int32_t)shifted - 12582912);
    }
}

#endif
