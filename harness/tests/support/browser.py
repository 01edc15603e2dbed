"""Headless Chromium, driven over its DevTools pipe."""
import base64
import json
import os
import platform
import select
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
COMPLAINTS = ("Runtime.exceptionThrown", "Log.entryAdded")
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}


def find_browser():
    """A snap will not do, since it has a /tmp of its own."""
    for program in map(shutil.which, ("chromium", "google-chrome")):
        if program and not program.startswith("/snap/"):
            return program
    if platform.freedesktop_os_release()["ID"] == "debian":
        raise RuntimeError("chromium is not on PATH; 'make setup-test' installs it")
    raise unittest.SkipTest("the report's page is tested only if Chrome or Chromium is on PATH")


class Browser:
    def __init__(self):
        program = find_browser()
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = FLAGS + [f"--user-data-dir={self.profile.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.downloads = Path(self.profile.name) / "downloads"
        self.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads))
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 900)

    def close(self):
        self.process.stdin.close()
        self.process.wait(60)
        self.process.stdout.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], 120)[0]
            data = self.process.stdout.read(1 << 20) if ready else b""
            if not data:
                raise RuntimeError("Chromium stopped answering")
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def load(self, method, **params):
        self.events = [event for event in self.events if event["method"] in COMPLAINTS]
        self.call(method, **params)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def open(self, path):
        self.load("Page.navigate", url=Path(path).as_uri())

    def reload(self):
        self.load("Page.reload")

    def back(self):
        self.evaluate("new Promise((done) => {addEventListener('popstate', done); history.back()})")

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        if "exceptionDetails" in reply:
            raise AssertionError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((node) => node.textContent)")

    def find(self, selector, text):
        """An expression for the first match that contains the text."""
        return (f"[...document.querySelectorAll({json.dumps(selector)})]"
                f".find((node) => node.textContent.includes({json.dumps(text)}))")

    def click(self, selector, text="", times=1):
        """With the mouse, so whatever covers the element gets the click."""
        x, y = self.evaluate(f"""{{
            const node = {self.find(selector, text)};
            node.scrollIntoView({{block: "center"}});
            const box = node.getBoundingClientRect();
            if (!box.width) throw Error("it is not shown");
            [box.x + box.width / 2, box.y + box.height / 2]}}""")
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left",
                          clickCount=count)

    def press(self, key):
        code = KEY_CODES[key]
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code,
                      text="\r" if key == "Enter" else "")

    def type(self, text):
        self.call("Input.insertText", text=text)

    def enter(self, selector, value):
        self.evaluate(f"{{const field = document.querySelector({json.dumps(selector)});"
                      f"field.focus(); field.value = {json.dumps(value)};"
                      "field.dispatchEvent(new Event('input'))}")

    def values(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((node) => node.value)")

    def focused(self):
        return self.evaluate("{const node = document.activeElement;"
                             "node.id || node.ariaLabel || node.textContent}")

    def cut_off(self, selector):
        """The texts of the matches that are hidden, clipped or beyond the window's right edge."""
        return self.evaluate(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((node) => !node.offsetWidth || node.scrollWidth > node.clientWidth + 1 ||
                              node.getBoundingClientRect().right > innerWidth + 1)
            .map((node) => node.textContent)""")

    def download(self, selector, text, name):
        """The bytes of the file that the click saves."""
        self.click(selector, text)
        path, deadline = self.downloads / name, time.monotonic() + 60
        while not path.exists() or not path.stat().st_size:
            assert time.monotonic() < deadline, f"{name} was not downloaded"
            time.sleep(0.01)
        data = path.read_bytes()
        path.unlink()
        return data

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])

    def problems(self):
        """Exceptions, complaints such as a blocked resource, and requests for anything else,
        since the last call."""
        found = [each for method in COMPLAINTS for each in self.seen(method)]
        found += self.seen("Network.requestWillBeSent")[1:]
        self.events.clear()
        return found

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
