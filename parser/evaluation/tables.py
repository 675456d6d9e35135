"""Evaluations as tables."""

from collections.abc import Mapping, Sequence

from rbmfeat.core.tables import Cell, Formatted, Table
from rbmfeat.parser.evaluation.breakdowns import Group
from rbmfeat.parser.evaluation.measures import MEASURES, AllScores, Counts
from rbmfeat.parser.evaluation.scores import Scores
from rbmfeat.parser.evaluation.significance import Comparison, Difference

# Each measure's name as papers print it.
TITLES = {name: name.upper() for name in MEASURES} | {
    "tokens": "Tokens",
    "sentences": "Sentences",
    "words": "Words",
    "ufeats": "UFeats",
    "lemmas": "Lemmas",
}


def scores_table(scores: Scores) -> Table:
    return Table(["UAS", "LAS", "words"], [scores])


def measures_table(counts: Counts) -> Table:
    gold, parsed, right = (part.sum(axis=0).tolist() for part in (counts.gold, counts.parsed, counts.right))
    rows = [
        [TITLES[name], 100 * right[i] / max(parsed[i], 1), 100 * right[i] / max(gold[i], 1), f1]
        for i, (name, f1) in enumerate(counts.scores()._asdict().items())
    ]
    return Table(["measure", "precision", "recall", "F1"], rows)


def breakdown_table(by: str, groups: Sequence[Group]) -> Table:
    """Precision is left out where a word's group does not depend on its parse."""
    if by in ("label", "arc-length"):
        return Table([by, "gold", "parsed", "UAS", "recall", "precision", "F1"], groups)
    return Table([by, "words", "UAS", "LAS"], [(g.name, g.gold, g.uas, g.las) for g in groups])


def comparison_table(comparison: Comparison) -> Table:
    a, b, uas, las = comparison
    return differences_table(a, b, {"uas": uas, "las": las})


def differences_table(
    a: Scores | AllScores, b: Scores | AllScores, differences: Mapping[str, Difference]
) -> Table:
    rows = [
        [TITLES[name], getattr(a, name), getattr(b, name), *difference_cells(difference)]
        for name, difference in differences.items()
    ]
    return Table(["score", "A", "B", "B - A", "95% interval", "p"], rows)


def difference_cells(difference: Difference) -> list[Cell]:
    gain, low, high, p = difference
    return [Formatted(text) for text in (f"{gain:+.2f}", f"{low:+.2f} to {high:+.2f}", f"{max(p, 1e-4):.4f}")]
