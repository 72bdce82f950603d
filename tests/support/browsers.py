"""Chromium and Firefox behind one small interface. Playwright cannot drive Debian's Firefox, so BiDi does."""

import base64
import json
import shutil
import subprocess
from contextlib import contextmanager

from support.engines import require
from support.installed import installed

KEYS = {"Tab": "\ue004", "Shift": "\ue008", "ArrowRight": "\ue014"}  # as WebDriver codes them


class Chromium:
    def __init__(self, page):
        self.page, self.faults = page, []
        page.on("pageerror", self.faults.append)
        page.on("console", lambda message: self.faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or self.faults.append(request.url)
        )

    def open(self, path, width=1200):
        self.page.goto("about:blank")
        self.page.set_viewport_size({"width": width, "height": 700})
        self.page.goto(path.as_uri())

    def run(self, function, argument=None, in_frame=False):
        return self.page.frames[in_frame].evaluate(function, argument)

    def press(self, *keys):
        """Hold these keys down together."""
        self.page.keyboard.press("+".join(keys))

    def pdf(self):
        return self.page.pdf(format="A4")


class Firefox:
    def __init__(self, socket):
        self.socket, self.faults = socket, []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=120)))["type"] == "event":
            self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, path, width=1200):
        self.send("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": 700})
        self.send("browsingContext.navigate", context=self.context, url=path.as_uri(), wait="complete")

    def run(self, function, argument=None, in_frame=False):
        (page,) = self.send("browsingContext.getTree", root=self.context)["contexts"]
        target = {"context": (page["children"][0] if in_frame else page)["context"]}
        call = f"(async () => JSON.stringify((await ({function})({json.dumps(argument)})) ?? null))()"
        reply = self.send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def press(self, *keys):
        steps = [("keyDown", key) for key in keys] + [("keyUp", key) for key in keys[::-1]]
        actions = [{"type": step, "value": KEYS.get(key, key)} for step, key in steps]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self.send("input.performActions", context=self.context, actions=[keyboard])

    def pdf(self):
        printed = self.send("browsingContext.print", context=self.context, page={"width": 21, "height": 29.7})
        return base64.b64decode(printed["data"])


@contextmanager
def chromium(_):
    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    playwright = installed("playwright.sync_api")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=path) as browser:
        yield Chromium(browser.new_page(offline=True))


@contextmanager
def firefox(profile):
    path, client = require(shutil.which("firefox"), "Firefox"), installed("websockets.sync.client")
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "WebDriver BiDi listening" in line).split()[-1]
            with client.connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
