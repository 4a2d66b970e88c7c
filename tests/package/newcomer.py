"""Someone who has only the site's address, and an empty folder."""

from html.parser import HTMLParser
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

from support.outside import sh

fetch = build_opener(ProxyHandler({})).open
# These only save time: pip would compile every module, and npm would ask for advisories.
QUICK = {"PIP_COMPILE": "0", "npm_config_audit": "false"}


class Page(HTMLParser):
    """A page's `links` by their words, and its code `blocks`, as the server gives them."""

    def __init__(self, url):
        super().__init__()
        self.url, self.links, self.blocks, self.open = url, {}, [], {}
        with fetch(url) as response:
            self.feed(response.read().decode().partition("<article")[2].partition("</article")[0])

    def handle_starttag(self, tag, attributes):
        if tag in ("a", "pre"):
            self.open[tag] = [dict(attributes).get("href"), ""]

    def handle_data(self, data):
        for each in self.open.values():
            each[1] += data

    def handle_endtag(self, tag):
        if tag in self.open:
            href, words = self.open.pop(tag)
            if tag == "pre":
                self.blocks.append(words)
            else:
                self.links[words] = urljoin(self.url, href)

    def block(self, words):
        """The one block that has these words."""
        (found,) = (each for each in self.blocks if words in each)
        return found

    def save(self, folder, *labels):
        """Saves the file behind each of these links."""
        for label in labels:
            with fetch(self.links[label]) as response:
                (folder / self.links[label].rpartition("/")[2]).write_bytes(response.read())


def install(home, folder):
    """Does what the front page says, up to the first command."""
    front = Page(home)
    front.save(folder, "turnrec's Python package", "the record above")
    sh(front.block("pip install"), folder, **QUICK)
