"""The page of `turnrec show --html`, in Chromium and Firefox."""

import json
import re
from itertools import count

import pytest

import turnrec
from support import view_samples as samples
from support.browsing import expect, go_back, in_both_browsers
from support.records import HEADER, MODEL, chat, jsonl, summary, text, turn
from turnrec._core.signatures import fingerprint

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
    def visit(entries, fragment="", *options):
        out = tmp_path / f"{next(NUMBERS)}.html"
        assert run("show", "-", "--html", out, *options, input=jsonl(entries)).exit_code == 0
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


@in_both_browsers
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
    expect(row(tab, record[-1]["id"])).to_contain_text(
        f"{fingerprint(record[-1]['key'])} key not checked"
    )
    expect(row(tab, "t8").locator(".part.redacted")).to_have_text("redacted text")
    assert "4111 1111" not in tab.content()


@in_both_browsers
def test_the_switch_shows_the_context_in_order_and_back_undoes_it(visit):
    tab = visit(samples.story())
    history = listed(tab)
    assert history[:5] == ["t1", "t2", "c1", "t3", "t4"]
    tab.get_by_role("link", name="What the next model reads").click()
    expect(tab.locator("#to-context")).to_have_attribute("aria-current", "true")
    assert listed(tab) == ["t1", "c2", "t6", "e7", "t8", "t9"]
    standings = ["given", "testimony", "inherited", "given", "given", "own"]
    expect(tab.locator(".row:visible .standing")).to_have_text(standings)
    go_back(tab)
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
    arguments, output = row(tab, "t6").locator(".arguments"), row(tab, "t7").locator("pre")
    for folded in (arguments, output, row(tab, "b1")):
        expect(folded).to_be_hidden()
    row(tab, "t6").get_by_text("call search").click()
    expect(arguments).to_be_visible()
    expect(arguments).to_have_text("for: trains\nn: 2", use_inner_text=True)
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


@in_both_browsers
def test_the_keyboard_alone_is_enough(visit):
    tab = visit(samples.story())

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    press(*["Tab"] * 7)
    expect(tab.get_by_role("slider")).to_be_focused()
    press("End", "Home", "ArrowRight")
    expect(tab.locator("#readout")).to_contain_text("t2 · acme/m1 · in summary c1 through 2")
    press(*["ArrowRight"] * 3, "Enter")
    expect(row(tab, "t5")).to_be_focused()
    press("j", "j")
    expect(tab.locator("summary", has_text="Thread helper")).to_be_focused()
    press("j")
    expect(row(tab, "t7")).to_be_focused()
    press("k", "Enter", "j")
    expect(row(tab, "s1")).to_be_focused()
    press("k", "k", "v")
    expect(tab.locator("#context-view [data-id=t6]")).to_be_focused()
    press("Tab", "Tab", "Enter")
    expect(row(tab, "t6").locator(".arguments")).to_be_visible()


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


def long_talk():
    """Every reply has long reasoning, and the context holds the even turns after the 100th."""
    entries = chat(300)
    for entry in entries[2::2]:
        entry["parts"].append({"type": "reasoning", "text": "a thought\n" * 30})
    entries[10]["parts"].append(text("line\n" * 50 + "The hidden\nneedle."))
    entries[250]["parts"].append({"type": "reasoning", "text": "hidden needle, hidden NEEDLE"})
    aside = turn("b1", "t20", parts=[text("A hidden needle on a branch.")])
    kept = [entry["id"] for entry in entries[100::2]]
    return [*entries, aside, samples.handoff("h1", "t300", kept)]


def top(tab, id):
    """Once the browser has laid out what has come into sight."""
    frames = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    measure = f"async (row) => {{ await {frames}; return row.getBoundingClientRect().top; }}"
    return pytest.approx(row(tab, id).evaluate(measure), abs=2)


def scroll_to(tab, id):
    """As with the wheel: the row comes to stand just under the bar, and gets no focus."""
    expect(tab.locator("#history-view")).to_have_attribute("aria-busy", "false")
    for _ in range(2):
        row(tab, id).evaluate("(row) => scrollBy(0, row.getBoundingClientRect().top - 58)")
        where = top(tab, id)
    return where


def test_the_readers_place_survives_folding_switching_back_and_reloading(visit):
    tab = visit(long_talk())
    where = scroll_to(tab, "t200")
    for key in "uuv":
        tab.keyboard.press(key)
        assert top(tab, "t200").expected == where, key
    assert tab.url.endswith("#context/t200")
    go_back(tab)
    expect(row(tab, "t199")).to_be_attached()
    assert top(tab, "t200").expected == where
    # The context lacks this turn, so the next one takes its place, and switching back undoes that.
    where = scroll_to(tab, "t151")
    tab.get_by_role("link", name="What the next model reads").click()
    assert top(tab, "t152").expected < 70
    tab.get_by_role("link", name="Whole history").click()
    assert top(tab, "t151").expected == where
    tab.reload()
    assert top(tab, "t151").expected == where


def test_back_returns_to_where_a_link_was_followed(visit):
    entries = chat(300)
    sources = [entry["id"] for entry in entries[1:]]
    tab = visit([*entries, summary("c1", "t300", ["c1"], sources)])
    where = scroll_to(tab, "t120")
    row(tab, "t122").get_by_role("link", name="c1").click()
    expect(row(tab, "c1")).to_be_in_viewport()
    go_back(tab)
    expect(row(tab, "t120")).to_be_in_viewport()
    assert top(tab, "t120").expected == where


def test_the_keys_go_on_from_what_is_in_sight_and_the_address_follows(visit):
    tab = visit(long_talk(), "#history/t3")
    scroll_to(tab, "t200")
    tab.keyboard.press("j")
    tab.keyboard.press("j")
    expect(row(tab, "t201")).to_be_focused()
    expect(tab).to_have_url(re.compile("#history/t201$"))


def test_the_search_finds_and_opens_folded_text(visit):
    tab = visit(long_talk())
    found = tab.locator("#found")
    # Whether the match is the topmost thing at its own place, so neither folded nor covered.
    seen = """() => [...CSS.highlights.get("current")].map((range) => {
      const { x, y } = range.getClientRects()[0];
      const there = document.elementFromPoint(x + 2, y + 4);
      return [there.closest(".row").dataset.id, there.contains(range.startContainer), `${range}`];
    })"""
    tab.keyboard.press("/")
    tab.keyboard.type("hidden needle")  # Its letters are no commands here.
    expect(found).to_have_text("1 of 3 entries")
    assert tab.evaluate(seen) == [["t10", True, "hidden\nneedle"]]
    for key, id, words in (
        ("Enter", "b1", "hidden needle"),
        ("Enter", "t250", "hidden needle"),
        ("Enter", "t250", "hidden NEEDLE"),
        ("Enter", "t10", "hidden\nneedle"),
        ("Shift+Enter", "t250", "hidden NEEDLE"),
    ):
        tab.keyboard.press(key)
        top(tab, id)
        assert tab.evaluate(seen) == [[id, True, words]]
    tab.keyboard.press("Escape")
    expect(row(tab, "t250")).to_be_focused()
    tab.keyboard.press("v")
    for words, said in (("on a branch", "none, 1 in the whole history"), ("(.*", "none")):
        tab.get_by_role("searchbox").fill(words)
        expect(found).to_have_text(said)


def test_edits_are_shown_as_differences_under_the_files_whole_name(visit):
    path = "/home/someone" + "/a-long-folder" * 12 + "/settings_of_the_program.py"
    old, new = "def f():\n    return 1\nend", "def f():\n    return 2\nend"
    calls = {
        "Edit": {"old_string": old, "new_string": new, "file_path": path},
        "edit": {"path": "a.py", "edits": [{"oldText": "gone\nstays", "newText": "stays"}]},
    }
    patch = "*** Begin Patch\n*** Update File: b.py\n@@\n-was\n+is\n*** End Patch"
    parts = [samples.call(name, name, json.dumps(each)) for name, each in calls.items()]
    kept = "".join(f"line {n}\n" for n in range(20))
    tab = visit(
        [
            HEADER,
            turn("t1", None, parts=[text(f"{kept}Go by train to Vienna.")]),
            turn("e1", "t1", parts=[text(f"{kept}Go by bus to Vienna.")], replaces="t1"),
            turn("t2", "e1", "assistant", [*parts, samples.call("k", "apply_patch", patch)]),
        ]
    )
    tab.set_viewport_size({"width": 360, "height": 700})
    files = row(tab, "t2").locator(".file")
    expect(files).to_have_text(
        [re.compile(r"^\.{3}/.*/settings_of_the_program.py$"), "a.py", "b.py"]
    )
    assert files.first.evaluate("(e) => e.getBoundingClientRect().right") < 360
    tab.keyboard.press("u")
    expect(row(tab, "t2").locator("del")).to_have_text(["return 1", "gone", "-was"])
    expect(row(tab, "t2").locator("ins")).to_have_text(["return 2", "+is"])
    assert "\\n" not in row(tab, "t2").inner_text()
    for id in "t1", "e1":
        row(tab, id).get_by_text("Changes from t1 to e1").click()
        expect(row(tab, id).locator("mark")).to_have_text(["train", "bus"])
        expect(row(tab, id).locator(".diff i")).to_have_text("18 unchanged lines")


def test_a_cleared_turn_is_not_drawn_as_read_nor_a_quoted_one_as_unread(visit):
    tab = visit(samples.remains())
    tiles = [
        "3 verbatim read word for word",
        "1 edited read cut or altered",
        "0 in a summary known only second-hand",
        "1 cleared only a note is read",
        "3 dropped 1 quoted in the briefing",
    ]
    expect(tab.locator("#fates li")).to_have_text(tiles, use_inner_text=True)
    expect(row(tab, "t3").locator(".status")).to_contain_text("cleared by x3")
    expect(row(tab, "t5").locator(".status")).to_contain_text("quoted in b")
    strip = tab.get_by_role("slider").bounding_box()
    drawn = tab.locator("g > path.fate.cleared").bounding_box()
    assert drawn["x"] == pytest.approx(strip["x"] + strip["width"] * 2 / 8, abs=3)


def test_a_thread_names_its_call_and_missing_ones_are_mentioned(visit):
    lost = {"losses": [{"kind": "sub-agent whose file is not beside the log", "count": 2}]}
    tab = visit(samples.story())
    expect(tab.locator(".branch > summary").last).to_contain_text("by call search in t6: trains")
    tab = visit([*chat(), {"type": "note", "id": "n", "kind": "import", "meta": lost}])
    expect(tab.locator("#caveats")).to_have_text("The work of 2 sub-agents was not imported.")


def test_a_link_looks_like_one_and_a_dead_one_says_so(visit):
    tab = visit(samples.story(), "#history/t99")
    expect(tab.get_by_role("alert")).to_have_text("This record has no entry t99.")
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    tab.goto(tab.url.replace("history/t99", "context/t5"))
    expect(tab.get_by_role("alert")).to_contain_text("does not read t5")
    expect(row(tab, "t5")).to_be_focused()
    link = row(tab, "t6").get_by_role("link", name="t6")
    expect(link).to_have_css("text-decoration-line", "underline")
    link.click()
    expect(tab.locator("#notice")).to_be_hidden()


def test_the_findings_and_trust_are_those_of_the_audit(visit, key):
    record = samples.tampered(key)
    found = turnrec.audit(record, trust=f"{key}.pub")
    tab = visit(record, "", "--trust", f"{key}.pub")
    told = [f"{each.entry}: {each.message}" for each in found.findings]
    assert [each.code for each in found.findings] == ["redacted", "unsealed", "quotation"]
    expect(tab.locator("#findings li")).to_have_text(told)
    signed = f"Seal s6 is signed by {found.seals[0].signer} trusted"
    signed += " It does not cover the last 2 entries."
    expect(tab.locator("#signers")).to_have_text(signed)
    expect(row(tab, "t3").locator(".finding")).to_have_text([found.findings[0].message])
    expect(row(tab, "c1").locator(".finding")).to_contain_text("but a model wrote it, in t2")
    # The unsigned branch stands above the seal, and is folded.
    expect(tab.locator(".branch > summary")).to_contain_text("1 added after the seal")
    tab.locator("#findings").get_by_role("link", name="late").click()
    for id in "late", "later":
        expect(row(tab, id).locator(".finding")).to_have_text("NOT SIGNED: added after seal s6")
    for scheme in "dark", "light":
        tab.emulate_media(color_scheme=scheme)
        assert tab.evaluate(CONTRAST)["least"] >= 4.5
    tab = visit(record, "", "--trust", "ab" * 32)
    expect(tab.locator("#signers .trust")).to_have_text("not trusted")
    expect(row(tab, "s6").locator(".finding")).to_contain_text("which is not trusted")


def test_each_quotation_is_listed_with_who_wrote_it(visit):
    made = summary("c", "t2", ["c"], ["t1", "t2"], 'Sie: "words of t1" und "words of t2".')
    tab = visit([*chat(2), made])
    tab.get_by_text("2 quotations, 1 not found in the user's messages").click()
    expect(tab.locator("#quotations li")).to_have_text(
        [
            'c: "words of t1" found: the user wrote it, in t1',
            'c: "words of t2" found: a model wrote it, in t2',
        ]
    )
    tab.get_by_role("link", name="a model wrote it, in t2").click()
    expect(tab).to_have_url(re.compile("#history/t2$"))


def test_a_time_has_its_zone(visit):
    entries = chat(3)
    for entry, zone in zip(entries[1:], ("Z", "-05:30", ""), strict=True):
        entry["time"] = f"2026-05-09T14:30:59{zone}"
    zones = ("UTC", "UTC-05:30", "(zone unknown)")
    expect(visit(entries).locator("time")).to_have_text([f"2026-05-09 14:30 {z}" for z in zones])
