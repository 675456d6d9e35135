"""The matcher against one that tries every assignment of words, on random requests and trees."""

import itertools
import operator
import re
from random import Random
from typing import NamedTuple

import pytest

from rbmfeat import read_treebank
from rbmfeat.parser.search import Search, matching, search, searching
from rbmfeat.parser.treebank import stream_treebank, treebank_from_string

pytestmark = pytest.mark.filterwarnings("ignore::rbmfeat.RbmfeatWarning")

VALUES = {"lemma": ["a", "b", "ab", "_"], "upos": ["N", "V"], "Case": ["a", "b", "_"], "Note": ["a", "_"]}
LABELS = ["obj", "obl", "obl:x"]
EDGES = {
    "->": LABELS,
    "-[obl]->": ["obl"],
    "-[obj|obl:x]->": ["obj", "obl:x"],
    "-[^obl]->": ["obj", "obl:x"],
    '-[re"ob."]->': ["obj", "obl"],
    "-[1=obl]->": ["obl", "obl:x"],
    "-[1=obl, !2]->": ["obl"],
    "-[2=*]->": ["obl:x"],
}


class Clause(NamedTuple):
    text: str
    declared: set  # nodes
    holds: object  # a function of the words by node, and of the sentence


def random_sentence(random):
    order = list(range(1, random.randint(1, 6) + 1))
    random.shuffle(order)
    heads = {word: random.choice([0, *order[:i] * 4]) for i, word in enumerate(order)}
    return [
        {name: random.choice(values) for name, values in VALUES.items()}
        | {"id": word, "head": heads[word], "deprel": random.choice(LABELS)}
        for word in sorted(order)
    ]


def random_corpus(random):
    """Sentences, each as its words and its document's genre, and the same as a treebank."""
    sentences, lines, genre = [], [], "_"
    for _ in range(8):
        if random.random() < 0.4:
            genre = random.choice("ab_")
            lines += ["# newdoc", f"# meta::genre = {genre}" if genre != "_" else "# other"]
        sentences.append({"words": random_sentence(random), "genre": genre})
        for word in sentences[-1]["words"]:
            feats, misc = ("_" if word[key] == "_" else f"{key}={word[key]}" for key in ("Case", "Note"))
            cells = [word["id"], "w", word["lemma"], word["upos"], "_", feats, word["head"], word["deprel"]]
            lines.append("\t".join(map(str, [*cells, "_", misc])))
        lines.append("")
    return sentences, treebank_from_string("\n".join(lines))


def random_condition(random, name, values):
    value, other = (random.choice([value for value in values if value != "_"]) for _ in range(2))
    return random.choice(
        [
            (f"{name}={value}", lambda found: found == value),
            (f'{name} = {value}|"{other}"', lambda found: found in (value, other)),
            (f"{name}<>{value}", lambda found: found not in (value, "_")),
            (name, lambda found: found != "_"),
            (f"!{name}", lambda found: found == "_"),
            (f'{name}=re".?{value}"', lambda found: bool(re.fullmatch(f".?{value}", found))),
            (f'{name}<>re"{value}."', lambda found: found != "_" and not re.fullmatch(f"{value}.", found)),
        ]
    )


def is_above(upper, lower, words):
    return lower["head"] != 0 and (
        lower["head"] == upper["id"] or is_above(upper, words[lower["head"] - 1], words)
    )


def random_clause(random, nodes):
    x, y = random.sample(nodes, 2) if len(nodes) > 1 and random.random() < 0.97 else [nodes[0]] * 2
    name, other = random.choices(list(VALUES), k=2)
    (text, test), (more, also) = (random_condition(random, key, VALUES[key]) for key in (name, other))
    about, is_genre = random_condition(random, "meta.genre", "ab")
    arrow, labels = random.choice(list(EDGES.items()))
    sign, compare = random.choice([("=", operator.eq), ("<>", operator.ne)])

    def arc(head, dependent):
        return dependent["head"] == head["id"] and dependent["deprel"] in labels

    def compared(first, second):
        return "_" not in (first, second) and compare(first, second)

    edge = Clause(f"{x} {arrow} {y}", {x, y}, lambda m, s: arc(m[x], m[y]))
    return random.choice(
        [
            *[edge] * 5,
            Clause(f"{x} [{text}]", {x}, lambda m, s: test(m[x][name])),
            Clause(f"{x} [{text}, {more}]", {x}, lambda m, s: test(m[x][name]) and also(m[x][other])),
            Clause(f"{x} [{text}]|[{more}]", {x}, lambda m, s: test(m[x][name]) or also(m[x][other])),
            Clause(f"{x} {arrow} *", {x}, lambda m, s: any(arc(m[x], word) for word in s["words"])),
            Clause(f"* {arrow} {x}", {x}, lambda m, s: m[x]["deprel"] in labels),
            *[Clause(f"{x} ->> {y}", {x, y}, lambda m, s: is_above(m[x], m[y], s["words"]))] * 2,
            Clause(f"{x} < {y}", set(), lambda m, s: m[x]["id"] + 1 == m[y]["id"]),
            Clause(f"{x} > {y}", set(), lambda m, s: m[x]["id"] - 1 == m[y]["id"]),
            Clause(f"{x} << {y}", set(), lambda m, s: m[x]["id"] < m[y]["id"]),
            Clause(f"{x} >> {y}", set(), lambda m, s: m[x]["id"] > m[y]["id"]),
            Clause(f"{x}.{name} {sign} {y}.{other}", set(), lambda m, s: compared(m[x][name], m[y][other])),
            Clause(f"{x}.{name} {sign} meta.genre", set(), lambda m, s: compared(m[x][name], s["genre"])),
            Clause(about, set(), lambda m, s: is_genre(s["genre"])),
        ]
    )


def random_block(random, given, new):
    clauses = [random_clause(random, given + new) for _ in range(random.randint(0, 3))]
    undeclared = sorted(set(new).difference(*(clause.declared for clause in clauses)))
    return clauses + [Clause(f"{node} []", {node}, lambda m, s: True) for node in undeclared]


def assignments(clauses, nodes, given, sentence):
    free = [word for word in sentence["words"] if word not in given.values()]
    for words in itertools.permutations(free, len(nodes)):
        match = given | dict(zip(nodes, words, strict=True))
        if all(clause.holds(match, sentence) for clause in clauses):
            yield match


def test_random_requests_match_as_by_brute_force(monkeypatch):
    monkeypatch.setattr(matching, "PIECE", 23)
    monkeypatch.setattr(searching, "BATCH_WORDS", 14)
    with_matches = 0
    for seed in range(250):
        random = Random(seed)
        sentences, treebank = random_corpus(random)
        nodes = list("ABCD"[: random.choice([1, 2, 2, 3, 3, 4])])
        pattern, filters = random_block(random, [], nodes), []
        for _ in range(random.choice([0, 0, 1, 2])):
            new = list("XY"[: random.randint(0, 2)])
            filters.append((random.choice(["with", "without"]), random_block(random, nodes, new), new))
        blocks = [("pattern", pattern[:1]), *(block[:2] for block in filters), ("pattern", pattern[1:])]
        request = " ".join(f"{kind} {{ {'; '.join(c.text for c in block)} }}" for kind, block in blocks)

        expected = [
            (number, *(match[node]["id"] for node in nodes))
            for number, sentence in enumerate(sentences)
            for match in assignments(pattern, nodes, {}, sentence)
            if all(
                any(assignments(block, new, match, sentence)) == (kind == "with")
                for kind, block, new in filters
            )
        ]
        found = [(m.sentence.index, *(m[node].id for node in nodes)) for m in search(treebank, request)]
        assert sorted(found) == expected, request
        assert Search(request).count([treebank]) == len(expected), request
        with_matches += bool(expected)
    assert with_matches > 100


def test_the_counts_on_the_english_treebank(shared):
    path = shared / "data/treebanks/en_ewt-ud-train.conllu"
    treebank = read_treebank(path)
    for clauses, count in {
        "V [upos=VERB]; V -[nsubj:pass]-> S; V -[obl:agent]-> A": 139,
        "V [lemma=make]; V -[obj]-> O": 285,
        "V -[nsubj]-> S; V << S": 591,
        "N [upos=NOUN]; N -[amod]-> A; N -[amod]-> B": 1596,
        "D [upos=DET]; N [upos=NOUN, Number=Plur]; D < N": 1333,
    }.items():
        assert len(search(treebank, f"pattern {{ {clauses} }}")) == count
    assert Search("pattern { V -[nsubj]-> S; V << S }").count(stream_treebank(path)) == 591
