"""Headless Chromium, as installed on the machine."""

import shutil
from contextlib import contextmanager


def program():
    return next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program(), args=["--disable-background-networking"])
        yield browser
        browser.close()
