"""A model: stages that are trained together, run in order, and saved in one file."""

import copy
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from rbmfeat.core.container import Stored
from rbmfeat.core.epochs import History, check_checkpoint
from rbmfeat.core.errors import RbmfeatError, choose, in_place_of, quoted
from rbmfeat.core.estimator import Estimator, estimator
from rbmfeat.core.files import PathLike, display_name, guarding
from rbmfeat.core.settings import Seed, expect
from rbmfeat.core.workers import thread_count
from rbmfeat.parser.learning.data import Dataset, TrainingData, entity_data, located
from rbmfeat.parser.model import storage
from rbmfeat.parser.model.kinds import CLASSES
from rbmfeat.parser.model.language import LanguageCheck, TrainingWords, language_of, language_to_read
from rbmfeat.parser.model.lexicon import as_lexicon
from rbmfeat.parser.model.run import Run, chosen_stages
from rbmfeat.parser.model.training import Training
from rbmfeat.parser.reading.documents import DocumentNames, TextLike
from rbmfeat.parser.reading.prose import is_text
from rbmfeat.parser.reading.text import (
    PendingBatch,
    TextOptions,
    TextReader,
    TokenFinder,
    TokenSplitter,
    by_text,
)
from rbmfeat.parser.sources import Batch, Functions, Sources
from rbmfeat.parser.sources.vectors import VectorsLike, model_vectors
from rbmfeat.parser.treebank import (
    DataFormat,
    FormatLike,
    Treebank,
    TreebankLike,
    as_treebank,
    concatenate,
    treebank_writer,
)
from rbmfeat.parser.treebank.corpus import Corpus, MetadataLike, Paths, as_corpus
from rbmfeat.parser.treebank.documents import Document
from rbmfeat.parser.treebank.entities import ENTITIES
from rbmfeat.parser.treebank.files import rewrite_file
from rbmfeat.parser.treebank.records import has_records, read_records
from rbmfeat.text.rules import language_code
from rbmfeat.vectors import WordVectors
from rbmfeat.vectors.encoders.pretrained import PretrainedEncoder

if TYPE_CHECKING:
    from rbmfeat.parser.learning.explaining import Transition
    from rbmfeat.parser.model.spelling import Spelling
    from rbmfeat.parser.model.stage import Stage

_log = logging.getLogger(__name__)

_BATCH_WORDS = 8000


@estimator
class Model(Estimator):
    """Holds stages: reads their files, trains, runs, scores, describes and saves them.

    Once fitted or loaded, a model is read-only: any number of threads may use it at once.

    Parameters
    ----------
    vectors : a vector file, `WordVectors`, or gensim's `KeyedVectors`.
    encoder : a `PretrainedEncoder`, or its name on the Hugging Face hub, or its folder.
    functions : the Python functions and `Source`s that the templates call by name.
    language : its code, such as `de`. By default it is taken from names such as de_gsd-ud-train.conllu.
    checkpoint : a file that keeps each finished epoch. If it exists, training resumes from it.
    n_jobs : threads. With one, the same data and `random_state` give the same model, bit for bit.
    verbose : whether to show progress.

    Attributes
    ----------
    language_ : the code of its language, or None if it does not know.
    format_ : that of the training data, and so of input files unless another is named.
    history_ : per epoch of training, its `epoch`, `loss` and `dev_score`.
    spelling_ : the stage that has learned how the training data writes its words.
    provenance_ : the version that trained it, its training and dev files, and its dev scores.
    notes_ : JSON values of the user's own, saved with the model.
    """

    KIND: ClassVar[str]  # its name in files and messages
    DEFAULT_OPTIONS: ClassVar[dict[str, Any]] = {}  # of `predict`, where this model is run alone

    _: KW_ONLY
    vectors: VectorsLike | None = None
    encoder: PretrainedEncoder | PathLike | None = None
    functions: Functions = ()
    language: str | None = None
    checkpoint: PathLike | None = None
    n_jobs: int | None = 1
    random_state: Seed = 0
    verbose: bool | int = False

    def __init_subclass__(cls) -> None:
        if "KIND" in vars(cls):
            CLASSES[cls.KIND] = cls

    # What each kind of model defines.

    @property
    def stages(self) -> list["Stage"]:
        """The trained stages, in the order in which they run."""
        raise NotImplementedError

    @property
    def writes(self) -> tuple[str, ...]:
        """The columns that it predicts."""
        raise NotImplementedError

    def train(self, training: Training) -> None:
        """Learns from `training.data`, and sets the attributes that hold the result."""
        raise NotImplementedError

    def to_stored(self) -> dict[str, Any]:
        """What `train` learned, as JSON values and arrays."""
        raise NotImplementedError

    def restore(self, stored: Stored) -> None:
        """Takes over what `to_stored` gave. The arguments, `format_` and `sources_` are set already."""
        raise NotImplementedError

    def check_settings(self, sources: Sources) -> None:
        """Refuses a wrong setting, before any data is read."""
        self.checked_params()

    def describe(self) -> dict[str, Any]:
        """What the model is made of, as JSON values."""
        self._check_fitted()
        vectors = self.vectors_ and {"words": len(self.vectors_.words), "dim": self.vectors_.dim}
        summary: dict[str, Any] = {"kind": self.KIND, "format": self.format_.name, "word_vectors": vectors}
        if self.language_:
            summary["language"] = self.language_
        if self.sources_.encoder:
            summary["encoder"] = self.sources_.encoder.to_stored()
        if self.sources_.layer_in_use:
            summary["context_layer"] = self.sources_.layer_in_use.describe()
        return summary | self.provenance_

    # Training.

    def fit(
        self,
        X: TrainingData,
        y: None = None,
        dev: TrainingData | None = None,
        *,
        start: "Model | PathLike | None" = None,
        entities: TrainingData | None = None,
    ) -> Self:
        """Learns from annotated sentences.

        Parameters
        ----------
        X : a file, a `Treebank` or lists of words; or a list of files, treebanks and weighted `Part`s.
            A treebank's folder or a name such as "ud:English-EWT" may stand for a file, and brings its `dev`.
        dev : held-out sentences. Training then stops when it stops helping, and keeps the best epoch.
        start : a trained model, or its file, whose templates, vectors and weights to go on from.
        entities : for a pipeline, further sentences with named entities, such as files like CoNLL-2003's.
        """
        from rbmfeat.parser.model.scoring import dev_scores  # which parsing need not wait for

        if start is not None:
            start = copy.copy(start) if isinstance(start, Model) else storage.load(start, self.functions)
        training = self.training_for(X, dev, start, entities).anonymised(self.writes)
        before = dict(vars(self))
        try:
            with training.sources.in_training(training.threads, training.verbose):
                self.fit_to(training)
                self.share_spelling(new_spelling().fit_to(training))
                self.provenance_: dict[str, Any] = dict(training.provenance)
                training.sources.drop_unread()
                if training.dev:
                    self.provenance_["dev_scores"] = dev_scores(self, training.dev.treebank)
        except BaseException:
            self.__dict__ = before  # so a model that was trained stays whole
            raise
        return self

    @cached_property
    def spelling_(self) -> "Spelling":
        """Until one is shared, an untrained one, which leaves words as they are."""
        return new_spelling()

    def share_spelling(self, spelling: "Spelling") -> None:
        """Gives the trained stage to the model and to each of its stages."""
        for model in (self, *self.stages):
            model.spelling_ = spelling
        self.sources_.types.clear()  # of what training computed

    def training_for(
        self,
        X: TrainingData,
        dev: TrainingData | None = None,
        start: "Model | None" = None,
        entities: TrainingData | None = None,
    ) -> Training:
        """Checks the settings and then the data: all that `fit` does before anything is learned."""
        import importlib.metadata  # which is slow to import, and of no use to parsing

        settings = self.checked_params()
        check_checkpoint(self.checkpoint)
        threads = thread_count(self.n_jobs)
        sources = self.new_sources(start)
        self.check_settings(sources)
        checks = {"trees": "HEAD" in self.writes, "skip_invalid": settings.get("skip_invalid", False)}
        parts, dev_parts = located(X)
        data = Dataset.of(parts, **checks, partial=settings.get("partial", False))
        if dev is None and dev_parts:
            dev = dev_parts
            _log.info(f"The dev set is {', '.join(str(part.sentences) for part in dev_parts)}.")
        held_out = None if dev is None else Dataset.of(dev, **checks, format=data.format)
        provenance: dict[str, Any] = {
            "rbmfeat_version": importlib.metadata.version("rbmfeat"),
            "training_files": data.files,
        }
        if entities is not None and ENTITIES not in self.writes:
            raise RbmfeatError(f"this {self.KIND} has no stage for entities; use --pipeline")
        further = None if entities is None else entity_data(entities, data.format)
        if further:
            provenance["entity_files"] = further.files
        if self.language is not None:
            provenance["language"] = language_code(self.language)
        if start:
            provenance["started_from"] = start.provenance_
        if held_out:
            provenance["dev_files"] = held_out.files
        return Training(
            data,
            held_out.whole() if held_out else None,
            sources,
            start=start.stages if start else (),
            checkpoint=self.checkpoint,
            threads=threads,
            random_state=settings["random_state"],
            verbose=bool(self.verbose),
            partial=settings.get("partial", False),
            provenance=provenance,
            entities=further,
        )

    def new_sources(self, start: "Model | None" = None) -> Sources:
        """What the templates of a new training can read."""
        self.checked_params()
        vectors = None if self.vectors is None else model_vectors(self.vectors)
        given = self.encoder
        if isinstance(given, str | os.PathLike):
            given = PretrainedEncoder(given)
        encoder = given.pinned() if given else None
        if start is None:
            return Sources(vectors, self.functions, encoder)
        start._check_fitted()
        return start.sources_.continued(vectors, encoder)

    def fit_to(self, training: Training) -> Self:
        """`fit`, for data that has been read and checked."""
        self.begin(training)
        self.train(training)
        return self

    def begin(self, training: Training) -> None:
        """Forgets what was learned before, and notes what every model keeps of its training."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.format_: DataFormat = training.data.format
        self.sources_: Sources = training.sources
        self.history_: History = []
        self.notes_: dict[str, Any] = {}
        self.provenance_ = {}
        self.arguments_: dict[str, Any] = storage.stored_arguments(self)

    @property
    def language_(self) -> str | None:
        self._check_fitted()
        return language_of(self.provenance_)

    @property
    def vectors_(self) -> WordVectors | None:
        """The word vectors that the model holds."""
        return self.sources_.vectors if self.sources_.vectors_are_read else None

    @property
    def encoder_(self) -> PretrainedEncoder | None:
        """The pretrained encoder that it reads. Its `device`, or a moved folder's `name`, may be changed."""
        return self.sources_.encoder.settings if self.sources_.encoder else None

    def _nested(self, name: str) -> Any:
        if name == "encoder" and isinstance(self.encoder, str | os.PathLike):
            self.encoder = PretrainedEncoder(self.encoder)
        return super()._nested(name)

    # Predicting.

    def predict(self, X: TreebankLike, **options: Any) -> Treebank:
        """The sentences with the predicted columns filled in and all else untouched.

        The options are the stages' own; `until`, the kind of the last stage to run; `without`, kinds to
        leave out; `lexicon`, a `Lexicon`
        or its file, whose values win; and `keep_deps`. Without that, a parser empties DEPS and drops the
        empty nodes, which belong to the input's old trees.
        """
        self._check_fitted()
        if isinstance(X, str) and " " in X and not os.path.exists(X):
            cause = f"there is no file {quoted(X)}; for raw text, call parse_text"
            raise in_place_of(FileNotFoundError(), cause)
        return self._predicted(as_treebank(X, self.format_).batches(_BATCH_WORDS), options)

    def _predicted(self, batches: Iterable[Treebank | PendingBatch], options: dict[str, Any]) -> Treebank:
        done: list[Treebank] = []
        self.parse_stream(batches, done.append, **options)
        return done[0] if len(done) == 1 else concatenate(done)

    def score(self, X: TreebankLike, y: None = None, given: str | None = None) -> float:
        """From 0 to 1: LAS or, without a parser, the share of words whose predicted columns are all right.

        Parameters
        ----------
        X : gold sentences.
        given : what the model gets of them. By default, all but the columns that it predicts, so that a
            tagger's own tags are used. Else "tags", all but the tree; "words", the bare words; or
            "text", the raw text, for which the score is an F1 and, as in `evaluate_all`, ignores subtypes.
        """
        from rbmfeat.parser.model.scoring import Scoring

        self._check_fitted()
        gold, scoring = as_treebank(X, self.format_), Scoring.of(self, given)
        return scoring.main_score(gold, scoring.analysis(self, gold)) / 100

    def parse_stream(
        self,
        treebanks: Iterable[Treebank | Callable[[], Treebank]],
        deliver: Callable[[Treebank], object],
        **options: Any,
    ) -> None:
        """Calls `deliver` with the prediction for each treebank, in order, working on `n_jobs` threads.

        In place of a treebank may stand a function that makes one, which those threads then call.
        """
        expect("treebanks", treebanks, Iterable[Treebank | Callable])
        expect("deliver", deliver, Callable)
        self._check_fitted()
        self._stream(treebanks, deliver, options)

    def _stream(
        self,
        batches: Iterable[Treebank | Callable[[], Treebank]],
        deliver: Callable[[Treebank], object],
        options: dict[str, Any],
        reader: TextReader | None = None,
    ) -> None:
        """On threads, unless the options hold the command's `ModelProcesses`."""
        options = dict(options)
        if processes := options.pop("processes", None):
            processes.parse(self._run(options), reader, options, batches, deliver)
        else:
            self._run(options).stream(batches, thread_count(self.n_jobs), deliver)

    def parse_file(
        self,
        source: Corpus | Paths,
        target: PathLike,
        format: FormatLike = None,
        encoding: str = "utf-8",
        *,
        to: FormatLike = None,
        metadata: MetadataLike = None,
        **options: Any,
    ) -> None:
        """Streams a file of any size to another, in the same encoding and format.

        `to`, or a name such as `out.csv`, chooses another format; a table is in UTF-8. The two files may be
        one if parsing only fills in what is empty. `source` and `metadata` are as for `read_treebank`.
        """
        self._check_fitted()
        options["lexicon"] = lexicon = as_lexicon(options.get("lexicon"))
        corpus = as_corpus(source, metadata)
        with guarding([target], [lexicon and lexicon.path], in_place=corpus.alone):
            parse = partial(self.parse_stream, **options)
            rewrite_file(corpus, target, parse, format or self.format_, encoding, to)

    def text_reader(self, **options: Any) -> TextReader:
        """What makes raw text into sentences of words, without the later stages. See `parse_text`."""
        return self._reading(options)[0]

    def _reading(self, keywords: dict[str, Any]) -> tuple[TextReader, dict[str, Any]]:
        """The reader that the keywords of `parse_text` ask for, and those of them that `predict` takes.

        It uses the first `TokenFinder` and the first `TokenSplitter` among the stages, or else the rules.
        """
        reading, options = TextOptions.split(keywords)
        language = language_to_read(reading.language, self.language_)
        options["lexicon"] = lexicon = as_lexicon(options.get("lexicon"))
        reading = reading._replace(language=language, whole=lexicon.whole_forms if lexicon else None)
        stages = chosen_stages(self.stages, options)
        finder = next((stage for stage in stages if isinstance(stage, TokenFinder)), None)
        splitter = next((stage for stage in stages if isinstance(stage, TokenSplitter)), None)
        rules = self.spelling_.token_rules_
        if not finder and not splitter:
            return TextReader(rules, rules, reading), options
        return TextReader(finder or rules, splitter, reading, 0.25 if self.sources_.layer else 1), options

    def parse_text(self, text: str, **options: Any) -> Treebank:
        """Splits raw text into sentences and words, and predicts.

        A blank line ends a paragraph, and a single line break is a space. The options are those of `predict`,
        and these, which every method for raw text takes.

        Other Parameters
        ----------------
        language : a code such as `de`, by default the model's own. Another than its own is refused.
        sentence_per_line : whether each line is one sentence.
        token_ranges : whether MISC gets each token's offsets in the text, as `TokenRange`.
        keep : a regular expression, or a list of them. Each match is one token.
        ignore : likewise. Each match is skipped like white space, and kept in the spacing.
        tokenised : whether the text has a sentence a line, and spaces between its tokens.
        force_text : whether a file is read as text even if it is plainly a table or a treebank.
        """
        reader, options = self._reading(options)
        return self._predicted(reader.text_batches(text), options)

    def parse_text_file(
        self,
        source: Corpus | Paths,
        target: PathLike,
        encoding: str = "utf-8",
        *,
        to: FormatLike = None,
        document: str | None = None,
        metadata: MetadataLike = None,
        **options: Any,
    ) -> None:
        """Streams raw text to a file of CoNLL-U, or the format `to`, in UTF-8. See `parse_text`.

        Parameters
        ----------
        source : a file of plain text, HTML, Markdown, Word or PDF, as its name says. Or a folder, or a list
            of files and folders: each file is then a document, whose id is its path.
        document : for one file, its `# newdoc id`, which also begins its sentences' ids.
        metadata : a table, or its `Metadata`, that gives the documents fields.
        """
        reader, options = self._reading(options)
        corpus = as_corpus(source, metadata, partial(is_text, encoding=encoding))
        if document and not corpus.alone:
            raise RbmfeatError("document names one file; each of several is named by its path")

        def batches() -> Iterator[PendingBatch]:
            for file, name in corpus.names.items():
                own = corpus.described(Document(document or name), file) if document or name else None
                yield from reader.file_batches(file, encoding, own)

        self._write(reader, batches(), corpus, target, to, options)

    def parse_texts(self, texts: Iterable[TextLike], **options: Any) -> Iterator[Treebank]:
        """For each text in turn, the treebank that `parse_text` would give, as a document.

        Texts are taken as they are needed, and parsed in large batches on `n_jobs` threads.

        Parameters
        ----------
        texts : strings, which are numbered from 1, or (id, string) pairs. An id may be a `Document`.
            A mapping gives its keys as ids, and a Series of pandas its index.

        Examples
        --------
        >>> from rbmfeat import Parser, sample
        >>> model = Parser("bl", tagger=True).fit(sample.path("train.conllu"))
        >>> for parsed in model.parse_texts([("a", "We left. They stayed."), ("b", "Go!")]):
        ...     print(parsed[0].document.id, [sentence.sent_id for sentence in parsed])
        a ['a-1', 'a-2']
        b ['b-1']
        """
        reader, options = self._reading(options)
        batches, threads = reader.batches(DocumentNames().named(texts)), thread_count(self.n_jobs)
        run = self._run(options)

        def parsed() -> Iterator[Treebank]:
            yield from by_text(batches, run.annotate, threads)
            run.warn()

        return parsed()

    def parse_frame(
        self, frame: Any, text: str, columns: Sequence[str] = (), rows: str = "words", **options: Any
    ) -> Any:
        """Parses a column of a pandas, polars or Arrow table, and gives a table of the same kind.

        Each row has its text's index, or else that one's `row` from 0, and its `sentence` in the text from 1.
        A null gives no rows. The options are those of `parse_text`.

        Parameters
        ----------
        text : the name of the column of texts.
        columns : those to keep, with their types. One that has the name of a new one becomes `meta.NAME`.
        rows : "words", with the columns of `Treebank.to_pandas` and `word` for `id`; "entities"; "sentences".

        Examples
        --------
        >>> import pandas, rbmfeat
        >>> notes = pandas.DataFrame({"text": ["Go. We left.", None], "day": [5, 6]}, index=["a", "b"])
        >>> rbmfeat.load("en").parse_frame(notes, "text", ["day"], rows="sentences")
           day  sentence      text  words  start_char  end_char
        a    5         1       Go.      2           0         3
        a    5         2  We left.      3           4        12
        """
        from rbmfeat.parser.model.frames import parsed_frame

        reader, options = self._reading(options)
        return parsed_frame(frame, text, columns, rows, reader, partial(self.parse_stream, **options))

    def parse_records(
        self,
        source: Corpus | Paths,
        target: PathLike,
        text_field: str,
        id_field: str | None = None,
        format: str | None = None,
        encoding: str = "utf-8",
        *,
        to: FormatLike = None,
        prefix: str = "",
        metadata: MetadataLike = None,
        **options: Any,
    ) -> None:
        """Streams files of records to CoNLL-U, or the format `to`, with a document for each record.

        `read_records` describes a file, `parse_text_file` the `source` and `metadata`, and `parse_text` the
        options; `token_ranges` is on by default. `prefix`, such as a file's name, begins all sentences' ids.
        Without an `id_field`, the records of several files are numbered as FILE:NUMBER.
        """
        reader, options = self._reading({"token_ranges": True} | options)
        corpus = as_corpus(source, metadata, has_records)

        def texts() -> Iterator[tuple[Document, str]]:
            for file in corpus.names:
                for document, text in read_records(file, text_field, id_field, format, encoding):
                    if id_field is None and not corpus.alone:
                        document = Document(f"{corpus.names[file]}:{document.id}", document.fields)
                    yield corpus.described(document, file), text

        names = DocumentNames(display_name(corpus.alone or "the records"), prefix)
        self._write(reader, reader.batches(names.named(texts())), corpus, target, to, options)
        names.warn(reader.n_empty)

    def _write(
        self,
        reader: TextReader,
        batches: Iterable[PendingBatch],
        corpus: Corpus,
        target: PathLike,
        to: FormatLike,
        options: dict[str, Any],
    ) -> None:
        """Streams the analysis of the corpus's text to a file, which replaces none of the inputs."""
        inputs = [*corpus.inputs, to, options["lexicon"] and options["lexicon"].path]
        with guarding([target], inputs), treebank_writer(target, to=to) as write:
            self._stream(batches, write, options, reader)
        corpus.warn()

    @cached_property
    def training_words_(self) -> TrainingWords | None:
        """What tells whether a text is in the model's language."""
        respelling = self.spelling_.respelling_
        return TrainingWords(respelling.truecaser, self.provenance_) if respelling else None

    def _run(self, options: dict[str, Any]) -> Run:
        check = LanguageCheck(self.training_words_, self.provenance_) if self.training_words_ else None
        return Run(self.KIND, self.stages, self.DEFAULT_OPTIONS | options, self.spelling_.respelling_, check)

    def explain(self, sentence: TreebankLike, stage: str | None = None) -> "list[Transition]":
        """The greedy transitions for one sentence, each with the templates that decided it.

        They are the parser's, or else the last stage's, unless `stage` gives the kind of another.
        """
        chosen, batch = self.main_stage(stage), Batch(as_treebank(sentence, self.format_))
        if chosen.writes:
            batch = self.spelling_.annotate(batch)
        earlier = Run(self.KIND, self.stages[: self.stages.index(chosen)], {})
        return chosen.transitions(earlier.annotate_batch(batch))

    def main_stage(self, kind: str | None = None) -> "Stage":
        """The stage of this kind; by default the parser, or else the last stage."""
        self._check_fitted()
        kinds = [stage.KIND for stage in self.stages]
        if kind is None:
            kind = "parser" if "parser" in kinds else kinds[-1]
        return self.stages[kinds.index(choose("stage", kind, kinds))]

    # Saving.

    def save(self, path: PathLike) -> None:
        """Writes the model, with its stages and vectors, as one file, but never over its training data."""
        self._check_fitted()
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike, functions: Functions = ()) -> Self:
        """A saved model. A file holds no code, so the features' Python functions are passed again."""
        model = storage.load(path, functions)
        if not isinstance(model, cls):
            raise RbmfeatError(f"is a {model.KIND} file, where a {cls.KIND} file is needed", path)
        return model


def new_spelling() -> "Spelling":
    from rbmfeat.parser.model.spelling import Spelling  # which is itself a model

    return Spelling()
