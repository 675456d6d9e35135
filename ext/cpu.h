/* What the kernels ask of the processor, where the compiler can ask it. */
#ifndef RBMFEAT_CPU_H
#define RBMFEAT_CPU_H

#include <stdint.h>
#include <stdlib.h>

/* A VECTORISED function is compiled twice, and the loader picks the AVX2 copy where it can run.
 * A WIDE one also has a copy for AVX-512. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default"), unused))
#define WIDE __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), unused))
#else
#define VECTORISED
#define WIDE
#endif

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address)
#define LOWEST_BIT(bits) __builtin_ctzll(bits)
#else
#define PREFETCH(address) ((void)0)
static inline int LOWEST_BIT(uint64_t bits) { return bits & 1 ? 0 : 1 + LOWEST_BIT(bits >> 1); }
#endif

#endif
