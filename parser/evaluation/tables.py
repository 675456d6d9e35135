"""Evaluations as tables."""

from collections.abc import Sequence

from rbmfeat.parser.evaluation.breakdowns import Group
from rbmfeat.parser.evaluation.scores import Scores
from rbmfeat.parser.evaluation.significance import Comparison, Difference
from rbmfeat.tables import Cell, Formatted, Table


def scores_table(scores: Scores) -> Table:
    return Table(["UAS", "LAS", "words"], [scores])


def breakdown_table(by: str, groups: Sequence[Group]) -> Table:
    """Precision is left out where a word's group does not depend on its parse."""
    if by in ("label", "arc-length"):
        return Table([by, "gold", "parsed", "UAS", "recall", "precision", "F1"], groups)
    return Table([by, "words", "UAS", "LAS"], [(g.name, g.gold, g.uas, g.las) for g in groups])


def comparison_table(comparison: Comparison) -> Table:
    a, b, uas, las = comparison
    rows = [["UAS", a.uas, b.uas, *difference_cells(uas)], ["LAS", a.las, b.las, *difference_cells(las)]]
    return Table(["score", "A", "B", "B - A", "95% interval", "p"], rows)


def difference_cells(difference: Difference) -> list[Cell]:
    gain, low, high, p = difference
    return [Formatted(text) for text in (f"{gain:+.2f}", f"{low:+.2f} to {high:+.2f}", f"{max(p, 1e-4):.4f}")]
