"""What the other kernels share: processor features, random numbers, rows and hash tables."""
