"""One camera's masks: the period, naming a person, and training."""

import json
import os
import sys
from functools import partial

import cv2
import numpy as np

import gaitcore
from bench.harness import Case, Command, gaitcore_command
from bench.peers import gaitset_layers, gaitset_onnx
from gaitcore import kernels, simulate
from gaitcore.models.fitting import fit_camera
from gaitcore.models.population import simulated_people

LAGS, PEOPLE = 60, 50
PEER_FRAMES = 200


def nac_by_gram(frames):
    centred = frames - frames.mean(0)
    gram = centred @ centred.T
    return _normalised([gram.trace(lag) for lag in range(LAGS + 1)], gram.diagonal())


def nac_by_dots(frames):
    centred = frames - frames.mean(0)
    sums = [np.vdot(centred[: len(frames) - lag], centred[lag:]) for lag in range(LAGS + 1)]
    return _normalised(sums, np.einsum("ij,ij->i", centred, centred))


def _normalised(sums, energies):
    early, late = (order.cumsum(dtype=float)[::-1][: LAGS + 1] for order in (energies, energies[::-1]))
    return sums / np.sqrt(early * late)


def masks_of(person, seed, frames=75):
    masks = simulate.side_on(simulate.Walker.random(person), 90, seed, length_m=4.4, fps=frames / 2.5)
    return masks[:frames].copy()


def nac_case(count, speedup):
    cycle = kernels.unpack(kernels.align_silhouettes(masks_of(0, 0)).bits)[:, :, 10:54]
    frames = np.resize(cycle, (count, 64, 44))
    floats = frames.reshape(count, -1).astype(np.float32)
    peers = {"NumPy dot products": partial(nac_by_dots, floats)}
    if count <= 3000:
        peers["NumPy Gram matrix"] = partial(nac_by_gram, floats)
    return Case(
        f"NAC, {LAGS} lags, {count:,} frames of 64×44",
        partial(kernels.nac, kernels.pack(frames), LAGS),
        lambda ours, *theirs: all(np.allclose(ours, curve, atol=0.01) for curve in theirs),
        peers,
        speedup=speedup,
    )


def naming_cases(setting):
    frames = 75 * setting.scale
    probe, fps = masks_of(0, 1, frames), frames / 2.5
    walks = [gaitcore.Walk.from_masks(masks_of(person, 0), fps=30) for person in range(PEOPLE)]
    models = {
        "net": (gaitcore.built_in_model(), 80),
        "lda": (fit_camera(*simulated_people(40, 10), None), 150),
    }
    for features, (model, speedup) in models.items():
        gallery = gaitcore.Gallery(setting.scratch / f"{features}.db", model)
        for person, walk in enumerate(walks):
            gallery.enroll(str(person), walk, force=True)
        yield Case(
            f"{frames} decoded 352×240 masks to a name among {PEOPLE}, {features}",
            partial(lambda gallery: gallery.identify(gaitcore.Walk.from_masks(probe, fps=fps)), gallery),
            lambda match, *seen: (match.name, *seen) == ("0", frames, frames),
            {
                "GaitSet's layers, PyTorch": gaitset_layers(frames),
                "GaitSet's layers, ONNX Runtime": gaitset_onnx(frames),
            },
            speedup=speedup,
            speedup_on_all=0,
        )

    folder = setting.scratch / "walk"
    folder.mkdir()
    for number, mask in enumerate(probe):
        cv2.imwrite(str(folder / f"{number}.png"), mask)
    yield Case(
        f"`gaitcore identify`, {frames} PNG masks",
        gaitcore_command("identify", setting.scratch / "net.db", folder, "--fps", fps, "--json"),
        lambda output, _: json.loads(output)["name"] == "0",
        {"importing NumPy and OpenCV": Command(sys.executable, "-c", "import numpy, cv2")},
        speedup=1 / 1.5 if setting.scale == 1 else None,
    )
    yield Case(
        f"`gaitcore enroll`, {frames} PNG masks",
        gaitcore_command(
            "enroll", setting.scratch / "net.db", "new", folder, "--fps", fps, "--json", "--force"
        ),
        lambda output: json.loads(output)["name"] == "new",
        all_cores=False,
    )


def training_case(setting):
    """CASIA-B's first 8 people, and then all 74."""
    root, people = setting.data / "casia-b", 8 if setting.scale == 1 else 74
    files = [file for person in sorted(root.iterdir())[:people] for file in person.rglob("*.pkl")]
    frames = sum(map(os.path.getsize, files)) // 64**2
    return Case(
        f"`gaitcore train`, {people} people, {len(files):,} walks from files",
        gaitcore_command("train", root, "--people", people, "-o", setting.scratch / "model", "--json"),
        lambda output, _: json.loads(output)["people"] == people,
        {f"GaitSet's layers, scaled from {PEER_FRAMES} frames": gaitset_layers(PEER_FRAMES)},
        peer_factor=frames / PEER_FRAMES,
        speedup=20 if people == 74 else None,
        megabytes=1000,
    )


def cases(setting):
    yield nac_case(100, 15) if setting.scale == 1 else nac_case(3000, 40)
    yield from naming_cases(setting)
    if setting.data:
        yield training_case(setting)
