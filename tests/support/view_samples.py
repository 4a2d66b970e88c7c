"""Records for the tests of both pages and of the transcript."""

import base64
import struct
import zlib

import turnrec
from support.records import HEADER, MODEL, chat, sealed, summary, text, turn

OTHER = {**MODEL, "model": "m2"}
ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b31m\u202egnp.exe\rover\x08"
QUOTING = 'The user said "words of t2".'
# One pixel.
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # noqa: E501


def call(id, name, arguments):
    return {"type": "tool_call", "call": id, "name": name, "arguments": arguments}


def result(id, *content, **members):
    return {"type": "tool_result", "call": id, "content": list(content), **members}


def handoff(id, parent, context, **members):
    to = {"provider": "acme", "model": "m2"}
    return {"type": "handoff", "id": id, "parent": parent, "to": to, "context": context, **members}


def story(key=None):
    """Every fate and standing, a branch, a thread, a redaction and a seal."""
    budget = {"window": 1000, "used": 500, "reserve": 300}
    context = ["t1", "c2", "t6", "e7", "t8"]
    entries = [
        {**HEADER, "meta": {"title": "A story"}},
        turn("t1", None, parts=[text("No flights.")]),
        turn("t2", "t1", "assistant"),
        turn("b1", "t1", "assistant"),
        turn("b2", "b1"),
        summary("c1", "t2", ["t1", "c1"], ["t2"]),
        turn("t3", "c1"),
        turn("t4", "t3", "assistant"),
        summary("c2", "t4", ["t1", "c2"], ["c1", "t3", "t4"], "Chose the train."),
        turn("t5", "c2"),
        turn("t6", "t5", "assistant", [call("k1", "search", '{"for":"trains","n":2}')]),
        turn("s1", None, thread="helper", spawned_by="k1"),
        turn("s2", "s1", "assistant", thread="helper"),
        turn("t7", "t6", "tool", [result("k1", text("first line\nsecond line"))]),
        turn("e7", "t7", "tool", [result("k1", text("cleared"))], replaces="t7"),
        turn("t8", "e7", parts=[text("My card:"), text("4111 1111")]),
        handoff("h1", "t8", context, pins=["t1"], budget=budget),
        turn("t9", "h1", "assistant", author=OTHER),
    ]
    return turnrec.seal(turnrec.redact(sealed(entries), match="4111 1111"), sign_with=key)


def tampered(key):
    """A signed summary with a false quotation. Since then, t3 was redacted and two turns added."""
    entries = [*chat(3), summary("c1", "t3", ["c1", "t3"], ["t1", "t2"], QUOTING)]
    turnrec.write(sealed(entries, key), path := key.with_name("tampered.jsonl"))
    with turnrec.Writer(path, fsync=False) as log:
        log.append(turn("late", "t1"))
        log.append(turn("later", "c1"))
        record = log.record
    return turnrec.redact(record, entries="t3")


def remains():
    """A handoff that cleared t3, kept the start of t4, and lists the command of t5."""
    harness = {"author": {"kind": "harness"}, "origin": "supplied"}
    note = text("[Harness note: 900 characters left out.]")
    briefing = [text("[Harness note: take over.]"), text('\n<quoted kind="commands">\nt5 "ls"')]
    calls = [call("k1", "run", "{}"), call("k2", "run", "{}")]
    cuts = {"x3": result("k1", note), "x4": result("k2", text(f"ok\n{note['text']}"))}
    return [
        HEADER,
        turn("t1", None),
        turn("t2", "t1", "assistant", calls),
        turn("t3", "t2", "tool", [result("k1", text("output " * 130))]),
        turn("t4", "t3", "tool", [result("k2", text("ok\n" * 300))]),
        turn("t5", "t4", "assistant", [call("k3", "run", '{"command":"ls"}')]),
        turn("t6", "t5", "tool", [result("k3", text("a"))]),
        turn("t7", "t6", "assistant"),
        *(turn(x, "t7", "tool", [part | harness], replaces=f"t{x[1]}") for x, part in cuts.items()),
        turn("b", "t7", parts=briefing, meta={"copied_from": [[], ["t5"]]}, **harness),
        handoff("h", "b", ["b", "t1", "t2", "x3", "x4"], meta={"fitted": {"entries": 3}}),
    ]


def agent_session():
    """Three messages from the user. The first takes 100 calls, and the second is interrupted."""
    entries = [HEADER, turn("u1", None)]

    def add(id, *more, **members):
        entries.append(turn(id, entries[-1]["id"], *more, **members))

    def step(name):
        add(f"a{name}", "assistant", [text("Next."), call(f"k{name}", "run", "{}")])
        add(f"r{name}", "tool", [result(f"k{name}", text("ok"))])

    add("h", author={"kind": "harness"})
    for number in range(100):
        step(number)
    add("done", "assistant")
    add("u2")
    step("-last")
    add("u3")
    return entries


def wide_png():
    """A black picture of 900 by 90 pixels, in base64."""
    size = struct.pack(">IIBBBBB", 900, 90, 8, 0, 0, 0, 0)
    data = b"\x89PNG\r\n\x1a\n"
    for chunk in b"IHDR" + size, b"IDAT" + zlib.compress(bytes(901 * 90)), b"IEND":
        data += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return base64.b64encode(data).decode()


def markup(url):
    """Text that would run a script or fetch from `url` if anything took it for markup."""
    return (
        f"</script></title></textarea><!--<script>alert(1)</script><img src={url}/img>"
        f"<svg onload=alert(1)><image href='{url}/svg'/></svg><a href='javascript:alert(1)'>a</a>"
        f'" onfocus="alert(1)" ![a]({url}/md) <style>@import "{url}/css";</style> $data ${{script}}'
    )


def hostile(words, url):
    """A record with `words` in every place that takes free text, and ids that objects have."""
    author = {**MODEL, "provider": words, "model": words}
    drawing = f"<svg xmlns='http://www.w3.org/2000/svg'><image href='{url}/in-svg'/></svg>"
    files = [
        {"type": "file", "name": words, "media_type": "image/png", "uri": f"{url}/uri"},
        {"type": "file", "uri": "javascript:alert(1)"},
        {"type": "file", "media_type": "image/svg+xml", "data": _encoded(drawing)},
        {"type": "file", "media_type": words, "data": PNG},
    ]
    said = [
        text(words),
        {"type": "reasoning", "text": words, "author": author},
        {"type": "other", "opaque": {"issuer": words, "data": "x"}},
        {"type": "other", "vendor": {"format": words, "data": "{}"}},
        {"type": "tools", "tools": [{"name": words, "description": words}]},
        call("k1", words, words),
    ]
    budget = {"window": 10**7, "used": 10**6, "reserve": 10**6, "counter": words}
    context = ["__proto__", "constructor", "record", "c1"]
    return [
        {**HEADER, "meta": {"title": words}},
        turn("__proto__", None, parts=[text(words), *files]),
        turn("constructor", "__proto__", "assistant", said, author=author),
        turn("toString", "__proto__", parts=[text(words)]),
        turn("record", "constructor", "tool", [result("k1", text(words), *files)]),
        {**summary("c1", "record", ["c1"], ["record"], words), "author": author},
        handoff("h1", "c1", context, to={"provider": words, "model": words}, budget=budget),
        {"type": "note", "id": "n1", "kind": "custom", "meta": {words: words}},
    ]


def _encoded(words):
    return base64.b64encode(words.encode()).decode()
