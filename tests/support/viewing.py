"""For tests of the page of `turnrec show --html`."""

# The least contrast of any text with what is behind it, as WCAG defines it.
CONTRAST = """() => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (...colours) => {
    for (const colour of colours) { paint.fillStyle = colour; paint.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const written = [...document.body.querySelectorAll("*")].filter((e) =>
    e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()));
  const ratios = written.map((e) => {
    const ink = getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"];
    const ratio = light(ink) / light(...behind(e));
    return Math.max(ratio, 1 / ratio);
  });
  return { least: Math.min(...ratios), page: light(...behind(document.body)) };
}"""


def row(tab, id):
    return tab.locator(f"section:not([hidden]) .row[data-id='{id}']")


def listed(tab):
    return tab.locator(".row:visible").evaluate_all("all => all.map((row) => row.dataset.id)")


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)
