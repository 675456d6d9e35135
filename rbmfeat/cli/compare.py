"""rbmfeat compare"""

import json
from typing import Any

import click

from rbmfeat.cli import _options, _scoring
from rbmfeat.parser.evaluation import compare
from rbmfeat.parser.evaluation.significance import SAMPLES
from rbmfeat.parser.evaluation.tables import comparison_table
from rbmfeat.parser.treebank import read_treebank


@click.command()
@click.argument("gold", type=_options.INPUT)
@click.argument("a", type=_options.INPUT)
@click.argument("b", type=_options.INPUT)
@_scoring.punctuation
@_scoring.official
@click.option("--samples", default=SAMPLES, show_default=True, help="Bootstrap samples.")
@_options.seed
@_options.as_json
@_options.data_format
@_options.encoding
def command(
    gold: str, a: str, b: str, as_json: bool, data_format: str | None, encoding: str, **rules: Any
) -> None:
    """Test whether two parses, A and B, differ: a paired bootstrap over the sentences of GOLD."""
    expected, first, second = (read_treebank(path, data_format, encoding) for path in (gold, a, b))
    comparison = compare(expected, first, second, **rules)
    if not as_json:
        click.echo(comparison_table(comparison).text(), nl=False)
        return
    result: dict[str, Any] = {"a": comparison.a._asdict(), "b": comparison.b._asdict()}
    for score, (gain, low, high, p) in {"uas": comparison.uas, "las": comparison.las}.items():
        result |= {f"gain_{score}": gain, f"interval_{score}": [low, high], f"p_{score}": p}
    click.echo(json.dumps(result))
