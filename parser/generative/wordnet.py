"""WordNet's similarities for all pairs of some verbs at once; NLTK gives them a pair of senses at a time."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import nltk.data
import numpy as np
from nltk.corpus.reader.wordnet import (
    WordNetCorpusReader,
    WordNetError,
    WordNetICCorpusReader,
    information_content,
)
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike

_COUNTS = "ic-brown-add1.dat"


class _EnglishWordNet(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Only other languages need the map between versions, which takes seconds to build."""


def verb_similarities(verbs: Sequence[str], nltk_data: PathLike) -> tuple[list[int], NDArray[np.float32]]:
    """The places of the verbs that WordNet knows, and their path and Lin similarities: (2, known, known).

    Two verbs are as similar as their closest senses.
    """
    # Per ancestor and verb, the least distance and the least information content of a sense below it.
    below: dict[Any, dict[int, NDArray[np.float64]]] = defaultdict(dict)
    with opened(nltk_data) as (wordnet, counts):
        senses = {place: found for place, verb in enumerate(verbs) if (found := wordnet.synsets(verb, "v"))}
        for row, found in enumerate(senses.values()):
            for sense in found:
                distances = dict(sorted(sense.hypernym_distances(), key=lambda entry: -entry[1]))
                distances[None] = max(distances.values()) + 1  # a root that joins the verbs' hierarchies
                for ancestor, distance in distances.items():
                    own = np.array([distance, information_content(sense, counts)])
                    below[ancestor][row] = np.minimum(own, below[ancestor].get(row, own))
    similarities = np.zeros((2, len(senses), len(senses)), np.float32)
    for ancestor, entries in below.items():
        values = np.transpose(list(entries.values()))
        distances, contents = values[:, :, None] + values[:, None, :]
        shared = 0 if ancestor is None else information_content(ancestor, counts)
        block = np.ix_([0, 1], list(entries), list(entries))
        through = [1 / (1 + distances), 2 * shared / np.maximum(contents, 1e-30)]
        similarities[block] = np.maximum(similarities[block], through)
    return list(senses), similarities


@contextmanager
def opened(nltk_data: PathLike) -> Iterator[tuple[Any, Any]]:
    """NLTK's WordNet reader and its counts of senses in the Brown corpus."""
    folder = os.path.abspath(nltk_data)
    nltk.data.path.append(folder)  # NLTK reads from no other folders
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            wordnet = _EnglishWordNet(_corpus(folder, "wordnet"), None)
        yield wordnet, WordNetICCorpusReader(_corpus(folder, "wordnet_ic"), [_COUNTS]).ic(_COUNTS)
    except (WordNetError, ValueError, LookupError, AssertionError, StopIteration) as error:
        cause = error.cause if isinstance(error, RbmfeatError) else f"its WordNet cannot be read: {error}"
        raise RbmfeatError(cause, nltk_data) from None
    finally:
        nltk.data.path.remove(folder)


def _corpus(folder: str, name: str) -> Any:
    try:
        return nltk.data.find(f"corpora/{name}/", [folder])
    except LookupError:
        advice = f"`python -m nltk.downloader -d FOLDER {name}` fetches it"
        raise RbmfeatError(f"holds no readable corpora/{name}; {advice}") from None
