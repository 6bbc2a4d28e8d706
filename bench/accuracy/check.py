"""`python -m bench.accuracy.check DATA`: a short check of both jobs on real people, from the packed sets.

The floors lie a little under the figures in the docs, so that a fault fails and rounding does not.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

import gaitcore
from bench.accuracy.footage import found as found_in_footage
from bench.harness import gaitcore_command


def casia_a(data, scratch):
    """Through the command line, with the built-in model: five people enrolled, and five strangers."""
    with tarfile.open(data / "casia-a.tar.gz") as archive:
        archive.extractall(scratch, filter="data")
    people, gallery = sorted((scratch / "casia-a").iterdir()), scratch / "people.db"
    for person in people[:5]:
        gaitcore_command("enroll", gallery, person.name, *person.glob("*_[12]"))()
    probes = [walk for person in people for walk in person.glob("*_[34]")]
    found = [
        json.loads(line) for line in gaitcore_command("identify", gallery, *probes, "--json")().splitlines()
    ]
    known, strangers = list(zip(found[:30], probes, strict=False)), found[30:]
    yield "CASIA-A rank-1", [match["candidates"][0]["name"] == walk.parent.name for match, walk in known], 90
    yield "CASIA-A known people named", [match["name"] == walk.parent.name for match, walk in known], 60
    yield "CASIA-A strangers unnamed", [match["name"] is None for match in strangers], 96


def casia_b(data):
    """Trained on people 001-024, and tested across views on the normal walks of 025-074."""
    walks = {}
    for file in sorted(data.glob("casia-b/*.npz")):
        for name, bits in np.load(file).items():
            person, (condition, view) = int(file.stem), name.split("_")
            if (person <= 24 or condition.startswith("nm")) and len(bits) >= 15:
                walks[person, condition, view] = gaitcore.Walk.from_masks(np.unpackbits(bits, -1), int(view))
    model = gaitcore.train({str(p): [walks[key] for key in walks if key[0] == p] for p in range(1, 25)})
    tested, hits = [key for key in walks if key[0] > 24], []
    for view in {key[2] for key in tested}:
        gallery = gaitcore.Gallery(model=model)
        for key in tested:
            if key[2] == view and key[1] <= "nm-04":
                gallery.enroll(str(key[0]), walks[key], force=True)
        probes = [key for key in tested if key[2] != view and key[1] > "nm-04"]
        nearest = np.array(gallery.names, int)[gallery.distances([walks[key] for key in probes]).argmin(1)]
        hits += list(nearest == [key[0] for key in probes])
    yield "CASIA-B cross-view rank-1", hits, 70


def footage(data):
    """Ordinary video: each clip's one walker is found, and nothing else is."""
    hits, clips, false = found_in_footage(data)
    yield "clips whose walker is found", np.arange(clips) < hits, 94
    yield "footage with no false walk", [not false], 100


if __name__ == "__main__":
    data, failed = Path(sys.argv[1]), False
    with tempfile.TemporaryDirectory() as scratch:
        for what, hits, floor in [*casia_a(data, Path(scratch)), *casia_b(data), *footage(data)]:
            figure = 100 * np.mean(hits)
            failed |= not figure >= floor
            print(f"{what}: {figure:.1f}% of {len(hits)} (floor {floor})")
    sys.exit(failed)
