"""The shipped feature models."""
