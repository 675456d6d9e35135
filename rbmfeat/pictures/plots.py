"""Plots, as matplotlib figures."""

import os
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rbmfeat.core.errors import RbmfeatError, choose, in_place_of, quoted, warn
from rbmfeat.core.files import PathLike, write_atomically
from rbmfeat.core.settings import check_range, expect
from rbmfeat.core.tables import printable, text_width
from rbmfeat.parser.evaluation.significance import Difference
from rbmfeat.vectors import WordVectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_MAP_WORDS = 2000

History = Sequence[Mapping[str, Any]]

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a word such as $x$ is text
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rbmfeat",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_CURVES = {"loss": "training loss", "dev_loss": "development loss", "dev_score": "development score (%)"}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "png": {}, "pdf": {"CreationDate": None}}

_GREY = "#777"


@contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """A figure of this many inches; what is drawn within the block has the project's style."""
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        raise RbmfeatError("plots need matplotlib: install rbmfeat with its `plot` extra") from None
    with matplotlib.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")


def add_legend(axes: "Axes", handles: Sequence[Any], names: Sequence[str]) -> None:
    legend = axes.legend(handles, ["name"] * len(names))
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(printable(name))  # matplotlib would leave out a name that starts with "_"


def figure_format(path: PathLike) -> str:
    return "svg" if path == "-" else choose("picture format", os.path.splitext(path)[1][1:], _UNDATED)


def figure_bytes(figure: "Figure", format: str) -> bytes:
    import matplotlib

    stream = BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(stream, format=format, dpi=150, metadata=_UNDATED[format])
    if format != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        warn("matplotlib's font lacks some of the letters; an .svg file would show them")
    return stream.getvalue()


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Writes SVG, PNG or PDF, as the name says."""
    if not hasattr(figure, "savefig"):
        raise in_place_of(
            AttributeError(), f"figure must be matplotlib's Figure, not a {type(figure).__name__}"
        )
    with write_atomically(path) as stream:
        stream.write(figure_bytes(figure, figure_format(path)))


def training_curves(histories: Mapping[str, History]) -> "Figure":
    """The losses and the development score after each epoch, from the `history_` of named models."""
    expect("histories", histories, Mapping)
    if not histories.items():
        raise RbmfeatError("there is no model whose curves could be drawn")
    for name, history in histories.items():
        if not any(_points(history, key) for key in _CURVES):
            raise RbmfeatError("the model's learner kept no record of epochs", name)
    shown = [key for key in _CURVES if any(_points(history, key) for history in histories.values())]
    with new_figure(4.5 * len(shown), 3.2) as figure:
        for axes, key in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
            lines = []
            for history in histories.values():
                epochs, values = np.reshape(_points(history, key), (-1, 2)).T
                lines += axes.plot(epochs, values, marker=".")
            axes.set(xlabel="epoch", ylabel=_CURVES[key])
            axes.locator_params(axis="x", integer=True)
        add_legend(axes, lines, list(histories))
    return figure


def _points(history: History, key: str) -> list[tuple[float, float]]:
    pairs = ((row.get("epoch"), row.get(key)) for row in history if isinstance(row, Mapping))
    return [(x, y) for x, y in pairs if isinstance(x, int | float) and isinstance(y, int | float)]


def vector_map(vectors: WordVectors | PathLike, words: int | Sequence[str] = 300, seed: int = 0) -> "Figure":
    """The given words, or so many of the first (commonest) ones, laid out by t-SNE on cosine distance."""
    expect("words", words, int | Sequence[str])
    from sklearn.manifold import TSNE

    vectors = vectors if isinstance(vectors, WordVectors) else WordVectors.load(vectors)
    check_range("the number of words", words if isinstance(words, int) else len(words), 3, MAX_MAP_WORDS)
    chosen = vectors.words[:words] if isinstance(words, int) else list(dict.fromkeys(words))
    for word in chosen:
        if word not in vectors:
            raise RbmfeatError(f"the word {quoted(word)} has no vector")
    check_range("the number of different words", len(chosen), 3, MAX_MAP_WORDS)
    layout = TSNE(perplexity=min(20, len(chosen) / 3), metric="cosine", init="random", random_state=seed)
    points = layout.fit_transform(vectors.of_forms(chosen))
    side = max(4.0, 0.55 * len(chosen) ** 0.5)
    size = np.array([1.3 * side, side])
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9) * size
    boxes = np.array([[0.075 * text_width(word[:30]) + 0.06, 0.14] for word in chosen])
    points = _apart(points, boxes)
    low, high = (points - boxes).min(axis=0), (points + boxes).max(axis=0)
    with new_figure(*(high - low)) as figure:
        axes = figure.subplots()
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()
        for word, (x, y) in zip(chosen, points, strict=True):
            axes.text(x, y, printable(word[:30]), size=8, ha="center", va="center", in_layout=False)
    return figure


def _apart(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Moves each word up or down to the nearest place where it covers no earlier one."""
    placed = points.copy()
    for i, (x, y) in enumerate(points):
        taken = placed[:i, 1][abs(placed[:i, 0] - x) < (boxes[:i, 0] + boxes[i, 0]) / 2]
        places = np.concatenate([[y], taken + boxes[i, 1], taken - boxes[i, 1]])
        free = places[(abs(places[:, None] - taken) > 0.99 * boxes[i, 1]).all(axis=1)]
        placed[i, 1] = free[abs(free - y).argmin()]
    return placed


class Point(NamedTuple):
    name: str
    size: float  # percent of the training data
    score: float
    gain: Difference | None


def gain_plot(points: Sequence[Point], score: str, title: str) -> "Figure":
    """A line per point: its gain and that gain's interval or, with no baseline at all, its score."""
    compared = any(point.gain for point in points)
    with new_figure(7.5, 1.3 + 0.3 * len(points)) as figure:
        axes = figure.subplots()
        for y, point in enumerate(points):
            if point.gain:
                axes.hlines(y, point.gain.low, point.gain.high, color="C0")
                axes.plot(point.gain.gain, y, "o", color="C0")
            else:
                axes.plot(0 if compared else point.score, y, "s", color=_GREY)
        if compared:
            axes.axvline(0, color=_GREY, linewidth=0.8)
        axes.set_yticks(range(len(points)), [_short(point.name) for point in points])
        axes.set(
            ylim=(len(points) - 0.5, -0.5),
            xlabel=f"{score} gain, with its 95% interval" if compared else score,
        )
        scores = axes.secondary_yaxis("right")
        scores.set_yticks(range(len(points)), [f"{point.score:.2f}" for point in points])
        scores.set_ylabel(score)
        figure.suptitle(textwrap.fill(printable(title), 80))
    return figure


def learning_curves(points: Sequence[Point], score: str, title: str, unit: str = "sentences") -> "Figure":
    """Scores against the training size, and beside them the gains."""
    names, sizes = list(dict.fromkeys(point.name for point in points)), sorted({p.size for p in points})
    panels = 2 if any(point.gain for point in points) else 1
    with new_figure(4.5 * panels, 3.6) as figure:
        all_axes = figure.subplots(1, panels, squeeze=False)[0]
        left, right, lines = all_axes[0], all_axes[-1], []
        for number, name in enumerate(names):
            own, colour = sorted((p for p in points if p.name == name), key=lambda p: p.size), f"C{number}"
            lines += left.plot([p.size for p in own], [p.score for p in own], ".-", color=colour)
            if gains := [(p.size, *p.gain[:3]) for p in own if p.gain]:
                x, gain, low, high = zip(*gains, strict=True)
                right.plot(x, gain, ".-", color=colour)
                right.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        for axes, label in zip(all_axes, [score, f"{score} gain, with its 95% interval"], strict=False):
            axes.set(xscale="log", xlabel=f"training {unit} used", ylabel=label)
            axes.set_xticks(sizes, [f"{size:g}%" for size in sizes])
            axes.minorticks_off()
        if panels > 1:
            right.axhline(0, color=_GREY, linewidth=0.8)
        add_legend(left, lines, list(map(_short, names)))
        figure.suptitle(textwrap.fill(printable(title), 45 * panels))
    return figure


def _short(name: str) -> str:
    return printable(name if len(name) <= 60 else f"{name[:28]}...{name[-29:]}")
