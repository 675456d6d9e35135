/* Makes features' keys for a batch of states, several states in one vector instruction.
 *
 * A key is a hash of a template's values. Saved models hold keys, so the hash must never change.
 * Every array has BATCH places for each atom or template: one for each state.
 */
#ifndef RBMFEAT_HASHING_H
#define RBMFEAT_HASHING_H

#include "common/cpu.h"

enum { BATCH = 16, MOST_PARTS = 8 };

typedef struct {
    uint64_t salt;
    int32_t arity;
    int32_t parts[MOST_PARTS]; /* atoms; the first of no parts is one past the last atom, whose hash is 0 */
} Recipe;

INLINED uint64_t hash_of(uint64_t value) {
    value = (value ^ (value >> 32)) * 0x9E3779B97F4A7C15u;
    return (value ^ (value >> 29)) * 0xBF58476D1CE4E5B9u;
}

INLINED uint64_t rotated(uint64_t x, int bits) { return (x << bits) | (x >> (64 - bits)); }

/* Tabulation hashing: the atoms' hashes are added, each rotated by its place. */
INLINED void combine(uint64_t *__restrict keys, const Recipe *recipe, int arity, const uint64_t *hashes, int n) {
    const int32_t *parts = recipe->parts;
    SHORT_LOOP for (ptrdiff_t state = 0; state < n; state++) {
        uint64_t sum = hashes[(ptrdiff_t)parts[0] * BATCH + state];
        for (int i = 1; i < arity; i++) sum += rotated(hashes[(ptrdiff_t)parts[i] * BATCH + state], 7 * i);
        keys[state] = (sum >> 12) ^ recipe->salt;
    }
}

/* The same key, from the value of each of one template's atoms. */
INLINED uint64_t key_of(const Recipe *recipe, const uint64_t *values) {
    uint64_t sum = hash_of(values[0]);
    for (int i = 1; i < recipe->arity; i++) sum += rotated(hash_of(values[i]), 7 * i);
    return (sum >> 12) ^ recipe->salt;
}

INLINED void make_keys_of(uint64_t *__restrict keys, const Recipe *recipes, ptrdiff_t n_templates,
                          uint64_t *__restrict hashes, const uint64_t *values, ptrdiff_t n_atoms, int n) {
    for (ptrdiff_t at = 0; at < n_atoms * BATCH; at += BATCH)
        SHORT_LOOP for (ptrdiff_t state = 0; state < n; state++) hashes[at + state] = hash_of(values[at + state]);
    for (const Recipe *recipe = recipes; recipe < recipes + n_templates; recipe++, keys += BATCH) {
        /* The common arities are spelt out, so that each has a loop compiled for it. */
        if (recipe->arity <= 1) combine(keys, recipe, 1, hashes, n);
        else if (recipe->arity == 2) combine(keys, recipe, 2, hashes, n);
        else if (recipe->arity == 3) combine(keys, recipe, 3, hashes, n);
        else if (recipe->arity == 4) combine(keys, recipe, 4, hashes, n);
        else combine(keys, recipe, recipe->arity, hashes, n);
    }
}

/* Fills `hashes` from the atoms' `values`, and `keys` from those, for the first n states at least. */
VECTORISED(void, make_keys,
           (uint64_t *__restrict keys, const Recipe *recipes, ptrdiff_t n_templates, uint64_t *__restrict hashes,
            const uint64_t *values, ptrdiff_t n_atoms, ptrdiff_t n),
           (keys, recipes, n_templates, hashes, values, n_atoms, n)) {
    if (n == 1) make_keys_of(keys, recipes, n_templates, hashes, values, n_atoms, 1);
    else if (n <= BATCH / 2) make_keys_of(keys, recipes, n_templates, hashes, values, n_atoms, BATCH / 2);
    else make_keys_of(keys, recipes, n_templates, hashes, values, n_atoms, BATCH);
}

/* For each state, one hash of all its atoms: states that agree in it have the same features. */
VECTORISED(void, make_signatures, (uint64_t *__restrict out, const uint64_t *hashes, ptrdiff_t n_atoms),
           (out, hashes, n_atoms)) {
    uint64_t sums[BATCH] = {0};
    for (ptrdiff_t at = 0; at < n_atoms * BATCH; at += BATCH)
        for (ptrdiff_t state = 0; state < BATCH; state++)
            sums[state] = (sums[state] + hashes[at + state]) * 0x94D049BB133111EBu;
    memcpy(out, sums, sizeof sums);
}

#endif
