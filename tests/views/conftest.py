import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.browsing import NAMES, chromium
from support.programs import need


# Not for the session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    need(*NAMES)
    with chromium() as browser:
        yield browser.new_context()


@pytest.fixture(scope="module")
def open_tab(browser):
    page = browser.new_page()
    page.faults, page.requests_made = [], []
    page.on("pageerror", lambda error: page.faults.append(error.message))
    page.on("console", lambda said: said.type == "error" and page.faults.append(said.text))
    page.on("dialog", lambda dialog: (page.faults.append("a dialog"), dialog.dismiss()))
    page.on("request", lambda request: page.requests_made.append(request.url))
    return page


@pytest.fixture
def tab(open_tab):
    """A page that notes its `requests_made`. An error in it fails the test."""
    open_tab.set_viewport_size({"width": 1200, "height": 800})
    open_tab.emulate_media(color_scheme="light")
    open_tab.faults.clear()
    open_tab.requests_made.clear()
    yield open_tab
    assert open_tab.faults == []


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
