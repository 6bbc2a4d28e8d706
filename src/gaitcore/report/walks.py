"""The page of `inspect --report`."""

from collections.abc import Iterator, Sequence

from gaitcore.base.progress import tracked
from gaitcore.io.files import StrPath
from gaitcore.report.camera import camera_figures
from gaitcore.report.page import Html, tag, write_page
from gaitcore.report.rig import rig_figures
from gaitcore.walks.walk import CameraWalk, RigWalk, Walk


def walk_report(path: StrPath, walks: Sequence[Walk]) -> None:
    """Write what each step made of each walk, from its silhouettes or hull to its template."""
    sections = map(_section, tracked(walks, "drawing", len(walks)))
    write_page(path, "Walks", *(part for section in sections for part in section))


def heading(walk: Walk) -> Iterator[Html]:
    """Which walk this is, and what makes it less reliable."""
    yield tag("h2", walk.source if walk.track is None else f"{walk.source}, track {walk.track}")
    yield from (tag("p", f"Note: {note}.") for note in walk.notes)


def _section(walk: Walk) -> Iterator[Html]:
    yield from heading(walk)
    if walk.stop - walk.start > 1:
        cycle = f"a cycle of two steps takes {walk.period:.1f} frames ({walk.period / walk.fps:.2f} s)"
        yield tag("p", f"Frames {walk.start}–{walk.stop - 1} at {walk.fps:.3g} fps; {cycle}.")
    if isinstance(walk, CameraWalk):
        yield from camera_figures(walk)
    elif isinstance(walk, RigWalk):
        yield from rig_figures(walk.template)
