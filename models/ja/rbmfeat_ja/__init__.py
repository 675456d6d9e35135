"""Holds ja.model.zst, which rbmfeat finds by this package's entry point."""
