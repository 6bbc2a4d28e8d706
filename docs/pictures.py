"""Draw the README's animation and the tutorial's pictures, from simulated walkers: python docs/pictures.py"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import gaitcore
from gaitcore import kernels, simulate
from gaitcore.io.video import Video, write_video
from gaitcore.pipeline.annotation import NAMED, UNNAMED, draw_box
from gaitcore.tracks import read_tracks

DOCS, FPS = Path(__file__).parent, 25
CAMERA = simulate.camera_at(90, distance_m=6.5, size=(520, 220), fov=52)
ROOM = np.full((220, 520, 3), (232, 238, 240), np.uint8)
ROOM[148:], ROOM[145:148], ROOM[52:145, 330:375] = (190, 196, 200), (150, 155, 160), (170, 190, 210)


def film(path, *walks, seed=0):
    """Each walk is a person, which way they go, how far behind the middle, and their first frame."""
    motions = [
        simulate.Walker.random(person).walk(
            [(-3.7 * way, -depth), (3.7 * way, -depth)], seed + start, start=start
        )
        for person, way, depth, start in walks
    ]
    frames = zip(simulate.film_colour(motions, [CAMERA]), simulate.film(motions, [CAMERA]), strict=True)
    write_video(path, (np.where(mask[..., None], frame, ROOM) for (frame,), (mask,) in frames), FPS)
    return path


def animation(gallery, video):
    stream, frames = gaitcore.Stream(gallery), []
    for _, frame in [*list(Video(video))[:1] * 55, *Video(video)]:  # the stream first learns the empty room
        stream.push(frame)
        frames.append(frame := cv2.medianBlur(frame, 3))
        for _, name, box in stream.in_view:
            draw_box(frame, np.array(box), name or "unknown", NAMED if name else UNNAMED)
    pictures = [Image.fromarray(frame[..., ::-1]) for frame in frames[65::3]]
    palette = Image.fromarray(np.vstack(pictures[::8])).quantize(48)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(
        DOCS / "naming.gif", save_all=True, append_images=rest, duration=3000 // FPS, loop=0, optimize=True
    )


def silhouettes(video):
    """A good walk, and one behind a wall, as rows of frames that end in their mean."""
    [track] = read_tracks(video)
    good = 255 * kernels.unpack(track.silhouettes.bits)[30:55]
    hidden = np.array([cv2.resize(mask[:42, 11:53], (64, 64)) for mask in good])
    rows = [np.hstack([*masks[:24:3], masks.mean(0)]) for masks in (good, hidden)]
    cv2.imwrite(DOCS / "silhouettes.png", np.vstack([np.pad(row, 6) for row in rows]).astype(np.uint8))


with tempfile.TemporaryDirectory() as scratch:
    gallery = gaitcore.Gallery()
    for person, name in enumerate(["ana", "ben", "chen", "dara", "eli"], 1):
        clip = film(
            Path(scratch, f"{name}.mp4"), (person, 1, 0, 0), (person, -1, 0, 170), (person, 1, 1, 340)
        )
        gallery.enroll(name, gaitcore.read_walks(clip), one_person=True)
    animation(gallery, film(Path(scratch, "hall.mp4"), (1, 1, 0, 0), (2, -1, 1, 70), (9, 1, 0, 150), seed=1))
    silhouettes(film(Path(scratch, "one.mp4"), (1, 1, 0, 0)))
