import json
import re

import pytest

import turnrec
from support.handoffs import (
    GPT,
    RECIPIENTS,
    briefing,
    call,
    continued,
    fates,
    hand_off,
    ids,
    linked,
    result,
    rounds,
    said,
    sent,
    session,
    stored,
    words,
)
from support.records import summary, text, turn

TOOLS = {"type": "tools", "tools": [{"name": "run", "schema": '{"type":"object"}'}]}
CIPHER = {
    "type": "other",
    "vendor": {"format": "openai-responses", "data": '{"type":"compaction"}'},
    "opaque": {"issuer": "openai", "data": "gAAAAsecret"},
}


def used(record):
    return record[-2]["budget"]["used"]


def test_what_fits_its_own_author_is_not_changed_at_all():
    record = session(3)
    handed = hand_off(record, "acme/m1", window=8000)
    assert ids(handed) == ids(record)
    assert [entry["type"] for entry in handed[len(record) :]] == ["handoff", "seal"]


def test_what_fits_another_model_only_gains_a_briefing():
    record = session(3)
    handed = hand_off(record, window=8000)
    assert [id for id in ids(handed) if not id.startswith("briefing")] == ids(record)
    assert "written by the model acme/m1, not by you" in briefing(handed)
    assert handed[-2]["budget"]["reserve"] == 2000


def test_nothing_is_cut_for_the_sake_of_a_briefing():
    record = session(3)
    exact = used(hand_off(record, "acme/m1", window=8000))
    assert ids(hand_off(record, "acme/m2", window=exact, reserve=0)) == ids(record)


def test_old_output_is_cut_first_and_no_more_than_needed():
    handed = hand_off(session(20), window=8000)
    fate = fates(handed)
    edited = [n for n in range(20) if fate[f"r{n}"] == "edited"]
    assert edited == list(range(len(edited)))
    assert 0 < len(edited) < 15
    assert "dropped" not in fate.values()
    assert used(handed) > 5700
    cut = next(entry for entry in handed if entry.get("replaces") == "r0")
    assert cut["author"] == {"kind": "tool"}
    assert cut["parts"][0]["author"] == {"kind": "harness"}


def test_the_history_still_shows_the_output_as_it_was():
    handed = hand_off(session(20), window=8000)
    assert words("output0", 300) not in sent(handed)
    assert words("output0", 300) in json.dumps(turnrec.to_format(handed, "anthropic", history=True))


def test_an_oversized_result_keeps_its_head_and_tail():
    handed = hand_off(session(1, output=50_000), window=8000)
    pattern = r"output0 begins.*\n.*[\d,]+ characters of r0 left out.*\n.*output0 ends"
    assert re.search(pattern, sent(handed))
    assert used(handed) > 5700


def test_a_second_cut_is_made_from_the_original_and_says_how_much_it_took():
    once = hand_off(session(1, output=50_000), window=8000)
    twice = hand_off(once, window=4000)
    (output,) = (p["content"][0]["text"] for p in twice[ids(twice)[-2]]["parts"])
    head, number, tail = re.fullmatch(
        r"(.*)\n\D*([\d,]+) characters of r0 .*\n(.*)", output
    ).groups()
    assert len(head) + int(number.replace(",", "")) + len(tail) == len(words("output0", 50_000))


def test_the_same_handoff_again_writes_no_cut_twice():
    once = hand_off(session(20), window=8000)
    twice = hand_off(once, window=8000)
    assert not [entry for entry in twice[len(once) :] if "replaces" in entry]


@pytest.mark.parametrize("to", RECIPIENTS.values())
def test_the_oldest_turns_go_last_and_the_requests_stay(to):
    handed = hand_off(session(200), to, window=8000)
    fate = fates(handed)
    assert [fate[id] for id in ("system", "first", "newest", "r199")] == ["verbatim"] * 4
    gone = [n for n in range(200) if fate[f"a{n}"] == "dropped"]
    assert gone == list(range(len(gone))) == [n for n in range(200) if fate[f"r{n}"] == "dropped"]
    assert 100 < len(gone) < 195
    assert used(handed) > 5700
    assert [entry["method"] for entry in handed if entry["type"] == "compaction"] == ["trim"]
    assert "summary" not in sent(handed)


def test_harness_text_in_the_user_seat_is_not_a_request():
    harness = {"author": {"kind": "harness"}}
    record = linked(
        said("hook", "user", "Started.", **harness),
        said("first", "user", "Go."),
        *rounds(1),
        said("newest", "user", "Go on."),
        said("reminder", "user", "Remember.", **harness),
        *list(rounds(200))[2:],
    )
    assert {"hook", "first", "newest", "reminder"} & set(ids(hand_off(record, window=8000))) == {
        "first",
        "newest",
    }


def test_a_huge_turn_is_cut_to_fill_the_window():
    record = linked(
        said("ask", "user", "Write."), said("long", "assistant", words("essay", 50_000))
    )
    handed = hand_off(record, window=8000)
    assert used(handed) > 5700
    head, mark, tail = handed[ids(handed)[-1]]["parts"]
    assert ("author" in head, mark["author"], "author" in tail) == (
        False,
        {"kind": "harness"},
        False,
    )


def test_huge_arguments_stay_an_object_with_the_same_keys():
    made = call("k", path="a.txt", content=words("file", 50_000))
    record = linked(
        said("ask", "user", "Write."),
        turn("a", None, "assistant", [made]),
        turn("done", None, "tool", [result("k", "Done.")]),
    )
    request = turnrec.to_format(hand_off(record, window=8000), "openai-responses")
    arguments = json.loads(request["input"][-2]["arguments"])
    assert arguments["path"] == "a.txt"
    assert arguments["content"].endswith("file ends")


def test_a_request_larger_than_the_window_is_cut_with_a_warning():
    record = linked(said("system", "system", "Be brief."), said("ask", "user", words("x", 50_000)))
    with pytest.warns(UserWarning, match=r"the newest request whole \(ask\)"):
        handed = hand_off(record, window=8000)
    assert fates(handed)["system"] == "verbatim"
    assert "x ends" in sent(handed)


def test_the_room_of_a_file_that_cannot_fit_goes_to_other_turns():
    image = {"type": "file", "media_type": "image/png", "data": "AAAA"}
    record = linked(turn("ask", None, "user", [text("See."), image]), *rounds(100))
    with pytest.warns(UserWarning, match="the newest request"):
        handed = hand_off(record, window=4000)
    assert "output99 ends" in sent(handed)
    assert used(handed) > 2500
    assert "a file of ask left out (image/png, 3 bytes)" in sent(handed)


def test_tools_are_counted_and_given_up_last():
    tools = [{"name": f"tool{n}", "description": words("it", 100)} for n in range(40)]
    system = turn("system", None, "system", [{"type": "tools", "tools": tools}])
    record = linked(system, said("ask", "user", "Go."), *rounds(50))
    handed = hand_off(record, window=8000)
    assert len(turnrec.to_format(handed, "openai-responses")["tools"]) == 40
    assert turnrec.count(sent(handed), to=GPT) > 4000
    with pytest.warns(UserWarning, match="system prompt or tools"):
        small = hand_off(record, window=4000)
    assert 10 < len(turnrec.to_format(small, "openai-responses")["tools"]) < 40


def test_an_earlier_summary_outlasts_newer_turns():
    record = linked(
        said("first", "user", "Go."),
        summary("s", None, ["s"], ["first"], words("gist", 500)),
        *rounds(200),
    )
    handed = hand_off(record, window=8000)
    assert "s" in ids(handed)


@pytest.mark.parametrize("agent", ["codex", "pi", "claude-code"])
@pytest.mark.filterwarnings("ignore:claude-code does not run")
def test_an_agent_brings_its_own_prompt_and_tools(agent):
    record = linked(
        turn("prompt", None, "system", [text("You are Old."), TOOLS]),
        turn("mine", None, "system", [text("I am vegan."), TOOLS], author={"kind": "human"}),
        said("ask", "user", "Go."),
    )
    handed = hand_off(record, window=8000, format=agent)
    assert handed[-2]["budget"]["format"] == agent
    assert (fates(handed)["prompt"], fates(handed)["mine"]) == ("dropped", "edited")
    assert [part["type"] for part in handed[ids(handed)[0]]["parts"]] == ["text"]


@pytest.mark.parametrize(("format", "to"), RECIPIENTS.items())
def test_the_format_follows_the_provider(format, to):
    assert hand_off(session(1), to, window=8000)[-2]["budget"]["format"] == format


def encrypted(sources):
    sealed = {**summary("s", None, ["first", "s"], sources), "parts": [CIPHER]}
    return linked(said("first", "user", "Go."), *rounds(2), sealed, said("newest", "user", "On."))


def test_an_encrypted_summary_goes_only_to_its_issuer():
    record = encrypted(["first", "a0", "r0", "a1", "r1"])
    assert "gAAAAsecret" in sent(hand_off(record, window=8000))
    for options in ({"to": RECIPIENTS["gemini"]}, {"format": "openai-chat"}, {"quote": True}):
        handed = hand_off(record, window=8000, **options)
        assert ids(handed)[1:] == ["first", "a0", "r0", "a1", "r1", "newest"]


def test_an_encrypted_summary_without_its_originals_leaves_a_gap():
    with pytest.warns(UserWarning, match="may still tell"):
        lost = turnrec.redact(encrypted(["a0", "r0"]), entries=["a0", "r0"])
    for record in (encrypted([]), lost):
        items = hand_off(record, RECIPIENTS["gemini"], window=8000).context().items
        assert [item.fidelity for item in items[1:]] == ["verbatim", "gap", "verbatim"]


def test_a_pin_comes_back_before_a_new_gap():
    items = hand_off(encrypted([]), RECIPIENTS["gemini"], window=8000, pins="r0").context().items
    assert [item.id for item in items[1:4]] == ["first", "a0", "r0"]
    assert items[4].fidelity == "gap"


def test_quoting_spares_the_system_prompt_and_the_open_request():
    handed = hand_off(session(1), window=8000, quote=True)
    assert handed[-2]["quoted"] == ["first", "a0", "r0"]
    roles = {message["role"] for message in turnrec.to_format(handed, "openai-chat")["messages"]}
    assert roles == {"system", "user"}


def test_what_was_quoted_stays_quoted_even_when_it_is_cut():
    once = hand_off(session(10), window=8000, quote=True)
    twice = hand_off(continued(once, said("reply", "assistant", "Booked.")), window=4000)
    standing = {item.id: item.standing for item in twice.context().items}
    cuts = [id for id in standing if id.startswith("cut-")]
    assert cuts
    assert {standing[id] for id in (*cuts, "first", "a9")} == {"testimony"}
    assert standing["reply"] == "inherited"


def test_redacting_the_history_leaves_only_the_context():
    entries = [{**entry, "meta": {"folder": "/private"}} for entry in session(200)]
    note = {"type": "note", "id": "n", "kind": "import", "meta": {"file": "private.log"}}
    record = turnrec.seal(turnrec.Record([*entries, note]))
    handed = hand_off(record, window=8000, redact_history=True)
    for entry in handed:
        parts = entry.get("parts", ())
        assert all(("redacted" in part) != (entry["id"] in ids(handed)) for part in parts)
        assert "redacted" in entry.get("meta", ["redacted"])
    assert "step0" not in stored(handed).decode()
    assert "<quoted" not in briefing(handed)
    assert "redactions" not in handed[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": ""}, "PROVIDER/MODEL"),
        ({"to": "openai/"}, "PROVIDER/MODEL"),
        ({"window": 0}, "above 0"),
        ({"window": "8.000"}, "above 0"),
        ({"reserve": 8000}, "below the window"),
        ({"format": "markdown"}, "choose from"),
        ({"pins": ["nowhere"]}, 'no entry "nowhere"'),
        ({"pins": ["r"]}, "is a header"),
        ({"summarized_by": "a/b"}, "no summariser"),
        ({"summary_window": 9000}, "no summariser"),
        ({"window": 10}, "not even one turn fits"),
    ],
)
def test_a_bad_call_is_explained(options, message):
    with pytest.raises(turnrec.Error, match=message):
        turnrec.hand_off(session(1), **{"to": GPT, "window": 8000, **options})


@pytest.mark.parametrize("turns", [[], [said("blank", "user", " ")]])
def test_an_empty_conversation_is_refused(turns):
    with pytest.raises(turnrec.Error, match="nothing to hand over"):
        turnrec.hand_off(linked(*turns), to=GPT, window=8000)
