"""Parsed trees against gold ones: scores, where the errors lie, and significance."""

from rbmfeat.parser.evaluation.breakdowns import BREAKDOWNS, Group, breakdown
from rbmfeat.parser.evaluation.scores import Marks, Scores, evaluate, mark
from rbmfeat.parser.evaluation.significance import Comparison, Difference, compare, paired_bootstrap

__all__ = [
    "BREAKDOWNS",
    "Comparison",
    "Difference",
    "Group",
    "Marks",
    "Scores",
    "breakdown",
    "compare",
    "evaluate",
    "mark",
    "paired_bootstrap",
]
