"""Headless Chromium, driven over its DevTools pipe."""
import base64
import json
import os
import platform
import select
import shutil
import subprocess
import tempfile
import unittest

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]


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

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        if "exceptionDetails" in reply:
            raise AssertionError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((node) => node.textContent)")

    def click(self, selector, text=""):
        """Clicks the first match that contains the text, and waits for the next frame."""
        self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                      f".find((node) => node.textContent.includes({json.dumps(text)})).click();"
                      "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def enter(self, selector, value):
        self.evaluate(f"{{const field = document.querySelector({json.dumps(selector)});"
                      f"field.value = {json.dumps(value)};"
                      "field.dispatchEvent(new Event('input'))}")

    def problems(self):
        """Exceptions, complaints such as a blocked resource, and requests for anything else."""
        requests = self.seen("Network.requestWillBeSent")
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded") + requests[1:]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
