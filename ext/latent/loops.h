/* The element-wise loops of the generative parsers. Every `width` is a multiple of 16. */
#ifndef RBMFEAT_LATENT_LOOPS_H
#define RBMFEAT_LATENT_LOOPS_H

#include <math.h>

#include "common/floats.h"

/* on = sigmoid(z) and off = sigmoid(-z). The padding, whose `live` is 0, stays off. */
VECTORISED(void, sigmoids,
           (float *__restrict on, float *__restrict off, const float *z, const float *live, ptrdiff_t width),
           (on, off, z, live, width)) {
    for (ptrdiff_t j = 0; j < width; j++) {
        float odds = live[j] * small_exp(clamped(z[j], 20));
        off[j] = 1 / (1 + odds);
        on[j] = odds * off[j];
    }
}

VECTORISED(void, exponentiate, (float *__restrict out, const float *weights, ptrdiff_t n), (out, weights, n)) {
    for (ptrdiff_t j = 0; j < n; j++) out[j] = small_exp(clamped(weights[j], 6));
}

/* out[k] = sum over j of log(off[j] + on[j] * exps[k, j]): minus the free energy of option k, but for a constant.
 * A factor lies within e^+-6, so a lane can hold the product of 14 of them. `lanes` has room for 8 n. */
VECTORISED(void, free_energies,
           (float *__restrict out, const float *exps, ptrdiff_t n, ptrdiff_t width, const float *on, const float *off,
            float *__restrict lanes),
           (out, exps, n, width, on, off, lanes)) {
    memset(out, 0, n * sizeof(float));
    for (ptrdiff_t from = 0; from < width; from += 112) {
        ptrdiff_t to = from + 112 < width ? from + 112 : width;
        for (ptrdiff_t k = 0; k < n; k++) {
            const float *row = exps + k * width;
            float products[16];
            for (ptrdiff_t j = 0; j < 16; j++) products[j] = 1;
            for (ptrdiff_t at = from; at < to; at += 16)
                UNROLL_AT_MOST(2) for (ptrdiff_t j = 0; j < 16; j++) products[j] *= off[at + j] + on[at + j] * row[at + j];
            UNROLL_AT_MOST(1) for (ptrdiff_t j = 0; j < 8; j++) lanes[8 * k + j] = products[j] * products[j + 8];
        }
        for (ptrdiff_t i = 0; i < 8 * n; i++) lanes[i] = positive_log(lanes[i]);
        for (ptrdiff_t k = 0; k < n; k++) {
            const float *logs = lanes + 8 * k;
            out[k] += ((logs[0] + logs[1]) + (logs[2] + logs[3])) + ((logs[4] + logs[5]) + (logs[6] + logs[7]));
        }
    }
}

/* Adds errors[k] * sigmoid(z + W[k]) to row k of `gradient`, and to `sum`. */
VECTORISED(void, add_posteriors,
           (float *__restrict gradient, float *__restrict sum, const float *exps, const float *errors, ptrdiff_t n,
            ptrdiff_t width, const float *on, const float *off),
           (gradient, sum, exps, errors, n, width, on, off)) {
    for (ptrdiff_t k = 0; k < n; k++, exps += width, gradient += width) {
        float error = errors[k];
        if (error == 0) continue;
        for (ptrdiff_t j = 0; j < width; j++) {
            float part = on[j] * exps[j], x = error * part / (off[j] + part);
            gradient[j] += x, sum[j] += x;
        }
    }
}

#endif
