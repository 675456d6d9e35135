"""Sentences drawn from a generative parser, with their tags and trees."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.workers import poll
from rbmfeat.ext.latent.search import Sampler
from rbmfeat.parser.generative.joint import JointModel
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.treebank import DataFormat, Treebank, treebank_from_words, with_trees
from rbmfeat.parser.treebank.columns import offsets
from rbmfeat.vectors.normalise import UNKNOWN

_ATTEMPTS = 10_000  # for one sentence


def sample(joint: JointModel, format: DataFormat, n: int, max_words: int, seed: int) -> Treebank:
    """A tag's unknown word is written as one of the rare words that had this tag in training."""
    lexicon, network = joint.lexicon, joint.network
    options = [
        (tag, forms)
        for tag in range(1, len(lexicon.tags))
        for forms in [lexicon.rare[tag] or [UNKNOWN], *([form] for form in lexicon.common[tag])]
    ]
    forms = [form for _, group in options for form in group]
    tags = np.array([tag for tag, group in options for _ in group], np.int32)

    def written(sentences: Sequence[NDArray[np.int32]]) -> Treebank:
        words = treebank_from_words(([forms[token] for token in tokens] for tokens in sentences), format)
        return lexicon.with_tags(words, tags[np.concatenate(sentences)])

    inputs, _ = joint.features.encode(Batch(written(list(np.arange(len(forms), dtype=np.int32)[:, None]))))
    first = offsets([0] * (network.n_options - len(options)) + [len(group) for _, group in options])
    sampler = Sampler(network, joint.features.table, inputs, first, max_words, seed, poll)
    trees = [_draw(sampler, max_words) for _ in range(n)]
    treebank = written([tree[2] for tree in trees])
    heads, labels, _ = np.hstack(trees)
    return _with_comments(with_trees(treebank, joint.labels.decode(heads, labels, treebank.starts)))


def _with_comments(treebank: Treebank) -> Treebank:
    """With the sent_id and text that CoNLL-U requires. Other formats have no comments."""
    if not treebank.format.is_conllu:
        return treebank
    numbers = [str(number) for number in range(1, len(treebank) + 1)]
    # A form may hold a character such as U+2028, which is a line end to a comment.
    texts = [
        " ".join(part for token in sentence for part in token.form.splitlines()) for sentence in treebank
    ]
    return treebank.with_comments({"sent_id": numbers, "text": texts})


def _draw(sampler: Sampler, max_words: int) -> NDArray[np.int32]:
    for _ in range(_ATTEMPTS):
        if (tree := sampler.draw()) is not None:
            return tree
    raise RbmfeatError(f"none of {_ATTEMPTS:,} sentences drawn ended within {max_words:,} words; allow more")
