import base64
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

pytest.importorskip("matplotlib")
pytest.importorskip("jinja2")

from gaitcore import GaitError, Gallery, Walk, simulate
from gaitcore.evaluate.results import OpenSet, Rate, Result, Score, ViewTable
from gaitcore.report import evaluation_report, match_report, walk_report
from gaitcore.volumetric.simulated import filmed_template
from gaitcore.walks.walk import CameraWalk, RigWalk

NAME = '"><script>$\\bad{$ & 张'


class Page(HTMLParser):
    """A report's text, its pictures by caption, and its charts' text. It must fetch and run nothing."""

    def __init__(self, path):
        super().__init__()
        self.text, self.pictures, self.charts = "", {}, []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag not in ("script", "link", "a")
        if tag == "img":
            kind, content = attributes["src"].split(";base64,")
            content = base64.b64decode(content)
            if kind == "data:image/png":
                self.pictures[attributes["alt"]] = 1 - cv2.imdecode(np.frombuffer(content, np.uint8), 0) / 255
            else:
                self.charts.append("".join(ElementTree.fromstring(content).itertext()))

    def handle_data(self, data):
        self.text += data


def by_camera(person, view=90):
    return Walk.from_masks(simulate.side_on(simulate.Walker.random(person), view), source=NAME)


@pytest.fixture(scope="module")
def rig_walk():
    motion = simulate.Walker.random(0).walk([(-1.6, 0), (1.6, 0)], 0)
    return RigWalk.from_template(filmed_template(motion, simulate.camera_ring()), "hall")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def test_a_camera_walk_shows_its_steps(path):
    walk = by_camera(0)
    walk_report(path, [walk])
    page = Page(path)
    assert NAME in page.text
    assert f"{walk.period:.1f} frames" in page.text
    np.testing.assert_allclose(page.pictures["GEI"], walk.segments[0].gei, atol=0.003)
    assert ["NAC" in page.charts[0], "from the camera" in page.charts[1]] == [True, True]
    assert path.stat().st_mode & 0o077 == 0


def test_a_lone_gei_and_an_undecodable_file_name(path):
    walk_report(path, [CameraWalk.from_energy(by_camera(0).segments[0].gei, source="caf\udce9")])
    page = Page(path)
    assert (list(page.pictures), page.charts) == (["GEI"], [])
    assert "caf" in page.text


def test_a_rig_walk_shows_hull_path_steps_and_phases(path, rig_walk):
    walk_report(path, [rig_walk])
    page = Page(path)
    assert "step width" in page.charts[1]
    assert [0.05 < picture.mean() < 0.5 for picture in page.pictures.values()] == [True] * 3


def test_candidates_are_shown_at_the_probes_view(path):
    gallery, side, probe = Gallery(), by_camera(0), by_camera(0, 80)
    gallery.enroll(NAME, [by_camera(0, 20), side])
    gallery.enroll("ben", by_camera(1))
    match = gallery.identify(probe)
    unknown = replace(match, name=None, reason="the walk was poor")
    match_report(path, [(probe, replace(match, name=NAME)), (probe, unknown)], gallery)
    page = Page(path)
    assert f"Named: {NAME}" in page.text
    assert "Unknown: the walk was poor" in page.text
    assert list(page.pictures) == ["probe", f"1. {NAME}", "2. ben"]
    np.testing.assert_allclose(page.pictures[f"1. {NAME}"], side.segments[0].gei, atol=0.003)


def test_a_rig_match(path, rig_walk):
    gallery = Gallery()
    gallery.enroll("ana", rig_walk)
    match_report(path, [(rig_walk, gallery.identify(rig_walk))], gallery)
    np.testing.assert_array_equal(Page(path).pictures["probe"], Page(path).pictures["1. ana"])


def test_an_evaluation_shows_rates_curves_and_views(path):
    rate = Rate(0.625, 0.5, 0.75)
    views = ViewTable(("000", NAME), ("090",), ((0.37,), (None,)))
    score = Score(NAME, 8, 1, rate, rate, rate, None, (0.625, 1.0), (0.625, 0.8), views)
    open_set = OpenSet(5, rate, rate, rate, ((0, 0.2), (1, 0.9)))
    evaluation_report(path, [Result("mine", "About.", 3, 2, (score,), open_set)], NAME)
    page = Page(path)
    assert "62.5 (50.0–75.0)" in page.text
    assert ["00037", NAME.split()[0]] in map(list, pairwise(page.text.split()))
    assert [NAME in page.charts[0], "strangers" in page.charts[1]] == [True, True]


def test_only_an_earlier_report_is_replaced(path):
    evaluation_report(path, [], "first")
    evaluation_report(path, [], "second")
    assert "second" in Page(path).text
    path.write_text("my notes")
    with pytest.raises(GaitError, match="not a gaitcore report"):
        evaluation_report(path, [])
    assert path.read_text() == "my notes"
    with pytest.raises(GaitError, match="no folder"):
        evaluation_report(path.parent / "missing" / "report.html", [])


@pytest.mark.parametrize("library", ["matplotlib", "jinja2"])
def test_without_its_libraries_the_error_names_the_extra(library):
    code = f"import sys; sys.modules['{library}'] = None; import gaitcore.report"
    assert (
        'the extra "plot"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
