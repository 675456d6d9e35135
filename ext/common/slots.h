/* A perfect hash, which `FixedIndex` in keys.pyx builds. */
#ifndef RBMFEAT_SLOTS_H
#define RBMFEAT_SLOTS_H

#include "common/cpu.h"

typedef struct {
    const uint16_t *pilots;  /* per group of keys, what sends them all to free slots */
    const uint64_t *entries; /* per slot, a key's low 40 bits above its 24-bit number */
    uint64_t group_mask, size;
    int shift;
} Slots;

INLINED const uint64_t *slot_of(Slots table, uint64_t key) {
    uint64_t moved = key ^ table.pilots[key >> 24 & table.group_mask];
    return table.entries + (moved * 0x9E3779B97F4A7C15u >> table.shift);
}

/* The key's number if it is in its slot, and else something no smaller than the table's size. */
INLINED uint64_t number_in(const uint64_t *slot, uint64_t key) { return *slot ^ key << 24; }

#endif
