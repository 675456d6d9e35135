"""The kernel of the word RBM."""
