"""Headless Chromium, as installed on the machine."""

import os
import shutil
from contextlib import contextmanager


def program():
    return next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    # Chromium puts a socket in the temporary folder, and a test's own has too long a path for that.
    env = {**os.environ, "TMPDIR": "/tmp"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program(), args=["--disable-background-networking"], env=env
        )
        yield browser
        browser.close()
