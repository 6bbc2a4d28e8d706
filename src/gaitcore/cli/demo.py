from collections.abc import Callable

import click

from gaitcore import simulate
from gaitcore.base.errors import NoWalkError
from gaitcore.base.progress import tracked
from gaitcore.cli.output import emit, json_option
from gaitcore.gallery import Gallery
from gaitcore.volumetric.simulated import filmed_template
from gaitcore.walks.walk import RigWalk, Walk

PEOPLE = ("ana", "ben", "chen", "dara", "eli")
ENROLLED_DIRECTIONS = (90, 60, 240)
# Each person is looked for walking another way, and then comes a stranger.
PROBE_DIRECTIONS = (75, 280, 50, 110, 255, 90)


@click.command("demo")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the walkers.")
@click.option("--serve", is_flag=True, help="Serve a site with simulated cameras, until Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65535), help="The port for --serve.  [default: 8470]")
@json_option
def command(seed: int, serve: bool, port: int | None, as_json: bool) -> None:
    """Enrol and name simulated walkers, with one camera and with a rig. Nothing stays on the disk."""
    if serve:
        _serve(seed, port, as_json)
        return
    if port is not None:
        raise click.UsageError("--port is for --serve")
    walkers = [
        simulate.Walker.random(seed * len(PROBE_DIRECTIONS) + index) for index in range(len(PROBE_DIRECTIONS))
    ]
    films: dict[str, Callable[[simulate.Walker, int], Walk]] = {"one camera": _by_camera, "rig": _by_rig}
    for title, film in films.items():
        gallery = Gallery()
        for name, walker in tracked(
            zip(PEOPLE, walkers, strict=False), f"enrolling with {title}", len(PEOPLE)
        ):
            gallery.enroll(name, [film(walker, direction) for direction in ENROLLED_DIRECTIONS])
        for truth, walker, direction in zip([*PEOPLE, None], walkers, PROBE_DIRECTIONS, strict=True):
            walk = film(walker, direction + 360)
            match = gallery.identify(walk)
            distance = match.candidates[0].distance
            emit(
                {
                    "engine": walk.engine,
                    "simulated": True,
                    "walker": truth,
                    "name": match.name,
                    "distance": distance,
                },
                f"{title}, simulated: {truth or 'a stranger':10} -> {match.name or 'unknown':8} "
                f"(distance {distance:.2f})",
                as_json,
            )


def _serve(seed: int, port: int | None, as_json: bool) -> None:
    from tempfile import TemporaryDirectory

    from gaitcore.cli.serve import run
    from gaitcore.serve import Settings
    from gaitcore.site.simulated import simulated_cameras

    with TemporaryDirectory(prefix="gaitcore-demo-") as folder, Gallery(f"{folder}/demo.db") as gallery:
        run(
            gallery,
            simulated_cameras(gallery, seed),
            Settings() if port is None else Settings(port=port),
            as_json,
        )


def _by_camera(walker: simulate.Walker, direction: int) -> Walk:
    return Walk.from_masks(simulate.side_on(walker, direction % 360, seed=direction, faults=0.5))


def _by_rig(walker: simulate.Walker, direction: int) -> Walk:
    end = 1.7 * 1j ** (direction / 90)
    motion = walker.walk([(-end.real, -end.imag), (end.real, end.imag)], direction)
    if (template := filmed_template(motion, simulate.camera_ring())) is None:
        raise NoWalkError("the simulated rig lost this walker; try another --seed")
    return RigWalk.from_template(template, "rig")
