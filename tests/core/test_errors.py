import pickle

import pytest

from rbmfeat.core.errors import RbmfeatError, choose, quoted


def test_an_error_keeps_its_place_between_processes():
    assert str(pickle.loads(pickle.dumps(RbmfeatError("bad", "f", 3)))) == "f, line 3: bad"


def test_quoted_text_is_short_and_holds_no_control_characters():
    assert quoted("\x1b[2J\n" + "x" * 1000).isprintable() and len(quoted("x" * 1000)) < 70


def test_choices_ignore_letter_case_and_suggest_the_nearest():
    assert choose("step", "LDEP", ["head", "ldep"]) == "ldep"
    for wrong in ("haed", ["head"]):
        with pytest.raises(RbmfeatError, match="unknown step .*; the nearest is 'head'"):
            choose("step", wrong, ["head", "ldep"])
