import json
import subprocess
import sys
from pathlib import Path

import footage
import pytest
from click.testing import CliRunner
from walks import masks_of, saved

from gaitcore import Walk
from gaitcore.cli import COMMANDS, main
from gaitcore.io.video import Video, write_video


def run(*arguments, code=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def records(*arguments, code=0):
    return [json.loads(line) for line in run(*arguments, "--json", code=code).stdout.splitlines()]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, person, seed in ("ana1", 1, 0), ("ana2", 1, 1), ("ben1", 2, 0), ("stranger", 3, 0):
        saved(f"{name}.npy", masks_of(person, seed=seed))
    run("enroll", "people.db", "ana", "ana1.npy")
    run("enroll", "people.db", "ben", "ben1.npy")


def test_identify_names_in_order_and_goes_on_after_a_broken_source():
    found = records("identify", "people.db", "ana2.npy", "gone.npy", "stranger.npy", "ben1.npy", code=1)
    assert [(record["source"], record["name"]) for record in found] == [
        ("ana2.npy", "ana"),
        ("stranger.npy", None),
        ("ben1.npy", "ben"),
    ]
    assert run("identify", "people.db", "stranger.npy").stdout.startswith("stranger.npy: unknown  (nearest: ")


def test_verify_answers_by_its_exit_code():
    assert records("verify", "people.db", "ana", "ana2.npy")[0]["verified"]
    assert not records("verify", "people.db", "ana", "stranger.npy", code=3)[0]["verified"]
    assert "nobody called" in run("verify", "people.db", "cy", "ana2.npy", code=1).stderr


def test_enrolling_is_all_or_nothing_unless_told():
    assert "gone.npy" in run("enroll", "new.db", "ana", "ana2.npy", "gone.npy", code=1).stderr
    assert not Path("new.db").exists()
    assert records("enroll", "new.db", "ana", "ana2.npy", "gone.npy", "--skip-broken") == [
        {"name": "ana", "walks": [1], "left_out": []}
    ]


def test_a_forgotten_name_is_noticed():
    run("enroll", "people.db", "ana2.npy", "stranger.npy", code=2)
    run("enroll", "ana", "people.db", "ana2.npy", code=2)


def test_list_remove_and_backup():
    run("enroll", "people.db", "ana", "ana2.npy")
    run("backup", "people.db", "copy.db")
    run("remove", "people.db", "ana", "--walk", records("list", "people.db", "ana", "--walks")[0]["id"])
    run("remove", "people.db", "ben")
    assert [(record["name"], record["walks"]) for record in records("list", "people.db")] == [("ana", 1)]
    assert records("info", "copy.db")[0]["people"] == 2


def test_only_enroll_creates_a_gallery():
    for arguments in ["list"], ["identify", "ana1.npy"], ["remove", "ana"], ["migrate"], ["info"]:
        run(arguments[0], "typo.db", *arguments[1:], code=1)
    assert not Path("typo.db").exists()


def test_a_name_can_neither_steer_the_terminal_nor_forge_a_line():
    name = "\x1b[2Jeve\nana\r\x9b\u2028\u202e"
    for command in (
        ("enroll", name, "stranger.npy"),
        ("list", name),
        ("list", name, "--walks"),
        ("identify", "stranger.npy"),
        ("verify", name, "stranger.npy"),
        ("remove", name),
    ):
        shown = run(command[0], "people.db", *command[1:]).stdout
        assert r"\x1b[2Jeve\nana" in shown
        assert shown[:-1].isprintable()
    assert run("remove", "people.db", name, code=1).stderr[:-1].isprintable()


def test_someone_elses_walk_is_refused_unless_forced():
    assert "plainly 'ana'" in run("enroll", "people.db", "cy", "ana1.npy", code=1).stderr
    result = run("enroll", "people.db", "cy", "ana1.npy", "stranger.npy", "--skip-broken")
    assert "plainly 'ana'" in result.stderr
    assert "1 walk" in result.stdout
    run("enroll", "people.db", "di", "ana1.npy", "--force")


def test_a_poor_walk_is_refused_and_its_unknown_says_why(monkeypatch):
    monkeypatch.setattr(Walk, "poor", True)
    assert "is poor" in run("enroll", "new.db", "ana", "ana2.npy", code=1).stderr
    assert not Path("new.db").exists()
    assert "unknown  (the walk is poor" in run("identify", "people.db", "ana1.npy").stdout
    (record,) = records("identify", "people.db", "ana1.npy")
    assert (record["name"], record["poor"]) == (None, True)
    assert "is poor" in run("verify", "people.db", "ana", "ana1.npy", code=3).stdout


def test_restore_brings_a_backup_back():
    run("backup", "people.db", "copy.db")
    run("remove", "people.db", "ben")
    assert records("restore", "people.db", "copy.db")[0]["people"] == 2
    assert "gone.db" in run("restore", "people.db", "gone.db", code=1).stderr


def test_inspect_shows_the_period_and_views():
    (record,) = records("inspect", "ana1.npy")
    assert 20 < record["period"] < 35
    assert 70 < record["segments"][0]["view"] < 110


def test_train_adapt_and_migrate():
    run("simulate", "-o", "set", "--people", 4, "--walks", 2, "--bags", 0, "--coats", 0)
    assert records("train", "set", "-o", "own.gait")[0]["people"] == 4
    assert records("adapt", "set", "ana1.npy", "--model", "own.gait", "-o", "site.gait")[0]["walks"] == 25
    run("migrate", "people.db", "site.gait")
    assert records("info", "people.db")[0]["trained_on"] == 4
    assert records("identify", "people.db", "ana2.npy")[0]["candidates"][0]["name"] == "ana"
    assert "not a model" in run("train", "set", "-o", "people.db", code=1).stderr


def test_people_who_walk_together_are_never_enrolled_as_one():
    run("remove", "people.db", "ben")
    frames, _ = footage.scene((1, footage.ACROSS, 0), (2, footage.BACK, 0))
    write_video("two.avi", frames, 25)
    assert "tracks 1" in run("enroll", "people.db", "cy", "two.avi", code=1).stderr
    run("enroll", "people.db", "cy", "two.avi", "--track", 2)
    found = records("identify", "people.db", "two.avi", "--annotate", "out.avi")
    assert {record["track"]: record["name"] for record in found}[2] == "cy"
    assert sum(1 for _ in Video("out.avi")) == len(frames)


def test_a_passer_by_is_not_enrolled_with_someone_who_passes_twice():
    frames, _ = footage.scene((1, footage.ACROSS, 0), (1, footage.ACROSS, 170), (2, ((-3.6, 0), (1, 0)), 340))
    write_video("turns.avi", frames, 25)
    result = run("enroll", "new.db", "cy", "turns.avi")
    assert "2 walks" in result.stdout
    assert "--track 3" in result.stderr
    assert "3 walks" in run("enroll", "other.db", "di", "turns.avi", "--one-person").stdout


def test_the_demo_shows_both_engines():
    found = records("demo")
    assert {record["engine"] for record in found} == {"camera", "rig"}
    assert all(record["name"] in (record["walker"], None) for record in found)
    assert sum(record["name"] == record["walker"] for record in found) >= 10


def test_every_command_has_help_and_bad_usage_exits_with_2():
    for command in COMMANDS:
        assert "--json" in run(command, "--help").stdout or command == "watch"
    run("identify", "people.db", code=2)


def test_identify_loads_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "gaitcore", "identify", "people.db", "ana2.npy"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "rich", "matplotlib", "torch", "multiprocessing"}
