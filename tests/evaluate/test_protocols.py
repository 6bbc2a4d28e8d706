import json
from itertools import product

import pytest

from gaitcore import GaitError
from gaitcore.evaluate import load_partition, plan_protocols
from gaitcore.io.layouts import Entry, Tree

CONDITIONS = ["bg-01", "cl-01", "nm-01", "nm-04", "nm-05"]


def tree(people, conditions, cameras=("",)):
    names = [f"{person:03}" for person in range(1, people + 1)] if isinstance(people, int) else people
    rows = product(names, conditions, cameras)
    return Tree(
        "", "", [Entry("/".join(row), *row, int(row[2]) if row[2].isdigit() else None) for row in rows], []
    )


def casia_b(people=74):
    return tree(people, CONDITIONS, [f"{view:03}" for view in range(0, 181, 18)])


def trials(name, people=74):
    return plan_protocols(casia_b(people), [name])[0].trials


def values(entries, label):
    return sorted({getattr(entry, label) for entry in entries})


def cells(entries):
    return {(entry.person, entry.view) for entry in entries}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (tree(5, ["00_1", "00_3", "45_1", "45_3"], ["00", "45"]), ["casia-a"]),
        (tree(5, ["fn00", "fs00"]), ["casia-c"]),
        (tree(5, ["d1a", "d2a"]), ["kth"]),
        (tree(5, ["straight1", "coat"]), ["rig"]),
        (tree(5, ["00", "01"], ["000", "015", "195"]), ["ou-mvlp"]),
        (tree(["1train", "1", "2"], ["01/a", "02/b"]), ["grew"]),
        (tree(102, ["U0_D0", "U0_D0_BG"], ["c1", "c2"]), ["ccpg-bag"]),
        (tree(5, ["00-nm", "01-bg"], ["000", "090-near"]), ["sustech1k"]),
        (tree(5, ["monday", "tuesday"]), ["halves", "strangers"]),
        (tree(5, ["monday"], ["door", "hall"]), ["leave-one-camera-out"]),
    ],
)
def test_the_labels_decide_which_protocols_apply(data, expected):
    assert [plan.protocol.name for plan in plan_protocols(data)] == expected


def test_no_probe_is_enrolled_and_no_tested_person_trains():
    plans = plan_protocols(casia_b(30))
    assert len(plans) == 8
    for trial in (trial for plan in plans for trial in plan.trials):
        assert not set(trial.probes) & set(trial.gallery)
        assert not set(values(trial.train, "person")) & set(values(trial.gallery + trial.probes, "person"))


@pytest.mark.parametrize(
    ("name", "trained", "last"), [("casia-b", 24, 74), ("casia-b-st", 24, 124), ("casia-b-lt", 74, 124)]
)
def test_the_standard_splits(name, trained, last):
    found = trials(name, 124)
    assert [values(trial.gallery, "view") for trial in found] == [[view] for view in range(0, 181, 18)]
    assert list(map(int, values(found[0].train, "person"))) == list(range(1, trained + 1))
    assert list(map(int, values(found[0].probes, "person"))) == list(range(trained + 1, last + 1))
    assert values(found[0].gallery, "condition") == ["nm-01", "nm-04"]


def test_view_missing_hides_the_view_and_its_mirror():
    found = trials("view-missing")
    assert [values(trial.probes, "view") for trial in found] == [[36, 144], [54, 126], [72, 108], [90]]
    assert (
        values(found[0].train, "view") == values(found[0].gallery, "view") == [18, 54, 72, 90, 108, 126, 162]
    )


def test_removed_cells():
    (trial,) = trials("data-missing-30")
    assert (len(cells(trial.train)), len(cells(trial.gallery))) == (185, 385)
    trial = trials("one-view")[0]
    assert sum(view == 18 for _, view in cells(trial.gallery)) == 50 and len(cells(trial.gallery)) == 200
    (trial,) = trials("recovery")
    assert len(cells(trial.gallery)) + len(cells(trial.probes)) == 550
    assert all((person, 180 - view) in cells(trial.probes) for person, view in cells(trial.probes))


def test_open_set():
    (plan,) = plan_protocols(casia_b(), ["open-set"])
    assert (min(plan.strangers), max(values(plan.trials[0].gallery, "person"))) == ("050", "049")
    assert (len(values(plan.trials[0].gallery, "view")), len(values(plan.trials[0].probes, "view"))) == (
        5,
        11,
    )


def test_leave_one_camera_out():
    found = plan_protocols(tree(3, ["w"], ["a", "b", "c"]))[0].trials
    assert (values(found[1].probes, "camera"), values(found[1].gallery, "camera")) == (["b"], ["a", "c"])


def test_partition_files(tmp_path):
    path, people = tmp_path / "split.json", {"TRAIN_SET": ["003", "999"], "TEST_SET": ["001", "002"]}
    path.write_text(json.dumps(people), "utf-8-sig")
    plans = plan_protocols(casia_b(124), partition=load_partition(path))
    assert [plan.protocol.name for plan in plans][:2] == ["casia-b", "open-set"]
    assert values(plans[0].trials[0].train, "person") == ["003"]
    path.write_text(json.dumps(people | {"PROBE_SET": ["002-camid0_videoid2-seq1"]}))
    gait3d = tree(3, ["camid0_videoid2/seq0", "camid0_videoid2/seq1"], ["camid0"])
    (trial,) = plan_protocols(gait3d, partition=load_partition(path))[0].trials
    assert (trial.probes, trial.gallery) == (gait3d.entries[3:4], gait3d.entries[:3])
    for text, cause in [
        ("[1]", "TRAIN_SET"),
        ("{", "not JSON"),
        ('{"TRAIN_SET":["1"],"TEST_SET":["1"]}', "both"),
    ]:
        path.write_text(text)
        with pytest.raises(GaitError, match=cause):
            load_partition(path)


def partition(tmp_path, **walks):
    (path := tmp_path / "split.json").write_text(
        json.dumps({"TRAIN_SET": ["003"], "TEST_SET": ["001", "002"]} | walks)
    )
    return load_partition(path)


def test_a_partition_does_not_make_a_data_set_grew(tmp_path):
    plans = plan_protocols(tree(3, ["monday", "tuesday"]), partition=partition(tmp_path))
    assert [plan.protocol.name for plan in plans] == ["halves", "strangers"]


def test_a_partitions_gallery_is_enrolled(tmp_path):
    data, enrolled = tree(3, ["NM1", "BG1"], ["90_1", "over"]), ["001-BG1-over", "002-NM1-90_1"]

    def names(**walks):
        (trial,) = plan_protocols(data, partition=partition(tmp_path, **walks))[0].trials
        return [[entry.path.replace("/", "-") for entry in side] for side in (trial.gallery, trial.probes)]

    gallery, probes = names(GALLERY_SET=enrolled)
    assert (gallery, len(probes), set(probes) & set(gallery)) == (enrolled, 6, set())
    assert names(GALLERY_SET=enrolled, PROBE_SET=["002-BG1-over"]) == [enrolled, ["002-BG1-over"]]
    with pytest.raises(GaitError, match="GALLERY_SET names no walk"):
        names(GALLERY_SET=["1_NM1_90"])
    with pytest.raises(GaitError, match="both a probe and enrolled"):
        names(GALLERY_SET=enrolled, PROBE_SET=enrolled)


def test_a_users_protocol(tmp_path):
    (tmp_path / "own.toml").write_text(
        '[coats]\nlike = "casia-b"\ntrain_people = ["00?"]\ngallery = ["CL-*"]'
    )
    trial = trials(str(tmp_path / "own.toml"))[0]
    assert (len(values(trial.train, "person")), values(trial.gallery, "condition")) == (9, ["cl-01"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a]\ngalery = []", "`galery`; the keys are"),
        ("[a]\ngallery = 'nm'", "give a list"),
        ("[a]\nmissing = 50", "from 0 to below 1"),
        ("[a]\nlike = 'nothing'", "choose from"),
        ("[a]\ngallery = ['xx']", "finds 0 walks to enrol"),
        ("[a]\ntrain_people = 80", "too few"),
        ("gallery = []", "no protocol"),
        ("[a", "not TOML"),
    ],
)
def test_a_wrong_protocol_names_the_cause(tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(GaitError, match=cause):
        trials(str(tmp_path / "own.toml"))
