"""Trees as SVG, plots (which need matplotlib), and HTML reports."""

from rbmfeat.tools.pictures.plots import save_figure, training_curves, vector_map
from rbmfeat.tools.pictures.report import html_report
from rbmfeat.tools.pictures.suspects import audit_report
from rbmfeat.tools.pictures.trees import tree_svg

__all__ = ["audit_report", "html_report", "save_figure", "training_curves", "tree_svg", "vector_map"]
