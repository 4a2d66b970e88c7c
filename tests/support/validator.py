"""The site's validator, as its tests use it."""

from support.browsing import expect

_DROP = """(target, files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files)
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def _file(name, data):
    return {"name": name, "mimeType": "text/plain", "buffer": data}


class Validator:
    def __init__(self, page):
        self.page = page
        self.text, self.keys, self.key_status, self.verdict, self.report = (
            page.locator(f"#validator-{name}")
            for name in ("text", "keys", "key-status", "verdict", "report")
        )

    def choose(self, data, name="r.turnrec.jsonl"):
        self.page.locator("#validator-file").set_input_files(_file(name, data))
        expect(self.verdict).to_contain_text(name)

    def choose_key(self, data, name="k.pub"):
        self.page.locator("#validator-key-file").set_input_files(_file(name, data))

    def drop(self, files, on="h1"):
        """`files` maps each name to its bytes."""
        self.page.locator(on).evaluate(_DROP, [[name, list(data)] for name, data in files.items()])

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def says(self, state, lead):
        """Waits for a verdict with this first line, and checks the state that colours it."""
        expect(self.verdict.locator("strong")).to_have_text(lead)
        assert self.verdict.get_attribute("data-state") == state

    def files(self):
        """The name, state and first line of each of several files."""
        return self.report.locator("summary").evaluate_all(
            """(all) => all.map((each) => [each.querySelector("bdi").textContent,
              each.dataset.state, each.querySelector("strong").textContent])"""
        )

    def table(self, title):
        rows = self.page.locator(f"section[aria-label='{title}'] tbody tr")
        return rows.evaluate_all("all => all.map((row) => [...row.cells].map((c) => c.innerText))")
