"""Kernels over text and treebank files."""
