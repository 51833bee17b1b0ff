"""Headless Chromium, through ChromeDriver on loopback."""

import json
import os
import re
import shutil
import subprocess
import time
import urllib.request

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
TAB, ENTER, ESCAPE, END = "\ue004", "\ue007", "\ue00c", "\ue010"
RIGHT, DOWN = "\ue014", "\ue015"
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1250,1000"
)


def find_programs():
    """The browser and its driver, or None."""
    found = [shutil.which(name) for name in ("chromium", "chromedriver")]
    return found if all(found) else None


class Browser:
    def __init__(self):
        chromium, driver = find_programs()
        self._driver = subprocess.Popen([driver, "--port=0"], stdout=subprocess.PIPE, text=True)
        started = (re.search(r"successfully on port (\d+)", line) for line in self._driver.stdout)
        self._url = f"http://127.0.0.1:{next(filter(None, started))[1]}/session"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        flags = FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else [])
        wanted = {
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        }
        self._url += "/" + self.send("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def send(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        request = urllib.request.Request(self._url + path, data, method=method)
        with self._opener.open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def close(self):
        try:
            self.send("", "DELETE")
        finally:
            self._driver.terminate()
            self._driver.communicate()

    def open(self, path, scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.devtools("Emulation.setEmulatedMedia", features=features)
        self.send("/url", url=path.as_uri())

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", cmd=command, params=parameters)

    def value(self, expression, *arguments):
        return self.send("/execute/sync", script=f"return {expression}", args=arguments)

    def text(self, selector):
        return self.value("document.querySelector(arguments[0]).innerText", selector)

    def rows(self, selector):
        cells = "row => [...row.cells].map(cell => cell.innerText)"
        query = "document.querySelectorAll(arguments[0] + ' tbody tr')"
        return self.value(f"[...{query}].map({cells})", selector)

    def click(self, selector):
        found = self.send("/element", using="css selector", value=selector)
        self.send(f"/element/{found[ELEMENT]}/click")

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def wait_for(self, selector, text):
        deadline = time.monotonic() + 60
        while text not in self.text(selector):
            assert time.monotonic() < deadline, f"{selector} shows {self.text(selector)!r}"
            time.sleep(0.02)

    def complaints(self):
        """Errors and refused requests since it was last asked."""
        return [entry["message"] for entry in self.send("/se/log", type="browser")]
