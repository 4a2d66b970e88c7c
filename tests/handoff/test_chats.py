"""What a handoff keeps of a long chat, in which the replies are far longer than the messages."""

import re
from itertools import groupby

import pytest

import turnrec
from support.handoffs import RECIPIENTS, hand_off, ids, linked, said, sent, words
from support.records import text, turn


def reply(n):
    steps = (
        f"{k}. Step {k} of plan {n} is to check the list. {words('why', 60)}" for k in range(9)
    )
    return "\n\n".join([f"Great question! Here is plan {n}.", *steps, "Good luck with it all!"])


def message(n):
    return (
        f"I wonder about topic{n}, which has been on my mind for a while now. " * 2 + "Any ideas?"
    )


def exchanges(count=150, changed=None):
    for n in range(count):
        yield said(f"u{n}", "user", (changed or {}).get(n, message(n)))
        yield said(f"a{n}", "assistant", reply(n))


def chat(question="And now?", **options):
    return linked(*exchanges(**options), said("new", "user", question))


@pytest.mark.parametrize("to", RECIPIENTS.values())
def test_the_last_exchange_stays_whole(to):
    assert ids(hand_off(chat(), to, window=4000))[-3:] == ["u149", "a149", "new"]
    assert ids(hand_off(linked(*exchanges()), to, window=4000))[-2:] == ["u149", "a149"]


def test_short_exchanges_before_the_last_stay_whole_too():
    short = [said(f"s{n}", ("user", "assistant")[n % 2], words(f"s{n}", 100)) for n in range(7)]
    assert ids(hand_off(linked(*exchanges(), *short), window=4000))[-7:] == [
        f"s{n}" for n in range(7)
    ]


def test_the_pending_request_decides_which_exchanges_come_back():
    changed = {40: "My sister's ferry leaves on 3 May.", 70: "My dentist moved to Elm Street."}
    ferry = ids(hand_off(chat("When do the ferries leave?", changed=changed), window=4000))
    dentist = ids(hand_off(chat("Where is the dentist?", changed=changed), window=4000))
    assert ("u40" in ferry, "u70" in ferry) == (True, False)
    assert ("u40" in dentist, "u70" in dentist) == (False, True)
    assert reply(70) in sent(hand_off(chat("Which dentist?", changed=changed), window=16_000))


@pytest.mark.parametrize(
    "rule",
    [
        "Never book a flight.",
        "By the way, please don't mention prices.",
        "Use metric units.",
        "Ab jetzt bitte auf Deutsch antworten.",
        "今後は敬語を使わないでください。",
        "A correction: the hall has 120 chairs.",
        "Scratch that, we meet on Friday.",
    ],
)
def test_a_rule_stays_from_the_middle_of_a_message_that_is_left_out(rule):
    changed = {60: f"{words('before', 300)}. {rule} {words('after', 300)}."}
    handed = hand_off(chat(changed=changed), window=4000)
    (cut,) = (handed[id] for id in ids(handed) if handed[id].get("replaces") == "u60")
    assert [part["text"] for part in cut["parts"] if "author" not in part] == [rule]
    assert rule in sent(handed)


def test_a_rule_is_found_after_a_sentence_that_lacks_its_full_stop():
    changed = {60: "I like topic60 and think of it often Keep your answers short."}
    assert "u60" in ids(hand_off(chat(changed=changed), window=4000))


def test_a_comment_in_pasted_code_is_no_rule():
    changed = {60: f"{words('before', 300)}\n```\n# Never call this twice.\n```\n{words('x', 300)}"}
    assert "Never call" not in sent(hand_off(chat(changed=changed), window=4000))


@pytest.mark.parametrize("window", [600, 1500, 4000, 8000, 32_000])
def test_no_message_looks_open_and_no_note_is_a_reply(window):
    handed = hand_off(chat(), window=window)
    items = [handed[id] for id in ids(handed)]
    firsts = [item.get("replaces", item["id"]) for item in items]
    for position, (first, item) in enumerate(zip(firsts, items, strict=True)):
        if item["role"] == "assistant":
            assert any("author" not in part for part in item["parts"])
            assert firsts[position - 1] == f"u{first[1:]}"
        elif first.startswith("u") and firsts[position + 1] != f"a{first[1:]}":
            note = next(each for each in items[position:] if each["author"]["kind"] != "human")
            assert re.search(rf"answered in .*\ba{first[1:]}\b", note["parts"][0]["text"])
    runs = groupby(item["author"]["kind"] for item in items)
    assert max(len(list(run)) for _, run in runs) <= 8


def test_a_reply_that_is_only_a_picture_is_left_out_and_not_replaced_by_a_note():
    picture = {"type": "file", "media_type": "image/png", "data": "AAAA"}
    drawn = [said("draw", "user", "Draw it."), turn("drawn", None, "assistant", [picture])]
    handed = hand_off(linked(*exchanges(9), *drawn, said("new", "user", "Next.")), window=2000)
    assert "of drawn left out" not in sent(handed)


def test_the_notes_do_not_pile_up_and_are_not_in_the_history():
    once = hand_off(chat(), window=4000)
    assert sent(hand_off(once, window=4000)) == sent(once)
    assert "answered in" not in sent(hand_off(once, window=400_000))
    assert "answered in" not in str(turnrec.to_format(once, "openai-chat", history=True))


def test_a_shortened_reply_keeps_the_start_of_its_paragraphs():
    handed = hand_off(chat(), window=16_000)
    cuts = [handed[id] for id in ids(handed) if handed[id].get("replaces", "").startswith("a")]
    assert len(cuts) > 2
    for cut in cuts:
        *kept, note = cut["parts"]
        whole = handed[cut["replaces"]]["parts"][0]["text"]
        assert all(part["text"] in whole for part in kept)
        assert "Step 5 of plan" in "".join(part["text"] for part in kept)
        missing = len(whole) - sum(len(part["text"]) for part in kept)
        assert f"{missing:,} characters of {cut['replaces']} left out" in note["text"]


def test_a_message_that_got_no_reply_is_not_called_answered():
    empty = [said("lost", "user", "/the"), turn("none", None, "assistant", [text("")])]
    handed = hand_off(linked(*empty, *exchanges(), said("new", "user", "Now?")), window=4000)
    first = next(line for line in sent(handed).split("\n") if "answered in" in line)
    assert (ids(handed)[1], first.count(", a")) == ("lost", int(re.search(r"\d", first)[0]) - 1)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_shortened_reply_keeps_its_closing_question(line_end):
    whole = f"{reply(0)}\n\nShall I book the 9:15 train?\n".replace("\n", line_end)
    asking = turn("ask", None, "assistant", [text(whole)])
    record = linked(said("first", "user", "Go."), asking, said("new", "user", "Yes."))
    request = sent(hand_off(record, window=500))
    assert ("of ask left out" in request, "the 9:15 train?" in request) == (True, True)
