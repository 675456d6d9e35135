"""Stretches of text that are one piece in any language: addresses, hashtags, dates and marks of emphasis."""

import re
from collections.abc import Collection, Iterator

Span = tuple[int, int]  # a start and an end in a text

# Those besides addresses, each with the kind of atom that it becomes. A treebank may cut them all the same.
UNITS = {"hashtag": "@", "mention": "@", "date": "9", "emphasis": '"'}
EMPHASIS_MARKS = "*_`"

_SIGN_OF_ADDRESS = re.compile(r"[@:.](?:(?<=@)|(?<=:)//|(?<=[wW]{3}\.)|(?<=\.)(?:com|org|net|edu|gov)\b)")
# Addresses may hold the letters of alphabets, but end where a script without spaces begins.
_LETTER = "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0386-\u0556\u05d0-\u05ea\u0620-\u064a"
_IN_PATH = rf"[{_LETTER}_.,:;!?~*'@#$%&=+/|-]"
_PATH = rf"(?:{_IN_PATH}|\({_IN_PATH}{{1,200}}\)){{0,2000}}(?<=[{_LETTER}_/=)])"
_HOST = rf"[{_LETTER}-]{{1,63}}(?:\.[{_LETTER}-]{{1,63}}){{0,8}}"
_ADDRESS = (  # compiled when it is needed, like _TAG: their large classes of letters make that slow
    rf"(?<![{_LETTER}])(?:"
    rf"(?:[A-Za-z]{{2,8}}://|[wW]{{3}}\.)[{_LETTER}/]{_PATH}"
    rf"|(?:mailto:)?[{_LETTER}][{_LETTER}_.+-]{{0,63}}@{_HOST}(?<!-)"
    rf"|(?<!-){_HOST}\.(?:com|org|net|edu|gov)(?:\.[a-z]{{2}})?(?![{_LETTER}])(?:/{_PATH})?"
    rf")"
)
_LONGEST_BEGINNING = 80  # characters of an address before its sign

# The scripts from Latin to Sinhala, with their vowel signs, and Korean. A tag ends where Han or kana begin.
_IN_TAG = "0-9A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0963\u0966-\u0dff\u1e00-\u1fff\uac00-\ud7a3"
_TAG = rf"(?<![{_IN_TAG}&/@#])[#@](?=[\d_]{{0,20}}[^\W\d_])[{_IN_TAG}]{{2,100}}(?<=\w|[\u0300-\u0dff])"
_DATE = re.compile(
    r"(?<![\d/.,A-Za-z-])(?:"
    r"\d{4}([-/])\d\d?\1\d\d?(?:T\d\d:\d\d(?::\d\d)?Z?)?"
    r"|\d\d?([-/])(?:\d\d?|[A-Z][^\W\d_]{2,8}|[^\W\d_]{3,9}(?=.\d{4}))\2(?:\d{4}|\d\d)"
    r")(?![\dA-Za-z]|[-/.,]\d)"
)
_MARK = f"[{EMPHASIS_MARKS}]"
_OPENING_MARKS = re.compile(rf"(?<![\w{EMPHASIS_MARKS}]){_MARK}{{1,4}}+(?=[^\s{EMPHASIS_MARKS}])")
_CLOSING_MARKS = re.compile(rf"(?<=[^\s{EMPHASIS_MARKS}]){_MARK}{{1,4}}+(?![\w{EMPHASIS_MARKS}])|\n\s*\n")
_LONGEST_EMPHASIS = 300  # characters
_SIGN_OF_UNIT = re.compile(rf"[#@{EMPHASIS_MARKS}/-](?:(?<![/-])|(?<=\d.))")
_LONGEST_YEAR = 4  # digits


def find_units(text: str, wanted: Collection[str] = ()) -> list[tuple[int, int, str]]:
    """The start, the end and the name of each address and each of the `wanted` `UNITS`, in order.

    Examples
    --------
    >>> find_units("**Due** 2019-04-17 #tax", UNITS)
    [(0, 2, 'emphasis'), (5, 7, 'emphasis'), (8, 18, 'date'), (19, 23, 'hashtag')]
    """
    found = [(start, end, "address") for start, end in find_addresses(text)]
    if wanted and _SIGN_OF_UNIT.search(text):
        others = [unit for unit in _other_units(text) if unit[2] in wanted]
        candidates, found = sorted(found + others), []
        for unit in candidates:
            if not found or found[-1][1] <= unit[0]:
                found.append(unit)
    return found


def _other_units(text: str) -> Iterator[tuple[int, int, str]]:
    for sign in _SIGN_OF_UNIT.finditer(text):
        place = sign.start()
        if sign[0] in "#@":
            if tag := re.compile(_TAG).match(text, place):
                yield *tag.span(), "hashtag" if sign[0] == "#" else "mention"
        elif sign[0] in "/-":
            before = text[max(place - _LONGEST_YEAR, 0) : place]
            if date := _DATE.match(text, place - len(before) + len(before.rstrip("0123456789"))):
                yield *date.span(), "date"
        elif opening := _OPENING_MARKS.match(text, place):
            for closing in _CLOSING_MARKS.finditer(text, opening.end(), place + _LONGEST_EMPHASIS):
                if closing[0] == opening[0][::-1]:
                    yield from ((*marks.span(), "emphasis") for marks in (opening, closing))
                if closing[0] == opening[0][::-1] or closing[0].isspace():
                    break


def find_addresses(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each web or e-mail address, without the punctuation that follows it."""
    found: list[tuple[int, int]] = []
    searched = 0
    for sign in _SIGN_OF_ADDRESS.finditer(text):
        start = max(searched, sign.start() - _LONGEST_BEGINNING)
        start = max(start, text.rfind(" ", start, sign.start()) + 1)
        while start < sign.start():
            if address := re.compile(_ADDRESS).match(text, start):
                found.append(address.span())
            start = searched = address.end() if address else start + 1
    return found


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
