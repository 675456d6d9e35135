"""Trees as SVG, plots (which need matplotlib), and an HTML report."""

from rbmfeat.pictures.plots import save_figure, training_curves, vector_map
from rbmfeat.pictures.report import html_report
from rbmfeat.pictures.trees import tree_svg

__all__ = ["html_report", "save_figure", "training_curves", "tree_svg", "vector_map"]
