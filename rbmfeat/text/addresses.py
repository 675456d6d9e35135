"""Whether a word is a web or e-mail address."""

from rbmfeat.text.atoms import find_addresses


def is_address(word: str) -> bool:
    """Whether an address begins at the word's first letter.

    Examples
    --------
    >>> is_address("WWW.Example.org/Studies"), is_address("U.S.")
    (True, False)
    """
    if not ("." in word or "@" in word or "://" in word):
        return False
    found = find_addresses(word.lower())
    return bool(found) and not any(map(str.isalpha, word[: found[0][0]]))
