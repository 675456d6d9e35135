"""The one mapping from a token to its vocabulary entry, used in training and in every look-up."""

import re
import unicodedata
from dataclasses import dataclass

UNKNOWN = "<unk>"
PADDING = "<pad>"  # what a window holds beyond the ends of its sentence
NUMBER = "<num>"

PENN_TOKENS = {
    "``": '"',
    "''": '"',
    "`": "'",
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
}
STRAIGHT_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’‚", "'"))

_TYPOGRAPHY = STRAIGHT_QUOTES | str.maketrans({"–": "-", "—": "--", "…": "..."})
_NUMERAL = re.compile(r"[-+]?[.,]?\d+(?:[-.,:/\s]\d+)*")


@dataclass(frozen=True)
class Normalisation:
    """Composes accents and makes quotes, dashes and Penn brackets plain; the rest is optional.

    Saved vectors rely on these rules, so a new rule needs a new field that is off in older files.
    """

    lowercase: bool = True
    numbers: bool = True

    def __call__(self, form: str) -> str:
        if self.lowercase:
            form = form.lower()
        if not form.isascii():
            form = unicodedata.normalize("NFC", form).translate(_TYPOGRAPHY)
        if form.isalpha():
            return form
        if self.numbers and _NUMERAL.fullmatch(form):
            return NUMBER
        return PENN_TOKENS.get(form.lower(), form)
