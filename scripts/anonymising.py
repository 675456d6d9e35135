"""Keeping the addresses and long numbers of training data out of a model that is to be published.

A model stores the words that it has met. So the treebank gets made-up ones of the same shape, from which
the model learns as much, and other data goes without them.
"""

import random
import re
import string
from collections.abc import Collection

from rbmfeat.parser.treebank import Treebank
from rbmfeat.text.atoms import find_addresses

LONG_NUMBER = 5  # digits in one word

_DOMAINS = "com|org|net|edu|gov|co|ac"
_ADDRESS = re.compile(rf"@\w|://\w|www\.\w|\w\.(?:{_DOMAINS})\b", re.IGNORECASE)
_HOST = re.compile(rf"[^\W_]+(?=\.(?:{_DOMAINS})\b)", re.IGNORECASE)
_COMMON_PARTS = {*_DOMAINS.split("|"), "http", "https", "mailto", "www", "htm", "html"}
_LETTERS = re.compile(r"[^\W\d_]+")
_ATTEMPTS = 100  # at a stand-in that holds no real word; only `example.com` and its like have none
_FORM, _LEMMA = 1, 2


def is_private(word: str) -> bool:
    """Whether a word holds an e-mail address, a web address or a long number."""
    return not word.isalpha() and (_has_address(word) or sum(map(str.isdigit, word)) >= LONG_NUMBER)


def _has_address(word: str) -> bool:
    return bool(_ADDRESS.search(word) or find_addresses(word.lower()))


def anonymised(treebank: Treebank) -> str:
    """The treebank's CoNLL-U, with a made-up word for each private one, in its comments and ranges too."""
    private = {form for form in treebank.column("FORM").strings if is_private(form)}
    real = {form.lower() for form in private}
    stand_ins = {form: _stand_in(form, real) for form in private}
    return "\n\n".join(_anonymised_sentence(lines, stand_ins) for lines in str(treebank).split("\n\n"))


def _anonymised_sentence(sentence: str, stand_ins: dict[str, str]) -> str:
    rows = [line.split("\t") for line in sentence.split("\n")]
    words = [row for row in rows if len(row) > _LEMMA and not row[0].startswith("#")]
    lemmas = [_lemma(row[_FORM], row[_LEMMA], stand_ins.get(row[_FORM], row[_FORM])) for row in words]
    if found := sorted({row[_FORM] for row in words} & stand_ins.keys(), key=len, reverse=True):
        pattern = re.compile("|".join(map(re.escape, found)))
        for row in rows:
            row[:] = [pattern.sub(lambda match: stand_ins[match[0]], cell) for cell in row]
    for row, lemma in zip(words, lemmas, strict=True):
        row[_LEMMA] = lemma
    return "\n".join(map("\t".join, rows))


def _lemma(form: str, lemma: str, new_form: str) -> str:
    """The lemma for a word's new form. It is in lower case or without commas if the old one was."""
    if lemma == "_" or (new_form == form and not is_private(lemma)):
        return lemma
    if lemma == form.lower() != form:
        return new_form.lower()
    return new_form.replace(",", "") if lemma == form.replace(",", "") else new_form


def _stand_in(word: str, real: Collection[str]) -> str:
    """A word of the same shape that holds none of the `real` ones."""
    chance = random.Random(word.lower())
    for _ in range(_ATTEMPTS):
        made_up = re.sub(r"\d", lambda _: chance.choice(string.digits), word)
        if _has_address(word):
            made_up = _LETTERS.sub(lambda run: _other_letters(run[0], chance), made_up)
            made_up = _HOST.sub(lambda host: "Example" if host[0][0].isupper() else "example", made_up)
        if not any(other in made_up.lower() for other in real):
            break
    return made_up


def _other_letters(letters: str, chance: random.Random) -> str:
    if letters.lower() in _COMMON_PARTS:
        return letters
    return "".join(
        chance.choice(string.ascii_uppercase if letter.isupper() else string.ascii_lowercase)
        for letter in letters
    )
