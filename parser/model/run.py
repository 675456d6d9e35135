"""Running a model's stages in order over a stream."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from rbmfeat.core.caches import PerThread
from rbmfeat.core.errors import RbmfeatError, choose, warn
from rbmfeat.core.settings import expect
from rbmfeat.core.workers import run_in_order
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.model import kinds
from rbmfeat.parser.model.language import LanguageCheck
from rbmfeat.parser.model.lexicon import Lexicon, as_lexicon
from rbmfeat.parser.model.old_trees import DEPS_OPTIONS, keeps_deps, without_old_trees
from rbmfeat.parser.model.respelling import MARKS, QUOTE, Respelling
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.treebank import Treebank
from rbmfeat.parser.treebank.entities import ENTITIES
from rbmfeat.parser.treebank.formats import canonical, overlap

if TYPE_CHECKING:
    from rbmfeat.parser.model.stage import Annotator, Stage


def chosen_stages(stages: Sequence["Stage"], options: Mapping[str, Any]) -> Sequence["Stage"]:
    """The stages up to the one of the kind `until`, but for those of the kinds in `without`."""
    last, left_out = options.get("until"), options.get("without")
    if last is None and not left_out:
        return stages
    names = [stage.KIND for stage in stages]
    if last is not None:
        stages = stages[: names.index(choose("stage", last, names)) + 1]
    expect("without", left_out, str | Sequence[str] | None)
    absent = {
        choose("stage", kind, names) for kind in ([left_out] if isinstance(left_out, str) else left_out or ())
    }
    chosen, missing = [], dict[str, str]()
    for stage in stages:
        if stage.KIND in absent:
            missing |= dict.fromkeys(stage.writes, stage.KIND)
        elif needed := [
            kind for name, kind in missing.items() if any(overlap(name, own) for own in stage.needs)
        ]:
            raise RbmfeatError(
                f"the {stage.KIND} stage needs the {needed[0]} stage: leave out both, or neither"
            )
        else:
            chosen.append(stage)
    return chosen


def _annotators(stages: Sequence["Stage"], options: Mapping[str, Any]) -> list["Annotator"]:
    return [
        stage.annotator(**{name: options[name] for name in stage.OPTIONS if name in options})
        for stage in stages
    ]


def _as_written(batch: Batch, written: Treebank) -> Batch:
    """The batch with its forms as they were. A mark that was read as a quote is its own lemma again."""
    treebank, forms = batch.treebank.with_column_of(written, "FORM"), written.held("FORM")
    if not MARKS.isdisjoint(forms.strings) and not treebank.is_empty("LEMMA"):
        lemmas = treebank.column("LEMMA")
        is_mark = forms.flags(MARKS.__contains__) & batch.treebank.column("FORM").flags(QUOTE.__eq__)
        is_mark &= written.column("LEMMA").flags("_".__eq__) | lemmas.flags(QUOTE.__eq__)
        treebank = treebank.with_columns({"LEMMA": lemmas.replaced(is_mark, forms)})
    return Batch(treebank)


def _with_lexicon(batch: Batch, lexicon: Lexicon, columns: Sequence[str]) -> Batch:
    """The batch with the lexicon's values in these columns."""
    treebank, forms = batch.treebank, batch.treebank.column("FORM")
    names = [
        name for name in map(canonical, columns) if name in lexicon.columns and treebank.format.has(name)
    ]
    return batch.with_columns({name: lexicon.overlaid(name, forms, treebank.column(name)) for name in names})


class Run:
    """The stages of a model of some `kind`, with `predict`'s options, for any number of threads.

    Our own kinds of stage read the forms in the `respelling`. A user's own kind gets them as written.
    """

    def __init__(
        self,
        kind: str,
        stages: Sequence["Stage"],
        options: Mapping[str, Any],
        respelling: Respelling | None = None,
        language_check: LanguageCheck | None = None,
    ) -> None:
        known = {"until", "without", "lexicon", *DEPS_OPTIONS}.union(*[stage.OPTIONS for stage in stages])
        for name, value in options.items():
            if name == "retag" and value and name not in known:
                raise RbmfeatError("the model has no tagger; train one with --tagger")
            if name not in known and (name != "retag" or value):
                raise RbmfeatError(f"a {kind} has no option {name}")
        stages = chosen_stages(stages, options)
        self._stages, self._writes = stages, [stage.writes for stage in stages]
        self._predicted = list(chain(*self._writes))
        self._respelling = respelling if any(stage.reads_forms for stage in stages) else None
        self._language_check = language_check if self._respelling else None
        self._lexicon = as_lexicon(options.get("lexicon"))
        if self._lexicon:
            options = {**options, "lexicon": self._lexicon}
            is_tagged = "UPOS" in self._predicted  # and then the tagger checks it
            if stages and not is_tagged and (known_tags := stages[-1].known_tags("UPOS")):
                self._lexicon.check_tags("UPOS", known_tags)
        else:
            options = {name: value for name, value in options.items() if name != "lexicon"}
        self._annotators = PerThread(partial(_annotators, stages, options))
        self._keeps_deps = keeps_deps(options)
        # Unless `retag` says either way, the user hears if the input's own values stand in these columns.
        self._keepable = [
            name
            for stage, writes in zip(stages, self._writes, strict=True)
            for name in writes
            if "retag" in stage.OPTIONS and "retag" not in options and name not in ("HEAD", "DEPREL")
        ]
        self._kept: dict[str, str] = {}  # those in which they do, with the input's name
        # Every stage refuses what it cannot read, but one warning of unusual input is enough: the parser's,
        # or else the last stage's.
        self._reporter = next(
            (stage for stage in stages if stage.KIND == "parser"), stages[-1] if stages else None
        )
        self.report, self._other_report = self.new_report(), InputReport()

    def new_report(self) -> InputReport:
        return InputReport(self._predicted)

    def stream(
        self,
        treebanks: Iterable[Treebank | Callable[[], Treebank]],
        threads: int,
        deliver: Callable[[Treebank], object],
    ) -> None:
        """Annotates and delivers each in turn, and then warns."""
        run_in_order(self.annotate, treebanks, threads, deliver)
        self.warn()

    def annotate(self, treebank: Treebank | Callable[[], Treebank]) -> Treebank:
        parsed = self.analysis(treebank, self.report)
        self.note(treebank, parsed)
        return parsed

    def analysis(self, treebank: Treebank | Callable[[], Treebank], report: InputReport) -> Treebank:
        """The prediction. It leaves no trace but in the `report`, so any process may make it."""
        if callable(treebank):
            treebank = treebank()
        elif "HEAD" in self._predicted:
            treebank = without_old_trees(treebank, self._keeps_deps)
        return self.annotate_batch(Batch(treebank), report).treebank

    def note(self, given: Treebank | Callable[[], Treebank], parsed: Treebank) -> None:
        """Keeps what else `warn` needs to know of a batch."""
        if not callable(given):
            self._kept.update({name: given.name for name in self._keepable if not given.is_empty(name)})
        if self._language_check:
            self._language_check.note(parsed)

    def annotate_batch(self, batch: Batch, report: InputReport | None = None) -> Batch:
        annotators = self._annotators.get()
        if not len(batch.treebank):
            return batch
        written = None  # the treebank with the forms as written, while the batch has others
        is_respelled = False
        if self._lexicon:
            predicted = set(map(canonical, self._predicted))
            others = [name for name in self._lexicon.columns if name not in predicted]
            batch = _with_lexicon(batch, self._lexicon, others)
        for stage, annotate, writes in zip(self._stages, annotators, self._writes, strict=True):
            is_ours = stage.KIND in kinds.MODULES and bool(writes)  # the others may split words
            if is_ours and not is_respelled:
                batch, written = self._respelled(batch)
            elif written and not is_ours:
                batch, written = _as_written(batch, written), None
            is_respelled = is_ours
            batch = annotate(
                batch, (report or self.report) if stage is self._reporter else self._other_report
            )
            if self._lexicon:
                batch = _with_lexicon(batch, self._lexicon, writes)
        if written:
            batch = _as_written(batch, written)
        if self._lexicon and self._lexicon.names and batch.treebank.format.has(ENTITIES):
            batch = batch.annotated(self._lexicon.with_names(batch.treebank))
        return batch

    def _respelled(self, batch: Batch) -> tuple[Batch, Treebank | None]:
        """The batch with the forms that stages read; and its treebank before, if they differ."""
        forms = self._respelling.forms(batch.treebank) if self._respelling else None
        if forms is None:
            return batch, None
        if lexicon := self._lexicon:  # a word must still match the entry that it matches as written
            written = batch.treebank.column("FORM")
            ids, pairs = written.pairs(forms)
            is_lost = [lexicon.entry(old) not in (None, lexicon.entry(new)) for old, new in pairs.values()]
            forms = forms.replaced(np.array(is_lost)[ids], written)
        return batch.with_columns({"FORM": forms}), batch.treebank

    def warn(self) -> None:
        """Tells of all that was unusual in the input, or may mislead."""
        if self._language_check:
            self._language_check.warn()
        if self._kept:
            names = ", ".join(name for name in self._keepable if name in self._kept)
            warn(
                f"{min(self._kept.values())}: its own {names} are kept, so a score of the output is not the "
                "model's alone; --retag replaces them, and --keep-tags keeps them without this warning"
            )
        self.report.warn()
