"""The stage that splits multiword tokens into their words, and the table of tokens that it tags."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import partial
from itertools import accumulate, compress, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import objects
from rbmfeat.core.container import Stored, packed_strings, require
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.estimator import estimator
from rbmfeat.ext.text.strings import picked
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.learning.classifier import LabelLimits
from rbmfeat.parser.learning.examples import Targets
from rbmfeat.parser.model import Annotator, Training
from rbmfeat.parser.reading.spacing import with_words
from rbmfeat.parser.reading.text import TokenSplitter
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.stages.dictionary import label_limits
from rbmfeat.parser.stages.tagging import tagged_trees
from rbmfeat.parser.stages.text.inventory import WHOLE, Analysis, Inventory
from rbmfeat.parser.stages.text.stage import TextStage, table_format, table_of
from rbmfeat.parser.treebank import CONLLU, Column, Treebank, TreebankLike, as_treebank
from rbmfeat.parser.treebank.columns import distinct
from rbmfeat.parser.treebank.tokens import has_ranges, surface_tokens
from rbmfeat.text.characters import folded_word, with_apostrophes
from rbmfeat.text.layout import plain_letters
from rbmfeat.text.normalise import composed

TOKENS = table_format("tokens", "LENGTH HEADS TAILS")

_FOLDS = 10
_LONGEST_AFFIX = 3

_STAYS_WHOLE = str(WHOLE)  # the choices of most tokens
_ONLY_WHOLE = np.array([WHOLE], np.int32), np.ones(1, np.int32), objects([_STAYS_WHOLE])
_RULE_KEYS = 1 << 31  # a form's number times this, plus a rule's, stands for the pair


class GoldTokens(NamedTuple):
    """A treebank's tokens and their analyses. Sentence s has the tokens starts[s] : starts[s + 1]."""

    forms: Column
    analyses: list[Analysis]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, treebank: Treebank) -> "GoldTokens":
        tokens, words = surface_tokens(treebank), treebank.column("FORM").mapped(comparable).values()
        forms = tokens.forms.take()
        analyses = [
            (token, tuple(words[first:end]) if end - first > 1 else ())
            for token, (first, end) in zip(
                forms.mapped(comparable).values(), pairwise(tokens.starts.tolist()), strict=True
            )
        ]
        return cls(forms, analyses, tokens.sentences)

    @property
    def words(self) -> set[str]:
        return {word for token, words in set(self.analyses) for word in words or [token]}

    def rules(self, inventory: Inventory) -> NDArray[np.int32]:
        """The number of each token's rule."""
        numbers = {analysis: inventory.number_of(*analysis) for analysis in set(self.analyses)}
        return np.array([numbers[analysis] for analysis in self.analyses], np.int32)

    def training_table(self, known_before: Iterable[str]) -> Treebank:
        """Each part of it knows only the other parts' words, as new text knows only the treebank's."""
        edges = np.linspace(0, len(self.analyses), _FOLDS + 1).astype(int).tolist()
        parts = [GoldTokens(self.forms, self.analyses[a:b], self.starts).words for a, b in pairwise(edges)]
        folds = Counter(word for words in [*parts, known_before] for word in words)
        letters = []
        for words, (first, end) in zip(parts, pairwise(edges), strict=True):
            known = folds.keys() - {word for word in words if folds[word] == 1}
            tokens = Column.of([token for token, _ in self.analyses[first:end]])
            letters += tokens.mapped(partial(describe, known=known)).values()
        return token_table(self.forms, Column.of(letters), self.starts)


def comparable(form: str) -> str:
    return form.lower() if form.isascii() else folded_word(composed(form))


def describe(token: str, known: Container[str]) -> str:
    """A folded token's letter in each of the columns LENGTH, HEADS and TAILS."""
    heads = tails = 0
    for size in range(_LONGEST_AFFIX + 1):
        heads |= (token[size:] in known) << size
        tails |= (token[: len(token) - size] in known) << size
    return f"{min(len(token), 9)}{heads:x}{tails:x}"


def token_table(forms: Column, letters: Column, starts: NDArray[np.int64]) -> Treebank:
    """Tokens with what `describe` says of each."""
    columns = np.frombuffer("".join(letters.strings).encode(), np.uint8).reshape(-1, 3)[letters.ids].T
    return table_of(TOKENS, forms, list(columns), starts)


@estimator
class MultiwordSplitter(TextStage, TokenSplitter):
    """Splits tokens such as French `du` into words, choosing in context among the treebank's rules.

    A rule that the treebank applies to many tokens, such as taking off `n't`, applies to new ones too.

    Parameters
    ----------
    features : as for `Tagger`. By default, `multiword`.

    The other parameters are those of `Tagger`. In a pipeline the stage splits the tokens of raw text only,
    unless `predict` gets the option `split=True`.

    Attributes
    ----------
    inventory_ : the rules, and which of them each token may take.
    words_ : the treebank's words, by which new tokens' splits are judged, if any rule is open.

    Examples
    --------
    >>> from rbmfeat import MultiwordSplitter
    >>> from rbmfeat.parser.treebank import treebank_from_string
    >>> rows = ["1-2 du _ _ _ _", "1 de _ _ _ _", "2 le _ _ _ _", "3 pain _ _ _ _"]
    >>> splitter = MultiwordSplitter().fit(treebank_from_string("\\n".join(rows)))
    >>> [word.form for word in splitter.predict([["Du", "vin"]])[0]]
    ['De', 'le', 'vin']
    """

    KIND = FEATURES = "multiword"
    NEEDS = "multiword tokens"
    OPTIONS = ("split",)
    DEFAULT_OPTIONS: ClassVar = {"split": True}

    def can_learn_from(self, treebank: Treebank) -> bool:
        return bool(has_ranges(treebank).any())

    def training_table(self, treebank: Treebank, training: Training) -> Treebank:
        gold, start = GoldTokens.of(treebank), self.start_stage(training)
        inventory = Inventory.of(Counter(gold.analyses), _function_pairs(treebank))
        earlier = start.words_ if start else frozenset()
        self.inventory_: Inventory = start.inventory_ + inventory if start else inventory
        self.words_: frozenset[str] = earlier | gold.words if self.inventory_.open_rules else frozenset()
        if self.words_:
            table = gold.training_table(earlier)
        else:
            letters = gold.forms.mapped(lambda form: describe(comparable(form), ()))
            table = token_table(gold.forms, letters, gold.starts)
        return table.with_columns({"DEPREL": Column(gold.rules(self.inventory_), self._labels)})

    @property
    def _labels(self) -> list[str]:
        return list(map(str, range(len(self.inventory_.rules) + 1)))

    def gold_labels(self, treebank: Treebank) -> Column:
        return Column(treebank.numbers("DEPREL"), self._labels)

    def targets(self, batch: Batch) -> Targets:
        """A familiar token has few choices in use, but teaches about new ones if it is offered theirs."""
        table, inventory = batch.treebank, self.inventory_
        ids, tokens = table.column("FORM").mapped(comparable)
        choices = [
            _joined([*inventory.choices_of(token), *inventory.choices_if_new(token)]) for token in tokens
        ]
        return Targets(tagged_trees(self.gold_labels(table), table), label_limits(ids, choices))

    def token_splitter(self) -> Callable[[Treebank], Treebank]:
        """A function that splits the tokens of bare CoNLL-U sentences."""
        return self._split

    def _split(self, tokens: Treebank, kept: NDArray[np.bool_] | None = None) -> Treebank:
        """The sentences with ranges, but for the tokens that are `kept` whole."""
        forms, respelling = tokens.held("FORM"), self.spelling_.respelling_
        respelt = respelling and respelling.forms(tokens)
        rules = self._rules(respelt.take() if respelt else forms, tokens.starts)
        if kept is not None:
            rules[kept] = WHOLE
        split = (rules != WHOLE).nonzero()[0]
        if not split.size:
            return tokens
        ids, keys = distinct(forms.ids[split].astype(np.int64) * _RULE_KEYS + rules[split])
        choices = np.zeros(len(rules), np.int32)
        choices[split] = ids + 1
        words = [self._words(forms.strings[key // _RULE_KEYS], key % _RULE_KEYS) for key in keys.tolist()]
        return with_words(tokens, choices, [[], *words])

    def _folded(self, form: str) -> str:
        """The token by which the inventory knows a form. Capitals hide accents, and Greek's final sigma."""
        if form.isupper() and (respelling := self.spelling_.respelling_):
            return comparable(respelling.truecaser.multiword_token(form) or form)
        return comparable(form)

    def _words(self, form: str, rule: int) -> list[str]:
        """The words by a rule. There are none if the form may not take it, which a kernel can overlook."""
        form = with_apostrophes(written := composed(plain_letters(form)))
        if rule == WHOLE or rule not in self.inventory_.choices_of(self._folded(form)):
            return []
        words = self.inventory_.words(form, rule)
        if form != written and "".join(words) == form:  # then they keep its backticks
            return [written[start:end] for start, end in pairwise(accumulate(map(len, words), initial=0))]
        return words

    def _rules(self, forms: Column, starts: NDArray[np.int64]) -> NDArray[np.int32]:
        """The number of each token's rule. Only tokens with a choice, and their context, are encoded."""
        types = self.sources_.types.of("FORM", forms.strings)
        found, (first_rules, counts, choices) = types.rows, types.tables(self._choices)
        rules, has_choice = first_rules.take(found).take(forms.ids), (counts.take(found) > 1).take(forms.ids)
        if not has_choice.any():
            return rules
        rows = _with_context(has_choice.nonzero()[0], self.classifier_.features.reach, starts)
        ids, used = distinct(forms.ids[rows])
        near = Column(ids, picked(forms.strings, used))
        near_types = self.sources_.types.of("FORM", near.strings)
        letters = Column(ids, near_types.tables(self._letters)[0][near_types.rows].tolist())
        table = token_table(near, letters, distinct(rows.searchsorted(starts))[1])
        chosen = self.classifier_.classify(
            Batch(table), limits=label_limits(ids, choices[found[used]].tolist()), hurry=self.hurry_in_use()
        )
        rules[rows] = np.where(has_choice[rows], chosen.labels, rules[rows])
        return rules

    def _letters(self, forms: list[str]) -> list[NDArray[Any]]:
        return [objects([describe(comparable(form), self.words_) for form in forms])]

    def _choices(self, forms: list[str]) -> list[NDArray[Any]]:
        """For each form: the first of its rules, their count, and their labels."""
        tokens = list(map(self._folded, forms))
        firsts, counts, labels = [table.repeat(len(forms)) for table in _ONLY_WHOLE]
        for place in self.inventory_.places_to_ask(tokens):
            own = self.inventory_.choices_of(tokens[place])
            firsts[place], counts[place], labels[place] = own[0], len(own), _joined(own)
        return [firsts, counts, labels]

    def annotator(self, *, split: bool = False) -> Annotator:  # type: ignore[override]
        """With `split`, sentences that have no ranges yet get them."""
        if not split:
            return super().annotator()

        def annotate(batch: Batch, _: InputReport) -> Batch:
            treebank = batch.treebank
            if treebank.format != CONLLU or not all(map(treebank.is_empty, CONLLU.columns[2:-1])):
                raise RbmfeatError("only CoNLL-U with nothing but FORM and MISC can be split", treebank.name)
            return Batch(self._split(treebank, np.repeat(has_ranges(treebank), treebank.lengths)))

        return annotate

    def _explained(self, sentence: Batch) -> tuple[Batch, LabelLimits | None]:
        forms, _, starts = GoldTokens.of(sentence.treebank)
        (letters,), (*_, choices) = self._letters(list(forms.strings)), self._choices(list(forms.strings))
        table = token_table(forms, Column(forms.ids, letters.tolist()), starts)
        return Batch(table), label_limits(forms.ids, choices.tolist())

    def score(self, X: TreebankLike, y: None = None, given: str | None = None) -> float:
        """The share of the treebank's tokens that get their words, whatever the letter case."""
        if given is not None:
            return super().score(X, y, given)
        self._check_fitted()
        gold = GoldTokens.of(as_treebank(X, self.format_))
        chosen = self._rules(gold.forms, gold.starts).tolist()
        right = [
            words == (() if number == WHOLE else tuple(self.inventory_.words(token, number)))
            for (token, words), number in zip(gold.analyses, chosen, strict=True)
        ]
        return sum(right) / max(len(right), 1)

    def to_stored(self) -> dict[str, Any]:
        return super().to_stored() | {
            "inventory": self.inventory_.to_stored(),
            "words": packed_strings(sorted(self.words_)),
        }

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        self.inventory_ = Inventory.from_stored(stored.child("inventory"))
        self.words_ = frozenset(stored.strings("words"))
        require(list(self.classifier_.labels) == self._labels, "not the labels of its rules")


def _function_pairs(treebank: Treebank) -> set[tuple[str, ...]]:
    """Each folded pronoun, auxiliary or adverb, with the word after it."""
    forms = treebank.column("FORM").mapped(comparable).values()
    is_wanted = treebank.column_or_blank("UPOS").flags(("PRON", "AUX", "ADV").__contains__)
    return set(compress(pairwise(forms), is_wanted))


def _with_context(tokens: NDArray[np.intp], reach: int, starts: NDArray[np.int64]) -> NDArray[np.intp]:
    """These tokens, and those within `reach` of them in their sentences."""
    sentences = starts.searchsorted(tokens, "right")
    opened = np.bincount(np.maximum(tokens - reach, starts[sentences - 1]), minlength=starts[-1] + 1)
    closed = np.bincount(np.minimum(tokens + reach + 1, starts[sentences]), minlength=starts[-1] + 1)
    return (opened - closed).cumsum().nonzero()[0]


def _joined(rules: list[int]) -> str:
    return _STAYS_WHOLE if rules == [WHOLE] else "\n".join(map(str, rules))
