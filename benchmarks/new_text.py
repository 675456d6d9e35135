"""Raw English text that does not repeat, made from the tokenised text."""

import re
from collections.abc import Iterator
from pathlib import Path

from running import Bench, timed
from xopen import xopen

from rbmfeat.core.files import write_text

_PARAGRAPH_SENTENCES = 5
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]}/-]|[.!?]{2,}|n't|'(s|m|d|re|ve|ll)", re.IGNORECASE)
_NO_SPACE_AFTER = re.compile(r"[(\[{$£€#/-]")


def detokenised(tokens: list[str]) -> str:
    """One sentence as it would be written, from tokens in the style of UD English EWT."""
    text, space, open_quotes = "", "", set()
    for place, token in enumerate(tokens):
        joins_left = bool(_NO_SPACE_BEFORE.fullmatch(token))
        joins_right = bool(_NO_SPACE_AFTER.fullmatch(token))
        if token in open_quotes:
            open_quotes.remove(token)
            joins_left = True
        elif token in ('"', "'"):
            # One without a partner is a possessive, or belongs to a quotation of several sentences.
            is_possessive = token == "'" and text.endswith("s") and "'" not in tokens[place + 1 :]
            is_closing = place == len(tokens) - 1 or (text.endswith(",") and token not in tokens[place + 1 :])
            if is_possessive or is_closing:
                joins_left = True
            else:
                open_quotes.add(token)
                joins_right = True
        text += token if joins_left else space + token
        space = "" if joins_right else " "
    return text


def _first_sentences(path: Path, words: int) -> Iterator[list[str]]:
    with xopen(path, encoding="utf-8") as lines:
        for line in lines:
            yield (tokens := line.split())
            words -= len(tokens)
            if words <= 0:
                return


def new_text(bench: Bench, words: int) -> tuple[Path, int]:
    """A file of about so many words from the start of the last text file, in paragraphs, and their number."""
    sentences = list(_first_sentences(bench.texts()[-1], words))
    paragraphs = [
        " ".join(map(detokenised, sentences[first : first + _PARAGRAPH_SENTENCES]))
        for first in range(0, len(sentences), _PARAGRAPH_SENTENCES)
    ]
    path = bench.work / f"new-{words}.txt"
    write_text(path, "\n\n".join(paragraphs) + "\n")
    return path, sum(map(len, sentences))


def tagged_text(bench: Bench, words: int) -> Path:
    """Such text as CoNLL-U, with the tags, features and lemmas that the English model gives it."""
    path = bench.work / f"new-{words}.conllu"
    if not path.exists():
        text = new_text(bench, words)[0]
        timed(*bench.rbmfeat, "parse", "en", text, "--text", "--until", "lemmatiser", "-o", path)
    return path
