"""Random damage to text, and to the content of stored files."""

import copy
import re
from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

NUMBERS = [-(2**31), -2, -1, 0, 1, 2, 3, 7, 64, 255, 5000, 10_001, 2**31 - 1, 2**32, 2**63, 10**30]
VALUES = [
    None,
    True,
    False,
    0.5,
    float("nan"),
    "",
    "x",
    "a\tb",
    "\ud800",
    "a|b%",
    [],
    {},
    [[]],
    [1],
    {"x": 1},
]
PIECES = [
    *(bytes([byte]) for byte in b"\t\n\r _#-.|%()[],<>&*:\"'\\\0\xff"),
    *(str(number).encode() for number in NUMBERS),
    *(text.encode() for text in ("\n\n", "\ufeff", "\u2028", "\xa0", "é", "٣", "²", "İ", "nan", "1e99")),
]


def damaged_text(text: bytes, random: Random) -> bytes:
    return random.choice([_with_other_bytes, _with_other_words])(text, random)


def _with_other_words(text: bytes, random: Random) -> bytes:
    """Keeps the layout, so that more of the file gets past its reader."""
    parts = re.split(rb"([^\s()\[\]<>,.=\"]+)", text)
    for i in random.sample(range(1, len(parts), 2), min(len(parts) // 2, random.choice([1, 1, 2, 3]))):
        numbers = [str(number).encode() for number in [*NUMBERS, *range(10)]]
        parts[i] = random.choice(numbers if parts[i].isdigit() else random.choice([parts[1::2], PIECES]))
    return b"".join(parts)


def _with_other_bytes(text: bytes, random: Random) -> bytes:
    for _ in range(random.choice([1, 1, 2, 4, 16])):
        start, elsewhere = random.randint(0, len(text)), random.randint(0, len(text))
        end = start + random.choice([0, 0, 1, 1, 2, 8, 40, 40, len(text)])
        piece = random.choice(
            [b"", random.choice(PIECES), text[elsewhere : elsewhere + random.randint(1, 60)]]
        )
        text = text[:start] + piece * random.choice([1, 1, 1, 1, 2, 300]) + text[end:]
    return text


def damaged_content(content: dict[str, Any], random: Random) -> dict[str, Any]:
    content = copy.deepcopy(content)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        places = list(_places(content, random))
        parent, key = random.choice(places)
        if random.random() < 0.1:
            del parent[key]
        elif random.random() < 0.2:
            other, other_key = random.choice(places)
            parent[key] = copy.deepcopy(random.choice([other[other_key], *VALUES, *NUMBERS]))
        else:
            parent[key] = _changed(parent[key], random)
    return content


def _places(node: Any, random: Random) -> Iterator[tuple[Any, Any]]:
    """Where values stand; only a few of a long list's, so that vocabularies do not crowd out the rest."""
    keys = list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
    for key in random.sample(keys, min(len(keys), 20 if isinstance(node, dict) else 2)):
        yield from [(node, key)] * (4 if isinstance(node[key], np.ndarray) else 1)
        yield from _places(node[key], random)


def _changed(value: Any, random: Random) -> Any:
    """Another value of the same type, which gets past the first checks."""
    if isinstance(value, np.ndarray) and value.size and value.ndim:
        if random.random() < 0.5:
            axis = random.randrange(value.ndim)
            size = random.choice([0, 1, value.shape[axis] - 1, value.shape[axis] + 1, value.shape[axis] * 2])
            return value.take(range(size), axis, mode="wrap")
        largest = np.finfo(value.dtype).max if value.dtype.kind == "f" else np.iinfo(value.dtype).max
        where = random.choice([random.randrange(value.size), slice(None), slice(None, None, 2)])
        value.flat[where] = np.array(random.choice([*NUMBERS[:-3], largest, largest])).astype(value.dtype)
        return value
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return random.choice([value - 1, value + 1, *NUMBERS])
    if isinstance(value, str):
        return damaged_text(value.encode(errors="replace"), random).decode(errors="replace")
    if isinstance(value, list):
        return random.choice([value[:-1], value[:1], value[::-1], value + value[:1], value * 2, []])
    return copy.deepcopy(random.choice(VALUES))
