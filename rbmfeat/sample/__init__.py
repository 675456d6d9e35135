"""A tiny English treebank and text, for trying things out.

The sentences were written for rbmfeat. Their tags and trees are model-labelled, in the style of Universal
Dependencies, and no annotator has checked them: scores on them say nothing about accuracy on real text.
"""

from pathlib import Path

from rbmfeat.errors import choose

NAMES = ("train.conllu", "dev.conllu", "text.txt")


def path(name: str) -> Path:
    """Where "train.conllu", "dev.conllu" or "text.txt" (tokenised, a sentence a line) is installed."""
    return Path(__file__).with_name(choose("sample file", name, NAMES))
