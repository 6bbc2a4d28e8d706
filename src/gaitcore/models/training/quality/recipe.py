"""Remake `builtin/quality.gait`."""

from os import PathLike

from gaitcore.base.progress import tracked
from gaitcore.freeview.cues import Perceptron
from gaitcore.io.bundles import to_bytes
from gaitcore.models.training.quality.clips import Clip, Scene, simulated_scene
from gaitcore.models.training.quality.figures import train_figure
from gaitcore.models.training.quality.frames import refit_figures, train_frames
from gaitcore.models.training.quality.passes import simulated_passes
from gaitcore.models.training.quality.sequences import train_changes
from gaitcore.models.training.quality.swaps import train_swaps
from gaitcore.simulate import Walker
from gaitcore.simulate.makehuman import MakeHuman

SCENES, PASSES = 3600, 3000
# One scene in so many has mesh bodies, which take five times as long to draw as ellipsoids.
MESH_EVERY = 4
FRAME_STEPS, FIGURE_STEPS, CHANGE_STEPS = 6000, 1000, 3000
WALK_FIGURE_STEPS, SWAP_STEPS = 2000, 4000


def simulated_scenes(assets: str | PathLike[str]) -> list[Scene]:
    """The training scenes. `assets` is the folder with MakeHuman's files."""
    meshes, numbers = MakeHuman(assets), tracked(range(SCENES), "simulating", SCENES)
    return [simulated_scene(n, Walker.random if n % MESH_EVERY else meshes.walker) for n in numbers]


def quality_file(assets: str | PathLike[str]) -> bytes:
    """Train all the networks. That of changes also sees scenes that the first did not, as it will in use."""
    scenes, sixth = simulated_scenes(assets), SCENES // 6
    frames = refit_figures(train_frames(scenes[:-sixth], FRAME_STEPS), scenes, FIGURE_STEPS)
    changes = train_changes(scenes[2 * sixth :], frames, CHANGE_STEPS)
    return with_second_opinions(frames, changes, scenes, simulated_passes(PASSES, assets))


def with_second_opinions(
    frames: Perceptron, changes: Perceptron, scenes: list[Scene], passes: list[list[Clip]]
) -> bytes:
    """The file of these two networks, and of those that settle what they leave in doubt."""
    groups = [*passes, *(scene.walks for scene in scenes)]
    figure = train_figure(groups, [scene.idle for scene in scenes], WALK_FIGURE_STEPS)
    strips, swaps = train_swaps(passes, frames, changes, SWAP_STEPS)
    networks = {"frames": frames, "changes": changes, "figure": figure, "strips": strips, "swaps": swaps}
    return to_bytes({name: network.arrays() for name, network in networks.items()})
