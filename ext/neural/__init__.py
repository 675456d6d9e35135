"""The kernels of layers that learn by back-propagation."""
