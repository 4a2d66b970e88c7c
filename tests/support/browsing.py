"""The installed Chromium, driven by Playwright.

Playwright is imported on first use, so that pytest can collect every test without it.
"""

import shutil
from contextlib import contextmanager

NAMES = ("chromium", "chromium-browser")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
# Left to itself, the browser calls its maker at every start.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # A busy machine must not fail a test.
    if not CHROMIUM:
        raise FileNotFoundError("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


def expect(actual):
    from playwright.sync_api import expect

    return expect(actual)
