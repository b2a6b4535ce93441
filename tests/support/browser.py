"""A real Chromium on a local file, used with its mouse and keyboard."""

import shutil
from contextlib import contextmanager

import pytest

DESKTOP, PHONE = (1280, 900), (360, 740)


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


class Reader:
    """One tab. It notes every error of a script, and every request for anything but the page."""

    def __init__(self, browser):
        self.page, self.faults = browser.new_page(), []
        self.page.on("pageerror", self.faults.append)
        self.page.on("request", lambda request: request.is_navigation_request() or self.faults.append(request.url))

    def open(self, path, size=DESKTOP):
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.goto(path.as_uri())
        return self.page

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def column(self, name):
        """Of the first table of residues."""
        place = self.texts("section.structure >> nth=0 >> .residues th").index(name) + 1
        return self.texts(f"section.structure >> nth=0 >> .line td:nth-child({place})")

    def choose(self, **filters):
        """Set these filters of the first table, clear the others, and return the residues that are shown."""
        form = self.page.locator("form").first
        form.evaluate("form => { form.reset(); form.dispatchEvent(new Event('input')); }")
        for name, value in filters.items():
            control = form.locator(f"[name={name}]")
            (control.fill if name in ("find", "from", "to") else control.select_option)(str(value))
        return self.texts("section.structure >> nth=0 >> .opener")

    def spot(self, chart, across, up):
        """The pixel at these fractions of an overview plot's width and height."""
        svg = self.page.locator(".charts svg").nth(chart)
        svg.scroll_into_view_if_needed()
        box = svg.bounding_box()
        return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]
