from collections.abc import Mapping
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat import GenerativeParser, Parser, Pipeline, RbmfeatError, Tagger, WordRBM, sample
from rbmfeat.core.settings import Choice, Range, checked, from_text

SIZE = Annotated[int, Range(1, 9)] | None
COLOUR = Annotated[str, Choice("colour", ("red", "none"))]


@pytest.mark.parametrize(
    ("text", "annotation", "value"),
    [
        ("3", SIZE, 3),
        ("None", SIZE, None),
        ("None", COLOUR, "none"),
        ("RED", COLOUR, "red"),
        ("No", bool, False),
        ("no", str, "no"),
        ("3", str, "3"),
        (".5", float, 0.5),
        ('{"a": true}', Mapping[str, bool], {"a": True}),
    ],
)
def test_text_is_read_by_the_annotation(text, annotation, value):
    assert from_text("x", text, annotation) == value


@pytest.mark.parametrize(
    ("value", "annotation"),
    [(True, SIZE), (10, SIZE), (2.0, SIZE), ("no", bool), (2, bool), ({"a": "b"}, Mapping[str, bool])],
)
def test_a_wrong_value_is_refused_by_name(value, annotation):
    with pytest.raises(RbmfeatError, match="^x must be"):
        checked("x", value, annotation)


def test_numpy_numbers_become_plain_ones():
    assert type(checked("x", np.int64(3), SIZE)) is int


@pytest.mark.parametrize("kind", [Parser, Tagger, GenerativeParser, Pipeline, WordRBM])
def test_every_setting_of_every_estimator_refuses_a_stray_object(kind):
    data = sample.path("text.txt" if kind is WordRBM else "dev.conllu")
    for name in kind().get_params(deep=False):
        with pytest.raises(RbmfeatError, match=name.split("_")[0]):
            kind(**{name: object()}).fit(data)


@given(st.sampled_from(sorted(Parser(tagger=Tagger()).get_params())), st.text('tr0.-[]{}"e', max_size=4))
def test_whatever_is_typed_is_taken_or_refused(name, text):
    try:
        parser = Parser(tagger=True).set_from_text(name, text)
    except RbmfeatError as error:
        assert name.rpartition("__")[2].split("_")[0] in str(error)
    else:
        assert parser.checked_params()


@pytest.mark.parametrize("setting", ["vectors=3", "n_jobs=true", "functions=abc", "tagger__columns=3"])
def test_a_mistyped_set_gets_a_message(run, tmp_path, setting):
    arguments = ("train", sample.path("dev.conllu"), "-o", tmp_path / "m", "--tagger", "--set", setting)
    assert run(*arguments, status=1).stderr.splitlines()[-1].startswith("Error:")


def test_no_turns_a_switch_off():
    assert Parser(tagger=True).set_from_text("tagger", "no").tagger is False
