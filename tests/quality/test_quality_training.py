import numpy as np
import pytest

from gaitcore.freeview.cues import FIGURE, built_in_networks, pixel_counts
from gaitcore.walks.figure import walk_measures

pytest.importorskip("torch")


def test_both_networks_learn_from_a_few_scenes(monkeypatch):
    from gaitcore.models.training.quality import clips, frames, sequences

    monkeypatch.setattr(frames, "SCENES_AT_ONCE", 16)
    monkeypatch.setattr(frames, "GEIS", 4)
    scenes = [clips.simulated_scene(number) for number in range(16)]
    network = frames.refit_figures(frames.train_frames(scenes, 60), scenes, 60)
    good, bad = (
        np.concatenate(part) for part in zip(*((s.walks[0].bits, s.spoilt) for s in scenes), strict=True)
    )
    whole = [network(pixel_counts(bits).astype(np.float32))[:, FIGURE].argmax(1) == 0 for bits in (good, bad)]
    assert whole[0].mean() > whole[1].mean() + 0.3
    assert all(
        np.isfinite(array).all() for array in sequences.train_changes(scenes, network, 5).arrays().values()
    )


def test_the_second_opinions_learn_from_a_few_passes():
    from gaitcore.models.training.quality import figures, passes, swaps

    walks, shipped = passes.simulated_passes(8, None), built_in_networks()
    figure, bits = figures.train_figure(walks, [], 150), walks[0][0].bits
    assert [figure(walk_measures(frames)).argmax() == 0 for frames in (bits, bits[:, ::-1])] == [True, False]
    learnt = swaps.train_swaps(walks, shipped["frames"], shipped["changes"], 5)
    for network, name in zip(learnt, ("strips", "swaps"), strict=True):
        assert [weights.shape for weights, _ in network.layers] == [w.shape for w, _ in shipped[name].layers]
        assert all(np.isfinite(array).all() for array in network.arrays().values())
