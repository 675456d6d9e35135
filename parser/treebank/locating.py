"""From what a user names as training data to its files: a file, a treebank's folder, or a name in UD."""

import logging
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rbmfeat.core.errors import RbmfeatError, quoted
from rbmfeat.core.files import PathLike, cache_folder
from rbmfeat.core.tables import printable

UD_ADDRESS = "https://github.com/UniversalDependencies"

_log = logging.getLogger(__name__)

_UD_NAME = re.compile(
    r"ud:(?:UD_)?(\w{1,60}-\w{1,60})(?:@[rv]?(\d{1,3}\.\d{1,3}))?", re.IGNORECASE | re.ASCII
)
_TREEBANK_FILE = re.compile(r"([^.].*\.conll(?:|x|u|up))(?:\.gz|\.bz2|\.xz|\.zst)?", re.IGNORECASE)
_PART = re.compile(r"(|.*[^a-z])(train|dev|test)(?:ing|el)?[^a-z].*")  # as in en_ewt-ud-train-a.conllu


class TrainingFiles(NamedTuple):
    train: list[PathLike]
    dev: list[PathLike]  # those of the folders and downloaded treebanks; often none


def training_files(names: PathLike | Iterable[PathLike]) -> TrainingFiles:
    """The files that one or more names stand for.

    Parameters
    ----------
    names : path or list of paths
        Each is a file; a folder with files named like those of a UD treebank; or a name such as
        "ud:English-EWT" or "ud:English-EWT@2.15", which is downloaded once.

    Examples
    --------
    >>> from rbmfeat import sample
    >>> train, dev = training_files(sample.path("train.conllu").parent)
    >>> [path.name for path in train + dev]
    ['train.conllu', 'dev.conllu']
    """
    found = TrainingFiles([], [])
    for name in [names] if isinstance(names, str | os.PathLike) else names:
        parts = (
            treebank_parts(name) if is_ud_name(name) or os.path.isdir(name) else {"train": [name], "dev": []}
        )
        found.train.extend(parts["train"])
        found.dev.extend(parts["dev"])
    return found


def is_ud_name(name: PathLike) -> bool:
    return os.fspath(name).lower().startswith("ud:") and not os.path.exists(name)


def treebank_parts(name: PathLike, needed: str = "train") -> dict[str, list[PathLike]]:
    """The files of a folder or a UD name, under "train", "dev" and "test". The `needed` part must exist."""
    folder = download_treebank(os.fspath(name)) if is_ud_name(name) else Path(name)
    files: dict[str, Path] = {}  # by name without the compression's ending, so that no file counts twice
    for path in sorted(folder.iterdir()):
        if (match := _TREEBANK_FILE.fullmatch(path.name)) and path.is_file():
            files.setdefault(match[1].lower(), path)
    treebanks: dict[str, dict[str, list[PathLike]]] = {}  # by what stands before the part in a name
    for file, path in files.items():
        if match := _PART.fullmatch(file):
            treebanks.setdefault(match[1], {"train": [], "dev": [], "test": []})[match[2]].append(path)
    fitting = [parts for parts in treebanks.values() if parts[needed]]
    if not fitting:
        cause = f"holds no {'training' if needed == 'train' else needed} file, such as xx-ud-{needed}.conllu"
        if files:
            cause += f"; to use another file there, name it: {_listed(files.values())}"
        raise RbmfeatError(cause, folder)
    if len(fitting) > 1:
        firsts = _listed(parts[needed][0] for parts in fitting)
        raise RbmfeatError(f"holds several treebanks; name the files to use: {firsts}", folder)
    return fitting[0]


def _listed(paths: Iterable[PathLike]) -> str:
    names = [os.path.basename(path) for path in paths]
    return ", ".join(names if len(names) <= 8 else [*names[:8], "..."])


def download_treebank(name: str) -> Path:
    """The folder of a treebank such as "ud:English-EWT@2.15", which is fetched unless it is in the cache.

    The environment variables RBMFEAT_UD_ADDRESS and RBMFEAT_CACHE replace the address and the cache's folder.
    """
    match = _UD_NAME.fullmatch(name.strip())
    if not match:
        advice = "give its language and its own name, as in ud:English-EWT or ud:English-EWT@2.15"
        raise RbmfeatError(f"{quoted(name)} names no treebank: {advice}")
    repository, revision = f"UD_{match[1]}", f"r{match[2]}" if match[2] else "master"
    cache = cache_folder("treebanks")
    folder = cache / f"{repository}-{revision}".lower()
    if not folder.is_dir():
        address = (os.environ.get("RBMFEAT_UD_ADDRESS") or UD_ADDRESS).rstrip("/")
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=cache) as draft:
            archive, unpacked = Path(draft, "archive.zip"), Path(draft, "files")
            _fetch(f"{address}/{repository}/archive/{revision}.zip", archive, name)
            _unpack(archive, unpacked, name)
            if not folder.is_dir():  # another run may have finished first
                unpacked.rename(folder)
    _log.info("%s is in %s. Its licence: %s.", repository, folder, _licence(folder))
    return folder


def _fetch(address: str, target: Path, name: str) -> None:
    import pooch
    import requests

    _log.info("Downloading %s", address)
    try:
        pooch.HTTPDownloader(chunk_size=1 << 16)(address, str(target), None)
    except requests.HTTPError as error:
        status = error.response.status_code
        if status == 404:
            cause = "no such treebank or release; universaldependencies.org lists their names"
        else:
            cause = f"the server answered with status {status}; try again later"
        raise RbmfeatError(f"{cause} ({address})", name) from None
    except requests.RequestException:
        cause = f"cannot be downloaded from {address}; check the network, or give a folder with the treebank"
        raise RbmfeatError(cause, name) from None


def _unpack(archive: Path, folder: Path, name: str) -> None:
    """Keeps the trees, the README and the licence, which lie directly in the archive's one folder."""
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive) as opened:
            for member in opened.namelist():
                path = PurePosixPath(member)
                wanted = re.fullmatch(r"[\w.-]+\.conllu|(README|LICENSE)[\w.]*", path.name)
                if wanted and len(path.parts) == 2:
                    with opened.open(member) as source, open(folder / path.name, "wb") as target:
                        shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise RbmfeatError("what the server sent is damaged, or is not a zip archive", name) from None


def _licence(folder: Path) -> str:
    """As the metadata in a treebank's README give it."""
    for readme in sorted(folder.glob("README*")):
        if match := re.search(r"^License: *(\S.*)", readme.read_text("utf-8", "replace"), re.MULTILINE):
            return printable(match[1].strip())
    return "see LICENSE.txt there" if (folder / "LICENSE.txt").is_file() else "not stated"
