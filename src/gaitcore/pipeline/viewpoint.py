"""What the caller knows of the camera or the rig, and the walk that a track makes under it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gaitcore.base.errors import ArrayError, GaitError, expect
from gaitcore.io.files import DEFAULT_FPS, FileError, StrPath
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.silhouettes import Silhouettes
from gaitcore.walks.checks import check_known
from gaitcore.walks.walk import CameraWalk

if TYPE_CHECKING:
    from gaitcore.geometry.camera import Camera
    from gaitcore.io.calibration import Calibration
    from gaitcore.tracks.front_end import Setup
    from gaitcore.tracks.track import Track
    from gaitcore.volumetric import RigSettings

DEFAULT_SETTINGS = VideoSettings()
# Each of these describes one camera's picture.
ONE_CAMERA_SETTINGS = {"background", "detections", "ignore", "aspect"}


@dataclass(frozen=True)
class Viewpoint:
    """The keywords of `read_walks` and `Stream`, checked against each other."""

    view: float | None
    fps: float | None
    fov: float | None
    camera: "Camera | None"  # the one calibrated camera
    rig: "Calibration | None"  # or all of them
    video: VideoSettings
    rig_settings: "RigSettings | None"

    @classmethod
    def of(
        cls,
        source: str,
        may_be_rig: bool,
        view: float | None = None,
        fps: float | None = None,
        fov: float | None = None,
        calibration: "StrPath | Calibration | None" = None,
        camera: str | None = None,
        video: VideoSettings | None = None,
        rig: "RigSettings | None" = None,
    ) -> Viewpoint:
        """It is the whole rig if the calibration has several cameras and none is named."""
        check_known(view, fps, fov)
        expect(video, VideoSettings | None, "VideoSettings")
        video, cameras, lens = video or DEFAULT_SETTINGS, None, None
        if calibration is not None:
            from gaitcore.io.calibration import load_calibration

            loaded = load_calibration(calibration)
            if may_be_rig and camera is None and len(loaded.cameras) > 1:
                cameras = loaded
            else:
                lens = loaded.camera(camera)
            video.refuse({"aspect"}, "a calibrated camera, whose calibration is of the pixels as stored")
            if fov is not None:
                raise ArrayError(f"{source}: fov does not apply beside a calibration, which has the lens")
        elif camera is not None:
            raise FileError(
                f"{source}: camera {camera!r} means nothing without a calibration; give its file too"
            )
        if cameras is not None:
            video.refuse(ONE_CAMERA_SETTINGS, "a rig, whose cameras each have their own picture")
            if view is not None:
                raise ArrayError(f"{source}: view does not apply to a rig, which sees a walk from all sides")
        elif rig is not None:
            raise GaitError(f"{source}: a rig's settings do not apply to one camera; leave them out")
        return cls(view, fps, fov, lens, cameras, video, rig)

    def setup(self, keep_s: float) -> "Setup":
        """How each of its cameras is followed, if the last `keep_s` seconds of a track are wanted."""
        from gaitcore.tracks.front_end import Setup

        is_rig = self.rig is not None
        return Setup(self.fps or DEFAULT_FPS, self.video, keep_s, is_rig or self.camera is not None, is_rig)

    def walk_of_silhouettes(self, silhouettes: Silhouettes, source: str) -> CameraWalk:
        """The walk of masks that show one person. Raises NoWalkError if they make none."""
        fps = self.fps or DEFAULT_FPS
        return CameraWalk.from_silhouettes(silhouettes, self.view, fps, self.fov, self.camera, source)

    def walk_of_track(self, track: "Track", source: str) -> CameraWalk:
        """Raises NoWalkError if the track makes none."""
        walk = CameraWalk.from_silhouettes(
            track.silhouettes,
            self.view,
            track.fps,
            self.fov,
            self.camera,
            source,
            track.id,
            one_person=track.one_person,
        )
        # The whole stay counts: two who walk together may never be usable in the same frame.
        return replace(walk, start=track.first, stop=track.last + 1)
