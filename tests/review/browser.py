"""`docproc review` as a process, and Chromium to use it."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright


@contextlib.contextmanager
def review_server(shell):
    """Gives the address that it prints."""
    with shell.start("review", "--port", "0") as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("Open http://127.0.0.1:"), line + server.stderr.read()
            yield line.split()[1]
        finally:
            server.kill()


@contextlib.contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser.new_context(viewport={"width": 1500, "height": 900})
