"""The figures of docs/video.md on simulated streams: python -m bench.accuracy.video strangers|hour."""

import resource
import sys
import time
from collections import Counter
from itertools import cycle, islice

import cv2
import numpy as np

import gaitcore
from gaitcore import simulate


def strangers(count=300, known=30):
    """How often a stream ever names a simulated stranger, beside one `identify` of the same long walk."""
    gallery, camera, named = gaitcore.Gallery(), simulate.camera_at(90, size=(264, 180)), Counter()
    for person in range(known):
        for seed in 1, 2:
            gallery.enroll(
                str(person),
                gaitcore.Walk.from_masks(
                    simulate.side_on(simulate.Walker.random(person), seed=seed, faults=1)
                ),
            )
    for person in range(known + int(count)):
        motion = simulate.Walker.random(person).walk([(-3.5, 0), (3.5, 0)])
        masks = [mask for (mask,) in simulate.film([motion], [camera], faults=1, seed=person)]
        events, once = (
            list(gaitcore.Stream(gallery).run(masks)),
            gallery.identify(gaitcore.Walk.from_masks(masks)).name,
        )
        if person < known:
            named["known, by identify"] += once == str(person)
            named["known, by the stream"] += any(event.name == str(person) for event in events)
            named["known, before leaving"] += any(
                event.name == str(person) and event.frame < events[-1].frame for event in events
            )
        else:
            named["strangers, by identify"] += once is not None
            named["strangers, by the stream"] += any(event.name for event in events)
    print(f"of {known} known people and {count} strangers, named:", dict(named))


def hour(minutes=60):
    """Resident memory through a simulated 768×576 stream, in which people cross and the light drifts."""
    from bench.harness import resident_bytes
    from bench.video import FPS, crossing, enrolled

    motions, camera = crossing((256, 192))
    loop = [frame for (frame,) in simulate.film_colour(motions, [camera])]
    stream, kinds, start = gaitcore.Stream(enrolled()), Counter(), time.process_time()
    for number, frame in enumerate(islice(cycle(loop), int(minutes) * 60 * FPS), 1):
        lit = cv2.convertScaleAbs(frame, alpha=0.8 + 0.3 * np.sin(number / 5000))
        kinds.update(event.kind for event in stream.push(cv2.resize(lit, (768, 576))))
        if number % (10 * FPS * int(minutes)) == 0:
            print(f"{number / FPS / 60:.0f} min: {resident_bytes() / 1e6:.1f} MB, {dict(kinds)}", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    seconds, passed = time.process_time() - start, 2 * number // len(loop)
    print(f"peak {peak:.0f} MB; {passed} people passed; {seconds:.0f} s of CPU")


if __name__ == "__main__":
    {"strangers": strangers, "hour": hour}[sys.argv[1]](*sys.argv[2:])
