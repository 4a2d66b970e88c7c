"""Records with one fault, whose code and line follow from how it was put in."""

import json
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from turnrec._core.types import Json
from turnrec._history.parts import without
from turnrec.strategies._chain import SIGNERS, chain, salt
from turnrec.strategies._records import records


@dataclass(frozen=True)
class Fault:
    """A JSON Lines file, and the first problem that a verifier must report."""

    data: bytes
    code: str
    line: int


def _turn(id: str = "new", **members: Any) -> Json:
    defaults = {"role": "assistant", "author": {"kind": "model"}, "origin": "supplied"}
    return {"type": "turn", "id": id, "parent": None, **defaults, "parts": [], **members}


def _handoff(**members: Any) -> Json:
    return {"type": "handoff", "id": "new", "parent": None, "to": {}, "context": [], **members}


def _call() -> Json:
    return {"type": "tool_call", "call": "new", "name": "look", "arguments": ""}


def _insertions(before: list[Any]) -> dict[str, list[list[Json]]]:
    """By rule, lists of new entries that could follow `before`. Each list's last breaks it."""
    nodes = [e for e in before if e["type"] in ("turn", "compaction", "handoff")]
    others = [e["id"] for e in before if e not in nodes]
    no_items = others + [e["id"] for e in nodes if "to" in e or e.get("method") == "trim"]
    threaded = _turn("old", thread="w")
    return {
        "header-first": [[{"type": "header", "turnrec": "1.999", "id": "new"}]],
        "version-major": [[_turn(turnrec=version)] for version in ("2.0", "0.1")],
        "version-order": [[_turn("old", turnrec="1.1000"), _turn(turnrec="1.999")]],
        "feature-known": [[_turn(requires=["x-unknown"])]],
        "id-unique": [[_turn(entry["id"])] for entry in before],
        "reference-earlier": [
            *([_turn(**{member: id})] for member in ("parent", "replaces") for id in ("new", "x")),
            [_handoff(context=["new"])],
            [{"type": "note", "id": "new", "kind": "test", "about": "x"}],
        ],
        "parent-node": [[_turn(parent=id)] for id in others],
        "context-items": [[_handoff(context=[id])] for id in no_items],
        "generated-by-model": [
            [_turn(origin="generated", role="user")],
            [_turn(author={"kind": "human"}, parts=[{"type": "other", "origin": "generated"}])],
        ],
        "complete-generated": [[_turn(context_complete=True)]],
        "replacement": [
            *([_turn(replaces=id)] for id in no_items),
            *([_turn(replaces=node["id"], origin="unknown")] for node in nodes),
            [_turn("old", role="user"), _turn(replaces="old")],
            [_turn("old", author={"kind": "model", "provider": "acme"}), _turn(replaces="old")],
        ],
        "thread-kept": [
            [threaded, _handoff(parent="old")],
            *([_turn(parent=node["id"])] for node in nodes if "thread" in node),
        ],
        "spawned-by": [
            [_turn(thread="w", spawned_by="x")],
            [_turn("old", parts=[_call()]), _turn(spawned_by="new")],
        ],
        "rewind-main": [[threaded, {"type": "rewind", "id": "new", "parent": "old"}]],
        "handoff-subsets": [[_turn("old"), _handoff(**{m: ["old"]})] for m in ("quoted", "pins")],
        "budget-fits": [[_handoff(budget={"window": 1, "used": 1, "reserve": 1})]],
        "part-seat": [[_turn(role=role, parts=[_call()])] for role in ("user", "tool", "system")],
        "call-unique": [
            [_turn(parts=[_call(), _call()])],
            *(
                [_turn(parts=[{**_call(), "call": part["call"]}])]
                for node in nodes
                for part in node.get("parts", ())
                if part["type"] == "tool_call"
            ),
        ],
        "result-call": [[_turn(parts=[{"type": "tool_result", "call": "x", "content": []}])]],
        "file-data": [[_turn(parts=[{"type": "file", "data": "aGk"}])]],
    }


# By rule, the text of values that break it. One is put into a new `meta`.
_BAD_JSON = {
    "utf8": [b'"\xff"', b'"\xc0\xaf"', b'"\xed\xa0\x80"', b'"\xe2\x82"'],
    "json-syntax": [b"NaN", b"[1,]", b"01", b'"\t"', b"'a'", b"1.", b'"\\x"'],
    "duplicate-key": [b'{"a":1,"a":1}', b'[{"a":1,"\\u0061":2}]'],
    "lone-surrogate": [b'"\\ud83d"', b'{"\\udc00":1}', b'"\\ude00\\ud83d"'],
    "number-range": [b"9007199254740992", b"-1e16", b"1e400"],
    "limit-depth": [b"[" * 127 + b"]" * 127],
}
_CHAINED_ONLY = ("unit-salt", "entry-digest", "seal-signature")
_NEEDS_CHAIN = {**dict.fromkeys(_CHAINED_ONLY, True), "chain-needed": False}
_CODES = (
    *("shape", "shape", "shape", "chain-whole", "chain-needed", "entry-object"),
    *_CHAINED_ONLY,
    *_BAD_JSON,
    *_insertions([]),
)
_PLACEHOLDER = "the value to be replaced by bad JSON"


@st.composite
def faults(draw: st.DrawFn) -> Fault:
    """A valid record with one fault put in, against any rule but the limits on size and values."""
    code = draw(st.sampled_from(_CODES))
    entries: list[Any] = draw(records(chained=_NEEDS_CHAIN.get(code), max_entries=10))
    chained = "digest" in entries[0]
    at = draw(st.integers(1, len(entries)))
    new = draw(st.sampled_from(_insertions(entries[:at]).get(code) or _entries_for(code)))
    if chained and code != "unit-salt":
        for number, unit in enumerate(u for e in new for u in [*e.get("parts", ()), e.get("meta")]):
            if unit is not None:
                unit["salt"] = salt(f"new {number}")
    # A raised version holds for what follows, which would then be a second fault.
    entries = [*entries[:at], *new, *(entries[at:] if "turnrec" not in new[0] else ())]
    index = at + len(new) - 1
    entries = chain(entries) if chained else entries
    if code in ("shape", "entry-digest"):
        index = draw(st.integers(0, len(entries) - 1))
    entries[index] = _damaged(draw, code, entries[index])
    lines = [json.dumps(entry, ensure_ascii=False).encode() + b"\n" for entry in entries]
    if code in _BAD_JSON:
        bad = draw(st.sampled_from(_BAD_JSON[code]))
        lines[index] = lines[index].replace(json.dumps(_PLACEHOLDER).encode(), bad)
    return Fault(b"".join(lines), code, index + 1)


def _entries_for(code: str) -> list[list[Json]]:
    """New entries for the rules that are not about links. `_damaged` finishes some of them."""
    if code == "chain-needed":
        return [[{"type": "seal", "id": "new"}], [_turn(meta={"salt": salt("new")})]]
    if code == "unit-salt":
        return [[_turn(meta={})], [_turn(parts=[{"type": "other"}])]]
    if code == "seal-signature":
        return [[{"type": "seal", "id": "new", "key": key}] for key in SIGNERS]
    return [[_turn(meta={"x": _PLACEHOLDER}) if code in _BAD_JSON else _turn()]]


def _damaged(draw: st.DrawFn, code: str, entry: Json) -> Any:
    """The entry, changed so that it breaks the rule `code`, if that takes a change."""
    if code == "entry-object":
        return draw(st.sampled_from([None, [entry], "turn", 1]))
    if code == "chain-whole":
        return without(entry, "digest") if "digest" in entry else {**entry, "digest": "0" * 64}
    if code == "entry-digest":
        if draw(st.booleans()):
            return {**entry, "time": "2026-01-09T13:50:58+01:23"}  # An offset that is not drawn.
        return {**entry, "digest": _other_digit(draw, entry["digest"])}
    if code == "seal-signature":
        return {**entry, "signature": _other_digit(draw, entry["signature"])}
    if code == "shape":
        # `records` invents `mood` and `bookmark` for a later 1.x, so 1.0 cannot judge their
        # values. A wrong `type` would break another rule first.
        free = ("type", "mood", *(["parent"] if entry["type"] == "bookmark" else []))
        member = draw(st.sampled_from([key for key in entry if key not in free]))
        return {**entry, member: draw(st.sampled_from([0.5, [[]]]))}
    return entry


def _other_digit(draw: st.DrawFn, digits: str) -> str:
    """The hex digits with one of them changed."""
    at = draw(st.integers(0, len(digits) - 1))
    return digits[:at] + f"{int(digits[at], 16) ^ draw(st.integers(1, 15)):x}" + digits[at + 1 :]
