"""The figures of docs/accuracy.md on real footage: python -m bench.accuracy.footage DATA [PROTOCOL]..."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

import gaitcore
from gaitcore.tracks import read_tracks


def or_nothing(read, path):
    """A refused file is a miss."""
    try:
        return read(path)
    except gaitcore.GaitError as error:
        print(f"  {error}")
        return []


def walks_of(path):
    return or_nothing(gaitcore.read_walks, path)


def tracks_of(path):
    return or_nothing(read_tracks, path)


def ious(ones, others):
    a, b = np.reshape(list(ones), (-1, 1, 4)), np.reshape(list(others), (1, -1, 4))
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(2)
    return shared / ((a[..., 2:] - a[..., :2]).prod(2) + (b[..., 2:] - b[..., :2]).prod(2) - shared)


def found(data):
    """Clips whose walker gives a walk, and walks of anything else."""
    truth = json.loads((data / "footage/one/boxes.json").read_text())
    hits = good = false = 0
    for path in (paths := sorted(data.glob("footage/one/*.mp4"))):
        boxes = {int(frame): box for frame, box in truth.get(path.stem, truth.get(path.name)).items()}
        tracks, walks = {track.id: track for track in tracks_of(path)}, walks_of(path)
        true = []
        for walk in walks:
            track = tracks[walk.track]
            overlaps = [
                ious([boxes[f]], [track.boxes[f - track.first]]).item() for f in track.frames if f in boxes
            ]
            true += [walk] * (2 * sum(overlap > 0.3 for overlap in overlaps) > len(overlaps))
        hits, good, false = (
            hits + bool(true),
            good + any(not w.poor for w in true),
            false + len(walks) - len(true),
        )
    false += sum(len(walks_of(path)) for path in data.glob("footage/nobody/*.mp4"))
    print(f"one: {hits} of {len(paths)} found, {good} fit to enrol; {false} false walks there and in nobody")
    return hits, len(paths), false


def several(data):
    for path in sorted(data.glob("footage/several/four-*.mp4")):
        walks = walks_of(path)
        good = sum(not walk.poor for walk in walks)
        together = max((sum(w.start <= walk.start < w.stop for w in walks) for walk in walks), default=0)
        print(f"{path.stem}: {len(walks)} walks, {together} at once, {good} fit to enrol")


def stills(data):
    overlaps = []
    for path in sorted(data.glob("footage/stills/*.jpg")):
        labels = cv2.imread(str(path.with_suffix(".png")), cv2.IMREAD_GRAYSCALE)
        masks = [person.mask for person in gaitcore.find_people(cv2.imread(str(path)))]
        for true in (labels == label for label in np.unique(labels)[1:]):
            if np.ptp(np.flatnonzero(true.any(1))) + 1 >= 150:
                overlaps.append(max(((true & mask).sum() / (true | mask).sum() for mask in masks), default=0))
    hits = [overlap for overlap in overlaps if overlap > 0.5]
    print(f"stills: {len(hits) / len(overlaps):.1%} of {len(overlaps)} found; mask IoU {np.mean(hits):.3f}")


def pets_boxes(path):
    for frame in ElementTree.parse(path).getroot():
        for person in frame.iter("object"):
            x, y, width, height = (float(person[0].get(key)) for key in ("xc", "yc", "w", "h"))
            yield (
                int(frame.get("number")),
                int(person.get("id")),
                x - width / 2,
                y - height / 2,
                width,
                height,
            )


def mot_boxes(path):
    rows = np.loadtxt(path, delimiter=",")
    rows = rows[rows[:, 7] == 1] if rows.shape[1] == 9 else rows
    return rows[:, :6] - [1, 0, 1, 1, 0, 0]


def clear_mot(video, rows):
    import motmetrics

    truth, claimed, scores = defaultdict(dict), defaultdict(dict), motmetrics.MOTAccumulator()
    for frame, person, left, top, width, height in rows:
        truth[int(frame)][int(person)] = left, top, left + width, top + height
    for track in tracks_of(video):
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            claimed[frame][track.id] = box
    for frame in sorted(truth.keys() | claimed.keys()):
        overlaps = ious(truth[frame].values(), claimed[frame].values())
        scores.update(
            [*truth[frame]], [*claimed[frame]], np.where(overlaps >= 0.5, 1 - overlaps, np.nan), frame
        )
    names = ["mota", "idf1", "num_misses", "num_false_positives", "num_switches"]
    figures = motmetrics.metrics.create().compute(scores, metrics=names, return_dataframe=False)
    print(f"{video.stem}:", ", ".join(f"{name} {figures[name]:.4g}" for name in names))


def pets(data):
    clear_mot(data / "pets2009/S2L1-view1.avi", pets_boxes(data / "pets2009/PETS2009-S2L1.xml"))


def tud(data):
    clear_mot(
        data / "footage/tracks/TUD-Stadtmitte.mp4", mot_boxes(data / "footage/tracks/TUD-Stadtmitte.txt")
    )


def mot16(data):
    clear_mot(data / "footage/tracks/MOT16-09.mp4", mot_boxes(data / "footage/tracks/MOT16-09.txt"))


def enrolled(paths):
    """A gallery of each file's walks, under its folder's name. A file that is refused is left out."""
    gallery = gaitcore.Gallery()
    for path in sorted(paths):
        if walks := walks_of(path):
            try:
                gallery.enroll(
                    path.parent.name,
                    [w for w in walks if w is walks[0] or not (w.poor or w.overlaps(walks[0]))],
                    one_person=True,
                )
            except gaitcore.GaitError as error:
                print(f"  {error}")
    return gallery


def probe(label, trials):
    """Identify the longest walk of each file. `trials` are pairs of a gallery and a file."""
    first, named = 0, Counter()
    for gallery, path in trials:
        for match in map(gallery.identify, walks_of(path)[:1]):
            first += match.candidates[0].name == path.parent.name
            named[match.name == path.parent.name] += match.name is not None
    print(f"{label}: rank-1 {first} of {len(trials)}; named rightly {named[True]}, wrongly {named[False]}")


def turning(data):
    trials = []
    for one, other in (1, 2), (2, 1):
        gallery = enrolled(data.glob(f"footage/turning/*/take1-cam{one}.mp4"))
        trials += [(gallery, path) for path in data.glob(f"footage/turning/*/take2-cam{other}.mp4")]
    probe("turning", trials)


def kth(data, gallery=None):
    gallery = gallery or enrolled(data.glob("kth/*/d1a.mp4"))
    for condition in "d1b", "d2", "d3", "d4":
        probe(f"KTH {condition}", [(gallery, path) for path in data.glob(f"kth/*/{condition}*.mp4")])


def casia_b(data, gallery=None):
    gallery = gallery or enrolled(data.glob("footage/casia-b/*/nm-01.mp4"))
    probes = [path for path in data.glob("footage/casia-b/*/*.mp4") if path.stem != "nm-01"]
    probe("CASIA-B in colour", [(gallery, path) for path in probes])


PROTOCOLS = {run.__name__: run for run in (found, several, stills, pets, tud, mot16, turning, kth, casia_b)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PROTOCOLS:
        PROTOCOLS[name](Path(sys.argv[1]))
