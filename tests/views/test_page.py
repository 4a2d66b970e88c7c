"""The page of `turnrec show --html`, in Chromium."""

from itertools import count

import pytest
from playwright.sync_api import expect

from support import view_samples as samples
from support.records import HEADER, MODEL, chat, jsonl, summary, text, turn

NUMBERS = count()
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


@pytest.fixture
def visit(run, tab, tmp_path):
    def visit(entries, fragment=""):
        out = tmp_path / f"{next(NUMBERS)}.html"
        assert run("show", "-", "--html", out, input=jsonl(entries)).exit_code == 0
        tab.goto(out.as_uri() + fragment)
        return tab

    return visit


def row(tab, id):
    return tab.locator(f"section:not([hidden]) .row[data-id='{id}']")


def listed(tab):
    return tab.locator(".row:visible").evaluate_all("all => all.map((row) => row.dataset.id)")


def test_hostile_markup_stays_text_and_causes_no_request(visit, server):
    words = samples.markup(server.url)
    tab = visit(samples.hostile(words, server.url))
    tab.get_by_role("button", name="Unfold all").click()
    tab.get_by_text("Made from 1 source").click()
    tab.get_by_role("slider").focus()
    expect(row(tab, "toString").locator(".text")).to_have_text(words)
    expect(row(tab, "constructor").locator(".author")).to_have_text(f"{words}/{words}")
    expect(row(tab, "__proto__")).to_contain_text("javascript:alert(1)")
    expect(row(tab, "__proto__")).to_contain_text("image/svg+xml")
    assert tab.title().startswith("</script></title>")
    tab.keyboard.press("v")
    expect(row(tab, "c1").locator(".text")).to_have_text(words)
    assert tab.locator("script").count() == 2
    assert tab.locator("img, image, body style, [onload], [onfocus]").count() == 0
    assert tab.locator("a:not([href^='#'])").count() == 0
    assert (tab.requests_made, server.asked) == ([tab.url.partition("#")[0]], [])


def test_the_policy_stops_what_a_fault_in_the_script_would_let_through(visit, server):
    tab = visit(chat())
    outcomes = tab.evaluate(
        """async (url) => {
          const tried = (act) => Promise.resolve().then(act).then(() => "done", () => "stopped");
          const script = document.createElement("script");
          return [
            await tried(() => { document.body.innerHTML = "<b>markup</b>"; }),
            await tried(() => { script.textContent = "alert(1)"; }),
            await tried(() => fetch(url, { mode: "no-cors" })),
            await tried(() => Object.assign(new Image(), { src: url }).decode()),
          ];
        }""",
        server.url,
    )
    assert (outcomes, server.asked) == (["stopped"] * 4, [])
    tab.goto("about:blank")
    tab.faults.clear()


def test_controls_are_spelt_out_and_a_held_picture_is_shown(visit):
    file = {"type": "file", "media_type": "image/png", "data": samples.PNG}
    tab = visit([HEADER, turn("t1", None, parts=[text(samples.ESCAPES), file])])
    expect(tab.locator(".text")).to_contain_text(r"\x1b[2J\x1b]0;title\x07\x9b31m\u202egnp.exe")
    tab.locator("img").scroll_into_view_if_needed()
    expect(tab.locator("img")).to_have_js_property("naturalWidth", 1)


def test_the_overview_says_what_the_successor_knows(visit, key):
    record = samples.story(key)
    tab = visit(record)
    expect(tab.locator("h2")).to_have_text("acme/m2 reads 3 of 9 turns word for word")
    figures = ["3 verbatim", "1 edited", "1 redacted", "3 in a summary", "1 dropped"]
    expect(tab.locator("#fates li > * > span")).to_have_text(figures)
    labels = set(tab.locator("svg text").all_text_contents())
    assert {"human", "acme/m1", "acme/m2", "Summary c1", "Summary c2", "Window at h1"} <= labels
    assert {"500 used (50%)", "300 reserved (30%)", "200 free (20%)"} <= labels
    # Turns 2 to 4 of 9 went into summaries, and the fifth was dropped.
    strip = tab.get_by_role("slider").bounding_box()
    for fate, start, size in (("distant", 1, 1), ("summary", 2, 2), ("dropped", 4, 1)):
        drawn = tab.locator(f"g > path.fate.{fate}").evaluate("(e) => e.getBoundingClientRect()")
        assert drawn["x"] == pytest.approx(strip["x"] + strip["width"] * start / 9, abs=3)
        assert drawn["width"] == pytest.approx(strip["width"] * size / 9, abs=4)
    expect(row(tab, record[-1]["id"])).to_contain_text(f"key {record[-1]['key']}")
    expect(row(tab, "t8").locator(".piece.redacted")).to_have_text("redacted text")
    assert "4111 1111" not in tab.content()


def test_the_switch_shows_the_context_in_order_and_back_undoes_it(visit):
    tab = visit(samples.story())
    history = listed(tab)
    assert history[:5] == ["t1", "t2", "c1", "t3", "t4"]
    tab.get_by_role("link", name="What the next model reads").click()
    expect(tab.locator("#to-context")).to_have_attribute("aria-current", "true")
    assert listed(tab) == ["t1", "c2", "t6", "e7", "t8", "t9"]
    standings = ["given", "testimony", "inherited", "given", "given", "own"]
    expect(tab.locator(".row:visible .standing")).to_have_text(standings)
    tab.go_back()
    expect(row(tab, "t2")).to_be_visible()
    assert listed(tab) == history


def test_links_lead_from_a_summary_to_its_sources_and_back(visit):
    tab = visit(samples.story(), "#context")
    row(tab, "c2").get_by_text("Made from 3 sources").click()
    row(tab, "c2").get_by_role("link", name="t4").click()
    expect(row(tab, "t4")).to_be_focused()
    expect(row(tab, "t4")).to_be_in_viewport()
    row(tab, "t4").get_by_role("link", name="c2").click()
    expect(row(tab, "c2")).to_be_focused()
    tab.locator("svg a", has=tab.locator(".node")).first.click()
    expect(row(tab, "c1")).to_be_focused()


def test_calls_branches_and_threads_are_folded_until_asked_for(visit):
    tab = visit(samples.story(), "#history/s2")
    expect(row(tab, "s2")).to_be_focused()
    arguments, output = row(tab, "t6").locator("pre"), row(tab, "t7").locator("pre")
    for folded in (arguments, output, row(tab, "b1")):
        expect(folded).to_be_hidden()
    row(tab, "t6").get_by_text("call search").click()
    expect(arguments).to_be_visible()
    expect(arguments).to_have_text('{"for":"trains","n":2}')
    tab.get_by_role("button", name="Unfold all").click()
    expect(output).to_be_visible()
    expect(row(tab, "b1")).to_be_visible()
    tab.get_by_role("button", name="Unfold all").click()
    expect(arguments).to_be_hidden()


def test_long_text_opens_to_its_full_length(visit):
    tab = visit([HEADER, turn("t1", None, parts=[text("line\n" * 99 + "end")])])
    hidden = "(e) => e.scrollHeight - e.clientHeight"
    assert tab.locator(".text").evaluate(hidden) > 1000
    tab.get_by_text("All 498 characters").click()
    assert tab.locator(".text").evaluate(hidden) == 0


def test_the_keyboard_alone_is_enough(visit):
    tab = visit(samples.story())

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    press(*["Tab"] * 6)
    expect(tab.get_by_role("slider")).to_be_focused()
    press("End", "Home", "ArrowRight")
    expect(tab.locator("#readout")).to_contain_text("t2 · acme/m1 · in summary c1 through 2")
    press(*["ArrowRight"] * 3, "Enter")
    expect(row(tab, "t5")).to_be_focused()
    press("j", "j")  # The folded thread between them is passed over.
    expect(row(tab, "t7")).to_be_focused()
    press("k", "v")
    expect(tab.locator("#context-view [data-id=t6]")).to_be_focused()
    press("Tab", "Tab", "Enter")
    expect(row(tab, "t6").locator("pre")).to_be_visible()


def test_text_is_legible_in_light_and_dark(visit):
    tab = visit(samples.story())
    tab.get_by_role("button", name="Unfold all").click()
    expect(row(tab, "b1")).to_be_visible()
    light = tab.evaluate(CONTRAST)
    tab.emulate_media(color_scheme="dark")
    dark = tab.evaluate(CONTRAST)
    assert light["page"] > 0.8 > 0.1 > dark["page"]
    assert min(light["least"], dark["least"]) >= 4.5


def test_no_fate_is_told_by_colour_alone(visit):
    tab = visit(samples.story())
    words = {
        "t1": "verbatim",
        "t3": "in summary",
        "t5": "dropped",
        "e7": "edited",
        "t8": "redacted",
    }
    for id, fate in words.items():
        expect(row(tab, id).locator(".fate")).to_contain_text(fate)
    shapes = tab.locator("g > path.fate").evaluate_all(
        """all => all.map((path) => {
          const { fill, strokeDasharray } = getComputedStyle(path);
          const pattern = document.getElementById(fill.match(/#([\\w-]+)/)?.[1]);
          return pattern ? pattern.querySelector(".ink").getAttribute("d") : strokeDasharray;
        })"""
    )
    assert len(shapes) == len(set(shapes)) == 6


@pytest.mark.parametrize("font", ["system-ui", "monospace"])  # The second is wider than most.
@pytest.mark.parametrize("width", [320, 360])
def test_a_narrow_page_does_not_scroll_sideways(visit, width, font):
    tab = visit(samples.hostile("x" * 300, "https://example.invalid"))
    tab.evaluate("(font) => { document.body.style.fontFamily = font; }", font)
    tab.set_viewport_size({"width": width, "height": 700})
    tab.get_by_role("button", name="Unfold all").click()
    tab.wait_for_function("() => document.querySelector('svg').width.baseVal.value < 360")
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    # What leaves the picture is cut off by the page's edge, and does not make it scroll.
    ends = "(all) => all.map((each) => each.getBoundingClientRect().right)"
    assert max(tab.locator("svg text").evaluate_all(ends)) <= width


def test_a_long_record_keeps_its_one_pin_in_sight_and_every_row_in_reach(visit):
    entries = chat(1000)
    sources = [entry["id"] for entry in entries[1:]]
    tab = visit([*entries, summary("c1", "t1000", ["t700", "c1"], sources)], "#history/t900")
    expect(row(tab, "t900")).to_be_in_viewport()
    pin = tab.locator("g > path.fate.verbatim").bounding_box()
    assert min(pin["width"], pin["height"]) >= 4
    assert tab.locator("svg *").count() < 100
    expect(tab.locator("#history-view")).to_have_attribute("aria-busy", "false")
    assert tab.locator(".row").count() == 1001
    expect(row(tab, "t900")).to_be_in_viewport()


def test_records_with_little_to_draw_are_drawn(visit):
    expect(visit([HEADER]).locator("h2")).to_have_text("The next model reads no turn")
    # No turn has a lineage, and the context is an edited summary of a summary.
    edited = turn("e1", "c2", replaces="c2", author=MODEL)
    summaries = [summary("c1", None, ["c1"], []), summary("c2", "c1", ["c2"], ["c1"])]
    tab = visit([HEADER, *summaries, edited])
    expect(tab.locator("svg text", has_text="Edited summary c2")).to_be_visible()
    assert "NaN" not in tab.locator("#picture").inner_html()
