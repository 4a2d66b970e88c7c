"""Short ways to write entries, and section 8 of the specification on independent libraries."""

import base64
import hashlib
import json
from dataclasses import dataclass

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from securesystemslib.dsse import Envelope
from securesystemslib.signer import CryptoSigner

ABSENT = object()
PREVIOUS = object()

HUMAN, TOOL, HARNESS = {"kind": "human"}, {"kind": "tool"}, {"kind": "harness"}
ALPHA = {"kind": "model", "provider": "acme", "model": "alpha", "named_by": "response"}
BETA = {**ALPHA, "model": "beta"}

SEAL_TYPE = "application/vnd.turnrec.seal"
ALICE, BOB = bytes(range(32)), bytes(range(32, 64))


@dataclass
class Spelled:
    """A value that is stored as this very text. U+DC80 to U+DCFF stand for the bytes 80 to FF."""

    text: str
    value: object = None


def spell(value):
    if isinstance(value, Spelled):
        return value.text
    if isinstance(value, dict):
        return "{" + ",".join(f"{spell(k)}:{spell(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spell, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def meaning(value):
    if isinstance(value, Spelled):
        return value.value
    if isinstance(value, dict):
        return {k: meaning(v) for k, v in value.items()}
    if isinstance(value, list):
        return [meaning(v) for v in value]
    return value


def jsonl(entries):
    return "".join(spell(entry) + "\n" for entry in entries)


def but(base, /, **members):
    return {k: v for k, v in {**base, **members}.items() if v is not ABSENT}


def header(**members):
    return but({"type": "header", "turnrec": "1.0", "id": "r"}, **members)


def text(words="Hello.", **members):
    return but({"type": "text", "text": words}, **members)


def call(id, **members):
    return but({"type": "tool_call", "call": id, "name": "look", "arguments": "{}"}, **members)


def result(id, **members):
    return but({"type": "tool_result", "call": id, "content": [text("Found.")]}, **members)


def turn(id, role, author, origin, parts, members):
    base = {"type": "turn", "id": id, "parent": PREVIOUS, "role": role, "author": author}
    return but({**base, "origin": origin, "parts": list(parts) or [text()]}, **members)


def user(id, *parts, **members):
    return turn(id, "user", HUMAN, "supplied", parts, members)


def reply(id, *parts, **members):
    return turn(id, "assistant", ALPHA, "generated", parts, members)


def tool(id, *parts, **members):
    return turn(id, "tool", TOOL, "supplied", parts, members)


def edited_reply(id, replaces, *parts, **members):
    return reply(id, *parts, **{"replaces": replaces, "origin": "supplied", **members})


def edited_summary(id, replaces, *parts, **members):
    return user(id, *parts, **{"replaces": replaces, "author": BETA, **members})


def trim(id, context, /, **members):
    base = {"type": "compaction", "id": id, "parent": PREVIOUS, "method": "trim"}
    return but({**base, "context": context.split(), "author": HARNESS}, **members)


def gap(id, context, /, **members):
    return trim(id, context, method="gap", **members)


def summary(id, context, sources, /, **members):
    base = trim(id, context, method="summary", author=BETA, sources=sources.split())
    return but({**base, "parts": [text("In short.")]}, **members)


def handoff(id, context, /, **members):
    base = {"type": "handoff", "id": id, "parent": PREVIOUS, "to": {"model": "beta"}}
    return but({**base, "context": context.split()}, **members)


def rewind(id, parent, /, **members):
    return but({"type": "rewind", "id": id, "parent": parent}, **members)


def note(id="n1", **members):
    return but({"type": "note", "id": id, "kind": "test"}, **members)


def seal(id="s1", **members):
    return but({"type": "seal", "id": id}, **members)


def linked(*entries):
    """Gives each node that names no parent the node written before it."""
    out, previous = [], None
    for entry in entries:
        if isinstance(entry, dict):
            if entry.get("parent") is PREVIOUS:
                entry = but(entry, parent=previous)
            if entry.get("type") in ("turn", "compaction", "handoff"):
                previous = entry.get("id")
        out.append(entry)
    return out


def record(*entries, **header_members):
    return linked(header(**header_members), *entries)


def sha256(prefix, value):
    return hashlib.sha256(prefix.encode() + rfc8785.dumps(meaning(value))).hexdigest()


def redacted_form(unit, place):
    if "redacted" in unit:
        return unit
    kept = () if place == "meta" else ("type", "author", "origin", "call")
    return {k: unit[k] for k in kept if k in unit} | {"redacted": sha256("turnrec/1 unit\n", unit)}


def with_units(entry, change):
    """Calls change(unit, place), where place is "meta" or the index of a part."""
    entry = dict(entry)
    if "parts" in entry:
        entry["parts"] = [change(part, index) for index, part in enumerate(entry["parts"])]
    if "meta" in entry:
        entry["meta"] = change(entry["meta"], "meta")
    return entry


def salted(entry):
    def add(unit, place):
        # Fixed, so that the cases do not drift. A real writer draws it at random.
        salt = hashlib.sha256(f"{entry['id']} {place}".encode()).hexdigest()[:32]
        return unit if "redacted" in unit else but({**unit, "salt": unit.get("salt", salt)})

    return with_units(entry, add)


def public(private):
    return Ed25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw().hex()


def sign(private, digest, payload_type=SEAL_TYPE):
    envelope = Envelope(digest.encode(), payload_type, {})
    envelope.sign(CryptoSigner(Ed25519PrivateKey.from_private_bytes(private)))
    return base64.b64decode(envelope.to_dict()["signatures"][0]["sig"]).hex()


def entry_digest(previous, entry):
    left_out = ("digest", "signature") if entry["type"] == "seal" else ("digest",)
    skeleton = with_units({k: v for k, v in entry.items() if k not in left_out}, redacted_form)
    return sha256("turnrec/1 entry\n" + previous, skeleton)


def chain(entries):
    """Adds salts and digests. A `key` in bytes is a private key, which signs the seal."""
    out, previous = [], ""
    for entry in map(salted, entries):
        private = entry.get("key") if isinstance(entry.get("key"), bytes) else None
        if private:
            entry["key"] = public(private)
        previous = entry_digest(previous, entry)
        if private:
            entry["signature"] = sign(private, previous)
        out.append({**entry, "digest": previous})
    return out


def chained(*entries, **header_members):
    return chain(record(*entries, **header_members))


def redact(entries, *units):
    """A unit is named as "u1/0" or "u1/meta"."""

    def one(entry):
        def change(unit, place):
            return redacted_form(unit, place) if f"{entry['id']}/{place}" in units else unit

        return with_units(entry, change)

    return [one(entry) for entry in entries]


def changed(entries, index, /, **members):
    return [but(e, **members) if i == index else e for i, e in enumerate(entries)]
