"""A batch's columns as its file had them, before any stage put its predictions there."""

from functools import cache

from rbmfeat.parser.sources.base import SymbolSource
from rbmfeat.parser.sources.batch import Batch, View
from rbmfeat.parser.treebank import Column, Treebank


def original(batch: Batch, name: str) -> Column:
    """In training, the gold values; in use, those of the input. They are "_" if the format lacks them."""
    return batch.values(_Original.of(name), View())


class _Original(SymbolSource):
    """It counts as a source of the forms, which a batch computes from its unannotated sentences."""

    def __init__(self, name: str) -> None:
        self.name = name

    @staticmethod
    @cache
    def of(name: str) -> "_Original":
        return _Original(name)

    def of_words(self, treebank: Treebank) -> Column:
        return treebank.column_or_blank(self.name)
