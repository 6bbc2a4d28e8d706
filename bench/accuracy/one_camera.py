"""`python -m bench.accuracy.one_camera DATA`: the period, the view, and strangers in a growing gallery."""

import json
import sys
from pathlib import Path

import numpy as np

import gaitcore
from gaitcore import kernels, simulate
from gaitcore.base.workers import spread
from gaitcore.freeview.trajectory import turn
from gaitcore.models.population import FRESH_WALKERS


def report(what, hits):
    print(f"| {what} | {100 * np.mean(hits):.1f}% of {len(hits)} |", flush=True)


def read(root, pattern):
    return {
        (path.parent.name, path.name): gaitcore.read_walks(path)[0] for path in sorted(root.glob(pattern))
    }


def casia_a(root):
    walks = read(root, "*/[049]*")
    side = {person: np.median([walks[person, f"00_{n}"].period for n in "1234"]) for person, _ in walks}
    report("CASIA-A period", [abs(walk.period - side[person]) <= 3 for (person, _), walk in walks.items()])
    views = {key: max(walk.segments, key=lambda segment: segment.cycles).view for key, walk in walks.items()}
    report("CASIA-A view", [abs((view + int(name[:2])) % 180 - 90) <= 9 for (_, name), view in views.items()])


def stride_period(walk):
    """Twice the main period of the spread of the lowest third."""
    legs = kernels.unpack(np.concatenate([segment.bits for segment in walk.segments]))[:, 44:].sum(1)
    shares, x = legs / legs.sum(1, keepdims=True), np.arange(64)
    widths = np.sqrt(shares @ x**2 - (shares @ x) ** 2)
    spectrum, slowest = np.abs(np.fft.rfft(widths - widths.mean(), 2048)), 2048 // 30
    return 2 * 2048 / (slowest + spectrum[slowest:].argmax())


def casia_c(root):
    report(
        "CASIA-C period",
        [abs(walk.period - stride_period(walk)) <= 2 for walk in read(root, "*/f[sq]*").values()],
    )


def rig(root):
    calibration, hits = gaitcore.load_calibration(root / "rig.toml"), []
    for folder in sorted(root.glob("*/*/cam?")):
        truth = json.loads((folder.parent / "truth.json").read_text())["view_deg"][folder.name]
        walk = gaitcore.read_walks(folder, calibration=calibration, camera=folder.name)[0]
        hits += [abs(turn(s.view, truth[(s.start + s.stop) // 2])) <= 9 for s in walk.segments]
    report("rig, single cameras, view (synthetic images)", hits)


def simulated_walk(job):
    person, seed = job
    walker = simulate.Walker.random(2 * FRESH_WALKERS + person)
    motion, camera = simulate.straight_walk(walker, 90, seed, length_m=3)
    return gaitcore.Walk.from_masks(simulate.close_up(motion, camera, faults=0.5, seed=2 * person + seed), 90)


def growing_gallery(sizes=(1, 10, 100, 1000), strangers=300):
    everyone = range(max(sizes) + strangers)
    walks = dict(
        spread(simulated_walk, [(person, 0) for person in everyone] + [(person, 1) for person in range(300)])
    )
    probes = [walks[person, 0] for person in everyone[-strangers:]]
    for size in sizes:
        named, known = [], []
        for first in range(
            0, max(size, min(10 * size, 300)), size
        ):  # small galleries are drawn several times
            gallery, people = gaitcore.Gallery(), range(first, first + size)
            for person in people:
                gallery.enroll(str(person), walks[person, 0], force=True)
            named += [match.name is not None for match in gallery.identify_many(probes)]
            known += [
                gallery.identify(walks[person, 1]).name == str(person) for person in people if person < 300
            ]
        report(f"{size} simulated people: strangers named", named)
        report(f"{size} simulated people: known people named", known)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    parts = {"casia-a": casia_a, "casia-c": casia_c, "rig": rig, "growth": lambda _: growing_gallery()}
    for name in sys.argv[2:] or parts:
        parts[name](data / name)
