/* The word RBM's element-wise loops, written so that the compiler vectorises them. */
#include <math.h>

#include "common/cpu.h"

/* x <- sign * (sigmoid(x) - 1/2), with exp(-x) as the 32nd power of a Taylor series. */
VECTORISED(void, centred_sigmoid, (float *x, ptrdiff_t n, float sign), (x, n, sign)) {
    for (ptrdiff_t i = 0; i < n; i++) {
        float y = (fabsf(x[i] - 16) - fabsf(x[i] + 16)) / 64; /* -x / 32, clamped without a branch */
        float e = 1 + y * (1 + y * (1 / 2.f + y * (1 / 6.f + y * (1 / 24.f + y * (1 / 120.f)))));
        e *= e, e *= e, e *= e, e *= e, e *= e;
        x[i] = sign * (1 / (1 + e) - 0.5f);
    }
}

/* Draws states of +-1/2 from centred probabilities. Hashing a counter keeps the lanes independent. */
VECTORISED(void, draw_states,
           (float *__restrict states, const float *centred, ptrdiff_t n, uint32_t key),
           (states, centred, n, key)) {
    for (ptrdiff_t i = 0; i < n; i++, key += 0x9E3779B9u) {
        uint32_t bits = (key ^ (key >> 16)) * 0x85EBCA6Bu;
        bits = (bits ^ (bits >> 13)) * 0xC2B2AE35u;
        states[i] = copysignf(0.5f, centred[i] - (float)(int32_t)(bits ^ (bits >> 16)) * 0x1p-32f);
    }
}

/* One Metropolis-Hastings step of n chains, all offered the same word. */
VECTORISED(void, offer,
           (int32_t *__restrict words, float *__restrict scores, ptrdiff_t n, int32_t word, float bias,
            const float *products, const float *log_uniform),
           (words, scores, n, word, bias, products, log_uniform)) {
    for (ptrdiff_t i = 0; i < n; i++) {
        union { float value; int32_t bits; } offered = {products[i] + bias}, held = {scores[i]};
        int32_t accept = -(log_uniform[i] < offered.value - held.value);
        held.bits ^= accept & (held.bits ^ offered.bits); /* a mask, because ?: would become a slow masked store */
        scores[i] = held.value;
        words[i] ^= accept & (words[i] ^ word);
    }
}

VECTORISED(float, dot, (const float *x, const float *y, ptrdiff_t n), (x, y, n)) {
    float lanes[8] = {0}, rest = 0;
    for (; n >= 8; n -= 8, x += 8, y += 8)
        for (ptrdiff_t lane = 0; lane < 8; lane++) lanes[lane] += x[lane] * y[lane];
    for (ptrdiff_t i = 0; i < n; i++) rest += x[i] * y[i];
    return ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5])) + ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7])) + rest;
}

VECTORISED(void, add_scaled, (float *__restrict y, const float *x, ptrdiff_t n, float scale), (y, x, n, scale)) {
    for (ptrdiff_t i = 0; i < n; i++) y[i] += scale * x[i];
}
