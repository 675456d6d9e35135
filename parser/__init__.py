"""Treebanks, the feature language, parsers, the tagger and evaluation."""
