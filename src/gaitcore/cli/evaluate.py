"""`gaitcore evaluate`: run the protocols that fit a data set, and print their scores."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from gaitcore.cli.datasets import cache_option, estimate_views_option, partition_option, read_and_list
from gaitcore.cli.options import false_accept_option, reading_options, report_option
from gaitcore.cli.output import emit, json_option
from gaitcore.models.training import FEATURES

if TYPE_CHECKING:
    from gaitcore.evaluate import Rate, Result, Score


@click.command("evaluate")
@click.argument("dataset", type=click.Path())
@click.option(
    "-p", "--protocol", "protocols", multiple=True, metavar="NAME|FILE",
    help="A built-in protocol or a TOML file of your own; may be repeated. Default: all that fit.",
)  # fmt: skip
@partition_option
@click.option("--model", type=click.Path(), help="Test this model and train none: a file, or 'built-in'.")
@click.option("--features", type=click.Choice(FEATURES), default="lda", help="What a protocol trains.")
@false_accept_option
@report_option
@estimate_views_option
@cache_option
@reading_options
@json_option
def command(
    dataset: str,
    protocols: tuple[str, ...],
    partition: str | None,
    model: str | None,
    features: str,
    false_accept: float,
    report: str | None,
    reading: dict[str, Any],
    as_json: bool,
    **options: Any,
) -> None:
    """Measure how well people are named in DATASET, a folder with a folder for each person."""
    from gaitcore.dataset import list_dataset
    from gaitcore.evaluate import evaluate, load_partition, plan_protocols
    from gaitcore.models.model import load_model

    if report:
        from gaitcore.report import evaluation_report

    given = load_model(model) if model and model != "built-in" else None
    tree = list_dataset(dataset, **reading)
    plans = plan_protocols(tree, protocols, load_partition(partition) if partition else None)
    if model:
        plans = [plan.untrained() for plan in plans]
    needed = set().union(*(plan.entries for plan in plans))
    tree = replace(tree, entries=[entry for entry in tree.entries if entry in needed])
    walks = read_and_list(tree, **reading, **options)
    results = []
    for result in evaluate(walks, plans, model=given, features=features, false_accept=false_accept):
        emit(asdict(result), describe(result).split("\n"), as_json)
        results.append(result)
    if report:
        evaluation_report(report, results, dataset)


def describe(result: "Result") -> str:
    """A protocol's result as plain-text tables."""
    model = f"trained on {result.trained_on} people" if result.trained_on else "no training"
    lines = [f"{result.protocol}: {result.about}", f"{result.enrolled} people enrolled; {model}", ""]
    rows = [["%, and 95% interval", "probes", "refused", "rank-1", "rank-5", "mAP", "EER"]]
    for score in result.scores:
        rates = map(percent, (score.rank1, score.rank5, score.mean_ap, score.eer))
        rows.append([score.name, str(score.probes), str(score.refused), *rates])
    lines += columns(rows)
    if found := result.open_set:
        rows = [
            ["strangers left unnamed", percent(found.strangers_unnamed)],
            ["known people named rightly", percent(found.known_named)],
            ["known people named wrongly", percent(found.known_misnamed)],
        ]
        lines += ["", *columns(rows)]
    for score in result.scores:
        lines += view_table(score)
    return "\n".join(lines) + "\n"


def view_table(score: "Score") -> list[str]:
    """The lines of rank-1 by view, if the score has several views."""
    if score.table is None:
        return []
    cells = [["" if rate is None else f"{100 * rate:.1f}" for rate in row] for row in score.table.rank1]
    rows = [["probe \\ gallery", *score.table.galleries]]
    rows += [[camera, *row] for camera, row in zip(score.table.probes, cells, strict=True)]
    if len(score.table.galleries) == 1:
        rows = [list(row) for row in zip(["probe", "rank-1"], *rows[1:], strict=True)]
    return ["", f"  rank-1 by view: {score.name.removesuffix(', other view')}", *columns(rows)]


def percent(rate: "Rate | None") -> str:
    return f"{100 * rate.value:.1f} ({100 * rate.low:.1f}-{100 * rate.high:.1f})" if rate else ""


def columns(rows: list[list[str]]) -> list[str]:
    """Indented lines, with the first cell aligned left and the others right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths, strict=True)])
        for name, *cells in rows
    ]
