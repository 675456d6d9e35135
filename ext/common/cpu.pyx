"""Which copy of the inner loops runs on this processor: see cpu.h."""

LOOPS = ("plain", "avx2", "avx512")[loops_in_use]
BYTE_LOOPS = ("plain", "avx2", "avx512-vnni")[byte_loops_in_use]
