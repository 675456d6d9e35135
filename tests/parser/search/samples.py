"""A small corpus with documents, multiword tokens and odd values, and a way to write more."""

from rbmfeat.parser.treebank import treebank_from_string

CORPUS = """\
# newdoc id = d1
# meta::genre = review
# meta::stars = 5
# sent_id = a
# text = I bought a red  bike.
1|I|I|PRON|_|Case=Nom|2|nsubj|_|_
2|bought|buy|VERB|_|Tense=Past|0|root|_|_
3|a|a|DET|_|_|5|det|_|_
4|red|red|ADJ|_|_|5|amod|_|Lang=en
5|bike|bike|NOUN|_|Number=Sing;Number[psor]=Plur|2|obj|_|SpaceAfter=No
6|.|.|PUNCT|_|_|2|punct|_|_

# sent_id = b
# text = It wasn't sold
1|It|it|PRON|_|Case=Acc,Nom|4|nsubj:pass|_|_
2-3|wasn't|_|_|_|_|_|_|_|_
2|was|be|AUX|_|Tense=Past|4|aux:pass@x|_|_
3|n't|not|PART|_|_|4|advmod|_|_
4|sold|sell|VERB|_|Form=Len|0|root|_|Checked

# newdoc id = d2
# meta::genre = blog
# sent_id = c
# text = Buy cafe\u0301 _ "
1|Buy|buy|VERB|_|_|0|root|_|_
2|cafe\u0301|cafe\u0301|NOUN|_|Number=Sing|1|obj|_|_
3|_|_|SYM|_|_|2|dep|_|_
4|"|"|PUNCT|_|_|1|punct|_|_

""".translate(str.maketrans("|;", "\t|"))


def corpus():
    return treebank_from_string(CORPUS)
