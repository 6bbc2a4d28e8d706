import json
import signal
import subprocess
import sys
import threading
from itertools import cycle

import pytest
from click.testing import CliRunner
from footage import gallery_of, passing
from loopback import network_camera

from gaitcore.cli import main
from gaitcore.io.video import write_video


@pytest.fixture
def gallery(tmp_path):
    gallery_of(1, 2).backup(tmp_path / "g.db")
    return str(tmp_path / "g.db")


def test_a_file_gives_json_lines(tmp_path, gallery):
    write_video(tmp_path / "a.avi", passing(2), 25)
    result = CliRunner().invoke(main, ["watch", gallery, str(tmp_path / "a.avi")])
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(event["event"], event["name"]) for event in events] == [("named", "p2"), ("ended", "p2")]
    assert (result.exit_code, result.stderr) == (0, "")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_open_tracks_of_a_live_stream(gallery, stop):
    # They pace to and fro in view, so that a busy machine, which drops frames, only delays the name.
    frames = passing(1)[30:115]
    with network_camera([cycle([*frames, *frames[:, :, ::-1]])], 25) as url:
        command = [
            sys.executable,
            "-m",
            "gaitcore",
            "watch",
            gallery,
            url,
            "--fps",
            "25",
            "--false-accept",
            "0.2",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
            patience = threading.Timer(40, watch.kill)
            patience.start()
            named = next(line for line in watch.stdout if '"named"' in line)
            watch.send_signal(stop)
            ended, diagnostics = watch.communicate()
            patience.cancel()
    assert [(event["event"], event["name"]) for event in map(json.loads, (named, ended))] == [
        ("named", "p1"),
        ("ended", "p1"),
    ]
    assert watch.returncode == 0 and "Traceback" not in diagnostics
