"""The installed Chromium and Firefox, driven by Playwright.

Playwright is imported on first use, so that pytest can collect every test without it.
"""

import os
import shutil
import socket
import tempfile
from contextlib import contextmanager

import pytest

NAMES = ("chromium", "chromium-browser")
FIREFOX_NAMES = ("firefox-esr", "firefox")
# Left to themselves, the browsers call their makers at every start.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# Playwright's profile also turns off updates, Safe Browsing and the checks of connectivity.
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.unified": False,
}

# For a test under `tests/views` that uses `tab`. Without this, it runs only in Chromium.
in_both_browsers = pytest.mark.parametrize("engine", ["chromium", "firefox"])


@contextmanager
def driver():
    """Playwright. A thread can run only one at a time."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # A busy machine must not fail a test.
    with sync_playwright() as playwright:
        yield playwright


def _program(names):
    for path in filter(None, map(shutil.which, names)):
        return path
    raise FileNotFoundError(f"there is no {names[0]} on PATH")


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=_program(NAMES), args=QUIET)


@contextmanager
def launch_firefox(playwright):
    """A stock Firefox, over WebDriver BiDi, with a home and a profile that are thrown away.

    Playwright 1.65 and later send a command that Firefox 153 lacks, and so cannot open a page.
    """
    # Nothing listens on this port, so as a proxy it refuses all that is not for loopback.
    with socket.socket() as closed, tempfile.TemporaryDirectory() as home:
        closed.bind(("127.0.0.1", 0))
        preferences = {**QUIET_FIREFOX, "network.proxy.type": 1}
        for scheme in "http", "ssl":
            preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
            preferences[f"network.proxy.{scheme}_port"] = closed.getsockname()[1]
        with playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=_program(FIREFOX_NAMES),
            firefox_user_prefs=preferences,
            # Without the last, a release of Firefox ignores `services.settings.server`.
            env={"HOME": home, "PATH": os.environ["PATH"], "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
        ) as browser:
            yield browser


@contextmanager
def chromium():
    with driver() as playwright, launch_chromium(playwright) as browser:
        yield browser


def go_back(tab):
    """The browser's Back. In Firefox, `tab.go_back` waits for a load that never comes."""
    tab.evaluate("() => new Promise((done) => { onpopstate = () => done(); history.back(); })")


def expect(actual):
    from playwright.sync_api import expect

    return expect(actual)
