"""scikit-learn's classifiers as learners, and its model selection around the parser."""

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from rbmfeat import Parser, read_treebank, sample

grid = {"features": ["words-onehot", "bl"], "learner__C": [0.1, 10]}
search = GridSearchCV(Parser(learner=LogisticRegression()), grid, cv=2)
search.fit(list(read_treebank(sample.path("train.conllu"))))
print(search.best_params_)
print(f"LAS {search.score(sample.path('dev.conllu')):.1%}")
