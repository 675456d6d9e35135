"""A model's language: which it is, and whether some text is plainly in another."""

import re
import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from rbmfeat.core.errors import RbmfeatError, warn
from rbmfeat.ext.text.strings import picked
from rbmfeat.parser.treebank import Treebank
from rbmfeat.text.rules import language_code
from rbmfeat.text.truecasing import Truecaser

_UD_FILE = re.compile(r"([a-z]{2,3})_[a-z0-9]+-ud-", re.IGNORECASE)
_VARIETIES = {"nb": "no", "nn": "no"}  # which UD files under one code
SAMPLED_WORDS, _MOST_WORDS = 1000, 5000  # by which text is judged: of each batch, and in all
_FEWEST_WORDS = 6  # distinct ones
_USUAL_SHARE = 0.5  # of the training words, which its commonest ones make up
_FOREIGN_SHARE = 0.2  # text in another language has less of those than this...
_MORE_UNSEEN = 0.3  # ...and more unseen words, by this share, than the model expects
_FEW_WORDS = 5000  # in training; any text may then have many unseen words, up to half


def language_of(provenance: Mapping[str, Any]) -> str | None:
    """The language that training was told, or that the names of its UD files agree on, or None."""
    if "language" in provenance:
        return str(provenance["language"])
    names = [str(part.get("name")) for part in _training_files(provenance)]
    codes = {found[1].lower() for found in map(_UD_FILE.match, names) if found}
    if not codes and isinstance(provenance.get("started_from"), dict):
        return language_of(provenance["started_from"])
    return codes.pop() if len(codes) == 1 else None


def _training_files(provenance: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A model file's provenance may be any JSON."""
    parts = provenance.get("training_files")
    return [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []


def language_to_read(asked: str | None, own: str | None) -> str:
    """The code to read raw text by: the one `asked` for, which must not contradict the model's `own`."""
    if asked is None:
        return own or "en"
    code = language_code(asked)
    if own and _VARIETIES.get(code, code) != _VARIETIES.get(own, own):
        raise RbmfeatError(f"the model's language is {own}, not {asked}; use or train a model of that")
    return code


class TrainingWords:
    """What the training words with letter case tell of a language."""

    def __init__(self, truecaser: Truecaser, provenance: Mapping[str, Any]) -> None:
        sizes = [part.get("words") for part in _training_files(provenance) if not part.get("model_labelled")]
        n_words = sum(size for size in sizes if isinstance(size, int))
        self._truecaser = truecaser
        counts = np.array(truecaser.counts, np.int64)
        total = int(counts.sum())
        self._has_case = total > n_words / 5
        order = np.argsort(-counts)
        n_common = int(np.searchsorted(np.cumsum(counts[order]), _USUAL_SHARE * total)) + 1
        common = (truecaser.words[word].lower() for word in order[:n_common].tolist())
        self._common = {word for word in common if word[:1].isalpha()}
        self._unseen_share = int((counts == 1).sum()) / max(total, 1)  # by Good and Turing's estimate
        if n_words < _FEW_WORDS:
            self._unseen_share = max(self._unseen_share, 0.5)

    def are_foreign(self, forms: Counter[str]) -> bool:
        """Whether text with these forms is plainly in another language. Capitalised ones may be names."""
        n_common = sum(map(forms.__getitem__, self._common.intersection(forms)))
        if self._has_case and n_common >= _FOREIGN_SHARE * forms.total():
            return False
        words = {form: count for form, count in forms.items() if form == form.lower() and form[0].isalpha()}
        total = sum(words.values())
        if len(words) < _FEWEST_WORDS:
            return False
        if not self._has_case:
            return sum(count for word, count in words.items() if word.islower()) > 0.9 * total
        if n_common >= _FOREIGN_SHARE * total:
            return False
        unseen = sum(count for word, count in words.items() if not self._truecaser.known(word.upper()))
        return unseen > (self._unseen_share + _MORE_UNSEEN) * total


class LanguageCheck:
    """Takes a sample of the words of a run's batches, from any thread, for one warning at the end."""

    def __init__(self, training_words: TrainingWords, provenance: Mapping[str, Any]) -> None:
        self._training_words, self._provenance = training_words, provenance
        self._forms: Counter[str] = Counter()
        self._name, self._size, self._lock = "", 0, threading.Lock()

    def note(self, treebank: Treebank) -> None:
        if self._size < _MOST_WORDS:
            ids, forms = treebank.held("FORM")
            sample = picked(forms, ids[:SAMPLED_WORDS])
            with self._lock:
                self._forms.update(sample)
                self._name, self._size = treebank.name, self._size + len(sample)

    def warn(self) -> None:
        if self._training_words.are_foreign(self._forms):
            language = language_of(self._provenance)
            own = f", {language}" if language else ""
            warn(f"{self._name} does not seem to be in the model's language{own}: few of its words are known")
