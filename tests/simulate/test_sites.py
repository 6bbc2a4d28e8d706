import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitcore.base.errors import GaitError
from gaitcore.models.training.sites import PEOPLE, VIEWS, Sites
from gaitcore.simulate import Outfit, Walker, close_up, straight_walk
from gaitcore.simulate.faults import Faults
from gaitcore.simulate.gait import LIMBS
from gaitcore.simulate.lookalikes import look_alikes
from gaitcore.simulate.outfit import PROPS
from gaitcore.simulate.recorded import RecordedGaits


def test_a_site_is_seeded_and_shows_everyone_from_the_front_the_back_and_the_side():
    segments, people = Sites(None).people([3])
    views = np.reshape([segment.view for segment in segments], (PEOPLE, len(VIEWS)))
    assert people.tolist() == np.arange(PEOPLE).repeat(len(VIEWS)).tolist()
    assert (abs(views[:, :3] - [0, 180, 90]) <= 25).all()
    assert np.array_equal(Sites(None).segments(3)[-1].bits, segments[-1].bits)


@pytest.mark.parametrize("trait", [lambda w: w.gait.curves.ravel(), lambda w: list(w.build.sizes.values())])
def test_look_alikes_vary_less_in_a_group_and_as_much_over_all(trait):
    groups = [[Walker.random(10 * group + i) for i in range(9)] for group in range(30)]
    alike = [look_alikes(group, np.random.default_rng(seed)) for seed, group in enumerate(groups)]
    before, after = (np.array([[trait(w) for w in group] for group in each]) for each in (groups, alike))
    assert 0.5 < after.std(1).sum() / before.std(1).sum() < 0.8
    assert 0.85 < after.std((0, 1)).sum() / before.std((0, 1)).sum() < 1.15


@pytest.mark.parametrize("prop", PROPS)
def test_a_prop_shows(prop):
    plain, loaded = (
        np.count_nonzero(close_up(*straight_walk(Walker.random(1), 90, 0, length_m=1, outfit=outfit)))
        for outfit in (Outfit(), Outfit(bag=prop))
    )
    assert loaded > 1.03 * plain


def test_a_segmenters_masks_are_smoother_and_have_no_holes():
    stage = straight_walk(Walker.random(1), 30, 0, length_m=1)
    exact, smooth = (
        close_up(*stage, faults=f) > 0 for f in (0, Faults.of_segmenter(np.random.default_rng(1)))
    )
    assert np.diff(smooth).sum() < np.diff(exact).sum()
    assert (exact & smooth).sum() > 0.85 * (exact | smooth).sum()


@pytest.mark.parametrize("heading", [0, 130])
def test_recorded_angles_come_back_whichever_way_the_walk_heads(tmp_path, heading):
    limbs = {"UpLeg": -1, "Leg": 0, "Foot": 1, "ToeBase": 2, "Arm": -1, "ForeArm": 4, "Hand": 5}
    names, parents, offsets = ["Hips", "Spine1", "Head"], [-1, 0, 1], [(0, 0, 0), (0, 0.3, 0), (0, 0.3, 0)]
    for side in ("Left", "Right"):
        parents += [0 if parent < 0 else len(names) + parent for parent in limbs.values()]
        offsets += [(0, 0, 0.1) if name == "ToeBase" else (0, -0.4, 0) for name in limbs]
        names += [side + name for name in limbs]
    turn, cycles = Rotation.from_euler("y", heading, degrees=True), np.arange(200) / 60
    file = {"skeleton/names": names, "skeleton/parent": parents, "skeleton/offset_m": offsets}
    for clip, degrees in enumerate((19, 21)):
        rotvecs, swing = np.zeros((200, len(names), 3)), np.radians(degrees) * np.cos(2 * np.pi * cycles)
        rotvecs[:, 0] = turn.as_rotvec()
        rotvecs[:, names.index("LeftUpLeg"), 0], rotvecs[:, names.index("RightUpLeg"), 0] = -swing, swing
        file |= {f"{clip}/rotvec": rotvecs, f"{clip}/root_m": turn.apply(np.outer(cycles, [0, 0, 1.3]))}
    np.savez(tmp_path / "cmu-walks.npz", **file)
    thighs = RecordedGaits(tmp_path).curves[0, [0, LIMBS]]
    expected = 19 * np.cos(2 * np.pi * np.arange(10) / 10)
    np.testing.assert_allclose(thighs - thighs.mean(), [expected, expected], atol=0.1)


def test_missing_recordings_are_named(tmp_path):
    with pytest.raises(GaitError, match=r"cmu-walks\.npz"):
        RecordedGaits(tmp_path)
