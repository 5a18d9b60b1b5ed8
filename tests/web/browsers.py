"""Chromium and Debian's Firefox behind one small interface.

Playwright drives only its own build of Firefox, so that one is driven by WebDriver BiDi.
"""

import base64
import json
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PATIENCE_SECONDS = 90

_VISIBLE = "[...document.querySelectorAll({})].filter((each) => each.checkVisibility())"


class Browser:
    """What a visitor does. `faults` gathers every console message, script error and dialog."""

    def __init__(self):
        self.faults = []

    def wait(self, script, expected=True):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                found = self.run(script)
            except Exception as error:  # A page that is on its way out answers with all kinds.
                found = error
            if found == expected:
                return
            assert time.monotonic() < deadline, (script, found, expected)
            time.sleep(0.02)

    def texts(self, selector):
        return self.run(_texts(selector))

    def expect(self, selector, texts):
        self.wait(_texts(selector), list(texts))

    def settle(self):
        """Wait for all data and charts, which move what is below them. Nothing may be wider than the window."""
        self.wait("document.readyState === 'complete' && !window.left && Boolean(document.querySelector('footer'))")
        self.wait("!document.querySelector('script[async]')")
        self.wait(f"{_visible('.chart')}.every((chart) => chart.querySelector('svg .role-mark > *'))")
        assert self.run("document.documentElement.scrollWidth <= innerWidth"), self.run("location.href")

    def open(self, address):
        self.go("about:blank")
        self.go(address)
        self.settle()

    @contextmanager
    def navigating(self):
        self.run("window.left = true, addEventListener('pageshow', () => { window.left = false; })")
        yield
        self.settle()

    def back(self):
        """To the last address, on this page or another."""
        before = self.run("location.href")
        self.run("setTimeout(() => history.back())")
        self.wait(f"location.href !== {json.dumps(before)}")
        self.settle()

    def middle_of(self, selector, text=""):
        found = f"{_visible(selector)}.find((each) => each.textContent.includes({json.dumps(text)}))"
        self.wait(f"Boolean({found})")
        box = self.run(f"({found}.scrollIntoView({{block: 'center', inline: 'center'}}), {found}.getClientRects()[0])")
        return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)

    def click(self, selector, text=""):
        self.point(*self.middle_of(selector, text), click=True)

    def follow(self, selector, text=""):
        with self.navigating():
            self.click(selector, text)

    def choose(self, label, option):
        """From the menu with this label, and wait for any page that it leads to."""
        menu = f"{_visible('label')}.find((each) => each.firstChild.data === {json.dumps(label)}).control"
        value = f"[...{menu}.options].find((each) => each.text === {json.dumps(option)}).value"
        choice = f"{menu}.value = {value}, {menu}.dispatchEvent(new Event('change'))"
        if self.run(f"'folder' in {menu}.dataset"):
            with self.navigating():
                self.run(choice)
        else:
            self.run(choice)

    def expect_menus(self, *options):
        self.wait(f"{_visible('select')}.map((menu) => menu.selectedOptions[0].text)", list(options))

    def type(self, selector, text):
        self.click(selector)
        self.run("document.activeElement.select()")
        self.keys(text)


def _visible(selector):
    return _VISIBLE.format(json.dumps(selector))


def _texts(selector):
    return f"{_visible(selector)}.map((each) => each.textContent.trim())"


class Chromium(Browser):
    def __init__(self, page):
        super().__init__()
        self._page = page
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", self.faults.append)
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))

    def go(self, address):
        self._page.goto(address)

    def run(self, script):
        return json.loads(self._page.evaluate(f"JSON.stringify(({script}) ?? null)"))

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def point(self, x, y, click=False):
        (self._page.mouse.click if click else self._page.mouse.move)(x, y)

    def keys(self, text):
        self._page.keyboard.type(text)

    def picture(self):
        return self._page.screenshot(full_page=True)


class Firefox(Browser):
    def __init__(self, socket):
        super().__init__()
        self._socket, self._ids = socket, count()
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded", "browsingContext.userPromptOpened"])
        self._tab = {"context": self._ask("browsingContext.create", type="tab")["context"]}

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": (own := next(self._ids)), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(PATIENCE_SECONDS))).get("id") != own:
            if reply["type"] == "event":
                self.faults.append(reply["params"].get("text") or reply["params"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def go(self, address):
        self._ask("browsingContext.navigate", url=address, wait="complete", **self._tab)

    def run(self, script):
        expression = f"JSON.stringify(({script}) ?? null)"
        reply = self._ask("script.evaluate", expression=expression, target=self._tab, awaitPromise=False)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def resize(self, width, height):
        self._ask("browsingContext.setViewport", viewport={"width": width, "height": height}, **self._tab)

    def point(self, x, y, click=False):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp") if click]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def keys(self, text):
        keys = text.replace("\n", "\ue007")
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        self._ask("input.performActions", actions=[{"type": device, "id": device, "actions": actions}], **self._tab)

    def picture(self):
        return base64.b64decode(self._ask("browsingContext.captureScreenshot", origin="document", **self._tab)["data"])


@contextmanager
def chromium():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        # Playwright turns off the cache that Back uses, and that is where a stale menu comes from.
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, ignore_default_args=["--disable-back-forward-cache"]
        )
        yield Chromium(browser.new_page())


@contextmanager
def firefox():
    if not FIREFOX:
        pytest.skip("Firefox is not on the PATH")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log = Path(folder) / "log"
        command = [FIREFOX, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                deadline = time.monotonic() + PATIENCE_SECONDS
                while not (address := re.search(r"ws://127\.0\.0\.1:\d+", log.read_text())):
                    assert time.monotonic() < deadline, log.read_text()
                    time.sleep(0.05)
                with connect(f"{address[0]}/session", max_size=None, proxy=None) as socket:
                    yield Firefox(socket)
            finally:
                process.terminate()
