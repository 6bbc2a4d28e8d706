"""Why a recording shows no walker."""

from itertools import islice

import cv2

from gaitcore.base.errors import NoWalkError
from gaitcore.io.video import Video
from gaitcore.scene.detector import detect
from gaitcore.scene.images import halve, halvings
from gaitcore.scene.segmenter import SURE_SCORE, segment
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.front_end import FrontEnd

# Subtraction and carving give up if the camera moves for more of a file than this; less is the press of its
# buttons. With hardly a silhouette to show, even a little motion is the likeliest cause.
MOVING_SHARE, MOVING_SHARE_IF_EMPTY = 0.5, 0.1
TURNS = {
    cv2.ROTATE_90_CLOCKWISE: "on its side; turn it clockwise (ffmpeg -vf transpose=1)",
    cv2.ROTATE_90_COUNTERCLOCKWISE: "on its side; turn it anticlockwise (ffmpeg -vf transpose=2)",
    cv2.ROTATE_180: "upside down; turn it (ffmpeg -vf hflip,vflip)",
}
# So many frames, of at most this size, are searched for people who are not upright.
LOOKS, LOOK_PIXELS = 8, 640 * 480


def require_steady(video: Video, front_end: FrontEnd | None, shown: bool, rig: bool = False) -> None:
    """Refuse a moving camera if it is a `rig`'s, or if people are found by subtraction.

    `shown` says whether it gave silhouettes all the same.
    """
    if front_end is None or front_end.scene is None or not (front_end.finds_blobs or rig):
        return
    moved_s, whole_s = front_end.scene.moved_s, front_end.scene.seconds
    if moved_s > (MOVING_SHARE if shown else MOVING_SHARE_IF_EMPTY) * whole_s:
        advice = "so its calibration cannot hold; fix it in place"
        if not rig:
            advice = "so subtraction cannot tell people from the background; use the default finder"
        raise NoWalkError(f"{video.path}: the camera moves for {moved_s:.1f} of {whole_s:.1f} s, {advice}")


def why_nobody(video: Video | None, front_end: FrontEnd | None, settings: VideoSettings) -> str:
    """Why a video, or else masks, gave no track."""
    if front_end is None:
        return "every frame is black; check the recording"
    if video and video.frame_count and video.frame_count < video.fps:
        return f"only {video.frame_count} frames, less than a second; record a walk of two seconds or more"
    if front_end.scene and not front_end.saw_change:
        return (
            "nothing moves in it; the person must walk, and differ from the background by "
            f"{settings.contrast:g} grey levels (--contrast)"
        )
    if settings.detections is not None or settings.detector is not None:
        return "something moves, but no detection does; check that the detections are of this video"
    if video and front_end.scene and (turned := why_turned(video)):
        return turned
    return (
        f"something moves, but no upright person at least {settings.min_height} pixels tall does"
        f"{' outside the ignored regions' * (settings.ignore is not None)}; "
        "film people from head to foot, not cut off, and closer or with a lower --min-height"
    )


def why_turned(video: Video) -> str | None:
    """That the video is on its side or upside down, if people are found far more often once it is turned."""
    step = max(min(video.frame_count or 0, round(60 * video.fps)) // LOOKS, 1)
    found = dict.fromkeys([None, *TURNS], 0)
    for frame in islice(video.frames(), step // 2, step * LOOKS, step):
        image = halve(frame.bgr(), halvings(frame.size, LOOK_PIXELS))
        for turn in found:
            turned = image if turn is None else cv2.rotate(image, turn)
            boxes = [
                box for _, box in detect(turned, (max(32, len(turned) / 8), len(turned)), least_score=0.5)[:3]
            ]
            found[turn] += any(person.score > SURE_SCORE for person in segment(turned, boxes))
    best = max(TURNS, key=found.__getitem__)
    return f"the video is {TURNS[best]}" if found[best] >= max(2 * found[None], 3) else None
