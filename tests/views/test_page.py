"""What the page of `turnrec show --html` shows."""

import json
import re

import pytest

import turnrec
from support import view_samples as samples
from support.browsing import expect, in_both_browsers
from support.records import HEADER, MODEL, chat, sealed, summary, text, turn
from support.viewing import CONTRAST, press, row
from turnrec._core.signatures import fingerprint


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
    assert {"user", "acme/m1", "acme/m2", "Summary c1", "Summary c2", "Window at h1"} <= labels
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


def test_a_time_has_its_zone(visit):
    entries = chat(3)
    for entry, zone in zip(entries[1:], ("Z", "-05:30", ""), strict=True):
        entry["time"] = f"2026-05-09T14:30:59{zone}"
    zones = ("UTC", "UTC-05:30", "(zone unknown)")
    expect(visit(entries).locator("time")).to_have_text([f"2026-05-09 14:30 {z}" for z in zones])


OLD, NEW = ("".join(f"{word} line {n}\n" for n in range(300)) for word in ("old", "new"))


def edit(id, old=OLD, new=NEW):
    arguments = {"file_path": "a.py", "old_string": old, "new_string": new}
    return samples.call(id, "Edit", json.dumps(arguments))


@in_both_browsers
def test_a_shortened_edit_is_no_diff_and_keeps_the_time_of_its_turn(visit):
    patch = "*** Begin Patch\n*** Update File: b.py\n" + NEW.replace("new", "+new")
    calls = [edit("k1"), samples.call("k2", "apply_patch", patch)]
    entries = [
        *chat(1),
        turn("t2", "t1", "assistant", [text("Two edits."), *calls], time="2020-05-09T14:30:00Z"),
        turn("t3", "t2", "tool", [samples.result(k, text("done")) for k in ("k1", "k2")]),
    ]
    record = turnrec.hand_off(sealed(entries), to="acme/m2", window=2000)
    (cut,) = (entry["id"] for entry in record if entry.get("replaces") == "t2")
    tab = visit(record, f"#context/{cut}")
    press(tab, "Enter")
    expect(row(tab, cut).locator(".tag")).to_have_text(["shortened"] * 2)
    expect(row(tab, cut).locator(".arguments").first).to_contain_text("characters of t2 left out")
    assert row(tab, cut).locator("ins, del").count() == 0
    expect(row(tab, cut).locator("time")).to_have_text("2020-05-09 14:30 UTC")
    row(tab, cut).get_by_text("Changes from t2").click()
    added = row(tab, cut).locator(".changes ins")
    expect(added).to_have_text([re.compile("Harness note")] * 3)
    row(tab, cut).get_by_role("link", name="t2", exact=True).click()
    expect(row(tab, "t2").locator("del")).to_have_text(OLD)


@in_both_browsers
def test_an_edit_that_is_not_known_to_be_applied_says_so(visit):
    results = [
        samples.result("k1", text("Updated.")),
        samples.result("k2", text("String not found."), error=True),
        samples.result("k3", text("Exit code: 1")),
        samples.result("k4", text("apply_patch verification failed: no such lines")),
    ]
    calls = [edit(f"k{n}", "was", "is") for n in range(1, 6)]
    tab = visit([*chat(1), turn("t2", "t1", "assistant", calls), turn("t3", "t2", "tool", results)])
    tags = "(all) => all.map((part) => part.querySelector('.tag')?.textContent ?? '')"
    parts = row(tab, "t2").locator(".part")
    assert parts.evaluate_all(tags) == ["", "failed", *["failed (inferred)"] * 2, "no result"]
    press(tab, "u")
    expect(parts.nth(0).locator("ins")).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    expect(parts.nth(1).locator("ins")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    row(tab, "t2").get_by_role("link", name="t3").first.click()
    expect(row(tab, "t3")).to_be_focused()


def blocks(tab):
    """The ids of the rows, and the text of the markers between them."""
    described = "(all) => all.map((e) => e.dataset.id ?? e.innerText.replaceAll('\\n', ', '))"
    return tab.locator(":is(.row, .omitted):visible").evaluate_all(described)


@in_both_browsers
def test_the_context_shows_where_turns_are_left_out(visit):
    tab = visit(samples.story(), "#context")
    hole = "4 turns left out, t2 to t5, 2 from the user, 3 in a summary, 1 dropped"
    assert blocks(tab) == ["t1", "c2", hole, "t6", "e7", "t8", "t9"]
    tab = visit(samples.remains(), "#context")
    hole = "3 turns left out, t5 to t7, dropped, 1 quoted in the briefing"
    assert blocks(tab) == ["b", "t1", "t2", "x3", "x4", hole]
    tab.locator(".omitted").get_by_role("link", name="t7").click()
    expect(row(tab, "t7")).to_be_focused()


@in_both_browsers
def test_one_view_has_only_the_users_messages_and_the_replies(visit):
    tab = visit(samples.agent_session(), "#history/r30")
    expect(row(tab, "h").locator(".who")).to_have_text(
        "h harness in the user role", use_inner_text=True
    )
    expect(row(tab, "u1").locator(".who b")).to_have_text("user")
    press(tab, "m")
    work, interrupted = "201 other turns, h to r99", "1 other turn, r-last"
    assert blocks(tab) == ["u1", work, "done", "u2", "a-last", interrupted, "u3"]
    expect(row(tab, "u1")).to_be_focused()
    press(tab, "j", "j", "m")
    expect(tab.locator("#history-view [data-id=u2]")).to_be_focused()


def test_a_mark_in_the_users_lane_opens_the_users_message(visit):
    tab = visit(samples.agent_session())
    tab.set_viewport_size({"width": 360, "height": 800})
    tab.wait_for_function("() => document.querySelector('svg').width.baseVal.value < 360")
    lane = tab.locator(".lane.by-human").bounding_box()
    tab.mouse.click(lane["x"] + 7, lane["y"] + 6)  # Four turns to the right of the message.
    expect(row(tab, "u1")).to_be_focused()
    tab.get_by_role("slider").focus()
    for key, id in ("ArrowDown", "u2"), ("ArrowDown", "u3"), ("ArrowDown", "u3"), ("ArrowUp", "u2"):
        press(tab, key)
        expect(tab.locator("#readout")).to_contain_text(f"{id} · human")


def test_the_ids_in_a_briefing_are_links_but_not_those_in_its_data(visit):
    entries = samples.remains()
    entries[-2]["parts"] = [
        text("[Harness note: Left out below: 3 turns (between t5 and t7). See t2, not t99.]"),
        text('\n<quoted kind="commands">\nt5 "cat t6"\n</quoted>'),
    ]
    links = row(visit(entries, "#context"), "b").locator(".text a")
    targets = links.evaluate_all("(all) => all.map((link) => link.hash)")
    assert targets == ["#history/t5", "#history/t7", "#context/t2", "#history/t5"]


def test_each_of_several_threads_and_results_names_its_call(visit):
    tasks = {"k1": "count files", "k2": "list tests " * 5 + "to the end", "k3": "find imports"}
    calls = [samples.call(k, "Agent", json.dumps({"task": task})) for k, task in tasks.items()]
    entries = [*chat(1), turn("t2", "t1", "assistant", calls)]
    entries += [turn(f"s-{k}", None, thread=k, spawned_by=k) for k in tasks]
    for k, parent in ("k3", "t2"), ("k1", "r-k3"), ("k2", "r-k1"):
        entries.append(turn(f"r-{k}", parent, "tool", [samples.result(k, text("ok"))]))
    tab = visit(entries, "#history/s-k2")
    tab.set_viewport_size({"width": 360, "height": 800})
    thread = tab.locator(".branch").nth(1)
    heading = thread.locator("summary .preview")
    expect(heading).to_have_text(f"started by call Agent (2 of 3) in t2: {tasks['k2']}")
    assert heading.evaluate("(e) => e.scrollHeight <= e.clientHeight && e.offsetWidth < 360")
    expect(row(tab, "r-k3").locator(".label")).to_have_text("result of Agent (3 of 3)")
    end = thread.locator("> div > .facts")
    expect(end.locator("span")).to_have_text(["back to the call in t2", "on to its result in r-k2"])
    end.get_by_role("link", name="r-k2").click()
    expect(row(tab, "r-k2")).to_be_focused()
    row(tab, "r-k2").get_by_role("link", name="s-k2").click()
    expect(row(tab, "s-k2")).to_be_focused()


def test_colour_codes_and_a_models_asterisks_do_not_show_but_code_is_exact(visit):
    code = "`**a**` f(**b, **c) 2**3**4 src/**/x/**\n```\n **d** \n```"
    tab = visit(
        [
            HEADER,
            turn("t1", None, parts=[text("\x1b[2mDim\x1b[22m and **typed**")]),
            turn("t2", "t1", "assistant", [text(f"**Note:** see {code}")]),
        ]
    )
    expect(row(tab, "t1").locator(".text")).to_have_text("Dim and **typed**")
    expect(tab.locator("strong")).to_have_text(["Note:"])
    hidden = tab.locator(".asterisks")
    assert hidden.evaluate_all("(all) => all.map((each) => each.offsetWidth)") == [0, 0]
    assert row(tab, "t2").locator(".text").text_content() == f"**Note:** see {code}"
    tab.get_by_role("searchbox").fill("note: see")
    expect(tab.locator("#found")).to_have_text("1 of 1")
    tab.get_by_role("searchbox").fill("**Note")
    expect(hidden.first).to_be_visible()


def test_controls_on_a_phone_are_large_enough_for_a_finger(visit):
    tab = visit(samples.story())
    tab.set_viewport_size({"width": 320, "height": 700})
    press(tab, "u")
    least = "(all) => Math.min(...all.map((each) => each.getBoundingClientRect().height))"
    assert tab.locator(":is(nav a, button, input, summary):visible").evaluate_all(least) >= 44
    assert tab.locator(".row .id:visible").evaluate_all(least) >= 32


def test_pictures_show_in_messages_and_results_and_fit_a_phone(visit):
    picture = {"type": "file", "media_type": "image/png", "data": samples.wide_png()}
    absent = {"type": "file", "media_type": "image/png", "name": "gone.png", "uri": "gone.png"}
    entries = [
        HEADER,
        turn("t1", None, parts=[picture, absent]),
        turn("t2", "t1", "assistant", [samples.call("k", "look", "{}")]),
        turn("t3", "t2", "tool", [samples.result("k", picture)]),
    ]
    tab = visit(entries, "#history/t3")
    tab.set_viewport_size({"width": 360, "height": 700})
    expect(row(tab, "t1")).to_contain_text("gone.png, image/png, gone.png, not in the record")
    expect(row(tab, "t3").locator("img")).to_be_hidden()
    press(tab, "Enter")
    for id in "t1", "t3":
        (image,) = row(tab, id).locator("img").all()
        image.scroll_into_view_if_needed()
        expect(image).to_have_js_property("naturalWidth", 900)
        assert 200 < image.bounding_box()["width"] < 360


def test_the_page_of_a_real_handoff_marks_failures_cuts_and_holes(visit, corpus):
    record = turnrec.from_format(corpus / "claude-code/long-manual-compact.jsonl")
    tab = visit(turnrec.hand_off(record, to="acme/m2", window=32_000), "#history/t247")
    for id in "t56", "t247":
        expect(row(tab, id).locator(".tag")).to_have_text("failed")
    press(tab, "m")
    assert tab.locator(".from-user:visible").count() == 3
    press(tab, "v")
    after_request = tab.locator("#context-view [data-id=t294] ~ .omitted").first
    expect(after_request).to_contain_text("turns left out")
    assert tab.locator("#context-view .tag", has_text="shortened").count() > 0
    assert tab.locator("#context-view .diff", has_text="Harness note").count() == 0
