"""Templates composed in Python, with your own functions as an attribute and as a vector."""

from rbmfeat import Parser, sample
from rbmfeat.parser.features import b0, distance, s0, s1
from rbmfeat.parser.treebank import Token


def after_comma(token: Token) -> bool:
    return token.id > 1 and token.sentence[token.id - 2].form == ","


def place(token: Token) -> list[float]:
    return [token.id / len(token.sentence), token.id == 1]


features = [
    "bl",
    s0.lemma & s1.lemma,
    s0.upos & s1.upos & distance(s0, s1),
    b0.call(after_comma) & s0.upos,  # a function runs once a token, not once a transition
    s0.vector_from(place),
]
parser = Parser(features).fit(sample.path("train.conllu"))
print(f"LAS {parser.score(sample.path('dev.conllu')):.1%}")
for template, share in parser.template_weights().items():
    print(f"{share:6.1%}  {template}")
