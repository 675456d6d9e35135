"""Two sentences and a parse of them with known errors."""

from rbmfeat.parser.treebank import treebank_from_words

GOLD = (
    "Her/PRON/2/nmod:poss cat/NOUN/3/nsubj sleeps/VERB/0/root ./PUNCT/3/punct",
    "Dogs/NOUN/2/nsubj chase/VERB/0/root 5/NUM/4/nummod %/SYM/2/obj daily/ADV/2/advmod !/PUNCT/2/punct",
)
# Wrong: the subtype of "Her", the label of "%", and the heads of "." and "daily".
PARSED = (
    "Her/PRON/2/nmod cat/NOUN/3/nsubj sleeps/VERB/0/root ./PUNCT/2/punct",
    "Dogs/NOUN/2/nsubj chase/VERB/0/root 5/NUM/4/nummod %/SYM/2/obl daily/ADV/4/advmod !/PUNCT/2/punct",
)


def trees(*sentences):
    columns = ("FORM", "UPOS", "HEAD", "DEPREL")
    return treebank_from_words(
        [[dict(zip(columns, word.rsplit("/", 3), strict=True)) for word in s.split()] for s in sentences]
    )


def written(path, *sentences):
    trees(*sentences).write(path)
    return path
