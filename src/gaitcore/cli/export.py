from pathlib import Path

import click

from gaitcore.base.errors import GaitError
from gaitcore.cli.output import emit, json_option
from gaitcore.freeview.maps import SHAPE
from gaitcore.io.bundles import write_private
from gaitcore.models.model import built_in_model, load_model


@click.command("export")
@click.argument("model", required=False)
@click.option("-o", "--output", required=True, metavar="FILE", help="A new ONNX file.")
@json_option
def command(model: str | None, output: str, as_json: bool) -> None:
    """Write the network of MODEL, or of the built-in model, as ONNX."""
    network = (load_model(model) if model else built_in_model()).camera_embedder().network
    if network is None:
        raise GaitError(f"{model}: the model has no network; make one with `gaitcore train --features net`")
    if Path(output).exists():
        raise GaitError(f"{output}: it exists, so it is kept; choose another name")
    write_private(output, network.onnx)
    record = {"output": output, "input": "maps", "shape": [1, *SHAPE]}
    emit(record, f"wrote {output}; its input is gaitcore.freeview.maps.segment_maps(segment)[None]", as_json)
