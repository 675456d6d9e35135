"""The pipeline from raw text: its accuracy by the official scorer, and its speed beside UDPipe 1's."""

import statistics
from pathlib import Path

import front
import peers
from new_text import new_text
from running import ENGLISH, Bench, Cost, timed

from rbmfeat import FeatureModel
from rbmfeat.core.tables import Cell, Formatted, Table
from rbmfeat.shipped import of_language

MEASURES = ("Words", "Sentences", "UPOS", "UFeats", "Lemmas", "LAS")

_ROUNDS = 5
_SMALL = {"Afrikaans": "af_afribooms", "Greek": "el_gdt", "Wolof": "wo_wtb", "French": "fr_sequoia"}
_WITHOUT_TRAINING_SET = {"Chinese": "zh_gsd", "Hebrew": "he_htb"}
# The published figures of UDPipe 1, on UD 2.5, and of UDPipe 2 with BERT, on UD 2.17.
PUBLISHED = {
    "English": [(98.9, 77.4, 93.3, 94.2, 95.5, 77.0), (99.1, 88.4, 96.8, 97.2, 97.1, 89.9)],
    "Afrikaans": [(99.6, 98.2, 95.0, 94.6, 96.5, 77.6), (99.9, 99.3, 98.6, 98.2, 98.3, 87.6)],
    "Greek": [(99.9, 90.2, 95.7, 90.3, 94.6, 83.0), (99.9, 90.2, 98.2, 95.8, 96.1, 91.4)],
    "Wolof": [(99.2, 92.0, 91.7, 91.0, 93.2, 70.9), (99.2, 92.0, 94.3, 93.5, 95.2, 78.0)],
    "French": [(99.1, 87.5, 96.1, 95.0, 96.9, 82.1), (99.1, 90.2, 98.5, 97.7, 98.4, 92.6)],
    "Chinese": [(90.3, 99.1, 84.1, 89.0, 90.3, 57.8)],
    "Hebrew": [(85.0, 99.4, 80.5, 78.7, 81.6, 58.3)],
}


def english_flags(bench: Bench) -> list[object]:
    tables = [
        bench.shared / f"data/inflections/en-{name}.tsv.xz"
        for name in ("agid", "wordnet-exceptions", "wordnet-lemmas")
    ]
    texts = sorted(bench.shared.glob("data/running-text/en-*"))
    return ["--pipeline", "--vectors", "en", "--inflections", *tables, "--running-text", *texts]


def english(bench: Bench) -> tuple[Path, Cost]:
    return bench.trained("pipeline", *english_flags(bench))


def official_scores(bench: Bench, model: Path, language: str, *flags: object) -> list[float]:
    """Each of `MEASURES` for the test set's raw text."""
    from udtools import udeval

    text, parsed = bench.text(1, "test", language=language)[0], bench.work / f"{model.stem}.conllu"
    timed(*bench.rbmfeat, "parse", model, text, "--text", "-o", parsed, *flags)
    files = (udeval.load_conllu_file(str(path)) for path in (bench.treebank("test", language), parsed))
    scores = udeval.evaluate(*files)
    return [100.0 * scores[measure].f1 for measure in MEASURES]


def accuracy(bench: Bench) -> Table:
    ours = {"English": official_scores(bench, english(bench)[0], ENGLISH)}
    for name, code in (_SMALL | _WITHOUT_TRAINING_SET).items():
        part = "train" if name in _SMALL else "dev"
        model, _ = bench.trained(f"{code}-pipeline", "--pipeline", language=code, part=part)
        ours[name] = official_scores(bench, model, code)
    systems = {name: [tuple(scores), *PUBLISHED[name]] for name, scores in ours.items()}
    systems["mean of the four"] = [
        tuple(map(statistics.mean, zip(*(systems[name][i] for name in _SMALL), strict=True)))
        for i in range(3)
    ]
    rows: list[list[Cell]] = []
    for name in ("English", *_SMALL, "mean of the four", *_WITHOUT_TRAINING_SET):
        for system, scores in zip(("rbmfeat", "UDPipe 1", "UDPipe 2"), systems[name], strict=False):
            rows.append(
                [name if system == "rbmfeat" else "", system, *(Formatted(f"{x:.1f}") for x in scores)]
            )
    return Table(["treebank", "system", *MEASURES], rows)


def layer_ablation(bench: Bench, language: str = "Wolof") -> Table:
    """What the context layer, the sparse templates beside it and, for English, the RBM's vectors each add."""
    code = (_SMALL | {"English": ENGLISH})[language]
    vectors = ["--vectors", "en"] if code == ENGLISH else []
    alone = []
    for stage in "tagger", "morphology", "lemmatiser", "parser":
        features = FeatureModel.of(f"{stage}-with-layer")
        if code == ENGLISH and stage in ("tagger", "lemmatiser"):
            features += f"{stage}-with-layer-large"
        path = bench.work / f"{stage}-layer-alone.feat"
        FeatureModel(tuple(template for template in features if template.vectors), features.settings).save(
            path
        )
        alone += ["--set", f"{stage}__features={path}"]
    runs = {
        "templates alone": (f"{code}-no-layer", [*vectors, "--set", "context=false"]),
        "the layer alone": (f"{code}-layer-alone", [*vectors, *alone]),
        "both": (f"{code}-pipeline", vectors),
    }
    if vectors:
        runs["both, without the RBM's vectors"] = f"{code}-no-vectors", []
    rows: list[list[Cell]] = []
    for name, (model_name, flags) in runs.items():
        model, cost = bench.trained(model_name, "--pipeline", *flags, language=code)
        scores = (Formatted(f"{x:.1f}") for x in official_scores(bench, model, code)[2:])
        rows.append([name, *scores, round(cost.cpu_seconds), round(model.stat().st_size / 1e6)])
    return Table([language, *MEASURES[2:], "CPU seconds", "file MB"], rows)


def fast(bench: Bench) -> Path:
    return bench.trained("pipeline-fast", "--pipeline", "--fast")[0]


def speed(bench: Bench) -> Table:
    """On text that does not repeat. Also draws accuracy against speed, as speed.svg in the work folder."""
    models = {
        "--pipeline --fast": fast(bench),
        "--pipeline, vectors": english(bench)[0],
        "en": of_language("en"),
    }
    source, words = new_text(bench, 500_000)
    udpipe, own = [], {name: list[float]() for name in models}
    for _ in range(_ROUNDS):
        udpipe.append(peers.udpipe_speed(bench, from_text=True))
        for name, speeds in own.items():
            speeds.append(words / bench.parsing_time(models[name], source).wall)
    peer, peer_las = statistics.median(udpipe), PUBLISHED["English"][0][-1]
    rows: list[list[Cell]] = [["UDPipe 1", peer_las, int(round(peer, -2)), Formatted("1.0")]]
    points = {"UDPipe 1": (1.0, peer_las)}
    for name, model in models.items():
        one = statistics.median(own[name])
        points[name] = one / peer, official_scores(bench, model, ENGLISH)[-1]
        rows.append([name, points[name][1], int(round(one, -3)), Formatted(f"{one / peer:.1f}")])
    front.draw(points, "UDPipe 1's pipeline", "test LAS from raw text", bench.work / "speed.svg")
    return Table(["from raw text", "test LAS", "words/s", "× UDPipe"], rows)
