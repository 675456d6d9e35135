"""rbmfeat in the place of, or inside, other programs: MaltParser, NLTK and spaCy."""
