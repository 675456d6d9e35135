"""Word vectors, a parser with its own tagger, and raw text: python examples/train_and_parse.py [FOLDER]"""

import sys
from pathlib import Path

from rbmfeat import Parser, WordRBM, load, sample

model_file = Path(*sys.argv[1:2], "sample.model")

vectors = WordRBM(epochs=20).fit(sample.path("text.txt")).vectors_
parser = Parser(learner="network", vectors=vectors, tagger=True)
parser.fit(sample.path("train.conllu"))
print(f"LAS {parser.score(sample.path('dev.conllu')):.1%}")
parser.save(model_file)

for sentence in load(model_file).parse_text("The old dog sleeps in the garden."):
    for token in sentence:
        print(token.id, token.form, token.upos, token.head, token.deprel)
