/* Finds bytes in text, many at a time. */
#ifndef RBMFEAT_BYTES_H
#define RBMFEAT_BYTES_H

#include "common/cpu.h"

VECTORISED(ptrdiff_t, count_byte, (const char *text, ptrdiff_t size, char wanted), (text, size, wanted)) {
    ptrdiff_t count = 0, at = 0;
    for (; at + 128 <= size; at += 128) {
        uint8_t part = 0;
        for (ptrdiff_t j = 0; j < 128; j++) part += text[at + j] == wanted;
        count += part;
    }
    for (; at < size; at++) count += text[at] == wanted;
    return count;
}

/* Whether the text holds the `wanted` bytes, of which there is one at least. A stretch is searched closely only
 * if it has their first, middle and last in place. */
VECTORISED(int, holds_bytes, (const char *text, ptrdiff_t size, const char *wanted, ptrdiff_t n),
           (text, size, wanted, n)) {
    char first = wanted[0], middle = wanted[n / 2], last = wanted[n - 1];
    for (ptrdiff_t at = 0, places = size - n + 1; at < places; at += 256) {
        ptrdiff_t end = at + 256 < places ? at + 256 : places;
        uint8_t is_likely = 0;
        for (ptrdiff_t j = at; j < end; j++)
            is_likely |= (text[j] == first) & (text[j + n / 2] == middle) & (text[j + n - 1] == last);
        for (ptrdiff_t j = at; is_likely && j < end; j++)
            if (text[j] == first && memcmp(text + j, wanted, n) == 0) return 1;
    }
    return 0;
}

/* Sets bit j of out[k] to whether text[8 k + j] is a tab, a space, a line end or another control character.
 * `out` has size / 8 + 16 places. */
VECTORISED(void, mark_separators, (uint8_t *__restrict out, const char *text, ptrdiff_t size), (out, text, size)) {
    uint8_t flags[64];
    for (; size > 0; size -= 64, text += 64, out += 8) {
        if (size >= 64)
            for (ptrdiff_t j = 0; j < 64; j++) flags[j] = (uint8_t)text[j] <= ' ';
        else
            for (ptrdiff_t j = 0; j < 64; j++) flags[j] = j < size && (uint8_t)text[j] <= ' ';
        uint64_t bits = bits_of_flags(flags);
        for (int k = 0; k < 8; k++) out[k] = (uint8_t)(bits >> 8 * k);
    }
}

/* The first place from `at` on that `mark_separators` marked. There must be one. */
INLINED ptrdiff_t next_separator(const uint8_t *marks, ptrdiff_t at) {
    for (;; at += 56) {
        uint64_t window = eight_bytes(marks + (at >> 3)) >> (at & 7);
        if (window) return at + LOWEST_BIT(window);
    }
}

#endif
