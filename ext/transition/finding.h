/* Finds the rows of a batch of states' sparse features, and asks memory for them.
 *
 * As in hashing.h, every array has BATCH places for each atom or template. Whether a feature has a row is
 * unpredictable, so nothing branches on it.
 */
#ifndef RBMFEAT_FINDING_H
#define RBMFEAT_FINDING_H

#include "common/slots.h"
#include "transition/hashing.h"

/* For a template that has few enough values: each one's row, in an array with an axis for each of its atoms. */
typedef struct {
    const uint32_t *numbers;
    uint32_t size;
    int32_t template, arity;
    int32_t parts[MOST_PARTS];
    uint32_t strides[MOST_PARTS];
} Listing;

typedef struct {
    const Listing *listings;
    const int32_t *hashed; /* the other templates */
    ptrdiff_t n_listed, n_hashed;
    Slots index;
} Finder;

/* The address of each state's row number in a listing. The loop is not unrolled, so that it is vectorised. */
INLINED void place_in(const uint32_t **__restrict places, const Listing *listing, int arity, const uint64_t *values,
                      int n) {
    uint64_t last = listing->size - 1;
    SHORT_LOOP UNROLL_AT_MOST(1) for (ptrdiff_t state = 0; state < n; state++) {
        uint64_t place = values[(ptrdiff_t)listing->parts[0] * BATCH + state];
        for (int i = 1; i < arity; i++)
            place += values[(ptrdiff_t)listing->parts[i] * BATCH + state] * listing->strides[i];
        places[state] = listing->numbers + (place < last ? place : last);
    }
}

/* Each loop over the states asks memory for what a later one reads. */
INLINED void find_numbers_of(uint32_t *__restrict numbers, const void **__restrict places, Finder finder,
                             const uint64_t *values, const uint64_t *keys, int n) {
    const Listing *end = finder.listings + finder.n_listed;
    for (const Listing *listing = finder.listings; listing < end; listing++) {
        const uint32_t **own = (const uint32_t **)places + (ptrdiff_t)listing->template * BATCH;
        if (listing->arity == 1) place_in(own, listing, 1, values, n);
        else if (listing->arity == 2) place_in(own, listing, 2, values, n);
        else if (listing->arity == 3) place_in(own, listing, 3, values, n);
        else place_in(own, listing, listing->arity, values, n);
    }
    for (const Listing *listing = finder.listings; listing < end; listing++)
        for (ptrdiff_t state = 0; state < n; state++) PREFETCH(places[(ptrdiff_t)listing->template * BATCH + state]);
    for (ptrdiff_t h = 0; h < finder.n_hashed; h++)
        for (ptrdiff_t state = 0, at = (ptrdiff_t)finder.hashed[h] * BATCH; state < n; state++)
            PREFETCH(places[at + state] = slot_of(finder.index, keys[at + state]));
    for (const Listing *listing = finder.listings; listing < end; listing++)
        for (ptrdiff_t state = 0, at = (ptrdiff_t)listing->template * BATCH; state < n; state++)
            ((volatile uint32_t *)numbers)[at + state] = *(const uint32_t *)places[at + state];
    for (ptrdiff_t h = 0; h < finder.n_hashed; h++)
        for (ptrdiff_t state = 0, at = (ptrdiff_t)finder.hashed[h] * BATCH; state < n; state++) {
            uint64_t number = number_in(places[at + state], keys[at + state]);
            numbers[at + state] = (uint32_t)(number < finder.index.size ? number : finder.index.size);
        }
}

/* The number of each feature's row, or the count of rows if it has none, for the first n states at least.
 * `slots` is scratch memory. */
VECTORISED(void, find_numbers,
           (uint32_t *__restrict numbers, const void **__restrict slots, const Finder *finder,
            const uint64_t *values, const uint64_t *keys, ptrdiff_t n),
           (numbers, slots, finder, values, keys, n)) {
    if (n == 1) find_numbers_of(numbers, slots, *finder, values, keys, 1);
    else if (n <= BATCH / 2) find_numbers_of(numbers, slots, *finder, values, keys, BATCH / 2);
    else find_numbers_of(numbers, slots, *finder, values, keys, BATCH);
}

/* The address of each of `count` numbers' rows, or `zeros` for a number that is no row. */
VECTORISED(void, find_byte_rows,
           (const int8_t **__restrict rows, const uint32_t *numbers, ptrdiff_t count, const int8_t *matrix,
            uint32_t n_rows, uint32_t width, const int8_t *zeros),
           (rows, numbers, count, matrix, n_rows, width, zeros)) {
    for (ptrdiff_t i = 0; i < count; i++) {
        uintptr_t row = (uintptr_t)matrix + (uintptr_t)numbers[i] * width, is_row = -(uintptr_t)(numbers[i] < n_rows);
        rows[i] = (const int8_t *)((row & is_row) | ((uintptr_t)zeros & ~is_row));
    }
}

/* Asks memory for the first `size` bytes of one state's n rows. */
INLINED void prefetch_byte_rows(const int8_t *const *rows, ptrdiff_t n, ptrdiff_t size) {
    for (ptrdiff_t at = 0; at < size; at += 128) {
        ptrdiff_t second_line = at + 64 < size ? at + 64 : size - 1;
        UNROLL_AT_MOST(4) for (ptrdiff_t i = 0; i < n; i++) {
            PREFETCH(rows[i * BATCH] + at);
            PREFETCH(rows[i * BATCH] + second_line);
        }
    }
}

#endif
