"""Records of every kind that turnrec writes. `freeze.py` stores them for each release."""

import warnings
from pathlib import Path

import httpx2
import openai
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import turnrec
from support import agent_samples, api_samples, originals

KEY = Ed25519PrivateKey.generate()


def imports():
    for api in api_samples.APIS:
        yield f"import-{api}.jsonl", turnrec.from_format(api_samples.REQUESTS[api], api)
    for agent, samples in agent_samples.SAMPLES.items():
        records = [turnrec.from_format(sample[0], agent) for sample in samples.values()]
        compacted = [each for each in records if any(e["type"] == "compaction" for e in each)]
        yield f"import-{agent}.jsonl", max((r for r in records if r is not compacted[0]), key=len)
        yield f"import-{agent}-compacted.jsonl", compacted[0]
    begun = turnrec.from_format(agent_samples.TWO)
    yield "import-onto.jsonl", turnrec.from_format(agent_samples.FORKED, onto=begun)
    yield "import-markdown.yaml", turnrec.from_format(originals.VOICE.encode())
    said = [("a", None, "user", "Which bus?"), ("b", "a", "assistant", "The 28.")]
    nodes = [originals.node(*each) for each in [*said, ("c", "a", "assistant", "The 33.")]]
    yield "import-chatgpt.jsonl", turnrec.from_format(originals.chatgpt(*nodes))
    chat = {"uuid": "c", "name": "Buses", "chat_messages": [{"sender": "human", "text": "Bus?"}]}
    yield "import-claude-ai.jsonl", turnrec.from_format(chat, "claude-ai")
    talk = turnrec.from_format(originals.VOICE.encode())
    for format in ("sharegpt", "atif"):
        yield f"import-{format}.jsonl", turnrec.from_format(turnrec.to_format(talk, format), format)


def session():
    """An agent's work, with long tool output and the secret sk-old123."""
    with turnrec.Writer("session.jsonl", meta={"title": "Tides"}) as log:
        log.system("You keep the harbour's tide tables.")
        for day in range(6):
            log.user(f"Check day {day}. " + "Mind the spring tide at the north quay. " * 6)
            use = {"type": "tool_use", "id": f"k{day}", "name": "read"}
            thought = {"type": "thinking", "thinking": "Read it first.", "signature": "c2ln"}
            reply(log, thought, {**use, "input": {"path": f"tides/{day}.txt"}})
            rows = (f"day {day}, hour {hour}: {hour * 7 % 19} dm" for hour in range(70))
            log.result(f"k{day}", "key sk-old123\n" * (day == 1) + "\n".join(rows))
            reply(log, {"type": "text", "text": f"Day {day} is right."})
        log.seal(sign_with=KEY)
        return log.record


def reply(log, *content):
    message = {"type": "message", "role": "assistant", "model": "claude-sonnet-4-6"}
    usage = {"input_tokens": 90, "output_tokens": 9}
    log.response({**message, "content": list(content), "usage": usage}, "anthropic")


def handoffs(record):
    def hand_off(record, window, to="openai/gpt-5.2", **options):
        return turnrec.hand_off(record, to=to, window=window, sign_with=KEY, **options)

    summary = {"summarize": lambda _: "The first days are right.", "summarized_by": "acme/mini"}
    pins = [record.path()[5]["id"]]
    yield "handoff-cuts.jsonl", (cut := hand_off(record, 3000))
    yield "handoff-dropped.yaml", hand_off(record, 800, "google/gemini-3", pins=pins)
    yield "handoff-quoted.jsonl.gz", hand_off(record, 2000, "anthropic/other", quote=True)
    yield "handoff-summary.jsonl.gz", (first := hand_off(cut, 1400, pins=pins, **summary))
    yield "handoff-twice.jsonl.gz", hand_off(first, 1000, "acme/small", format="pi", **summary)
    essay = [{"role": "user", "content": "The tide turns at the north quay. " * 150}]
    essay += [{"role": "assistant", "content": "Noted."}, {"role": "user", "content": "When?"}]
    with warnings.catch_warnings(action="ignore"):
        shortened = hand_off(turnrec.from_format(essay), 800)
    yield "handoff-cut-request.jsonl.gz", shortened
    hidden = hand_off(record, 1400, redact_history=True, **summary)
    yield "redacted-history.jsonl", hidden
    for name, rest in (("redacted-part.jsonl.gz", False), ("redacted-rest-kept.yaml.gz", True)):
        clean = turnrec.redact(cut, match="sk-old123", keep_rest=rest)
        yield name, turnrec.seal(clean, sign_with=KEY)


def fitted(record):
    turnrec.write(record, "fitted.jsonl")
    with turnrec.Writer("fitted.jsonl") as log:
        log.fit(window=3000)
        return log.record


def recorded():
    """A client's calls, in which the application alters one message and then drops two."""
    choice = {"index": 0, "message": {"role": "assistant", "content": "At six."}}
    answer = {"object": "chat.completion", "model": "gpt-5.2", "choices": [choice]}
    http = httpx2.Client(
        transport=httpx2.MockTransport(lambda _: httpx2.Response(200, json=answer))
    )
    client = openai.OpenAI(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)
    client = turnrec.recording(client, "recorded.jsonl")
    high, altered, low, again = (
        {"role": "user", "content": text} for text in ("High tide?", "Tide?", "Low?", "Tomorrow?")
    )
    six = choice["message"]
    for messages in [high], [altered, six, low], [low, six, again]:
        client.chat.completions.create(model="gpt-5.2", messages=messages, temperature=0.5)
    return turnrec.read("recorded.jsonl")


def records():
    yield from imports()
    yield "writer.jsonl", (record := session())
    yield from handoffs(record)
    yield "fitted.jsonl.gz", fitted(record)
    yield "recorded.jsonl", recorded()
    turn = {"type": "turn", "id": "u", "parent": None, "role": "user", "origin": "supplied"}
    turn |= {"author": {"kind": "human"}, "parts": [{"type": "text", "text": "High tide?"}]}
    yield "plain.jsonl", [{"type": "header", "turnrec": "1.0", "id": "plain"}, turn]
    Path("torn").write_bytes(Path("session.jsonl").read_bytes()[:2500])
    with warnings.catch_warnings(action="ignore"):
        turnrec.recover("torn", "mended.jsonl")
    yield "recovered.jsonl", turnrec.read("mended.jsonl")


def store(folder):
    """Writes the records into a new folder. It also leaves files in the current one."""
    folder.mkdir()
    for name, entries in records():
        turnrec.write(entries, folder / name.replace(".", ".turnrec.", 1))
    return sorted(folder.iterdir())
