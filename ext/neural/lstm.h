/* The loops of an LSTM in floats. A word's gates are `units` each of write, keep, show and candidate. */
#include "common/floats.h"

enum { PANEL = 16 };

/* One panel's columns of the product, for a number of rows that is known when it is compiled. */
#define MULTIPLY_ROWS(ROWS)                                                                      \
    for (; i + ROWS <= n_rows; i += ROWS) {                                                      \
        float sums[ROWS][PANEL] = {{0}};                                                         \
        for (ptrdiff_t k = 0; k < depth; k++)                                                    \
            for (ptrdiff_t r = 0; r < ROWS; r++)                                                 \
                UNROLL_AT_MOST(2)                                                                \
                for (ptrdiff_t j = 0; j < PANEL; j++) sums[r][j] += rows[i + r][k] * panels[k * PANEL + j]; \
        for (ptrdiff_t r = 0; r < ROWS; r++) memcpy(out + (i + r) * width + at, sums[r], sizeof sums[r]); \
    }

/* out[i] = rows[i] @ matrix, which is stored as panels: (width / PANEL, depth, PANEL).
 * BLAS would make these panels again at every step, which for so few rows takes as long as the product. */
VECTORISED(void, multiply_panels,
           (float *__restrict out, const float *const *rows, ptrdiff_t n_rows, const float *panels, ptrdiff_t depth,
            ptrdiff_t width),
           (out, rows, n_rows, panels, depth, width)) {
    for (ptrdiff_t at = 0; at < width; at += PANEL, panels += depth * PANEL) {
        ptrdiff_t i = 0;
        MULTIPLY_ROWS(6) MULTIPLY_ROWS(4) MULTIPLY_ROWS(2) MULTIPLY_ROWS(1)
    }
}

/* (1 + tanh(a)) / 2 */
INLINED float gate(float a) { return 1 / (1 + small_exp(clamped(-2 * a, 20))); }

/* One word. `gates` comes with the sums from the input, and leaves with the gates' values. */
VECTORISED(void, step_forward,
           (float *__restrict gates, float *__restrict cell, float *__restrict state, const float *from_state,
            const float *bias, const float *cell_before, ptrdiff_t units),
           (gates, cell, state, from_state, bias, cell_before, units)) {
    for (ptrdiff_t j = 0; j < 4 * units; j++) gates[j] = gate(gates[j] + from_state[j] + bias[j]);
    for (ptrdiff_t j = 3 * units; j < 4 * units; j++) gates[j] = 2 * gates[j] - 1;
    const float *write = gates, *keep = write + units, *show = keep + units, *candidate = show + units;
    for (ptrdiff_t j = 0; j < units; j++) {
        cell[j] = keep[j] * cell_before[j] + write[j] * candidate[j];
        state[j] = show[j] * (2 * gate(cell[j]) - 1);
    }
}

/* One word's gradient at its gates' sums. `d_state` and `d_cell` come with what the next word sends to this one;
 * `d_cell` leaves with what this one sends to the word before. */
VECTORISED(void, step_back,
           (float *__restrict d_gates, float *__restrict d_state, float *__restrict d_cell, const float *d_result,
            const float *gates, const float *cell, const float *cell_before, ptrdiff_t units),
           (d_gates, d_state, d_cell, d_result, gates, cell, cell_before, units)) {
    const float *write = gates, *keep = write + units, *show = keep + units, *candidate = show + units;
    for (ptrdiff_t j = 0; j < units; j++) {
        float squashed = 2 * gate(cell[j]) - 1;
        d_state[j] += d_result[j];
        d_cell[j] += d_state[j] * show[j] * (1 - squashed * squashed);
        d_gates[2 * units + j] = d_state[j] * squashed * 2 * show[j] * (1 - show[j]);
    }
    for (ptrdiff_t j = 0; j < units; j++) d_gates[j] = d_cell[j] * candidate[j] * 2 * write[j] * (1 - write[j]);
    for (ptrdiff_t j = 0; j < units; j++) d_gates[units + j] = d_cell[j] * cell_before[j] * 2 * keep[j] * (1 - keep[j]);
    for (ptrdiff_t j = 0; j < units; j++) {
        d_gates[3 * units + j] = d_cell[j] * write[j] * (1 - candidate[j] * candidate[j]);
        d_cell[j] *= keep[j];
    }
}
