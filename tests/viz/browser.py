"""The real `roadcast view` command, and its page in headless Chromium."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
VIEW = "document.querySelector('.rc-view')?.page"
PATIENCE_MS = 240_000  # the first start compiles


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser


class Server:
    def __init__(self, *arguments):
        # Solara leaves out its calls home when it sees pytest's variable, and users do not have that.
        environment = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
        command = [sys.executable, "-m", "roadcast", "view", *map(str, arguments), "--port", "0", "--no-browser"]
        self.process = psutil.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)
        self.url = re.search(r"http\S+", self.process.stdout.readline()).group()

    def children(self):
        return self.process.children(recursive=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=60)


class Tab:
    def __init__(self, browser, url, size=(1366, 768)):
        self.page = page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        self.errors, self.requests = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", lambda socket: self.requests.append(socket.url.replace("ws:", "http:")))
        page.goto(url)
        self.until("view.map.draws && view.map.scene")

    def read(self, expression):
        return self.page.evaluate(f"() => {{ const view = {VIEW}; return {expression}; }}")

    def until(self, condition):
        self.page.wait_for_function(f"() => {{ const view = {VIEW}; return view && ({condition}); }}", polling=100)

    def shows(self, text):
        self.page.get_by_text(text).first.wait_for()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def click_map(self, x, y):
        left, top = self.read(
            f"[view.map.camera.screenX({x}), view.map.camera.screenY({y})].map(p => p * view.map.ratio)"
        )
        self.page.locator(".rc-stage canvas").click(position={"x": left, "y": top})

    def pause(self):
        """Returns once the last frame has come to rest."""
        self.press("❚❚")
        self.page.get_by_role("button", name="▶").wait_for()
        seen = None
        while seen != (seen := self.read("[view.map.time_s, view.map.draws]")):
            self.page.wait_for_timeout(500)
