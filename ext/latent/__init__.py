"""Kernels of the generative parsers."""
