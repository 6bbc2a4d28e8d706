"""The figures of docs/rigs.md: python -m bench.accuracy.rig walks|utrecht DATA, or paper [PICTURE]."""

import json
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np

import gaitcore
from gaitcore import simulate
from gaitcore.base.workers import spread
from gaitcore.geometry.camera import Camera
from gaitcore.kernels.planes import radon
from gaitcore.volumetric import carve_rig
from gaitcore.volumetric.agreement import reproject
from gaitcore.volumetric.fitting import Selection
from gaitcore.volumetric.footage import open_footage
from gaitcore.volumetric.hull import Carver
from gaitcore.volumetric.open_set import RigStrangers
from gaitcore.volumetric.radon import hyperplanes
from gaitcore.volumetric.simulated import filmed_template
from gaitcore.walks.walk import RigWalk

ENROLLED = ("straight1", "straight2", "straight3")

PEOPLE = range(5000, 5028)  # the built-in model has seen none of them
PLACES = [(-2.6, -3.1, 2.6), (2.6, -3.1, 2.5), (2.6, 3.1, 2.6), (-2.6, 3.1, 2.4), (-3.6, 0, 2.2)]
CAMERAS = [Camera.looking_at(at, (0, 0, 0.8), (768, 576), 85, f"cam{n}") for n, at in enumerate(PLACES, 1)]
CONDITIONS = ("straight", "diagonal", "zigzag", "random", "bag", "coat", "slippers")


def galleries(walks, people):
    """With a model trained on the enrolled walks, and with the built-in one."""
    enrolled = {person: [walks[person, condition] for condition in ENROLLED] for person in people}
    for name, model in (("trained", gaitcore.train(enrolled)), ("built-in", None)):
        gallery = gaitcore.Gallery(model=model)
        for person, own in enrolled.items():
            gallery.enroll(person, own, force=True)
        yield name, gallery, enrolled


def ranks_and_names(name, gallery, enrolled, probes):
    """Print the open-set figures, with each person a stranger in turn, and return each condition's ranks."""
    ranks, named, misnamed, strangers = defaultdict(list), 0, 0, 0
    for person, own in enrolled.items():
        theirs = {condition: walk for (who, condition), walk in probes.items() if who == person}
        for condition, walk in theirs.items():
            match = gallery.identify(walk, top=len(enrolled))
            ranks[condition].append([candidate.name for candidate in match.candidates].index(person) + 1)
            named, misnamed = named + (match.name == person), misnamed + (match.name not in (None, person))
        gallery.remove(person)
        strangers += sum(match.name is not None for match in gallery.identify_many(list(theirs.values())))
        gallery.enroll(person, own, force=True)
    print(f"{name}: of {len(probes)}, named {named}, misnamed {misnamed}, named as a stranger {strangers}")
    return ranks


def unseen_strangers(walks, people, probes, folds):
    """Print how many probes are named when their fold of people is neither enrolled nor trained on.

    The coefficients are selected once, by their variance over everyone; that step uses no names.
    """
    selection = Selection.of(
        [walks[person, condition].template for person in people for condition in ENROLLED]
    )
    labels, general, named = np.arange(len(people)).repeat(len(ENROLLED)), gaitcore.built_in_model("rig"), 0
    for fold in range(folds):
        features = selection.fit_few(labels, general.embedder, labels % folds != fold)
        rule = RigStrangers.with_body_axes(features.body.matrix.shape[1])
        gallery = gaitcore.Gallery(model=replace(general, embedder=features, strangers=rule))
        strangers = people[fold::folds]
        for person in set(people) - set(strangers):
            gallery.enroll(person, [walks[person, condition] for condition in ENROLLED])
        theirs = [walk for (person, _), walk in probes.items() if person in strangers]
        named += sum(match.name is not None for match in gallery.identify_many(theirs))
    print(f"trained without them: {named} of {len(probes)} strangers named")


def print_ranks(name, ranks):
    rates = {condition: 100 * np.mean(np.equal(found, 1)) for condition, found in ranks.items()}
    print(
        f"{name}: rank-1 {np.mean([*rates.values()]):.1f};",
        ", ".join(f"{c} {r:.0f}" for c, r in rates.items()),
    )


def walks(data):
    calibration = gaitcore.load_calibration(Path(data, "rig/rig.toml"))
    found, errors, legs = {}, [], []
    for folder in sorted(Path(data).glob("rig/*/*/")):
        walk = found[folder.parent.name, folder.name] = gaitcore.read_walks(folder, calibration=calibration)[
            0
        ]
        [template], truth = walk.samples, json.loads((folder / "truth.json").read_text())
        errors += list((template.headings - np.take(truth["heading_deg"], template.frames) + 180) % 360 - 180)
        lead = truth["left_ankle_lead_m"]
        legs += list((np.interp(template.steps, range(len(lead)), lead) > 0) == template.left_leads)
    print(f"median heading error {np.median(np.abs(errors)):.1f}°; leading leg {sum(legs)} of {len(legs)}")
    probes = {key: walk for key, walk in found.items() if key[1] not in ENROLLED}
    for name, gallery, enrolled in galleries(found, sorted({person for person, _ in found})):
        print_ranks(name, ranks_and_names(name, gallery, enrolled, probes))
    people = sorted({person for person, _ in found})
    unseen_strangers(found, people, probes, folds=5)


def utrecht(data):
    folder = Path(data, "utrecht-four-walkers")
    for calibration in (folder, Path(data, "calibration-formats/opencv-z-down")):
        counts, heights = [], defaultdict(list)
        for frame in carve_rig(folder, calibration):
            counts.append(len(frame.people))
            for person in frame.people:
                heights[person.id].append(person.height_m)
        tracks = [f"{np.median(found):.2f} m in {len(found)} frames" for found in heights.values()]
        print(
            f"{calibration.name}: four tracks in {counts.count(4)} of {len(counts)} frames;",
            ", ".join(tracks),
        )

    folder = Path(data, "utrecht-seated")
    footage, shares = open_footage(folder, gaitcore.load_calibration(folder)), []
    for _, masks in islice(footage, 0, None, 20):
        masks = list(map(np.asarray, masks))
        carver = Carver(footage.cameras, [mask.shape[::-1] for mask in masks])
        points = carver.grid.metres(carver(masks).voxels())
        for mask, camera in zip(masks, carver.cameras, strict=True):
            covered = reproject(points, carver.grid.voxel_size_m, camera)
            blobs = cv2.connectedComponents(mask)[1]
            largest = blobs == np.bincount(blobs[mask > 0]).argmax()
            shares.append((covered[mask > 0].mean(), covered[largest].mean()))
    whole, largest = 100 * np.reshape(shares, (-1, len(footage.cameras), 2)).mean(axis=0).T
    print(f"{folder.name}: hull on {whole.round()}% of each mask, {largest.round()}% of its largest blob")


def paper_walk(job):
    """One walk in the paper's room of 4 × 5 m, with the faults of ordinary background subtraction."""
    person, condition = job
    seed = (*ENROLLED, *CONDITIONS).index(condition)
    rng = np.random.default_rng([person, seed])
    along = np.linspace(-2, 2, 5) * rng.choice([-1, 1])
    path = {
        "diagonal": np.c_[0.7 * along * rng.choice([-1, 1]), along],
        "zigzag": np.c_[0.35 * (-1.0) ** np.arange(5), along],
        "random": np.c_[rng.uniform(-1.4, 1.4, 5), rng.permutation(along)],
    }.get(condition, np.c_[np.full(5, rng.uniform(-0.5, 0.5)), along])
    bag = str(rng.choice(simulate.BAGS)) if condition == "bag" else None
    walker = in_slippers(person) if condition == "slippers" else simulate.Walker.random(person)
    pace = 0.9 if condition == "slippers" else 1.0
    motion = walker.walk(path, seed, outfit=simulate.Outfit(coat=condition == "coat", bag=bag), pace=pace)
    return filmed_template(motion, CAMERAS, 1.0, 100 * person + seed)


def in_slippers(person):
    """Two centimetres shorter, with smaller feet."""
    walker = simulate.Walker.random(person)
    build = replace(walker.build, height_m=walker.build.height_m - 0.02)
    return replace(walker, build=build, clothes=replace(walker.clothes, shoe=0.8))


def paper(picture=None):
    made = dict(spread(paper_walk, list(product(PEOPLE, (*ENROLLED, *CONDITIONS)))))
    found = {(str(p), condition): RigWalk.from_template(t) for (p, condition), t in made.items() if t}
    print(f"{len(found)} of {len(made)} walks gave a template; the others count as misses")
    people = [str(person) for person in PEOPLE]
    probes = {(p, c): found[p, c] for p in people for c in CONDITIONS if (p, c) in found}
    curves = {"raw coefficients": raw_ranks(found, people, probes)}
    for name, gallery, enrolled in galleries(found, people):
        curves[f"selection and LDA, {name}"] = ranks_and_names(name, gallery, enrolled, probes)
    for name, ranks in curves.items():
        for some in ranks.values():
            some += [np.inf] * (len(people) - len(some))
        print_ranks(name, ranks)
    unseen_strangers(found, people, probes, folds=2)
    if picture:
        draw(curves, picture)


def raw_ranks(walks, people, probes):
    """The paper's direct comparison: the nearest full transform."""

    def transform(walk):
        return radon(walk.samples[0].phases, hyperplanes()).astype(np.float32)

    enrolled = np.array(
        [[transform(walks[person, condition]) for condition in ENROLLED] for person in people]
    )
    lengths, ranks = np.square(enrolled).sum(axis=2), defaultdict(list)
    for (person, condition), walk in probes.items():
        distances = (lengths - 2 * (enrolled @ transform(walk))).min(axis=1)
        ranks[condition].append(int((distances <= distances[people.index(person)]).sum()))
    return ranks


def draw(curves, picture):
    from matplotlib.figure import Figure

    figure, tops = Figure((10, 3.2), layout="constrained"), np.arange(1, 11)
    for axes, (name, ranks) in zip(figure.subplots(1, len(curves), sharey=True), curves.items(), strict=True):
        for (condition, found), marker in zip(ranks.items(), "osD^v<>", strict=True):
            rates = 100 * (np.array(found)[:, None] <= tops).mean(axis=0)
            axes.plot(tops, rates, marker=marker, markersize=4, label=condition)
        axes.set(title=name, xlabel="rank", xticks=tops, ylim=(0, 103))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("simulated probes matched (%)")
    axes.legend(loc="lower right")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    {"walks": walks, "utrecht": utrecht, "paper": paper}[sys.argv[1]](*sys.argv[2:])
