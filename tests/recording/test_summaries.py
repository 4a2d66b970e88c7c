"""An application's own summary is recorded as one, and nothing else is."""

import pytest

import turnrec
from support.applications import CHAT, assert_true_to, assistant, replies, text_read, user
from support.scripted import THINK

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
GIST = "They plan a week in Vienna."


def talk(api, client, history, *questions):
    for question in questions:
        history = [*history, user(question)]
        history += api.kept(api.ask(client, history, "You plan trips."))
    return history


def summarise(api, client, server, history, gist=GIST):
    server.replies.append([gist])
    api.ask(client, [user(f"Summarise: {history!r}")])


def summaries(path):
    return [entry for entry in turnrec.read(path) if entry.get("method") == "summary"]


def words(path, ids):
    return [turnrec.read(path)[id]["parts"][0]["text"] for id in ids]


@pytest.mark.parametrize("kept", [0, 2])
@pytest.mark.parametrize("wrap", [lambda gist: user(f"So far:\n\n{gist}"), user])
def test_a_reply_that_takes_the_place_of_messages_is_their_summary(
    api, client, server, path, kept, wrap
):
    history = talk(api, client, [], "Where to?", "When?", "How long?")
    summarise(api, client, server, history[: 6 - kept])
    shorter = [wrap(GIST), *history[6 - kept :]] if kept else [wrap(GIST), assistant("Noted.")]
    talk(api, client, shorter, "And back?", "Thanks.")
    (summary,) = summaries(path)
    record = turnrec.read(path)
    assert (
        words(path, summary["sources"])[::2] == ["Where to?", "When?", "How long?"][: 3 - kept // 2]
    )
    assert (summary["inferred"], summary["author"]) == (True, replies(record)[3]["author"])
    assert [part["text"] for part in summary["parts"] if "author" not in part] == [GIST]
    fates = {turn.id: turn.fate for turn in record.lineage().turns}
    assert {fates[id] for id in summary["sources"]} == {"summary"}
    assert "dropped" not in fates.values()
    assert_true_to(server.requests, api.format, record, read=text_read)


@pytest.mark.parametrize("role", ["assistant", "system"])
def test_a_summary_in_another_role_and_a_summary_of_it(clients, server, path, role):
    client = turnrec.recording(clients["openai", False], path)
    history = talk(CHAT, client, [], "Where to?", "When?", "How long?")
    for gist in GIST, "Vienna, and home by train.":
        summarise(CHAT, client, server, history[:-2], gist)
        history = talk(
            CHAT, client, [{"role": role, "content": gist}, *history[-2:]], f"{gist[:4]}?"
        )
    first, second = summaries(path)
    assert (first["id"] in second["sources"], second["meta"]["sent_as"]) == (True, role)
    assert_true_to(server.requests, CHAT.format, turnrec.read(path), read=text_read)


def test_messages_that_the_summariser_never_got_are_dropped_and_no_sources(
    client, api, server, path
):
    history = talk(api, client, [], "Where to?", "When?", "How long?")
    summarise(api, client, server, history[2:4])
    talk(api, client, [user(GIST), *history[4:]], "And back?")
    assert words(path, summaries(path)[0]["sources"]) == ["When?", "Reply 2."]


def test_nothing_else_is_called_a_summary(api, client, server, path):
    server.replies += [[f"A long enough answer, number {n}."] for n in range(3)]
    history = talk(api, client, [], "Where to?", "When?", "How long?")
    last = "A long enough answer, number 2."
    talk(api, client, history[3:], "A sliding window.")
    talk(api, client, [], f"Translate this: {last}")
    talk(api, client, [user("My own words in their place."), *history[4:]], "And back?")
    talk(api, client, history[4:], f"You said: {last}")
    talk(
        api, client, [user(f"A transcript: {history!r}"), assistant("I have read it.")], "Rate it."
    )
    assert summaries(path) == []


def test_the_steps_of_a_pipeline_are_no_summaries(api, client, server, path):
    server.replies += [["The rain falls on the town."], ["Der Regen faellt auf die Stadt."]]
    talk(api, client, [], "Write a poem.")
    talk(api, client, [], "Translate: The rain falls on the town.")
    talk(api, client, [], "Check the grammar: Der Regen faellt auf die Stadt.")
    assert summaries(path) == []


def test_a_window_that_starts_with_a_reply_without_its_reasoning_is_no_summary(
    api, client, server, path
):
    server.replies += [["The first answer."], [THINK, "The second answer."]]
    talk(api, client, [], "Where to?", "When?")
    talk(api, client, [assistant("The second answer.")], "And back?")
    assert summaries(path) == []


def test_an_unnamed_conversation_in_a_folder_gets_no_summary(clients, server, tmp_path):
    client = turnrec.recording(clients["openai", False], tmp_path)
    history = talk(CHAT, client, [], "Where to?", "When?", "How long?")
    summarise(CHAT, client, server, history[:4])
    talk(CHAT, client, [user(GIST), *history[4:]], "And back?")
    assert not any(map(summaries, tmp_path.iterdir()))
    with pytest.raises(turnrec.UsageError, match="conversation"):
        turnrec.declare_summary(client, GIST)


@pytest.mark.parametrize("kept", [0, 2])
def test_a_summary_that_was_made_elsewhere_can_be_declared(api, client, server, path, kept):
    history = talk(api, client, [], "Where to?", "When?", "How long?")
    turnrec.declare_summary(client, GIST, summarized_by="acme/small-1")
    shorter = [user(f"So far: {GIST}"), *(history[4:] if kept else [assistant("Noted.")])]
    talk(api, client, shorter, "And back?", "Thanks.")
    (summary,) = summaries(path)
    assert (summary["author"]["model"], len(summary["sources"])) == ("small-1", 6 - kept)


@pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")
def test_a_summary_does_not_bring_redacted_text_back(api, client, server, path):
    secret = "zz-live-Qm7Rt2Vx9Lp4Nc8"
    history = talk(api, client, [], f"My key is {secret}.", "When?", "How long?")
    turnrec.write(
        turnrec.redact(turnrec.read(path), match=secret, keep_rest=True), path, force=True
    )
    turnrec.declare_summary(client, gist := f"The key is {secret}.")
    talk(api, client, [user(gist), *history[4:]], "And back?")
    assert secret[8:] not in path.read_text()


def test_a_writer_appends_a_summary_in_the_place_of_its_sources(path):
    with turnrec.Writer(path) as log:
        ids = [log.system("Be brief.")["id"], *(log.user(each)["id"] for each in "abc")]
        summary = log.summary(
            GIST, ids[1:3], author={"kind": "model", "model": "small-1", "named_by": "request"}
        )
        assert [item.id for item in log.record.context().items] == [ids[0], summary["id"], ids[3]]
        assert [turn.fate for turn in log.record.lineage().turns][1:3] == ["summary"] * 2
        for wrong in [], ids[1:2]:
            with pytest.raises(turnrec.UsageError, match="from the context"):
                log.summary(GIST, wrong)
