"""From video to names, beside the plain OpenCV loop."""

from functools import partial
from itertools import chain, islice, repeat

import cv2
import numpy as np

import gaitcore
from bench.harness import Case, gaitcore_command
from gaitcore import simulate
from gaitcore.io.video import write_video
from gaitcore.simulate.pictures.scenery import scenery
from gaitcore.simulate.pictures.textures import texture

PLAIN = "decoding, MOG2, morphology and components"
# The plain loop costs the same for every frame, so it is timed on this many.
PLAIN_FRAMES = 80
FPS = 25


def plain_loop(path, frames):
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, cv2.getNumThreads()])
    mixture, square, blobs = cv2.createBackgroundSubtractorMOG2(), np.ones((3, 3), np.uint8), 0
    for _ in range(frames):
        mask = cv2.compare(mixture.apply(capture.read()[1]), 200, cv2.CMP_GT)
        mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, square), cv2.MORPH_CLOSE, square)
        blobs += cv2.connectedComponentsWithStats(mask)[0] - 1
    return blobs


def crossing(size):
    """Two people pass each other, from an empty scene to an empty scene: their motions and the camera."""
    paths = [(-3.8, 0), (3.8, 0)], [(3.8, 1), (-3.8, 1)]
    return [
        simulate.Walker.random(person).walk(path) for person, path in enumerate(paths)
    ], simulate.camera_at(90, size=size)


def enrolled(path=None, people=20):
    gallery = gaitcore.Gallery(path)
    for person in range(people):
        gallery.enroll(
            str(person), gaitcore.Walk.from_masks(simulate.side_on(simulate.Walker.random(person), seed=1))
        )
    return gallery


def nearest(gallery, path):
    return [match.candidates[0].name for match in gallery.identify_many(gaitcore.read_walks(path))]


def ended(gallery, path):
    return [event.name for event in gaitcore.Stream(gallery).watch(path) if event.kind == "ended"]


def filmed(path, size, repeats):
    """Write the crossing, drawn small and enlarged to save time, and return its number of frames."""
    motions, camera = crossing((480, round(480 * size[1] / size[0])))
    frames = [frame for (frame,) in simulate.film_colour(motions, [camera])]
    write_video(path, (cv2.resize(frame, size) for frame in chain(*repeat(frames, repeats))), FPS)
    return len(frames) * repeats


def decoding_alone(path):
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, cv2.getNumThreads()])
    return sum(1 for _ in iter(lambda: capture.read()[0], False))


def surveillance(path, walks, size=(1280, 720), seconds=24):
    """Write simulated scenery with sensor noise, and perhaps one person who `walks` to and fro."""
    rng = np.random.default_rng(0)
    room = cv2.resize(scenery(rng, [texture(rng) for _ in range(12)]), size) // 2 + 110
    noise = rng.integers(0, 9, (7, *room.shape), np.uint8)
    motion = simulate.Walker.random(0).walk([(-2.5, 0), (2.5, 0)] * 5)
    camera = simulate.camera_at(90, distance_m=7, size=size)
    masks = (mask for (mask,) in simulate.film([motion], [camera])) if walks else repeat(0 * room[..., 0])
    clothes = np.full_like(room, (70, 50, 30))
    frames = (cv2.copyTo(clothes, mask, room + noise[n % 7]) for n, mask in enumerate(masks))
    write_video(path, islice(frames, seconds * FPS), FPS)
    return path


def beside_plain(work, ours, check, path, frames, timed=PLAIN_FRAMES, **goals):
    peers = {f"{PLAIN}, on {timed} frames": partial(plain_loop, path, timed)}
    return Case(
        f"{work}, {frames} frames",
        ours,
        lambda found, blobs: check(found) and blobs > 0,
        peers,
        frames / timed,
        speedup=3,
        speedup_on_all=2.5,
        **goals,
    )


def cases(setting):
    gallery = enrolled(setting.scratch / "people.db")
    clip = setting.scratch / "crossing.mp4"
    frames = filmed(clip, (768, 576), setting.scale)

    def both(names):
        return sorted(names) == ["0"] * setting.scale + ["1"] * setting.scale

    yield beside_plain("768×576, file to names", partial(nearest, gallery, clip), both, clip, frames)
    yield Case(
        f"gaitcore watch, 768×576, {frames} frames",
        gaitcore_command("watch", setting.scratch / "people.db", clip),
        lambda lines: lines.count('"ended"') == 2 * setting.scale,
        megabytes=300,
        all_cores=False,
    )
    if setting.scale > 1:
        return
    large = setting.scratch / "1080p.mp4"
    frames = filmed(large, (1920, 1080), 1)
    watch = partial(ended, gallery, large)
    yield beside_plain(
        "1080p, stream of events",
        watch,
        lambda names: len(names) == 2,
        large,
        frames,
        20,
        seconds=frames / FPS,
        all_cores=False,
    )
    for walks, slowdown in (False, 1.2), (True, 2):
        camera = surveillance(setting.scratch / f"720p-{walks}.mp4", walks)
        yield Case(
            f"a 720p H.264 camera that sees {'one walker' if walks else 'nobody'}, stream of events",
            partial(ended, gallery, camera),
            lambda names, frames, walks=walks: bool(names) == walks and frames == 24 * FPS,
            {"decoding alone": partial(decoding_alone, camera)},
            speedup=1 / slowdown,
            all_cores=False,
        )
    if setting.data and (pets := setting.data / "pets2009" / "S2L1-view1.avi").exists():
        yield beside_plain(
            "PETS, file to names", partial(nearest, gallery, pets), lambda names: len(names) >= 15, pets, 795
        )
        yield Case(
            "PETS, stream of events, 795 frames",
            partial(ended, gallery, pets),
            lambda names, in_file: len(names) >= 19 and len(in_file) >= 15,
            {"the same from file to names": partial(nearest, gallery, pets)},
            speedup=1 / 1.1,
        )
