"""Trains gensim's skip-gram on the words that `rbmfeat vectors train` would see, for comparison.

python examples/word2vec.py TEXT... -o word2vec.txt
"""

import argparse
import tempfile
from functools import lru_cache
from pathlib import Path

from gensim.models import Word2Vec

from rbmfeat.vectors import WordVectors
from rbmfeat.vectors.normalise import Normalisation
from rbmfeat.vectors.text import read_sentences


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("text", nargs="+")
    options.add_argument("-o", "--output", required=True)
    options.add_argument("--epochs", type=int, default=2)
    options.add_argument("--threads", type=int, default=1)
    arguments = options.parse_args()

    normalise = lru_cache(500_000)(Normalisation())
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "normalised.txt")
        with corpus.open("w", encoding="utf-8") as stream:
            for lines in read_sentences(arguments.text, "utf-8", arguments.threads):
                for line in lines[:-1].split("\n"):
                    stream.write(" ".join(map(normalise, line.split())) + "\n")
        vectors = Word2Vec(
            corpus_file=str(corpus),
            sg=1,
            vector_size=50,
            window=5,
            min_count=1,
            max_final_vocab=100_000,
            epochs=arguments.epochs,
            workers=arguments.threads,
        ).wv
    WordVectors(vectors.index_to_key, vectors.vectors).export(arguments.output)


if __name__ == "__main__":
    main()
