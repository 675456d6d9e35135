"""Prints the figures of docs/benchmarks.md: python benchmarks/run.py SHARED WORK [SECTION...]

Models and accuracies are kept in WORK, so a stopped run resumes; delete it after changing the code.
Speeds are measured afresh each time, so that every ratio is to a peer in the same run.

The page shows the rows and columns that a user needs. The sections `release`, `release-waiting` and
`builds` are checks for developers, and `baseline` is a quick form of the first table of docs/papers.md; the
page has none of them.
"""

import argparse
from pathlib import Path

import analyses
import building
import builds
import cores
import documents
import encoders
import entities
import latency
import lemmas
import parsers
import pipelines
import rbm_speed
import release
import searching
import shipped
import validity
from running import Bench

SECTIONS = {
    "text": pipelines.accuracy,
    "layer": pipelines.layer_ablation,
    "layer-english": lambda bench: pipelines.layer_ablation(bench, "English"),
    "text-speed": pipelines.speed,
    "lemmas": lambda bench: lemmas.unseen_words(bench, entities.pipeline(bench)),
    "validity": lambda bench: validity.errors(bench, entities.pipeline(bench), "test"),
    "entities": entities.accuracy,
    "entity-costs": entities.costs,
    "shipped": shipped.accuracy,
    "shipped-speed": shipped.speed,
    "shipped-costs": shipped.costs,
    "shipped-vectors": shipped.vectors,
    "cores": cores.measure,
    "release": release.measure,
    "release-waiting": release.waiting,
    "headline": parsers.headline,
    "hurry": parsers.hurry_curve,
    "costs": parsers.costs,
    "latency": latency.measure,
    "builds": builds.measure,
    "baseline": parsers.baseline,
    "rbm": rbm_speed.measure,
    "systems": parsers.systems,
    "languages": parsers.languages,
    "techniques": analyses.techniques,
    "calibration": analyses.calibration,
    "sizes": analyses.sizes,
    "encoders": encoders.accuracy,
    "encoder-speed": encoders.speed,
    "documents": documents.short_texts,
    "tables": documents.tables,
    "frame": documents.frame,
    "parquet": documents.parquet_memory,
    "search": searching.speed,
    "search-memory": searching.memory,
    "audit": building.mistakes,
    "partial": building.partial_trees,
}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("shared", type=Path, help="holds data/treebanks, data/text and maltparser")
    options.add_argument("work", type=Path)
    options.add_argument("sections", nargs="*", metavar="section", help=f"of {', '.join(SECTIONS)}")
    options.add_argument("--malt-jar", type=Path, help="adds MaltParser to the headline table")
    options.add_argument("--row", action="append", choices=release.ROWS, help="limits the release table")
    arguments = options.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        options.error(f"no section {min(unknown)}")
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.shared.resolve(), arguments.work.resolve())
    own_arguments = {"headline": [arguments.malt_jar], "release": [arguments.row or release.ROWS]}
    for name in arguments.sections or SECTIONS:
        table = SECTIONS[name](bench, *own_arguments.get(name, []))
        print(f"## {name}\n\n{table.markdown()}", flush=True)


if __name__ == "__main__":
    main()
