"""Every action of the page, in Chromium. `.ci/serve` runs this file."""

import os
import re
import shutil
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import ended

from bench.service import TOKEN, Clip, Service
from gaitcore import Gallery, Walk, simulate
from gaitcore.site import Sightings

ODD_NAME = '<i>Zoë</i> & "O\'Neil" 李'
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 360, "height": 740},
        "is_mobile": True,
        "has_touch": True,
        "color_scheme": "dark",
    },
}
CLIP = Clip(1, (640, 360), 15, 10, 4)
WAIT_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def signed_in(browser, service, screen):
    """Yield a page, and then check that it raised no error and asked nobody else for anything."""
    with browser.new_context(**SCREENS[screen]) as context:
        page, faults, urls = context.new_page(), [], []
        page.set_default_timeout(WAIT_MS)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda request: urls.append(request.url))

        def shot(name):
            assert (
                page.evaluate("document.documentElement.scrollWidth") <= SCREENS[screen]["viewport"]["width"]
            )
            if folder := os.environ.get("SCREENSHOTS"):
                page.wait_for_timeout(700)
                page.screenshot(path=Path(folder, f"{screen}-{name}.png"))

        page.shot = shot
        page.goto(service.url)
        for token in "wrong", TOKEN:
            expect(page.get_by_label("Token")).to_be_focused()
            page.keyboard.type(token)
            page.get_by_label("Your name").fill("Kim")
            page.keyboard.press("Enter")
            if token != TOKEN:
                expect(page.locator("#toast")).to_contain_text("not the service's token")
                shot("sign-in")
        expect(page.get_by_role("navigation")).to_be_visible()
        yield page
    assert not [
        fault for fault in faults if "Failed to load resource" not in str(fault)
    ]  # refusals are shown
    assert all(
        url.removeprefix("blob:").startswith((service.url, "data:")) and TOKEN not in url for url in urls
    )


def press(within, name, role="button"):
    """By keyboard, which only a control that takes the focus allows."""
    control = within.get_by_role(role, name=name, exact=isinstance(name, str)).first
    control.focus()
    expect(control).to_be_focused()
    control.press("Enter")


@cache
def walk(person, seed):
    motion, camera = simulate.straight_walk(simulate.Walker.random(person), 90, seed)
    return Walk.from_masks(simulate.close_up(motion, camera, seed=seed), 90)


@pytest.fixture
def service(tmp_path):
    """Sightings 1-30 are of 15 passers-by, 31-40 of one stranger, 41-44 of ana, and 45 is poor."""
    with Gallery(tmp_path / "people.db") as gallery, closing(Sightings(gallery)) as sightings:
        for person, name in enumerate(["ana", "ben", "chen"], 1):
            gallery.enroll(name, [walk(person, 20), walk(person, 21)], force=True)
        passers = [(person, seed) for person in range(10, 25) for seed in (0, 1)]
        for person, seed in [*passers, *((4, seed) for seed in range(10)), *((1, seed) for seed in range(4))]:
            event = ended(gallery, person, walk=walk(person, seed), name="ana" if person == 1 else None)
            sightings.add("door" if seed % 2 else "yard", replace(event, picture=None))
        poor = replace(walk(5, 0), quality=0.01, notes=("the legs are hidden",))
        sightings.add("door", replace(ended(gallery, 5, walk=poor), picture=None))
    with Service("serve", tmp_path / "people.db") as service:
        yield service


@pytest.mark.parametrize("screen", SCREENS)
def test_review(browser, service, screen):
    with signed_in(browser, service, screen) as page:
        dialog, cards = page.get_by_role("dialog"), page.get_by_role("article")

        def card(id_):
            return page.locator(f"[data-id='{id_}']")

        press(page, "Sightings", "link")
        expect(cards).to_have_count(24)
        press(page, "Show older")
        expect(cards).to_have_count(45)
        press(card(44), "Confirm")
        expect(card(44)).to_contain_text("confirmed")
        press(card(44), "Enrol…")
        press(dialog, "Save")
        expect(card(44)).to_contain_text("enrolled")
        press(card(43), "Correct…")
        press(dialog, "ben")
        press(dialog, "Save")
        expect(card(43).get_by_role("heading")).to_have_text("ben")
        press(card(42), "Correct…")
        press(dialog, "A stranger")
        expect(card(42).get_by_role("heading")).to_have_text("Unknown")
        press(card(41), "Erase")
        press(dialog, "Erase")
        expect(card(41)).to_have_count(0)
        press(card(1), "A stranger")
        expect(card(1)).to_contain_text("confirmed")
        press(card(45), "Name…")
        page.keyboard.type("dara")
        dialog.get_by_label("Enrol this walk").press("Space")
        press(dialog, "Save")
        expect(dialog).to_contain_text("the legs are hidden")
        page.shot("refused")
        dialog.get_by_label("Enrol it anyway").press("Space")
        press(dialog, "Save")
        expect(card(45).get_by_role("heading")).to_have_text("dara")
        page.get_by_label("Show").select_option("Reviewed")
        expect(cards).to_have_count(5)
        page.shot("reviewed")
        page.get_by_label("Person", exact=True).fill("ben")
        page.keyboard.press("Enter")
        expect(cards).to_have_count(1)
        page.get_by_label("Up to").fill("2020-01-01T09:14")
        expect(cards).to_have_count(0)

        press(page, "Unknowns", "link")
        group = page.get_by_role("form", name=re.compile("Seen")).first
        ticks = group.locator("figure input")
        expect(ticks).to_have_count(10)
        assert {tick.input_value() for tick in ticks.all()} == set(map(str, range(31, 41)))
        ticks.first.press("Space")
        expect(group).to_contain_text("Enrol 9 walks")
        ticks.first.press("Space")
        group.get_by_label("Name").fill(ODD_NAME)
        page.shot("unknowns")
        group.get_by_role("button", name="Enrol 10 walks").click()
        expect(page.locator("#toast")).to_have_text(f"Enrolled 10 walks of {ODD_NAME}.")
        others = ticks.count()
        press(group, "A stranger")
        press(page, "Refresh")
        expect(group).to_be_visible()
        assert len(service.get("sightings", reviewed=True, unknown=True)["sightings"]) == 2 + others

        press(page, "People", "link")
        expect(cards.first.get_by_role("heading")).to_have_text(ODD_NAME)
        expect(cards.first).to_contain_text("Still lacks: front, front quarter, back quarter, back")
        cards.nth(1).locator("summary").press("Enter")
        page.shot("people")
        press(cards.nth(1), "Erase walk")
        press(dialog, "Erase")
        expect(cards.nth(1)).to_contain_text("2 walks")
        page.get_by_label("Search").fill("zoë")
        expect(cards).to_have_count(1)
        for answer in "Cancel", "Erase":
            assert service.get("sightings", name=ODD_NAME)["sightings"]
            press(cards.first, "Erase person")
            press(dialog, answer)
        expect(cards).to_have_count(0)
        assert not service.get("sightings", name=ODD_NAME)["sightings"] and not page.locator("i").count()

        press(page, "Site", "link")
        expect(page.get_by_text("Kim at 127.0.0.1")).to_have_count(10)
        press(page, "Show older")
        expect(page.get_by_text("Kim at 127.0.0.1")).to_have_count(20)
        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_visible()


def test_learning_and_clips(browser, service, tmp_path):
    with Gallery(tmp_path / "people.db") as gallery, signed_in(browser, service, "desktop") as page:
        model = gallery.model.data
        service.api.post("labels", json={"ids": [41, 42, 43, 44], "name": "ana"})
        service.api.post("labels", json={"ids": [1, 3, 5, 7], "name": None})
        press(page, "Site", "link")
        page.get_by_label("A video").set_input_files(__file__)
        press(page, "Identify")
        expect(page.get_by_text("the clip:")).to_be_visible()
        page.get_by_label("A video").set_input_files(CLIP.path)
        press(page, "Identify")
        expect(page.get_by_role("cell", name=re.compile(r"^ana \d"))).to_be_visible()
        press(page, "Learn this site")
        press(page, "Stop")
        press(page, "Learn this site")
        expect(page.get_by_text("Nothing has changed yet")).to_be_visible(timeout=10 * WAIT_MS)
        expect(page.get_by_role("row", name=re.compile("Named rightly"))).to_contain_text("of 5")
        page.shot("site")
        page.set_viewport_size(SCREENS["phone"]["viewport"])
        page.shot("site-narrow")
        assert gallery.model.data == model
        press(page, "Discard")
        press(page, "Learn this site")
        press(page, "Use the new model")
        expect(page.get_by_text("now uses the new model")).to_be_visible()
        assert gallery.model.data != model


@pytest.mark.parametrize("screen", SCREENS)
def test_the_demo_is_live(browser, screen):
    with Service("demo", "--serve") as service, signed_in(browser, service, screen) as page:
        expect(page.locator(".box.named").first).to_have_text(re.compile("ana|ben|chen"))
        page.shot("live")
        press(page, "Ignored regions")
        dialog, area = page.get_by_role("dialog"), page.get_by_role("application")
        for x, y in (10, 10), (100, 10), (100, 60):
            (area.tap if screen == "phone" else area.click)(position={"x": x, "y": y})
        press(dialog, "Finish region")
        for key in "ArrowRight", "Space", "Space", "Backspace", "ArrowRight", "ArrowRight", "Space":
            area.press(key)
        press(dialog, "Save")
        expect(dialog).to_contain_text("needs three corners")
        for key in "ArrowUp", "ArrowUp", "Space", "Enter", "Space":
            area.press(key)
        press(dialog, "Undo")
        page.shot("regions")
        scale = 480 / area.bounding_box()["width"]
        press(dialog, "Save")
        expect(page.locator("section .region")).to_have_count(2)
        first, second = service.get("cameras/hall/regions")["polygons"]
        assert first[2] == pytest.approx([100 * scale, 60 * scale], abs=2) and len(second) == 3
        press(page, "Ignored regions")
        press(dialog, "Clear all")
        press(dialog, "Save")
        expect(page.locator("section .region")).to_have_count(0)

        press(page, "Sightings", "link")
        press(page, re.compile(r"Show \d+ new"))
        expect(page.get_by_alt_text("The person").first).to_have_js_property("complete", True)
        strip = page.get_by_alt_text("Their walk").first
        expect(strip).to_have_js_property("naturalWidth", 1024)
        expect(strip).not_to_have_css(
            "transform", strip.evaluate("image => getComputedStyle(image).transform")
        )
        page.shot("sightings")
        page.get_by_label("Camera").select_option("yard")
        expect(page.get_by_text("hall ·")).to_have_count(0)
        service.process.terminate()
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
