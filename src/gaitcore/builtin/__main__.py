"""`python -m gaitcore.builtin [PART]...` remakes the files that ship, from simulated walkers alone."""

import math
from collections.abc import Callable

import click

from gaitcore.freeview.cadence import Cadence
from gaitcore.freeview.network import Network
from gaitcore.models.files import BUILT_IN
from gaitcore.models.fitting import LEARNT, fit_camera, usual_recipes
from gaitcore.models.model import built_in_model
from gaitcore.models.population import population_file, simulated_people
from gaitcore.models.training import train
from gaitcore.models.training.sites import Sites
from gaitcore.walks.walk import RigWalk

ON_ELLIPSOIDS, ON_ALL_BODIES = (1000, 9000), (520, 13_000)  # the network's two stages: sites, and steps
SHIPPED = 40, 10  # the people who pad out a small training set, and the walks of each
FITTED_SITES = range(10**6, 10**6 + 160)  # the network has not seen these
# The simulator cannot show how steady real people's pace is, so this is set and not fitted.
CADENCE = Cadence(usual=math.log(1.04), width=0.05, share=0.1)
# What LDA and the VTM would add to the network's own metric holds for simulated people only.
NEARLY_COSINE = LEARNT._replace(shrinkage=15.0, vtm_rank=0)


def quality(assets: str) -> bytes:
    from gaitcore.models.training.quality.recipe import quality_file

    return quality_file(assets)


def network(assets: str) -> bytes:
    from gaitcore.models.training.pretraining import pretrain

    sites = Sites(assets)
    return _camera(pretrain(sites, *ON_ALL_BODIES, pretrain(Sites(None), *ON_ELLIPSOIDS)), sites)


def camera(assets: str) -> bytes:
    """All that follows the network, which is kept."""
    return _camera(built_in_model().camera_embedder().network, Sites(assets))


def _camera(network: Network, sites: Sites) -> bytes:
    segments, people = sites.people(FITTED_SITES)
    recipes = {**usual_recipes(network), network: NEARLY_COSINE}
    return fit_camera(segments, people, network, CADENCE, recipes=recipes, simulated=True).data


def population(_: str) -> bytes:
    return population_file(*simulated_people(*SHIPPED))


def rig(_: str) -> bytes:
    from gaitcore.volumetric import simulated_templates

    people: dict[str, list[RigWalk]] = {}
    for template, person in zip(*simulated_templates(), strict=True):
        people.setdefault(str(person), []).append(RigWalk.from_template(template))
    return train(people).data


PARTS: dict[str, tuple[Callable[[str], bytes], str]] = {
    "quality": (quality, "quality"),
    "network": (network, "camera"),
    "camera": (camera, "camera"),
    "population": (population, "population"),
    "rig": (rig, "rig"),
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--assets", default=".", help="The folder with MakeHuman's files and the recorded walks.")
def main(parts: tuple[str, ...], assets: str) -> None:
    """Remake PARTS; by default the quality, the network with all that follows it, and the rig."""
    for part in parts or ("quality", "network", "rig"):
        make, name = PARTS[part]
        (BUILT_IN / f"{name}.gait").write_bytes(make(assets))
        click.echo(f"wrote {name}.gait")


if __name__ == "__main__":
    main()
