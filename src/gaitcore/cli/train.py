from typing import Any

import click

from gaitcore.cli.datasets import dataset_options, read_for_training
from gaitcore.cli.options import model_output_option, reading_options
from gaitcore.cli.output import emit, json_option
from gaitcore.models.files import check_replaceable
from gaitcore.models.training import FEATURES, train


@click.command("train")
@click.argument("dataset")
@model_output_option
@click.option(
    "--features",
    type=click.Choice(FEATURES),
    default="lda",
    show_default=True,
    help="net is more accurate, and deep the most. Both need the train extra.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For training the net.")
@dataset_options
@reading_options
@json_option
def command(
    dataset: str,
    output: str,
    features: str,
    seed: int,
    reading: dict[str, Any],
    as_json: bool,
    **selection: Any,
) -> None:
    """Fit a model to DATASET, a tree of person/walk or person/condition/view."""
    check_replaceable(output)
    people = read_for_training(dataset, **selection, **reading)
    model = train(people, features, seed=seed)
    model.save(output)
    walks = sum(map(len, people.values()))
    record = {
        "model": output,
        "engine": model.engine,
        "features": model.features,
        "people": model.people,
        "walks": walks,
    }
    emit(record, f"wrote {output}, trained on {walks} walks of {model.people} people", as_json)
