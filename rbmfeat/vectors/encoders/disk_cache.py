"""Keeps an encoder's vectors for training data on disk, so that they are computed once."""

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core import container
from rbmfeat.core.errors import RbmfeatError, warn
from rbmfeat.core.files import cache_folder
from rbmfeat.vectors.encoders.pretrained import PinnedEncoder

_log = logging.getLogger(__name__)

CACHE_BYTES = 10 << 30  # beyond this, the files that were used longest ago are deleted
_KIND = "encoded words"


def cached_vectors(
    encoder: PinnedEncoder, words: Sequence[str], starts: NDArray[np.int64], threads: int, verbose: bool
) -> NDArray[np.float16]:
    """What `encoder.encode` gives. A file in the cache that is missing or damaged is made anew."""
    key = hashlib.sha256(json.dumps([encoder.identity, words, starts.tolist()]).encode()).hexdigest()
    path = cache_folder("encoded") / f"{key[:32]}.vectors"
    with suppress(OSError, RbmfeatError), container.opened(path, _KIND) as stored:
        vectors = stored.array("vectors", np.float16, len(words), encoder.dim)
        with suppress(OSError):  # a cache that is only readable still serves
            path.touch()
        return vectors
    if verbose:
        _log.info(f"Encoding {len(words):,} words; their vectors will be kept in {path.parent}.")
    vectors = encoder.encode(words, starts, threads, verbose)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        container.save(path, _KIND, {"vectors": vectors})
    except (OSError, RbmfeatError) as error:
        warn(f"the encoder's vectors could not be cached; RBMFEAT_CACHE can name another folder ({error})")
    _trim(path.parent)
    return vectors


def _trim(folder: Path) -> None:
    with suppress(OSError):  # another process may be trimming too
        total = 0
        for path in sorted(folder.glob("*.vectors"), key=lambda path: -path.stat().st_mtime_ns):
            total += path.stat().st_size
            if total > CACHE_BYTES:
                path.unlink()
