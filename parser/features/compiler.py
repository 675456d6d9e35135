"""Compiles a feature model, once, into the table that the kernel runs."""

import bisect
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rbmfeat.core.container import Stored
from rbmfeat.core.errors import choose
from rbmfeat.ext.transition import templates as kernel
from rbmfeat.ext.transition.templates import (
    ABSENT,
    ADDRESS_KINDS,
    ATOM_KINDS,
    FIRST_SYMBOL,
    MAX_PARTS,
    UNKNOWN,
)
from rbmfeat.parser.features.expressions import FUNCTION, Address, Atom, Template, parse_template
from rbmfeat.parser.features.featuriser import FeatureColumns, Featuriser
from rbmfeat.parser.features.model import FeatureModel
from rbmfeat.parser.features.vocabulary import Attribute, Vocabulary
from rbmfeat.parser.sources import Batch, Sources, SymbolSource, View
from rbmfeat.parser.treebank import MAX_SENTENCE_WORDS

# Per MaltParser's -nv option, the values for a missing node, the root, and a label not yet given.
NULL_VALUES = {"none": (0, 0, 0), "one": (0, 0, 0), "rootnode": (0, 1, 1), "novalue": (0, 1, 2)}
_NULL_SYMBOLS = {0: "#null#", 1: "#rootnode#", 2: "#novalue#", UNKNOWN: "#unknown#", ABSENT: ""}


class Slot(NamedTuple):
    """An atom, or one part of a split one: one value of the kernel's."""

    atom: Atom
    part: int = 0


class CompiledFeatures:
    """A feature model with its vocabularies. It is read-only, so threads share it.

    `bases` maps each address base that the transition system has to one of the kernel's address kinds.
    Row t of the table is made of the slots `rows[t]`, and comes from `model.templates[groups[t]]`.
    """

    def __init__(
        self,
        model: FeatureModel,
        featuriser: Featuriser,
        labels: Sequence[str],
        bases: Mapping[str, str],
        null_values: str,
    ) -> None:
        self.model, self.featuriser, self.labels, self.bases = model, featuriser, labels, bases
        self.label_numbers = {label: number for number, label in enumerate(labels)}
        self.null_values = choose("null-value strategy", null_values, NULL_VALUES)
        of_labels = [
            Attribute.of(atom) for template in model for atom in template.atoms if atom.kind == "deprel"
        ]
        self._label_vocabularies = {a: Vocabulary(a).add(a.transformed(labels)) for a in of_labels}
        expanded = [(group, row) for group, template in enumerate(model) for row in self._expand(template)]
        expanded.sort(key=lambda entry: (bool(model.templates[entry[0]].vectors), len(entry[1])))
        self.groups = [group for group, _ in expanded]
        self.rows = [row for _, row in expanded]
        slots = dict.fromkeys(slot for row in self.rows for slot in row)
        self.slots = sorted(slots, key=lambda slot: _kernel_kind(slot.atom))
        self.addresses: dict[Address, int] = {}
        self.table = self._build_table()

    def only(self, templates: Sequence[Template]) -> "CompiledFeatures":
        """Some of the templates, which read the same inputs as all of them do."""
        model = FeatureModel(tuple(templates))
        return CompiledFeatures(model, self.featuriser, self.labels, self.bases, self.null_values)

    @cached_property
    def reach(self) -> int:
        """How many words away the templates of a tagging stage can see."""
        atoms = [atom for template in self.model for atom in template.atoms]
        addresses = [address for atom in atoms for address in atom.addresses]
        calls_function = any(atom.source.startswith(FUNCTION) for atom in atoms)
        if self.model.reads_context or calls_function or any(address.steps for address in addresses):
            return MAX_SENTENCE_WORDS
        return 1 + max(address.index for address in addresses)

    def encode(self, batch: Batch, remember: bool = False) -> tuple[kernel.Inputs, FeatureColumns]:
        """What the kernel reads of a batch. See `Featuriser.encode`."""
        encoding = self.featuriser.encode(batch, remember=remember)
        return kernel.Inputs(self.table, encoding.columns, batch.treebank.starts, encoding.matrices), encoding

    def symbol(self, slot: Slot, value: int) -> str:
        """A value as MaltParser would print it."""
        kind = slot.atom.kind
        if value in _NULL_SYMBOLS:
            return _NULL_SYMBOLS[value]
        if kind in ("column", "deprel"):
            return self._vocabulary(slot.atom).strings[value - FIRST_SYMBOL]
        if slot.atom.buckets:
            return f">={slot.atom.buckets[value - FIRST_SYMBOL]}"
        if kind.endswith("labels"):
            present = [label for i, label in enumerate(self.labels) if value >> (4 + i % 60) & 1]
            return "{" + ",".join(present) + "}"
        return (("false", "true") if kind == "exists" else ("LEFT", "RIGHT"))[value - FIRST_SYMBOL]

    def _vocabulary(self, atom: Atom) -> Vocabulary:
        vocabularies = self._label_vocabularies if atom.kind == "deprel" else self.featuriser.vocabularies
        return vocabularies[Attribute.of(atom)]

    def _expand(self, template: Template) -> list[tuple[Slot, ...]]:
        """A split value takes one row per part; the rows share their keys."""
        parts = max([self._vocabulary(atom).parts for atom in template.atoms if atom.is_split], default=1)
        return [
            tuple(Slot(atom, part if atom.is_split else 0) for atom in template.atoms)
            for part in range(parts)
        ]

    def _build_table(self) -> kernel.TemplateTable:
        first_columns = self.featuriser.first_columns()
        nulls = NULL_VALUES[self.null_values]
        address_rows: list[tuple[int, int]] = []
        maps: list[int] = []

        def address(found: Address) -> int:
            if found not in self.addresses:
                if found.steps:
                    before = address(Address(found.base, found.index, found.steps[:-1]))
                    row = ADDRESS_KINDS.index(found.steps[-1]), before
                else:
                    row = ADDRESS_KINDS.index(self.bases[found.base]), found.index
                self.addresses[found] = len(address_rows)
                address_rows.append(row)
            return self.addresses[found]

        def atom_row(atom: Atom, part: int) -> tuple[int, ...]:
            offset = len(maps)
            if atom.kind == "deprel":
                codes = self._vocabulary(atom).codes(self.labels).tolist()
                maps.extend([*((ABSENT,) * 3 if part else nulls), *codes[part]])
            elif atom.buckets:
                maps.extend(
                    FIRST_SYMBOL + bisect.bisect(atom.buckets, n) - 1 for n in range(atom.buckets[-1] + 1)
                )
            elif atom.source:
                key = Attribute.of(atom) if atom.kind == "column" else (atom.kind, atom.source)
                offset = first_columns[key] + part
            first, last = address(atom.addresses[0]), address(atom.addresses[-1])
            return _kernel_kind(atom), first, last, offset, len(maps) - offset - 1

        for template in self.model:
            missing = {found.base for atom in template.atoms for found in atom.addresses} - set(self.bases)
            if missing:
                raise template.fault(f"this algorithm has no address {min(missing)!r}")
        atom_rows = [atom_row(*slot) for slot in self.slots]
        numbers = {slot: number for number, slot in enumerate(self.slots)}
        template_rows = [
            self._template_row(group, row, numbers) for group, row in zip(self.groups, self.rows, strict=True)
        ]
        column_nulls = [
            (ABSENT, ABSENT) if part else nulls[:2]
            for vocabulary in self.featuriser.vocabularies.values()
            for part in range(vocabulary.parts)
        ] + [(-1, -1)] * (len(self.featuriser.numeric) + len(self.featuriser.vector_sources))
        return kernel.TemplateTable(
            address_rows,
            atom_rows,
            template_rows,
            maps,
            [self._value_count(slot.atom) for slot in self.slots],
            column_nulls,
            self.featuriser.dims,
            len(self.labels),
            omit_nulls=self.null_values == "none",
        )

    def _value_count(self, atom: Atom) -> int:
        """How many values an atom has in the kernel; 0 for a vector or a set of labels."""
        if atom.kind in ("column", "deprel"):
            return FIRST_SYMBOL + self._vocabulary(atom).size
        if atom.kind == "vector" or atom.kind.endswith("labels"):
            return 0
        return FIRST_SYMBOL + (len(atom.buckets) if atom.buckets else 2)

    def _template_row(self, group: int, row: tuple[Slot, ...], numbers: Mapping[Slot, int]) -> list[int]:
        symbols = [numbers[slot] for slot in row if slot.atom.kind != "vector"]
        vectors = [slot for slot in row if slot.atom.kind == "vector"]
        names = list(self.featuriser.vector_sources)
        sources = [names.index(slot.atom.source) for slot in vectors]
        if len({self.featuriser.dims[source] for source in sources}) > 1:
            raise self.model.templates[group].fault("vectors of different sizes cannot be multiplied")
        return [
            *(group, len(symbols)),
            *_padded(symbols, MAX_PARTS, len(numbers)),
            *_padded([numbers[slot] for slot in vectors], 2, -1),
            *_padded(sources, 2, -1),
        ]

    def to_stored(self) -> dict[str, Any]:
        """The templates are saved as text and compiled again on loading: no file holds a kernel's table."""
        return {
            "templates": list(map(str, self.model)),
            "null_values": self.null_values,
            "encoder": self.featuriser.to_stored(),
            "view": self.featuriser.view._asdict(),
        }

    @classmethod
    def from_stored(
        cls,
        stored: Stored,
        labels: Sequence[str],
        bases: Mapping[str, str],
        sources: Sources,
        own: Sequence[SymbolSource] = (),
    ) -> "CompiledFeatures":
        model = FeatureModel(tuple(map(parse_template, stored.strings("templates"))))
        view = View(
            stored.child("view").value("normalised", bool), tuple(stored.child("view").strings("hidden"))
        )
        featuriser = Featuriser(model, sources, view, own).restore(stored.child("encoder"))
        return cls(model, featuriser, labels, bases, stored.value("null_values", str))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.featuriser, self.labels, self.bases, self.null_values)


def _kernel_kind(atom: Atom) -> int:
    return ATOM_KINDS.index("column" if atom.kind == "vector" else atom.kind)


def _padded(values: list[int], size: int, padding: int) -> list[int]:
    return values + [padding] * (size - len(values))
