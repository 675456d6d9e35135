import importlib.util
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from rbmfeat.cli import main
from rbmfeat.core import container
from rbmfeat.core.files import read_bytes
from rbmfeat.shipped import model_file
from tests.encoders import save_tiny_encoder
from tests.ud_server import serving

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_make_parametrize_id(val, argname):
    """Keeps bytes out of test names: compressed ones hold the time, and workers must name tests alike."""
    if isinstance(val, bytes):
        return argname
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Lets `-m "not shared"` leave out the tests of real data, which would fail without it in CI."""
    for item in items:
        if "shared" in getattr(item, "fixturenames", ()):
            item.add_marker("shared")


def need(present, reason):
    """Skips a test whose outside requirement is missing, except in CI, where it must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of treebanks and reference outputs, which is not part of the project."""
    folder = Path(os.environ.get("RBMFEAT_SHARED", Path(__file__).resolve().parents[2] / "shared"))
    need(folder.is_dir(), f"no shared data at {folder}; set RBMFEAT_SHARED")
    return folder


def need_torch():
    present = all(importlib.util.find_spec(library) for library in ("torch", "transformers"))
    need(present, "pretrained encoders need the `encoder` extra")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    need_torch()
    return save_tiny_encoder(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps all tests out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RBMFEAT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def english_decompressed_once():
    """Many tests load it, and some of them read files a few bytes at a time."""
    english = model_file("en")
    content = b"".join(read_bytes(english))

    def chunks(path):
        return iter([content]) if Path(path) == english else read_bytes(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(container, "read_bytes", chunks)
        yield


@pytest.fixture
def encoded(tmp_path, monkeypatch):
    """The folder of a new, empty cache of encoded treebanks."""
    monkeypatch.setenv("RBMFEAT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "encoded"


@pytest.fixture(scope="session")
def run():
    """Runs an rbmfeat command in process and checks its exit status. A traceback fails the test."""

    def invoke(*arguments, status=0, input=None):
        result = CliRunner().invoke(main, [str(a) for a in arguments], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def ud_server(tmp_path, monkeypatch):
    """Sends names such as ud:Toy-One to a local server, with an empty cache."""
    with serving(tmp_path) as server:
        monkeypatch.setenv("RBMFEAT_UD_ADDRESS", server.address)
        monkeypatch.setenv("RBMFEAT_CACHE", str(server.cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
