"""Which copy of the inner loops runs on this processor: see cpu.h."""

LOOPS = ("plain", "avx2", "avx512")[loops_in_use]
