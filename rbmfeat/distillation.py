"""Distillation: a slow, accurate teacher labels text, and a fast student learns from that."""

import copy
import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

from rbmfeat.cache import Cache
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike, check_encoding, display_name
from rbmfeat.core.settings import check_range, expect
from rbmfeat.core.workers import thread_count
from rbmfeat.parser.features import FeatureModel
from rbmfeat.parser.features.inputs import TAG_COLUMNS
from rbmfeat.parser.learning.data import Part, TrainingData
from rbmfeat.parser.learning.recipe import HUGE
from rbmfeat.parser.model import Model, load
from rbmfeat.parser.sources import Functions
from rbmfeat.parser.stages.classifier_stage import ClassifierStage
from rbmfeat.parser.stages.pipeline import Pipeline, usual_stages
from rbmfeat.parser.stages.tagger import Tagger
from rbmfeat.parser.treebank import Treebank, TreebankLike
from rbmfeat.parser.treebank.entities import ENTITIES
from rbmfeat.parser.treebank.formats.conll import MAX_SENTENCE_WORDS, convert, read_treebank
from rbmfeat.sampling import chosen
from rbmfeat.shipped import model_file
from rbmfeat.vectors.text import read_sentences

JOB_WORDS = 20_000  # that the teacher labels at a time, and so at most loses to an interruption

# These were chosen on EWT dev. Several times the treebank's size of text needs fewer epochs.
_STUDENT = {"tagger__epochs": 4, "morphology__epochs": 3, "lemmatiser__epochs": 3, "parser__epochs": 8}
_TREEBANK_WEIGHT, _WEIGHT_BESIDE_MUCH_TEXT = 2, 4  # as it is the better data
_MIN_COUNT = 40  # of a sparse feature in much text, which keeps the file small
_RATE_SHARE = 0.6  # of each stage's usual learning rate
_TAGGER_DROPOUT = 0.2


def distil(
    teacher: Model | PathLike,
    train: TreebankLike | Part,
    text: PathLike | Sequence[PathLike],
    student: Pipeline | None = None,
    *,
    words: int | None = None,
    similar: float = 0.0,
    dev: TreebankLike | Part | None = None,
    entities: TrainingData | None = None,
    start: Model | None = None,
    raw: bool = False,
    encoding: str = "utf-8",
    folder: PathLike | None = None,
    vary: Callable[[Treebank], Treebank] | None = None,
    functions: Functions = (),
    n_jobs: int = 1,
    verbose: bool = False,
) -> Pipeline:
    """A fast pipeline that has learned from a treebank, and from text that the teacher labelled.

    Parameters
    ----------
    teacher : a model, or its file, that tags and parses bare words.
    train, dev : the treebank, and held-out trees.
    text : files of running text, or with one sentence a line and spaces between its words.
    student : the pipeline to train; by default `default_student()`. It is not changed. It gets no
        stage for what the teacher does not predict.
    words : label at most so many, as many from each file and spread through it; by default all.
    similar : the share of those `words` to take instead from the sentences most like the treebank's.
    entities, start : as for `Pipeline.fit`. The student also learns the entities that the teacher finds.
    raw : whether the teacher is to tokenise all of the text, even what looks tokenised.
    encoding : of the text.
    folder : keeps the labelled text, which serves again for the same text, teacher and functions.
    vary : changes each portion of the labelled text before the student reads it, as by putting some
        sentences in lower case. It must give the same result each time.
    functions : those that the teacher's templates call.
    n_jobs : processes that label; -1 is one per core.

    Examples
    --------
    >>> from rbmfeat import Parser, sample
    >>> teacher = Parser(tagger=True, beam=4).fit(sample.path("train.conllu"))
    >>> student = distil(teacher, sample.path("train.conllu"), sample.path("text.txt"), words=1000)
    >>> [token.head for token in student.predict([["The", "dog", "sleeps"]])[0]]
    [2, 3, 0]
    """
    expect("text", text, PathLike | Sequence[PathLike])
    paths = [text] if isinstance(text, str | os.PathLike) else list(text)
    _check_text(paths, words, encoding)
    check_range("similar", similar, 0.0, 1.0)
    thread_count(n_jobs)
    model = teacher if isinstance(teacher, Model) else load(teacher, functions)
    student = _student_for(default_student() if student is None else student, model)
    treebank = train if isinstance(train, Part) else Part(train)
    if not treebank.can_be_read_again:
        raise RbmfeatError("the treebank is read several times, so it cannot come from a pipe")
    data = student.training_for(treebank, dev, start, entities).data  # a fault shows before any labelling
    # Dictionaries are made of the treebank alone, unless it lacks a column that the student is to learn.
    columns = [column for column in student.writes if column != ENTITIES and data.format.has(column)]
    stands_in_for_gold = any(map(data.is_empty, columns))

    texts = [partial(_sentences, path, model, raw, encoding) for path in paths]
    sentences: Iterable[Sequence[str]] = chain.from_iterable(read() for read in texts)
    if words is not None:
        forms = Counter(form for batch in data.batches() for form in batch.treebank.column("FORM").values())
        sentences = chosen(texts, words, similar, forms)
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(Path(scratch if folder is None else folder), n_jobs, verbose)
        labelled = _labelled(teacher, model.functions, sentences, cache)
        random.Random(0).shuffle(labelled)  # so that each block of training has text of every kind

        def read_labelled() -> Iterator[Treebank]:
            for path in labelled:
                portion = convert(read_treebank(path, model.format_), data.format)
                yield vary(portion) if vary else portion

        weight = _TREEBANK_WEIGHT
        if _WEIGHT_BESIDE_MUCH_TEXT * data.words + JOB_WORDS * len(labelled) >= HUGE:
            weight = _WEIGHT_BESIDE_MUCH_TEXT
            if start is None:  # whose templates stay
                _suit_to_much_text(student)
        weighted = replace(treebank, weight=weight * treebank.weight)
        parts = [weighted, Part(read_labelled, is_gold=stands_in_for_gold)]
        return student.fit(parts, dev=dev, start=start, entities=entities)


def default_student() -> Pipeline:
    """A pipeline with the settings that suit a million words or more."""
    return Pipeline(folds=2).set_params(**_STUDENT, parser__min_marked=_MIN_COUNT)


def _suit_to_much_text(student: Pipeline) -> None:
    """Gives the stages that read the default context layer other default features, for a small, fast model.

    Only the layer then reads the word vectors, and rare features get no weights.
    """
    if student.context is not True or student.encoder or getattr(student.parser, "fast", False):
        return
    for name in "tagger", "morphology", "lemmatiser", "parser":
        for stage in usual_stages({name: getattr(student, name)}):
            if isinstance(stage, ClassifierStage) and stage.features is None and stage.reads_layer():
                features = stage.layer_features() + FeatureModel.shipped(*stage.LARGE_FEATURES)
                rate = round(_RATE_SHARE * features.settings["learning_rate"], 6)
                settings = {"min_count": _MIN_COUNT, "learning_rate": rate}
                if name == "tagger":
                    settings["dropout"] = _TAGGER_DROPOUT
                setattr(student, name, stage.set_params(features=features + FeatureModel((), settings)))


def _check_text(paths: Sequence[PathLike], words: int | None, encoding: str) -> None:
    check_encoding(encoding)
    if not paths:
        raise RbmfeatError("distillation needs text to label")
    if words is not None:
        check_range("the number of words", words, 1, 10**12)
        for path in paths:
            if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
                raise RbmfeatError("is read twice to take a sample, so it must be a file", display_name(path))


def _student_for(student: Pipeline, teacher: Model) -> Pipeline:
    """A copy of the student without the stages whose columns the teacher does not predict."""
    teacher._check_fitted()
    taught = {column for stage in teacher.stages for column in stage.writes}
    if "HEAD" not in taught or not taught.intersection(TAG_COLUMNS):
        raise RbmfeatError("a teacher must tag and parse bare words: train it with --pipeline or --tagger")
    student = copy.copy(student)
    if "FEATS" not in taught:
        student.morphology = False
    if "LEMMA" not in taught:
        student.lemmatiser = False
    if student.tagger:
        tagger = Tagger() if student.tagger is True else copy.copy(student.tagger)
        student.tagger = tagger.set_params(columns=[column for column in tagger.writes if column in taught])
    return student


def _sentences(path: PathLike, teacher: Model, raw: bool, encoding: str) -> Iterator[Sequence[str]]:
    """A file's sentences as lists of words. The teacher tokenises what is said to be `raw`, or plainly is."""
    if raw:
        for pending in teacher.text_reader().file_batches(path, encoding):
            batch = pending()
            forms = batch.column("FORM").values()
            yield from (forms[start:end] for start, end in pairwise(batch.starts.tolist()))
        return
    for chunk in read_sentences(path, encoding, 1, teacher):
        for words in filter(None, map(str.split, chunk.split("\n"))):
            if len(words) > MAX_SENTENCE_WORDS:
                cause = f"has a line of {len(words):,} words, where one sentence a line is needed"
                raise RbmfeatError(f"{cause}; for raw text, use --text", display_name(path))
            yield words


def _labelled(
    teacher: Model | PathLike, functions: Functions, sentences: Iterable[Sequence[str]], cache: Cache
) -> list[Path]:
    """Files of the sentences with the teacher's annotation. Jobs get their input from files, too."""
    cache.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=cache.folder) as drafts:
        if isinstance(teacher, Model):
            teacher.save(Path(drafts, "teacher"))
            teacher = Path(drafts, "teacher")
        teacher = model_file(teacher)
        calls = []
        for number, some in enumerate(_portions(sentences)):
            path = Path(drafts, f"{number}.json")
            path.write_text(json.dumps(some))
            calls.append({"sentences": path, "teacher": Path(teacher).resolve(), "functions": functions})
        if not calls:
            raise RbmfeatError("the text has no sentence to label, or none within the number of words")
        return cache.make("labelled", ".conllu.gz", _label, calls)


def _portions(sentences: Iterable[Sequence[str]]) -> Iterator[list[Sequence[str]]]:
    """Runs of sentences with `JOB_WORDS` or a little more."""
    portion: list[Sequence[str]] = []
    words = 0
    for sentence in sentences:
        portion.append(sentence)
        words += len(sentence)
        if words >= JOB_WORDS:
            yield portion
            portion, words = [], 0
    if portion:
        yield portion


def _label(target: Path, teacher: Path, sentences: Path, functions: Functions) -> None:
    model = load(teacher, functions)
    if model.sources_.encoder:
        model.sources_.encoder.prefer_speed()
    model.predict(json.loads(sentences.read_bytes())).write(target)
