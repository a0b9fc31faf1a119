"""The report in a real browser. Screenshots are left in .cache/screenshots."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from shiftlog.system import locks
from support.month import make_up

SHOTS = Path(__file__).parents[2] / ".cache/screenshots"
MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome", MAC_CHROME)
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Install Chromium, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


def report(office, *found):
    make_up(office, *found)
    lock = locks.claim(office.home / "state/daemon.lock")  # as a running daemon would
    try:
        return Path(office.json("report", "--since", "31d")["path"]).as_uri()
    finally:
        os.close(lock)


def test_light_dark_phone_and_grey(office, browser):
    address, backgrounds = report(office), {}
    for name, width, scheme in (("light", 1000, "light"), ("dark", 1000, "dark"), ("phone", 375, "light")):
        page, loaded = browser.new_page(viewport={"width": width, "height": 1080}, color_scheme=scheme), []
        page.on("request", lambda request, loaded=loaded: loaded.append(request.url))
        page.goto(address)
        assert loaded == [address]
        assert page.locator("h2").first.inner_text() == "Needs a person"
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        backgrounds[scheme] = page.evaluate("getComputedStyle(document.body).backgroundColor")
        if name == "phone":
            page.evaluate("document.documentElement.style.filter = 'grayscale(1)'")
        page.screenshot(path=SHOTS / f"{name}.png")
        assert page.locator(".timeline a").count() == page.locator("details:has(time)").count() == 87
        assert (
            page.locator("td.missing").inner_text().endswith("✗") and page.locator("td.missed").count() == 3
        )
    assert backgrounds["light"] != backgrounds["dark"]


def test_a_mark_opens_its_handover_and_text_stays_text(office, browser):
    hostile = "</pre></title><img src=x><script>document.title='run'</script>" + "x" * 300
    page = browser.new_page(viewport={"width": 375, "height": 800})
    page.goto(report(office, hostile))
    page.locator('a[href="#sales-29"] path').click()
    assert (
        f"The seed. {hostile}" in page.locator("#sales-29").inner_text()
        and page.locator("#sales-29").is_visible()
    )
    assert (
        page.locator("img, script").count() == 0
        and page.evaluate("document.documentElement.scrollWidth") <= 375
    )
