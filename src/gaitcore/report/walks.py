"""The page of `inspect --report`."""

from collections.abc import Iterator, Sequence

from gaitcore.base.progress import tracked
from gaitcore.io.files import StrPath
from gaitcore.report.camera import camera_figures
from gaitcore.report.page import Row, write_page
from gaitcore.report.rig import rig_figures
from gaitcore.walks.walk import CameraWalk, RigWalk, Walk


def walk_report(path: StrPath, walks: Sequence[Walk]) -> None:
    """Write what each step made of each walk, from its silhouettes or hull to its template.

    Parameters
    ----------
    path
        The HTML file.
    walks
        From one camera or a rig.

    Raises
    ------
    FileError
        If `path` cannot be written, or is a file other than an earlier report.
    """
    drawn = ((walk, _figures(walk)) for walk in tracked(walks, "drawing", len(walks)))
    write_page(path, "walks.html", title="Walks", walks=drawn)


def _figures(walk: Walk) -> Iterator[Row]:
    if isinstance(walk, CameraWalk):
        yield from camera_figures(walk)
    elif isinstance(walk, RigWalk):
        yield from rig_figures(walk.template)
