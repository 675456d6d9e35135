"""Do the latent units group verbs by meaning? The analysis of Garg and Henderson (2011)."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.errors import RbmfeatError
from rbmfeat.estimator import check_range
from rbmfeat.files import PathLike
from rbmfeat.parser.treebank import Column, Treebank, read_trees
from rbmfeat.tables import Formatted, Table
from rbmfeat.vectors import WordVectors
from rbmfeat.vectors.normalise import UNKNOWN

MAX_VERBS = 5000

RANDOM = "random clusters"


class ClusterScores(NamedTuple):
    """Means over the runs. The similarities are means over the pairs of verbs that share a cluster."""

    path: float | None
    lin: float | None
    purity: float  # the share of the verbs' uses that have their cluster's commonest label


def mean_vectors(forms: Column, latents: NDArray[np.float32], min_count: int) -> WordVectors:
    """Each form's mean vector, the commonest first. Forms seen less than `min_count` times share one."""
    rare = np.bincount(forms.ids) < min_count
    ids, words = Column.of([UNKNOWN if rare[i] else forms.strings[i] for i in forms.ids.tolist()])
    counts = np.bincount(ids)
    order = np.argsort(-counts, kind="stable")
    return WordVectors([words[i] for i in order], (_sums(ids, latents) / counts[:, None])[order])


def score_verb_clusters(
    treebank: Treebank,
    latents: Mapping[str, NDArray[np.float32]],
    nltk_data: PathLike | None = None,
    clusters: int = 50,
    runs: int = 10,
    random_state: int = 0,
) -> dict[str, ClusterScores]:
    """Clusters the treebank's verbs by each of some named `GenerativeParser.latents`, and at random.

    A verb is a lemma, and its vector is the mean over its uses. Given the folder `nltk_data`, only the verbs
    that WordNet knows take part; without it, there are no similarities.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    from rbmfeat.parser.generative.wordnet import verb_similarities

    check_range("the number of clusters", clusters, 1, MAX_VERBS)
    check_range("the number of runs", runs, 1, 1000)
    labels = read_trees(treebank).labels.ids
    lemmas = np.array(treebank.column("FORM" if treebank.is_empty("LEMMA") else "LEMMA").values(), object)
    uses = np.flatnonzero(_is_verb(treebank))
    ids, verbs = Column.of([lemma.lower() for lemma in lemmas[uses]])
    kept, similarities = np.argsort(-np.bincount(ids), kind="stable")[:MAX_VERBS], None
    if nltk_data is not None:
        known, similarities = verb_similarities([verbs[i] for i in kept], nltk_data)
        kept = kept[known]
    if len(kept) <= clusters:
        raise RbmfeatError(
            f"has {len(kept):,} distinct verbs, too few for {clusters:,} clusters", treebank.name
        )
    label_counts = np.zeros((len(verbs), labels.max() + 1))
    np.add.at(label_counts, (ids, labels[uses]), 1)

    def scores(assignments: NDArray[np.integer]) -> ClusterScores:
        purity = np.mean([_purity(label_counts[kept], assignment) for assignment in assignments])
        if similarities is None:
            return ClusterScores(None, None, float(purity))
        pairs = (np.triu(assignment[:, None] == assignment, 1) for assignment in assignments)
        path, lin = np.mean([similarities[:, together].mean(axis=1) for together in pairs], axis=0).tolist()
        return ClusterScores(path, lin, float(purity))

    random, results = np.random.default_rng(random_state), {}
    seeds = random.integers(2**31, size=runs)
    for name, vectors in latents.items():
        if len(vectors) != treebank.n_words:
            raise RbmfeatError(f"{name} needs one vector per word of the treebank")
        points = (_sums(ids, vectors[uses]) / np.bincount(ids)[:, None])[kept]
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct vectors than clusters
            found = [KMeans(clusters, n_init=1, random_state=seed).fit_predict(points) for seed in seeds]
        results[name] = scores(np.array(found))
    return results | {RANDOM: scores(random.integers(clusters, size=(runs, len(kept))))}


def clusters_table(scores: Mapping[str, ClusterScores]) -> Table:
    rows = [
        [name, *(None if x is None else Formatted(f"{x:.3f}") for x in row)] for name, row in scores.items()
    ]
    return Table(["latents", "path similarity", "Lin similarity", "label purity"], rows)


def _is_verb(treebank: Treebank) -> NDArray[np.bool_]:
    tags = treebank.column("XPOS" if treebank.is_empty("UPOS") else "UPOS")
    return tags.flags(lambda tag: tag.upper().startswith("V"))


def _purity(label_counts: NDArray[np.float64], assignment: NDArray[np.integer]) -> float:
    return float(_sums(assignment, label_counts).max(axis=1).sum() / label_counts.sum())


def _sums(groups: NDArray[np.integer], rows: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.transpose([np.bincount(groups, column) for column in rows.T])
