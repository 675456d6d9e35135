"""Do the latent units group verbs by meaning? The analysis of Garg and Henderson (2011)."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike
from rbmfeat.core.settings import check_range
from rbmfeat.core.tables import Formatted, Table
from rbmfeat.parser.treebank import Column, Treebank, read_trees
from rbmfeat.vectors import WordVectors
from rbmfeat.vectors.normalise import UNKNOWN

MAX_VERBS = 5000

RANDOM = "random clusters"


class ClusterScores(NamedTuple):
    """Means over the runs. A similarity is the mean over the pairs of uses that share a cluster."""

    path: float | None
    lin: float | None
    purity: float  # the share of the uses that have their cluster's commonest label
    # The same without the pairs of uses of one verb, which are as similar as can be.
    path_other_verbs: float | None = None
    lin_other_verbs: float | None = None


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
    """Clusters the uses of verbs by each of some named `GenerativeParser.latents`, and at random.

    Each use of a verb or auxiliary is one point. Given the folder `nltk_data`, only the verbs whose lemma
    WordNet knows take part; without it, there are no similarities.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    from rbmfeat.parser.generative.wordnet import verb_similarities

    check_range("the number of clusters", clusters, 1, MAX_VERBS)
    check_range("the number of runs", runs, 1, 1000)
    lemmas = treebank.column("FORM" if treebank.is_empty("LEMMA") else "LEMMA").mapped(str.lower)
    counts = np.bincount(lemmas.ids[_is_verb(treebank)], minlength=len(lemmas.strings))
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MAX_VERBS)]
    names, similarities = [lemmas.strings[i] for i in commonest], None
    if nltk_data is not None:
        known, similarities = verb_similarities(names, nltk_data)
        names = [names[i] for i in known]
    verbs = lemmas.numbered_as(names)
    uses = np.flatnonzero(_is_verb(treebank) & (verbs >= 0))
    if len(uses) <= clusters:
        raise RbmfeatError(
            f"has {len(uses):,} uses of verbs, too few for {clusters:,} clusters", treebank.name
        )
    verbs, labels = verbs[uses], read_trees(treebank).labels.ids[uses]

    def scores(assignments: Sequence[NDArray[np.integer]]) -> ClusterScores:
        purity = float(
            np.mean([_counts(found, labels).max(axis=1).sum() / len(uses) for found in assignments])
        )
        if similarities is None:
            return ClusterScores(None, None, purity)
        per_run = [_mean_similarities(_counts(found, verbs), similarities) for found in assignments]
        (path, lin), (path_other_verbs, lin_other_verbs) = np.mean(per_run, axis=0).tolist()
        return ClusterScores(path, lin, purity, path_other_verbs, lin_other_verbs)

    random, results = np.random.default_rng(random_state), {}
    seeds = random.integers(2**31, size=runs)
    for name, vectors in latents.items():
        if len(vectors) != treebank.n_words:
            raise RbmfeatError(f"{name} needs one vector per word of the treebank")
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct vectors than clusters
            means = [KMeans(clusters, n_init=1, random_state=seed) for seed in seeds]
            results[name] = scores([run.fit_predict(vectors[uses]) for run in means])
    return results | {RANDOM: scores(list(random.integers(clusters, size=(runs, len(uses)))))}


def clusters_table(scores: Mapping[str, ClusterScores]) -> Table:
    rows = [
        [name, *(None if x is None else Formatted(f"{x:.3f}") for x in row)] for name, row in scores.items()
    ]
    return Table(["latents", "path", "Lin", "label purity", "path, other verbs", "Lin, other verbs"], rows)


def _is_verb(treebank: Treebank) -> NDArray[np.bool_]:
    tags = treebank.column("XPOS" if treebank.is_empty("UPOS") else "UPOS")
    return tags.flags(lambda tag: tag.upper().startswith(("V", "AUX")))


def _counts(clusters: NDArray[np.integer], values: NDArray[np.integer]) -> NDArray[np.float64]:
    """How many uses in each cluster have each value: (clusters, values)."""
    counts = np.zeros((clusters.max() + 1, values.max() + 1))
    np.add.at(counts, (clusters, values), 1)
    return counts


def _mean_similarities(counts: NDArray[np.float64], similarities: NDArray[np.float32]) -> NDArray[np.float64]:
    """Path and Lin similarity, over all pairs of uses in a cluster and over those of different verbs: (2, 2).

    `counts` is (clusters, verbs) and `similarities` (2, verbs, verbs).
    """
    total = ((counts @ similarities) * counts).sum(axis=(1, 2))  # each use is also paired with itself here
    n_pairs = (counts.sum(axis=1) ** 2).sum()
    to_itself = similarities.diagonal(axis1=1, axis2=2)
    means = []
    for left_out in counts.sum(axis=0), (counts**2).sum(axis=0):  # per verb: pairs of one use, of one verb
        means.append((total - to_itself @ left_out) / max(n_pairs - left_out.sum(), 1))
    return np.array(means)


def _sums(groups: NDArray[np.integer], rows: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.transpose([np.bincount(groups, column) for column in rows.T])
