"""`python -m gaitcore.builtin.people --assets FOLDER` remakes the person detector and the segmenter."""

from pathlib import Path

import click

from gaitcore.base.errors import GaitError
from gaitcore.base.progress import on_progress
from gaitcore.scene.networks import FOLDER

WALKERS, MINED_SCENES = 4000, 8000
DETECTOR_STEPS, SEGMENTER_STEPS = 20_000, 28_000


def _report(task: str, done: int, total: int | None) -> None:
    if done % 1000 == 0:
        click.echo(f"{task}: {done} of {total}", err=True)


@click.command()
@click.option("--assets", type=Path, help="The folder with MakeHuman's assets.  [default: ellipsoids alone]")
@click.option("--scale", type=click.FloatRange(0, min_open=True), default=1.0, help="Train this much longer.")
@click.option("-o", "--output", type=Path, default=FOLDER, help="Where to write.  [default: the package]")
def main(assets: Path | None, scale: float, output: Path) -> None:
    """Train both networks on simulated pictures, and write detector.onnx and segmenter.onnx."""
    from gaitcore.models.training.people.recipes import train_both
    from gaitcore.simulate.makehuman import MakeHuman
    from gaitcore.simulate.pictures.stock import Stock

    walkers, *work = (
        max(round(scale * n), 2) for n in (WALKERS, MINED_SCENES, DETECTOR_STEPS, SEGMENTER_STEPS)
    )
    try:
        with on_progress(_report):
            stock = Stock.make(min(walkers, WALKERS), MakeHuman(assets) if assets else None)
            for name, onnx in train_both(stock, *work):
                (output / f"{name}.onnx").write_bytes(onnx)
                click.echo(f"wrote {name}.onnx")
    except GaitError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
