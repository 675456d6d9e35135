"""The limits on the patterns of `keep` and `ignore`."""

import pickle
import re
import signal
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat import RbmfeatError
from rbmfeat.text import patterns

ENDLESS = r"(a|a?a)+\1[bc]"
COMMENT = "(?s)<!--.*?-->|<[^>]*>"


def parsing(*arguments, prelude=""):
    """The command line of a process that tokenises standard input."""
    program = f"{prelude}from rbmfeat.cli import main; main()"
    return [sys.executable, "-c", program, "parse", "en", "-", "--until", "tokeniser", *arguments]


def shown(text, pattern, size):
    chunks = (text[place : place + size] for place in range(0, len(text), size))
    return "".join(piece for _, piece in patterns.blanked(chunks, patterns.compiled("ignore", pattern)))


@pytest.mark.parametrize(
    ("option", "pattern", "answer"),
    [
        ("--keep", r"(\w+[-.]?)+@\w+", "\tSupercalifragilisticexpialidocious\t"),
        ("--keep", ENDLESS, f"Error: the keep pattern '{ENDLESS}' is past the limit of work"),
        ("--ignore", ENDLESS, f"Error: the ignore pattern '{ENDLESS}' is past the limit of work"),
    ],
    ids=range(3),
)
def test_no_pattern_hangs(option, pattern, answer):
    text = f"The word Supercalifragilisticexpialidocious is long. So is {'a' * 200}."
    done = subprocess.run(parsing(option, pattern), input=text, text=True, capture_output=True, timeout=60)
    assert answer in done.stdout + done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_stops_a_pattern_in_a_thread():
    prelude = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "  # if run as a `&` job
        "from rbmfeat.text import declared, patterns; patterns.SECONDS = 1e6, 0; "
        "declared.matches = lambda *given: print('matching', flush=True) or patterns.matches(*given); "
    )
    command = parsing("--keep", ENDLESS, "--threads", "2", prelude=prelude)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdin.write("a" * 200)
            process.stdin.close()
            assert process.stdout.readline() == "matching\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


def test_many_texts_share_one_allowance(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", (0.05, 0), raising=False)
    keep = patterns.compiled("keep", ENDLESS)
    with pytest.raises(RbmfeatError, match="past the limit of work"):
        for _ in range(10_000):
            patterns.matches(keep, "a" * 12)


def test_a_search_that_is_cut_short_goes_on_where_it_was(monkeypatch):
    monkeypatch.setattr("rbmfeat.core.bounded._FIRST_TIMEOUT", 1e-6)
    spans = patterns.matches(patterns.compiled("keep", r"\b\d+"), "12 a3 " * 20_000)
    assert spans == [(place, place + 2) for place in range(0, 120_000, 6)]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"[A-Z]{2}\d{20}-\d{30}-\d{40}-\d{50}", "DE" + "-".join("1" * size for size in (20, 30, 40, 50))),
        (r"\\emph{e}", r"\emph{e}"),
        (re.compile(r"\N{EM DASH} \w  # a comment", re.VERBOSE | re.ASCII), "—a"),
    ],
    ids=range(3),
)
def test_patterns_mean_what_they_do_to_python(pattern, text):
    keep = pickle.loads(pickle.dumps(patterns.compiled("keep", pattern)))
    assert patterns.matches(patterns.compiled("keep", keep), f"{text} —é") == [(0, len(text))]


def test_a_pattern_that_would_not_compile_in_time_is_refused():
    with pytest.raises(RbmfeatError, match="keep pattern .* counts of repetition"):
        patterns.compiled("keep", "((a{1000}){1000}){1000}")


@pytest.mark.parametrize("size", [7, 10_000])
@pytest.mark.parametrize(
    ("repeats", "verb"), [(20, "matches"), (100, "matches"), (2000, "(matches|may match)")]
)
def test_an_ignored_match_past_the_limit_is_refused(repeats, verb, size, monkeypatch):
    monkeypatch.setattr(patterns, "LONGEST_IGNORED", 100)
    with pytest.raises(RbmfeatError, match=f"{verb} more than the limit of 100 characters, from '<!--<b>no"):
        shown(f"One. <!--{'<b>no ' * repeats}--> Two.", COMMENT, size)


def test_what_begins_like_a_match_and_is_none_is_not_refused(monkeypatch):
    monkeypatch.setattr(patterns, "LONGEST_IGNORED", 100)
    rest = "1 < 2" + " and so on" * 100
    assert shown(f"<b>{rest}", COMMENT, 7) == f"   {rest}"


@given(
    st.lists(st.sampled_from(["<!--", "-->", "<b>", "<", "x", "\n", "xxxxxxxx"]), max_size=60).map("".join)
)
def test_a_stream_is_blanked_or_refused_as_the_whole_text_is(text):
    lengths = [len(found) for found in re.findall(COMMENT, text)]
    with mock.patch.object(patterns, "LONGEST_IGNORED", 20):
        if max(lengths, default=0) > 20:
            with pytest.raises(RbmfeatError, match="limit of 20 characters"):
                shown(text, COMMENT, 3)
        else:
            assert shown(text, COMMENT, 3) == re.sub(COMMENT, lambda found: " " * len(found[0]), text)
