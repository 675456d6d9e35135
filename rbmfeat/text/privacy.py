"""What no model or vector file may hold: e-mail addresses, web addresses and long numbers.

These patterns take in more than the tokeniser's `find_addresses`, as it is the safer mistake here.
"""

import random
import re
import string

# Latin, and the alphabets from Greek to Sinhala. An address ends where a script without spaces begins.
_LETTER = "0-9A-Za-z_\u00c0-\u0dff\u1e00-\u1fff"
_DOMAINS = "com|org|net|edu|gov|info|biz"
_COUNTRIES = "ac|at|au|be|br|ca|ch|cn|co|cz|de|dk|es|eu|fi|fr|gr|il|in|io|it|jp|kr|nl|no|pl|pt|ru|se|uk|us|za"
_KEPT_PARTS = {*_DOMAINS.split("|"), *_COUNTRIES.split("|"), "http", "https", "mailto", "www", "htm", "html"}

_PATH = rf"[{_LETTER}!-{{}}~]*"  # without |, which parts the items of MISC
_AFTER_DOT = rf"(?:[a-z]{{2,6}}(?=/)|(?:(?i:{_DOMAINS})|{_COUNTRIES})(?![{_LETTER}]))"
_SIGN_OF_ADDRESS = re.compile(rf"[@:.](?:(?<=@)|(?<=:)//|(?<=[wW]{{3}}\.)|(?<=\.){_AFTER_DOT})")
_ADDRESS = (  # which is compiled when it is needed, as that is slow
    rf"(?<![A-Za-z])(?:[A-Za-z]{{2,8}}://|[wW]{{3}}\.){_PATH}"
    rf"|[{_LETTER}][{_LETTER}.+'%-]{{0,63}}@[{_LETTER}][{_LETTER}.-]*"
    rf"|(?<![{_LETTER}])[{_LETTER}][{_LETTER}.-]{{0,250}}[{_LETTER}]\.{_AFTER_DOT}(?:[/:?]{_PATH})?"
)
# Five digits or more, with no space between them, and none of the characters of Chinese or Japanese.
_LONG_NUMBER = re.compile(r"\d(?:[^\d \t\r\n|=\u3000-\u9fff]*+\d){4,}")
_LETTERS_OR_DIGIT = re.compile(r"[^\W\d_]+|\d")
_OF_BYTES = {1: string.ascii_lowercase, 2: "àéîõü", 3: "ḍḥṃṇṭ"}


def is_private(word: str) -> bool:
    """Whether a word holds an e-mail address, a web address, or five digits or more.

    Examples
    --------
    >>> [is_private(word) for word in ("ann@firm.org", "firma.de/team", "555-0134", "U.S.", "3,000")]
    [True, True, True, False, False]
    """
    return not word.isalpha() and (has_address(word) or has_long_number(word.replace(" ", "")))


def has_address(text: str) -> bool:
    return bool(_SIGN_OF_ADDRESS.search(text) and re.search(_ADDRESS, text))


def has_long_number(text: str) -> bool:
    return bool(_LONG_NUMBER.search(text))


class StandIns:
    """Makes up addresses and numbers. Each keeps its shape, and the number of bytes of every character.

    The letters and digits come from `seed` and the order of the calls, so they tell nothing of the real ones.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._places: dict[str, int] = {}  # of what has been replaced, by its letters and digits

    def in_words(self, text: str) -> str:
        """The text with a stand-in for each address and long number."""
        return _LONG_NUMBER.sub(self._stand_in, re.sub(_ADDRESS, self._stand_in, text))

    def in_annotation(self, text: str) -> str:
        """The same, but a code such as `np00000` or `mod@relcl` stays, unless `in_words` has met it."""

        def if_known(found: re.Match[str]) -> str:
            is_sure = found.re is not _LONG_NUMBER and ("." in found[0] or "://" in found[0])
            return self._stand_in(found) if is_sure or _key(found[0]) in self._places else found[0]

        return _LONG_NUMBER.sub(if_known, re.sub(_ADDRESS, if_known, text))

    def _stand_in(self, found: re.Match[str]) -> str:
        place = self._places.setdefault(_key(found[0]), len(self._places))
        chance = random.Random(f"{self._seed} {place}")

        def made_up(part: re.Match[str]) -> str:
            if part[0].isdecimal():
                return chr(ord(part[0]) - int(part[0]) + chance.randrange(10))  # of the same script
            if found.re is _LONG_NUMBER or part[0].lower() in _KEPT_PARTS:
                return part[0]
            return "".join(_other_letter(letter, chance) for letter in part[0])

        return _LETTERS_OR_DIGIT.sub(made_up, found[0])


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()


def _other_letter(letter: str, chance: random.Random) -> str:
    other = chance.choice(_OF_BYTES[len(letter.encode())])
    return other.upper() if letter.isupper() else other
