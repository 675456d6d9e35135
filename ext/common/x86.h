/* For the loops that are written in a processor's own instructions. X86_COPIES is defined where there are such. */
#ifndef RBMFEAT_X86_H
#define RBMFEAT_X86_H

#include "common/cpu.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define X86_COPIES
#define FOR_AVX2 __attribute__((target("avx2")))
#define FOR_AVX512 __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")))
#define FOR_VNNI __attribute__((target("avx2,avx512f,avx512bw,avx512vnni")))
#endif

#endif
