/* A matrix of bytes, laid out for the products of products.h. */
#ifndef RBMFEAT_NEURAL_PANELS_H
#define RBMFEAT_NEURAL_PANELS_H

#include <stddef.h>
#include <stdint.h>

enum { PANEL = 32, RUN = 16 };

typedef struct {
    const int8_t *weights;
    const int32_t *offsets; /* -128 times each column's sum */
    const float *scales;
    ptrdiff_t depth, width; /* multiples of RUN and of PANEL */
} Panels;

#endif
