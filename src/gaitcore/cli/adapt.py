from pathlib import Path
from typing import Any

import click

from gaitcore.cli.datasets import read_for_training
from gaitcore.cli.options import model_output_option, reading_options
from gaitcore.cli.output import emit, json_option
from gaitcore.cli.sources import Sources
from gaitcore.io.sources import kind
from gaitcore.models.adapt import adapt
from gaitcore.models.files import check_replaceable
from gaitcore.models.model import load_model


@click.command("adapt")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@model_output_option
@click.option("--model", metavar="FILE", help="The model to start from.  [default: the built-in one]")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For training the net.")
@reading_options
@json_option
def command(
    sources: tuple[str, ...],
    output: str,
    model: str | None,
    seed: int,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Adapt a model to a site, from walks of many people who need no names.

    A SOURCE is a recording or a data set's tree. With the train extra, it may take minutes. Use the
    new model with `enroll --model` or `migrate`.
    """
    check_replaceable(output)
    start = load_model(model) if model else None
    trees = [source for source in sources if Path(source).is_dir() and kind(source) == "rig"]
    groups = [walks for tree in trees for walks in read_for_training(tree, **reading).values()]
    groups += Sources([source for source in sources if source not in trees], reading)
    walks = [walk for group in groups for walk in group]
    adapt(walks, start, seed=seed).save(output)
    emit({"model": output, "walks": len(walks)}, f"wrote {output}, adapted to {len(walks)} walks", as_json)
