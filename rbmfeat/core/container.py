"""The one file format of models, vectors and checkpoints: JSON and raw arrays, with a checksum.

    magic (8 bytes) | version (uint32) | CRC-32 of all that follows (uint32) | header size (uint64) |
    JSON header | arrays, each at a multiple of 64 bytes

All numbers are little-endian. The header is {"kind": ..., "content": ...}, where an array stands as
{"$array": [type, shape, offset from the first array]}. Nothing in a file is ever run.
A long list of strings is an array too: their UTF-8, with a NUL after each.
"""

import json
import math
import os
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import (
    ZIP_MAGIC,
    PathLike,
    as_path,
    check_not_output,
    open_binary,
    read_bytes,
    write_atomically,
)

MAGIC = b"\x89RBMFEAT"
VERSION = 5  # which is written; all earlier ones are read

_PREAMBLE = struct.Struct("<8sIIQ")
_CHECKED_FROM = 16
_ALIGNMENT = 64
_MANY_STRINGS = 100
_TYPES = ("|i1", "|u1", "<i4", "<u4", "<i8", "<u8", "<f2", "<f4", "<f8")

T = TypeVar("T")


class Stored:
    """One level of a file's content. Each accessor checks the type and shape of what it returns."""

    def __init__(self, kind: str, content: Mapping[str, Any], version: int = VERSION) -> None:
        self.kind, self.version = kind, version
        self.content = content

    def __contains__(self, name: str) -> bool:
        return self.content.get(name) is not None

    def value(self, name: str, expected: type[T]) -> T:
        value = self.content.get(name)
        require(isinstance(value, expected), f"{name} is missing or of the wrong type")
        return value  # type: ignore[return-value]

    def child(self, name: str) -> "Stored":
        return Stored(self.kind, self.value(name, dict), self.version)

    def children(self, name: str) -> list["Stored"]:
        """A list of levels, each of which names its own kind."""
        entries = self.value(name, list)
        require(all(isinstance(entry, dict) for entry in entries), f"{name} must hold tables")
        return [Stored(str(entry["kind"]), entry, self.version) for entry in entries]

    def updated(self, **content: Any) -> "Stored":
        """A copy with other values under these names, for reading an older version as the present one."""
        return Stored(self.kind, {**self.content, **content}, self.version)

    def with_defaults(self, **defaults: Any) -> "Stored":
        """A copy with these values under the names that it lacks."""
        return self.updated(**{name: value for name, value in defaults.items() if name not in self})

    def strings(self, name: str) -> list[str]:
        """A list of strings, whether `packed_strings` made an array of it or not."""
        if (text := self.packed_text(name)) is not None:
            return text.split("\0")[:-1]
        values = self.value(name, list)
        require(set(map(type, values)) <= {str}, f"{name} must hold text")
        "".join(values).encode()  # JSON can spell lone surrogates, which no output could hold
        return values

    def packed_text(self, name: str) -> str | None:
        """Such strings as one text, with a NUL after each; or None if they are a list."""
        if not isinstance(self.content.get(name), np.ndarray):
            return None
        text = str(self.array(name, np.uint8, None).data, "utf-8")
        require(text.endswith("\0"), f"{name} must hold text")
        return text

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """The array, whose sizes must be `shape` (None for any) and whose numbers must be finite."""
        array = self.value(name, np.ndarray)
        fits = array.ndim == len(shape) and all(
            n in (None, m) for n, m in zip(shape, array.shape, strict=True)
        )
        require(array.dtype == dtype and fits, f"{name} has the wrong type or shape")
        require(array.dtype.kind != "f" or np.isfinite(array).all(), f"{name} holds a non-finite number")
        return array


def packed_strings(strings: Iterable[str]) -> list[str] | NDArray[np.uint8]:
    """Strings as a file is to hold them. Many are several times quicker to read as an array than as JSON."""
    listed = list(strings)
    if len(listed) < _MANY_STRINGS or (text := "\0".join([*listed, ""])).count("\0") > len(listed):
        return listed
    return np.frombuffer(text.encode(), np.uint8)


def as_read(content: Any) -> Any:
    """Content as a file would give it back, with lists for tuples. Arrays are shared."""
    if isinstance(content, dict):
        return {name: as_read(value) for name, value in content.items()}
    return list(map(as_read, content)) if isinstance(content, list | tuple) else content


def require(condition: object, fault: str) -> None:
    """Inside `opened`, refuses the file unless `condition` holds."""
    if not condition:
        raise ValueError(fault)


def save(path: PathLike, kind: str, content: Mapping[str, Any]) -> None:
    """Writes nested dictionaries and lists of JSON values and arrays. Equal content gives equal bytes."""
    entries = {"kind": kind, "version": VERSION, "content": content}
    arrays: list[Any] = []
    json.dumps(entries, default=arrays.append)
    blocks, offsets = _laid_out([array for array in arrays if isinstance(array, np.ndarray)])

    def place(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.str not in _TYPES:
            raise TypeError(f"cannot store {value!r}")
        return {"$array": [value.dtype.str, value.shape, offsets[id(value)]]}

    header = json.dumps(entries, default=place, separators=(",", ":")).encode()
    header += b" " * (-(_PREAMBLE.size + len(header)) % _ALIGNMENT)
    checksum = zlib.crc32(struct.pack("<Q", len(header)) + header)
    for block in blocks:
        checksum = zlib.crc32(block, checksum)
    with write_atomically(path, compress=False) as stream:
        stream.write(_PREAMBLE.pack(MAGIC, VERSION, checksum, len(header)) + header)
        stream.writelines(blocks)


def _laid_out(arrays: list[NDArray[Any]]) -> tuple[list[Any], dict[int, int]]:
    """The blocks of bytes to write, and each array's offset by its `id`.

    Stages have much the same strings. So those come first, where they compress well, and equal ones once.
    """
    blocks: list[Any] = []
    offsets, size = {}, 0
    of_text: dict[bytes, int] = {}
    for array in sorted(arrays, key=lambda array: array.dtype != np.uint8):
        offsets[id(array)] = of_text.setdefault(array.tobytes(), size) if array.dtype == np.uint8 else size
        if offsets[id(array)] == size and array.dtype.str in _TYPES:
            blocks += [array.ravel().view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)]
            size += array.nbytes + len(blocks[-1])
    return blocks, offsets


def is_container(path: PathLike) -> bool:
    """Whether it is a file of ours, which may be compressed."""
    if not os.path.isfile(as_path(path)):
        return False
    with open_binary(path) as stream:
        return stream.read(len(MAGIC)) == MAGIC or _is_compressed_container(path)


def _is_compressed_container(path: PathLike) -> bool:
    try:
        return next(read_bytes(path), b"").startswith(MAGIC)
    except RbmfeatError:  # whoever reads the file will say why
        return False


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line, so that a row touches as few lines as it can."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype).reshape(shape)


@contextmanager
def opened(path: PathLike, *kinds: str) -> Iterator[Stored]:
    """The content of a file of one of `kinds`. A failed check inside the block refuses the file by name."""
    data = _checked_bytes(path, kinds[0])
    _, version, _, header_size = _PREAMBLE.unpack_from(data.data)
    start = _PREAMBLE.size + header_size

    def revive(entry: dict[str, Any]) -> object:
        if "$array" not in entry:
            return entry
        dtype, shape, offset = entry["$array"]
        require(dtype in _TYPES and min([offset, *shape]) >= 0 and offset % _ALIGNMENT == 0, "a bad array")
        require(max(shape, default=0) <= max(len(data), 1 << 16), "an array larger than the file")
        return np.frombuffer(data.data, dtype, math.prod(shape), start + offset).reshape(shape)

    try:
        header = json.loads(data[_PREAMBLE.size : start].tobytes(), object_hook=revive)
        if "version" in header:  # the preamble's is outside the checksum
            require(header["version"] == version, "two different versions")
        if header["kind"] not in kinds:
            raise RbmfeatError(f"is a {header['kind']} file, where a {kinds[0]} file is needed")
        yield Stored(header["kind"], header, version).child("content")
    except RbmfeatError as error:
        raise RbmfeatError(error.cause, path) from None
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise RbmfeatError(f"not a valid {kinds[0]} file: {error}", path) from None


def _checked_bytes(path: PathLike, kind: str) -> NDArray[np.uint8]:
    data = _all_bytes(path, kind)
    if len(data) < _PREAMBLE.size:
        raise RbmfeatError(f"not an rbmfeat {kind} file", path)
    _, version, checksum, _ = _PREAMBLE.unpack_from(data.data)
    if not 1 <= version <= VERSION:
        raise RbmfeatError(f"has format version {version}; this rbmfeat reads 1 to {VERSION}", path)
    if zlib.crc32(data[_CHECKED_FROM:].data) != checksum:
        raise RbmfeatError("damaged or cut short: its checksum does not match", path)
    return data


def _all_bytes(path: PathLike, kind: str) -> NDArray[np.uint8]:
    """A file's content, decompressed if need be. One that is not ours is refused by its first bytes."""
    if not kind.endswith("checkpoint"):  # which is read in order to be replaced
        check_not_output(path)
    with open_binary(path) as stream:
        if not stream.seekable():
            raise RbmfeatError(f"a {kind} file cannot be read from a pipe", path)
        opening = stream.read(len(MAGIC))
        if opening == MAGIC:
            data = aligned_empty((os.fstat(stream.fileno()).st_size,), np.uint8)
            stream.seek(0)
            stream.readinto(data.data)
            return data
    if opening.startswith(ZIP_MAGIC) and os.fspath(path).lower().endswith(".mco"):
        raise RbmfeatError("is a Java MaltParser model, which rbmfeat cannot read; retrain it", path)
    chunks = read_bytes(path)
    first = next(chunks, b"")
    if not first.startswith(MAGIC):
        raise RbmfeatError(f"not an rbmfeat {kind} file", path)
    data, size = aligned_empty((3 * os.path.getsize(path),), np.uint8), 0  # unused pages take no memory
    for chunk in chain([first], chunks):
        if size + len(chunk) > len(data):
            earlier, data = data, aligned_empty((2 * (size + len(chunk)),), np.uint8)
            data[:size] = earlier[:size]
        data[size : size + len(chunk)] = np.frombuffer(chunk, np.uint8)
        size += len(chunk)
    return data[:size]
