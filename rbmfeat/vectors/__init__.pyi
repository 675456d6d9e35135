from .rbm import WordRBM as WordRBM
from .word_vectors import WordVectors as WordVectors
