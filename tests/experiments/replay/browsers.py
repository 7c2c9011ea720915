"""Chromium, Firefox and WebKit behind one small interface, through the WebDriver commands that they share."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

DESKTOP, PHONE, SIDEWAYS = (1280, 720), (375, 700), (740, 350)
_WINDOW = (1400, 1000)
_KEYS = {
    "Shift": "\ue008",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Space": " ",
    "End": "\ue010",
    "Home": "\ue011",
}
_KEYS |= {"ArrowLeft": "\ue012", "ArrowRight": "\ue014"}

# Keeps in `faults` each error and each request that the page's policy blocked, and in `written` each text of
# the latest drawing: its middle, its width and its size.
_SPY = r"""<script>
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
{
    const pen = CanvasRenderingContext2D.prototype, { scale, fillText } = pen;
    pen.scale = function (...factors) { window.written = []; scale.apply(this, factors); };
    pen.fillText = function (text, x, y) {
        const size = parseFloat(this.font.match(/[\d.]+px/));
        if (text) written.push({ text, x, y: y - 0.36 * size, width: this.measureText(text).width, size });
        fillText.call(this, text, x, y);
    };
}
</script>"""
_RUN = """
const done = arguments[arguments.length - 1];
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const until = async (test) => { do await new Promise(requestAnimationFrame); while (!test()); };
(async () => (%s))().then(
    (value) => done(JSON.stringify({ value })), (error) => done(JSON.stringify({ error: String(error) }))
);
"""


def _program(*names, package):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.fail(f"the browser tests need {names[0]} on PATH; on Debian: apt-get install {package}", False)
    return path


class _Selenium:
    has_touch = True

    def __init__(self, driver):
        self._driver = driver
        driver.set_window_size(*_WINDOW)
        driver.set_script_timeout(60)
        self.go = driver.get
        self.run = driver.execute_async_script
        self.enter_frame = driver.switch_to.frame
        self.quit = driver.quit

    def act(self, source):
        self._driver.execute("actions", {"actions": [source]})


def _chromium(phone):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", package="chromium")
    for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-background-networking"):
        options.add_argument(flag)
    if phone:
        options.add_argument("--touch-events=enabled")
        options.add_argument("--blink-settings=primaryPointerType=2,preferredColorScheme=0")
    service = webdriver.ChromeService(_program("chromedriver", package="chromium-driver"))
    return _Selenium(webdriver.Chrome(options, service))


def _webkit(phone):
    """WebKitGTK's driver has neither touch nor a coarse pointer, so its phone is a small dark window."""
    from selenium import webdriver
    from selenium.webdriver.webkitgtk.service import Service

    settings = os.environ | {"GTK_THEME": "Adwaita:dark" if phone else "Adwaita"}
    service = Service(_program("WebKitWebDriver", package="webkit2gtk-driver xvfb"), env=settings)
    browser = _Selenium(webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service))
    browser.has_touch = False
    return browser


class _Firefox:
    has_touch = True

    def __init__(self, phone):
        from marionette_driver.marionette import Marionette

        settings = {
            "ui.primaryPointerCapabilities": 1,
            "ui.systemUsesDarkTheme": 1,
            "dom.w3c_touch_events.enabled": 1,
        }
        self._client = Marionette(
            bin=_program("firefox-esr", "firefox", package="firefox-esr"),
            headless=True,
            port=0,
            prefs=settings if phone else {"ui.primaryPointerCapabilities": 6},
            gecko_log=os.path.join(tempfile.mkdtemp(), "gecko.log"),
        )
        self._client.start_session()
        self._client.set_window_rect(width=_WINDOW[0], height=_WINDOW[1])
        self.go = self._client.navigate
        self.enter_frame = self._client.switch_to_frame

    def run(self, script):
        return self._client.execute_async_script(script, sandbox=None, script_timeout=60_000)

    def act(self, source):
        self._client._send_message("WebDriver:PerformActions", {"actions": [source]})

    def quit(self):
        self._client.cleanup()


# Each starts a browser. That of a phone has a touch screen, and is in dark mode.
ENGINES = {"chromium": _chromium, "firefox": _Firefox, "webkit": _webkit}


class Page:
    """A page in a frame of an exact size, since no desktop browser's window gets as small as a phone."""

    def __init__(self, browser, text, file: Path, size, *, touch=False):
        self._browser = browser
        self._file = file
        self._size = size
        self.touch = touch and browser.has_touch
        file.write_text(text.replace("<title>", f"{_SPY}<title>", 1), encoding="utf-8")
        self.open()

    def open(self, fragment=""):
        host = self._file.with_name(f"host-{os.urandom(4).hex()}.html")
        frame = f'<iframe src="{self._file.name}{fragment}" width={self._size[0]} height={self._size[1]}'
        host.write_text(f'<!doctype html><body style="margin: 0">{frame} style="border: 0"></iframe>')
        self._browser.go(host.as_uri())
        self.enter_frame(0)

    def enter_frame(self, index):
        self._browser.enter_frame(index)
        self.js("window.focus()")
        self.settle()

    def reload(self):
        self.open(self.js("location.hash"))

    def js(self, expression, *values):
        """`one`, `all` and `until` are at hand, and each %s stands for one of the values."""
        expression = expression % tuple(map(json.dumps, values)) if values else expression
        answer = json.loads(self._browser.run(_RUN % expression))
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def settle(self):
        self.js("await until(() => true), await until(() => !one('#player[aria-busy=true]'))")

    def text(self, selector):
        return self.js("one(%s).textContent", selector)

    def texts(self, selector):
        return self.js("all(%s).map((each) => each.textContent)", selector)

    def visible(self, selector):
        return self.js("all(%s).some((each) => each.getClientRects().length)", selector)

    def boxes(self, selector):
        """Left, top, width and height, of those that are displayed."""
        boxes = self.js("all(%s).map((each) => each.getBoundingClientRect())", selector)
        return [[box[side] for side in ("x", "y", "width", "height")] for box in boxes if box["width"]]

    def press(self, *chords):
        actions = []
        for chord in chords:
            keys = [_KEYS.get(key, key) for key in (chord.split("+") if len(chord) > 1 else [chord])]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._browser.act({"type": "key", "id": "keyboard", "actions": actions})
        self.settle()

    def point(self, *steps):
        """Each step is a place to move to, "down" or "up". On a phone it is a finger's."""
        actions = [
            {"type": f"pointer{step.title()}", "button": 0}
            if isinstance(step, str)
            else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1]), "duration": 0}
            for step in steps
        ]
        kind = "touch" if self.touch else "mouse"
        self._browser.act(
            {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions}
        )
        self.settle()

    def click(self, selector, index=0):
        self.js("all(%s).at(%s).scrollIntoView({block: 'nearest'})", selector, index)
        x, y, width, height = self.boxes(selector)[index]
        self.point((x + width / 2, y + height / 2), "down", "up")

    def choose(self, fieldset, name):
        self.click(f"#{fieldset} input", self.texts(f"#{fieldset} span").index(name))
