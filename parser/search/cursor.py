"""A place in a request's text: takes the next piece, and shows a mistake where it is."""

import re

from rbmfeat.core.errors import RbmfeatError, quoted
from rbmfeat.core.tables import printable, text_width

_BLANK = re.compile(r"(?:\s|%[^\n]*)*+")  # % begins a comment
_PIECE = re.compile(r"\w+|\S")
_SHOWN = 60  # characters on either side of a mistake


class Cursor:
    """`place` is where the next piece begins, past white space and comments."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self._move_to(0)

    @property
    def at_end(self) -> bool:
        return self.place == len(self.text)

    @property
    def at_new_line(self) -> bool:
        return "\n" in self.text[self._last_end : self.place]

    def sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.place)

    def take(self, pattern: str) -> str | None:
        """The next piece if it fits the regular expression; the cursor then moves past it."""
        found = self.sees(pattern)
        if found is None:
            return None
        self._move_to(found.end())
        return found[0]

    def expect(self, pattern: str, wanted: str) -> str:
        piece = self.take(pattern)
        if piece is None:
            raise self.unexpected(wanted)
        return piece

    def unexpected(self, wanted: str) -> RbmfeatError:
        if found := _PIECE.match(self.text, self.place):
            return self.mistake(f"expected {wanted}, not {quoted(found[0])}")
        return self.mistake(f"expected {wanted}, but the text ends", self._last_end)

    def mistake(self, cause: str, place: int | None = None) -> RbmfeatError:
        """An error that quotes the line, with a caret under `place` or else under the next piece."""
        place = self.place if place is None else place
        before, after = self.text[:place].rpartition("\n")[2], self.text[place:].partition("\n")[0]
        left, right = (printable(part.replace("\t", " ")) for part in (before[-_SHOWN:], after[:_SHOWN]))
        shown = f"column {len(before) + 1}: {cause}\n  {left}{right}\n  {' ' * text_width(left)}^"
        return RbmfeatError(shown, self.name, self.text.count("\n", 0, place) + 1)

    def _move_to(self, end: int) -> None:
        blank = _BLANK.match(self.text, end)
        self._last_end, self.place = end, blank.end() if blank else end
