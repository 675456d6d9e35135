"""Cython kernels: hot loops over plain arrays, run without the GIL."""
