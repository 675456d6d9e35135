/* The lines of gates.h in vector instructions. That file includes this one once for each width of vector,
 * after defining the macros that are undefined at the end. */
#define ALL OP(set1_epi16)
#define PLUS OP(add_epi16)
#define TIMES OP(mulhrs_epi16)

FOR_COPY INLINED Vector COPY(at)(const int16_t *address) {
    Vector values;
    memcpy(&values, address, sizeof values);
    return values;
}

FOR_COPY INLINED Vector COPY(tanh)(const int16_t *address) {
    Vector a = COPY(at)(address), x = OP(slli_epi16)(OP(min_epu16)(OP(abs_epi16)(a), ALL(FURTHEST)), 4);
    Vector p = PLUS(TIMES(x, PLUS(TIMES(x, PLUS(TIMES(x, ALL(P4)), ALL(P3))), ALL(P2))), ALL(P1));
    Vector q = PLUS(ALL(INT16_MAX), OP(slli_epi16)(TIMES(x, OP(slli_epi16)(p, 2)), 1));
    q = TIMES(q, q);
    Vector size = OP(sub_epi16)(ALL(INT16_MAX), TIMES(q, q));
    return SIGNED_LIKE(size, a);
}

FOR_COPY INLINED Vector COPY(gate)(const int16_t *address) {
    return PLUS(OP(srai_epi16)(COPY(tanh)(address), 1), ALL(16384));
}

/* Takes whole vectors of units, and returns how many units that is. */
FOR_COPY static ptrdiff_t COPY(open_gates)(int8_t *state, int16_t *cell, const int16_t *sums, ptrdiff_t units) {
    ptrdiff_t j, size = sizeof(Vector) / sizeof(int16_t);
    for (j = 0; j + size <= units; j += size) {
        Vector written = TIMES(COPY(gate)(sums + j), COPY(tanh)(sums + 3 * units + j));
        Vector sum = PLUS(TIMES(COPY(gate)(sums + units + j), COPY(at)(cell + j)), TIMES(written, ALL(SUM_ONE)));
        sum = OP(max_epi16)(OP(min_epi16)(sum, ALL(CELL_BOUND)), ALL(-CELL_BOUND));
        memcpy(cell + j, &sum, sizeof sum);
    }
    for (j = 0; j + size <= units; j += size) {
        Vector shown = TIMES(TIMES(COPY(gate)(sums + 2 * units + j), COPY(tanh)(cell + j)), ALL(STATE_ONE));
        STORE_BYTES(state + j, shown);
    }
    return j;
}

#undef Vector
#undef OP
#undef COPY
#undef FOR_COPY
#undef SIGNED_LIKE
#undef STORE_BYTES
