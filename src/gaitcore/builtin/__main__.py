"""`python -m gaitcore.builtin [PART]...` remakes the files that ship, from simulated walkers alone."""

import click

from gaitcore.models.files import BUILT_IN
from gaitcore.models.fitting import fit_camera
from gaitcore.models.model import built_in_model
from gaitcore.models.population import simulated_people
from gaitcore.models.training import train
from gaitcore.walks.walk import RigWalk

WALKERS = 800, 12  # people, and walks of each


def quality() -> bytes:
    from gaitcore.models.training.quality.recipe import quality_file, simulated_scenes

    return quality_file(simulated_scenes(click.get_current_context().params["assets"]))


def network() -> bytes:
    from gaitcore.models.training.recipes import pretrain

    return fit_camera(*simulated_people(*WALKERS), pretrain()).data


def camera() -> bytes:
    """All that follows the network, which is kept."""
    return fit_camera(*simulated_people(*WALKERS), built_in_model().camera_embedder().network).data


def rig() -> bytes:
    from gaitcore.volumetric import simulated_templates

    people: dict[str, list[RigWalk]] = {}
    for template, person in zip(*simulated_templates(), strict=True):
        people.setdefault(str(person), []).append(RigWalk.from_template(template))
    return train(people).data


PARTS = {
    "quality": (quality, "quality"),
    "network": (network, "camera"),
    "camera": (camera, "camera"),
    "rig": (rig, "rig"),
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--assets", default=".", help="The folder with MakeHuman's files.")
def main(parts: tuple[str, ...], assets: str) -> None:
    """Remake PARTS; by default the quality, the network with all that follows it, and the rig."""
    for part in parts or ("quality", "network", "rig"):
        make, name = PARTS[part]
        (BUILT_IN / f"{name}.gait").write_bytes(make())
        click.echo(f"wrote {name}.gait")


if __name__ == "__main__":
    main()
