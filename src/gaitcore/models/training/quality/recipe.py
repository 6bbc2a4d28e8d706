"""Remake `builtin/quality.gait`."""

from os import PathLike

from gaitcore.base.progress import tracked
from gaitcore.io.bundles import to_bytes
from gaitcore.models.training.quality.clips import Scene, simulated_scene
from gaitcore.models.training.quality.frames import refit_figures, train_frames
from gaitcore.models.training.quality.sequences import train_changes
from gaitcore.simulate import Walker
from gaitcore.simulate.makehuman import MakeHuman

SCENES = 3600
# One scene in so many has mesh bodies, which take five times as long to draw as ellipsoids.
MESH_EVERY = 4
FRAME_STEPS, FIGURE_STEPS, CHANGE_STEPS = 6000, 1000, 3000


def simulated_scenes(assets: str | PathLike[str]) -> list[Scene]:
    """The training scenes. `assets` is the folder with MakeHuman's files."""
    meshes, numbers = MakeHuman(assets), tracked(range(SCENES), "simulating", SCENES)
    return [simulated_scene(n, Walker.random if n % MESH_EVERY else meshes.walker) for n in numbers]


def quality_file(scenes: list[Scene]) -> bytes:
    """Train both networks. The second also sees scenes that the first did not, as it will in use."""
    sixth = len(scenes) // 6
    frames = refit_figures(train_frames(scenes[:-sixth], FRAME_STEPS), scenes, FIGURE_STEPS)
    changes = train_changes(scenes[2 * sixth :], frames, CHANGE_STEPS)
    return to_bytes({"frames": frames.arrays(), "changes": changes.arrays()})
