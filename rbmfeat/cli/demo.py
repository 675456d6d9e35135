"""rbmfeat demo"""

import contextlib
import shlex
import tempfile
from pathlib import Path

import click

from rbmfeat import sample
from rbmfeat.cli import _options, main


@click.command()
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of real data, to use in place of the sample.",
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder in which to leave the vectors, models and parsed files.",
)
@_options.threads(-1)
@click.pass_context
def command(ctx: click.Context, data: Path | None, keep: Path | None, threads: int) -> None:
    """Run the whole job: train vectors, train a parser without and with them, parse, and score.

    The --data folder holds NAME-train.conllu with NAME-dev.conllu or NAME-test.conllu, and tokenised text as
    *.txt. They may be compressed, or lie in the subfolders treebanks and text. Of several treebanks, the
    largest is used.
    """
    train, gold, texts = sample.find(data and data.resolve())

    def run(name: str, *arguments: object) -> None:
        words = list(map(str, arguments))
        click.secho(f"\n$ rbmfeat {name} {shlex.join(words)}", bold=True)
        step = main.get_command(ctx, name)
        assert step is not None
        with step.make_context(name, words, ctx.parent) as context:
            step.invoke(context)

    if keep:
        keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(keep or scratch):
        run("vectors", "train", *texts, "-o", "words.vec", "--threads", threads)
        for name, vectors in (("bl", []), ("bl+fw2", ["--vectors", "words.vec"])):
            run("train", train, "-o", f"{name}.model", "-F", name, *vectors)
            run("parse", f"{name}.model", gold, "-o", f"{name}.conllu", "--threads", threads)
            run("eval", gold, f"{name}.conllu")
    if not data:
        click.echo("\nThe sample is tiny and model-labelled, so these scores show only that everything runs.")
        click.echo("For real ones, give a folder with a treebank and text: rbmfeat demo --data FOLDER")
