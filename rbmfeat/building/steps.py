"""The steps from a recipe to a model: the teacher, the tokenised text, the word vectors and the student."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rbmfeat.building.recipe import ModelRecipe
from rbmfeat.cache import Cache
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike, check_writable, guarding, read_text, write_atomically
from rbmfeat.distillation import default_student, distil
from rbmfeat.parser.evaluation import evaluate_all
from rbmfeat.parser.evaluation.spans import span_f1
from rbmfeat.parser.model import Model, load
from rbmfeat.parser.model.storage import stored_arguments, untrained_model
from rbmfeat.parser.reading.prose import is_text
from rbmfeat.parser.stages.pipeline import Pipeline, usual_stages
from rbmfeat.parser.stages.text.tokeniser import Tokeniser
from rbmfeat.parser.treebank import Sentence, Treebank, concatenate, read_treebank
from rbmfeat.parser.treebank.tokens import has_spacing, raw_text
from rbmfeat.sampling import even_sample
from rbmfeat.vectors import WordRBM, WordVectors
from rbmfeat.vectors.text import is_running, read_sentences

_SIMILAR_SHARE = 0.5  # of the labelled words; chosen on EWT dev
_ZSTD_LEVEL = 19  # which saves 9% over the usual one, and is as quick to read


def build(
    recipe: PathLike, data: PathLike, output: PathLike, work: PathLike, n_jobs: int = 1, verbose: bool = False
) -> None:
    """Writes a recipe's model, with its card and scores. It is compressed if `output` ends in .zst.

    `data` is the folder of the files that the recipe names. `work` keeps each step's result, which serves
    again as long as all that it was made from is the same.
    """
    check_writable(output)
    read = ModelRecipe.read(recipe, Path(data))
    with guarding([output], [recipe, read.start, *(path for paths in read.files.values() for path in paths)]):
        steps = Steps(read, Path(work), n_jobs, verbose)
        steps.check()
        model = load(steps.student())
        model.provenance_ = read.card | _scores(model, read) | model.provenance_
        level = _ZSTD_LEVEL if Path(output).suffix == ".zst" else None
        with tempfile.TemporaryDirectory() as scratch, write_atomically(output, level=level) as stream:
            model.save(Path(scratch, "model"))  # which never compresses
            stream.write(Path(scratch, "model").read_bytes())


class Steps:
    """`student` and the steps before it each give a file in the work folder, and make it if it is missing."""

    def __init__(self, recipe: ModelRecipe, work: Path, n_jobs: int, verbose: bool) -> None:
        self.recipe, self.files, self.cache = recipe, recipe.files, Cache(work, 1, False)
        self.running: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
        self.train = recipe.treebank("train")
        self.start = load(recipe.start) if recipe.start else None
        for path in self.files["text"]:
            if not is_text(path):
                raise RbmfeatError("must be plain text, with a name such as news.txt or news.txt.xz", path)
        self.running_text = [path for path in self.files["text"] if is_running(next(read_text(path), ""))]

    def check(self) -> None:
        """Refuses now the settings and the data that a step would refuse after hours."""
        for table, entities in ("student", "entities"), ("teacher", "foreign_entities"):
            start = self.start if table == "student" else None
            further = self.recipe.entities(entities) or None
            with self.recipe.top.blame(table):
                self._untrained(table).training_for(self.train, start=start, entities=further)
        if self.recipe.tokeniser_words:
            if not self.running_text:
                raise self.recipe.top.fault("a tokeniser learns only from running text", "tokeniser_words")
            self.recipe.configure(Tokeniser(), "tokeniser_teacher")
        for key in "dev", "test":
            self.recipe.treebank(key)
        self.recipe.entities("scored_entities")

    def student(self) -> Path:
        recipe, student = self.recipe, self._untrained("student")
        teacher, tokeniser = self.teacher(), None
        if (recipe.tokeniser_words or self.start) and student.tokeniser and has_spacing(self.train):
            tokeniser = self.tokeniser()
        text = self.text(teacher, tokeniser)
        vectors = None if self.start else self.vectors(text)

        def train(target: Path) -> None:
            student.set_params(vectors=vectors, checkpoint=f"{target}.checkpoint")
            model = distil(
                teacher,
                self.train,
                text,
                student,
                words=recipe.words,
                similar=_SIMILAR_SHARE,
                entities=recipe.entities("entities") or None,
                start=self.start,
                folder=self.cache.folder,
                vary=recipe.variation.varied,
                **self.running,
            )
            _with_tokeniser(model, tokeniser).save(target)

        inputs = [teacher, tokeniser, text, vectors, recipe.start, recipe.words, recipe.variation]
        return self._made("student", ".model", train, self._settings("student"), inputs)

    def teacher(self) -> Path:
        def train(target: Path) -> None:
            entities = self.recipe.entities("entities", "foreign_entities") or None
            teacher = self._untrained("teacher").set_params(checkpoint=f"{target}.checkpoint")
            teacher.fit(self.train, entities=entities).save(target)

        keys = "train", "inflections", "entities", "foreign_entities"
        inputs = [self.recipe.entity_types, self.running_text, *(self.files[key] for key in keys)]
        return self._made("teacher", ".model", train, self._settings("teacher"), inputs)

    def text(self, teacher: Path, tokeniser: Path | None) -> list[Path]:
        """Each text with a sentence a line, cut into words by the `tokeniser` or else by the teacher."""

        def tokenise(path: Path, target: Path) -> None:
            model = _with_tokeniser(Pipeline.load(teacher), tokeniser)
            with write_atomically(target) as stream:
                stream.writelines(lines.encode() for lines in read_sentences(path, "utf-8", 1, model))

        return [
            self._made("text", ".txt", partial(tokenise, own), own, teacher, tokeniser)
            for own in self.files["text"]
        ]

    def vectors(self, text: Sequence[Path]) -> Path:
        """A word RBM's, for the commonest words and in bytes. The student learns from these very numbers."""

        def train(target: Path) -> None:
            WordRBM(**self.running).fit(text, checkpoint=f"{target}.checkpoint").vectors_.save(target)

        def prune(target: Path) -> None:
            vectors = WordVectors.load(whole).public()
            vectors.quantised(vectors.words[: self.recipe.vocabulary]).save(target)

        whole = self._made("vectors", ".vec", train, text)
        return self._made("vocabulary", ".vec", prune, whole, self.recipe.vocabulary)

    def tokeniser(self) -> Path:
        """The student's, from the treebank and any `cut_text`. Going on from a start's is worse on dev."""
        cut_text = [self.cut_text()] if self.recipe.tokeniser_words else []
        (tokeniser,) = usual_stages({"tokeniser": self._untrained("student").tokeniser})

        def train(target: Path) -> None:
            tokeniser.fit(concatenate([self.train, *map(read_treebank, cut_text)])).save(target)

        inputs = [stored_arguments(tokeniser), self.files["train"], *cut_text]
        return self._made("tokeniser", ".model", train, inputs)

    def cut_text(self) -> Path:
        """Sentences from all over the running text, as a slow and accurate tokeniser cuts them into words."""
        slow = Tokeniser(**self.running)
        self.recipe.configure(slow, "tokeniser_teacher")

        def train(target: Path) -> None:
            slow.fit(self.train).save(target)

        def cut(target: Path) -> None:
            quick = Tokeniser(**self.running).fit(self.train)
            texts = [partial(_sentences, quick, path) for path in self.running_text]
            lines = "".join(f"{own.text}\n" for own in even_sample(texts, self.recipe.tokeniser_words))
            load(trained).set_params(**self.running).parse_text(lines, sentence_per_line=True).write(target)

        inputs = [stored_arguments(slow), repr(slow.encoder), self.files["train"]]
        trained = self._made("cutter", ".model", train, inputs)
        return self._made("cut", ".conllu", cut, trained, self.running_text, self.recipe.tokeniser_words)

    def _untrained(self, table: str) -> Pipeline:
        """The "teacher" or the "student", with the recipe's settings."""
        model: Model = Pipeline(folds=2)
        if table == "student":
            model = (
                untrained_model(self.start.KIND, self.start.arguments_) if self.start else default_student()
            )
        if not isinstance(model, Pipeline):
            raise self.recipe.top.fault("the model to start from must be a pipeline", "start")
        model.set_params(language=self.recipe.language, **self.running)
        if self.running_text:
            model.set_params(tokeniser__running_text=self.running_text)
        if self.files["inflections"]:
            model.set_params(lemmatiser__inflections=self.files["inflections"])
        self.recipe.configure(model, table)
        return model

    def _settings(self, table: str) -> list[Any]:
        """All that the recipe, and any feature file that it names, say of the teacher or the student."""
        return [
            self.recipe.language,
            self.recipe.top.child(table).values,
            stored_arguments(self._untrained(table)),
        ]

    def _made(self, kind: str, suffix: str, write: Callable[[Path], None], *inputs: Any) -> Path:
        """The file that `write` makes of these inputs, among which a path counts by its content."""
        (made,) = self.cache.make(kind, suffix, lambda target, inputs: write(target), [{"inputs": inputs}])
        for checkpoint in made.parent.glob(f"{made.name}.checkpoint*"):
            checkpoint.unlink()
        return made


def _sentences(model: Model, path: Path) -> Iterator[Sentence]:
    for pending in model.text_reader().file_batches(path, "utf-8"):
        yield from pending()


def _with_tokeniser(model: Pipeline, path: Path | None) -> Pipeline:
    """The model, with the tokeniser in that file, if there is one, in place of its own."""
    own = model.stages_[0]
    if path and isinstance(own, Tokeniser):
        model.stages_[0] = taught = Tokeniser.load(path)
        taught.usage_ = own.usage_  # which needs gold tags and sentences
    return model


def _scores(model: Model, recipe: ModelRecipe) -> dict[str, dict[str, float]]:
    """For the card: each F1 from raw text by the official scorer's rules, and that of entities from words."""
    scores = {}
    for key in "dev", "test":
        if gold := recipe.treebank(key):
            found = evaluate_all(gold, model.parse_text(raw_text(gold)))
            scores[f"{key}_scores_from_text"] = {name: round(f1, 2) for name, f1 in found._asdict().items()}
    for path, gold in zip(recipe.files["scored_entities"], recipe.entities("scored_entities"), strict=True):
        f1 = span_f1(gold, model.predict(_words(gold)))
        scores.setdefault("entity_f1_from_words", {})[path.name] = round(f1, 2)
    return scores


def _words(treebank: Treebank) -> list[list[str]]:
    return [[token.form for token in sentence] for sentence in treebank]
