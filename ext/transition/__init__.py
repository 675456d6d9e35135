"""Kernels of the transition systems, their features, scoring and learning."""
