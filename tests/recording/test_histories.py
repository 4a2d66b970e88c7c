"""Whatever an application does to its history, the record shows what the model read."""

import anthropic
import pytest

import turnrec
from support.applications import (
    CHAT,
    MESSAGES,
    RESPONSES,
    assert_true_to,
    assistant,
    read,
    replies,
    user,
)
from support.scripted import THINK, Altered

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
CALL = ("forecast", {"city": "Wien"})


def rounds(api, client, server):
    """Three rounds, by their messages. The first has a picture, and the second a tool's result."""
    server.replies += [["A map."], ["Looking.", CALL], ["It is dry."], ["Go by train."]]
    done, history = [], []
    for asked in (api.with_picture("Where?"), user("Rain?"), user("How?")):
        done.append([asked])
        while True:
            history = [message for each in done for message in each]
            reply = api.ask(client, history, "Be brief.", tools=[api.tool])
            done[-1] += [*api.kept(reply), *api.results(reply, "Dry until Friday.")]
            if not api.results(reply, ""):
                break
    return done


def cleared(api, b):
    name = {CHAT: "content", RESPONSES: "output"}.get(api)
    result = (
        {**b[-2], name: "[gone]"} if name else user([{**b[-2]["content"][0], "content": "[gone]"}])
    )
    return [*b[:-2], result, b[-1]]


# What is sent in place of the three rounds, and what that adds to the record before its reply.
CHANGES = {
    "trim": (lambda api, a, b, c: c, "trim"),
    "trim the middle": (lambda api, a, b, c: a + c, "trim"),
    "drop the call": (lambda api, a, b, c: [*a, b[0], b[-1], *c], "trim"),
    "summarise": (lambda api, a, b, c: [user("In short"), *c], "user trim"),
    "summarise all": (lambda api, a, b, c: [user("In short")], "user"),
    "edit a question": (lambda api, a, b, c: [*a, user("Snow?"), *b[1:], *c], "edit"),
    "edit a reply": (lambda api, a, b, c: [a[0], assistant("A chart."), *b, *c], "edit"),
    "clear a result": (lambda api, a, b, c: a + cleared(api, b) + c, "edit"),
    "drop a picture": (lambda api, a, b, c: [user("Where?"), *a[1:], *b, *c], "edit"),
    "keep a call's words": (
        lambda api, a, b, c: [*a, b[0], assistant("Looking."), b[-1], *c],
        "edit trim",
    ),
    "change spaces": (lambda api, a, b, c: [*a, *b, user("H ow?"), *c[1:]], "edit"),
    "reorder": (lambda api, a, b, c: b + a + c, "trim"),
    "go back": (lambda api, a, b, c: a, ""),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_history(api, client, server, path, change):
    alter, adds = CHANGES[change]
    history = [*alter(api, *rounds(api, client, server)), user("And back?")]
    before = len(turnrec.read(path))
    for _ in range(2):
        reply = api.ask(client, history, "Be brief.", tools=[api.tool])
        history += [*api.kept(reply), user("More?")]
    record = turnrec.read(path)
    assert_true_to(server.requests, api.format, record)
    added = record[before:-4]
    kinds = [e.get("method") or ("edit" if "replaces" in e else e.get("role")) for e in added]
    assert kinds == adds.split()
    assert [e["role"] for e in record[-4:]] == ["user", "assistant"] * 2
    for entry in added:  # Nothing says who made the change, or what a summary was made from.
        assert not entry.get("sources")
        assert entry.get("origin") != "generated"
        if entry["type"] == "compaction":
            assert (entry["inferred"], entry["author"]) == (True, {"kind": "unknown"})


def test_other_instructions_and_tools(api, client, server, path):
    history = [user("Hi")]
    for system, tools in [("One", [api.tool]), ("Two", [api.tool]), ("Two", []), ("One", [])]:
        history += [*api.kept(api.ask(client, history, system, tools=tools)), user("More")]
    record = turnrec.read(path)
    assert_true_to(server.requests, api.format, record)
    assert sum(entry.get("role") == "system" for entry in record) == 3


def test_asking_again_makes_a_branch(api, client, path):
    for _ in range(2):
        api.ask(client, [user("Hi")])
    record = turnrec.read(path)
    assert [reply["parent"] for reply in replies(record)] == [record[1]["id"]] * 2
    assert read(record) == ["user: Hi", "assistant: Reply 2."]


@pytest.mark.parametrize("api", [CHAT])
def test_a_conversation_moves_between_the_apis(api, client, clients, server, path):
    server.replies.append([THINK, "Reply 1."])
    history = [user("Hi")]
    for number, each in enumerate((MESSAGES, CHAT, RESPONSES), 1):
        each.ask(turnrec.recording(clients[each.sdk, False], path), history, "Be brief.")
        history += [assistant(f"Reply {number}."), user(f"More {number}")]
    record = turnrec.read(path)
    assert len(record) == 8
    assert [r["author"]["provider"] for r in replies(record)] == ["anthropic", "openai", "openai"]


def test_what_was_redacted_does_not_come_back(api, client, path, run):
    history = [user("My key is hunter2-hunter2.")]
    history += [*api.kept(api.ask(client, history)), user("Thanks")]
    assert run("redact", path, "--entry", "t2", "-o", path.with_stem("clean")).exit_code == 0
    path.with_stem("clean").replace(path)
    api.ask(client, history)
    assert "hunter2" not in path.read_text()
    assert len(turnrec.read(path).context().items) == 4


@pytest.mark.parametrize("api", [RESPONSES])
@pytest.mark.parametrize("handle", ["previous_response_id", "conversation"])
def test_a_history_that_the_server_keeps(api, client, server, path, handle):
    server.replies.append([CALL])
    new, more = [user("Rain?")], {"conversation": "conv_1"} if handle == "conversation" else {}
    for system in ("One", "One", "Two"):
        reply = api.ask(client, new, system, tools=[api.tool], **more)
        new, more = api.results(reply, "Dry.") or [user("Sure?")], more or {handle: reply.id}
        more = {handle: reply.id} if handle == "previous_response_id" else more
    record = turnrec.read(path)
    gap = ["gap: [nothing]"] * (handle == "conversation")  # It may have been begun elsewhere.
    assert read(record) == [
        *("system: [forecast]", "system: Two", *gap, "user: Rain?"),
        *('assistant: forecast({"city": "Wien"})', "tool: Dry.", "assistant: Reply 2."),
        *("user: Sure?", "assistant: Reply 3."),
    ]
    assert sum(entry.get("role") == "system" for entry in record) == 3


@pytest.mark.parametrize("api", [RESPONSES])
def test_a_history_that_only_the_server_has_is_a_gap(api, client, path):
    api.ask(client, [user("Hi")])
    client.responses.create(model="gpt-5.2", previous_response_id="resp_elsewhere")
    assert read(turnrec.read(path)) == ["gap: [nothing]", "assistant: Reply 2."]


@pytest.mark.parametrize("api", [RESPONSES])
@pytest.mark.parametrize("more", [{}, {"prompt": {"id": "pmpt_1"}}])
def test_an_item_that_is_sent_by_its_id_is_a_gap(api, client, server, path, more):
    history = [user("Hi")]
    for number in range(3):
        reply = api.ask(client, history, **more)
        history += [{"type": "item_reference", "id": reply.output[0].id}, user(f"More {number}")]
    record = turnrec.read(path)
    assert_true_to(server.requests, api.format, record)
    assert sum(entry.get("method") == "gap" for entry in record) == 2 + len(more)


@pytest.mark.parametrize("api", [MESSAGES])
def test_a_summary_that_the_server_made(api, client, server, path):
    def compacting(bodies):
        for body in bodies:
            yield {**body, "content": [{"type": "compaction", "content": "Hi."}, *body["content"]]}

    server.replies += [["Hello."], Altered(["Go on."], compacting)]
    history = [user("Hi")]
    for number in range(4):
        reply = client.beta.messages.create(**api.request(history[3 * (number == 3) :]))
        history += [*api.kept(reply), user(f"More {number}")]
    record = turnrec.read(path)
    assert read(record)[:2] == ["summary: Hi.", "assistant: Go on."]
    (summary,) = (entry for entry in record if entry["type"] == "compaction")
    assert (len(summary["sources"]), len(record)) == (3, 10)
    assert summary["author"] == replies(record)[0]["author"]


@pytest.mark.parametrize("api", [MESSAGES])
@pytest.mark.parametrize("stream", [False, True])
def test_the_tool_runner_whose_thread_is_on_the_server(api, client, server, path, stream):
    @anthropic.beta_tool
    def forecast(city: str) -> str:
        """The weather."""
        return "Dry."

    server.replies.append([THINK, CALL])
    request = api.request([user("Rain?")], "Be brief.")
    client.beta.messages.tool_runner(**request, tools=[forecast], stream=stream).until_done()
    assert server.requests[1]["thread"]["previous_message_id"] == "msg_1"
    record = turnrec.read(path)
    assert read(record) == [
        *("system: [forecast]", "system: Be brief.", "user: Rain?"),
        *('assistant: forecast({"city": "Wien"})', "tool: Dry.", "assistant: Reply 2."),
    ]
    assert len(record) == 7


@pytest.mark.parametrize("api", [CHAT])
@pytest.mark.parametrize("words", [[], [{"type": "text", "text": "What is this?"}]])
def test_another_picture_is_another_turn(api, client, server, path, words):
    for url in ("https://a.invalid", "https://b.invalid"):
        api.ask(client, [user([*words, {"type": "image_url", "image_url": {"url": url}}])])
    assert_true_to(server.requests, api.format, turnrec.read(path))
