import threading
from contextlib import ExitStack
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from support.browsing import FIREFOX_NAMES, NAMES, driver, expect, launch_chromium, launch_firefox
from support.programs import need
from support.records import jsonl
from support.validator import Validator

_NUMBERS = count()
_ENGINES = {"chromium": (NAMES, launch_chromium), "firefox": (FIREFOX_NAMES, launch_firefox)}


@pytest.fixture
def engine():
    """The browser of a test that is not marked `in_both_browsers`."""
    return "chromium"


# Not for the session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    """Gives the one open page of an engine, which is started on first use."""
    with ExitStack() as stack:
        playwright = cache(lambda: stack.enter_context(driver()))

        @cache
        def page_of(engine):
            names, launch = _ENGINES[engine]
            need(*names)
            return _watched(stack.enter_context(launch(playwright())).new_context().new_page())

        yield page_of


def _watched(page):
    page.faults, page.requests_made = [], []
    page.on("pageerror", lambda error: page.faults.append(error.message))
    page.on("console", lambda said: said.type == "error" and page.faults.append(said.text))
    page.on("dialog", lambda dialog: (page.faults.append("a dialog"), dialog.dismiss()))
    page.on("request", lambda request: page.requests_made.append(request.url))
    return page


@pytest.fixture
def tab(browser, engine):
    """A page that notes its `requests_made`. An error in it fails the test."""
    page = browser(engine)
    page.set_viewport_size({"width": 1200, "height": 800})
    if engine == "chromium":  # Playwright cannot change the scheme of a stock Firefox.
        page.emulate_media(color_scheme="light")
    page.faults.clear()
    page.requests_made.clear()
    yield page
    assert page.faults == []


@pytest.fixture
def visit(run, tab, tmp_path):
    def visit(entries, fragment="", *options):
        out = tmp_path / f"{next(_NUMBERS)}.html"
        assert run("show", "-", "--html", out, *options, input=jsonl(entries)).exit_code == 0
        tab.goto(out.as_uri() + fragment)
        return tab

    return visit


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Serves its `folder` at its `url` on loopback, and notes the paths `asked` for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            served.asked.append(self.path)

        def log_error(self, *_):
            pass

    folder = tmp_path_factory.mktemp("served")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as served:
        served.folder, served.asked = folder, []
        served.url = f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=(0.05,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture(scope="module")
def site_url(site, server):
    """The address of the built site, under a base path."""
    (server.folder / "some").mkdir()
    (server.folder / "some" / "base").symlink_to(site)
    return f"{server.url}/some/base/"


@pytest.fixture
def validator(site_url, server, tab):
    """The site's validator, empty. Whatever a test does in it, no further request may follow."""
    if not tab.url.endswith("/validator/"):
        tab.goto(f"{site_url}validator/", wait_until="networkidle")
        tab.wait_for_load_state()  # On a busy machine, the network idles before the scripts load.
        assert all(url.startswith((site_url, "data:")) for url in tab.requests_made)
    validator = Validator(tab)
    validator.keys.fill(" ")
    validator.text.fill(" ")
    expect(validator.verdict).to_have_attribute("data-state", "")
    tab.requests_made.clear()
    server.asked.clear()
    yield validator
    # The browser asks for the site's icon when it sees fit. Firefox counts the theme's as requests.
    icon = tab.locator("link[rel=icon]").evaluate("(link) => link.href")
    made = {url for url in tab.requests_made if not url.startswith("data:")}
    assert made | {server.url + path for path in server.asked} <= {icon}
