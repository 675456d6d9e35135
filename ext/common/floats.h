/* Functions of one float, written so that a loop over them is vectorised. */
#ifndef RBMFEAT_FLOATS_H
#define RBMFEAT_FLOATS_H

#include "common/cpu.h"

/* x brought within +-bound, NaN included. Comparing bits lets the compiler vectorise it. */
INLINED float clamped(float x, float bound) {
    int32_t bits, most;
    memcpy(&bits, &x, sizeof bits), memcpy(&most, &bound, sizeof most);
    int32_t size = bits & INT32_MAX;
    bits = (bits & INT32_MIN) | (size < most ? size : most);
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* exp(x) for |x| <= 40 */
INLINED float small_exp(float x) {
    int32_t biased = (int32_t)(x * 1.44269504f + 127.5f), bits = biased << 23;
    float f = x - (float)(biased - 127) * 0.69314718f, power;
    memcpy(&power, &bits, sizeof power);
    return power * (1 + f * (1 + f * (1 / 2.f + f * (1 / 6.f + f * (1 / 24.f + f * (1 / 120.f + f * (1 / 720.f)))))));
}

/* log(x) for a positive normal x */
INLINED float positive_log(float x) {
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t power = (bits - 0x3F3504F3) >> 23; /* which leaves x between sqrt(1/2) and sqrt(2) */
    bits -= power * (1 << 23);
    memcpy(&x, &bits, sizeof x);
    float r = (x - 1) / (x + 1), s = r * r;
    return (float)power * 0.69314718f + r * (2 + s * (2 / 3.f + s * (2 / 5.f + s * (2 / 7.f))));
}

#endif
