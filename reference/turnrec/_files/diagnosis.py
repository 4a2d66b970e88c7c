"""Says what a file is, when it does not start as a record does."""

import re
from dataclasses import replace

from turnrec._core.errors import Problem
from turnrec._files.streams import BOM

# The codes that a file which is not a record gets on its first entry.
NOT_A_RECORD_CODES = (
    "utf8",
    "json-syntax",
    "entry-object",
    "header-first",
    "yaml-syntax",
    "yaml-subset",
)

_IMPORT = "if it is a conversation in another format, `turnrec import FILE -o OUT` converts it"


def diagnose(first: Problem, head: bytes, yaml: bool) -> Problem | None:
    """The first problem, reworded to name its cause. None if the file is only a damaged record."""
    cause = _cause(head, yaml) if first.code in NOT_A_RECORD_CODES else None
    return replace(first, pointer="", message=cause) if cause else None


def _cause(head: bytes, yaml: bool) -> str | None:
    """What a file that starts with `head` is, with advice. `yaml` says how it was read."""
    if head[:2] in (b"\xff\xfe", b"\xfe\xff") or re.match(rb"([^\0]\0){8}|(\0[^\0]){8}", head):
        name = "UTF-16BE" if not head[0] else "UTF-16" if head[1] else "UTF-16LE"
        return f"the file is UTF-16, and a record is UTF-8; convert it: iconv -f {name} -t UTF-8"
    text = head.removeprefix(BOM).lstrip()
    entries = re.search(rb"""\btype["']?\s*:\s*["']?(header|turn)\b""", text)
    if text.startswith(b"PK\x03\x04"):
        return f"this is a ZIP archive, not a record; {_IMPORT}"
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        return f"this is packed with Zstandard, and a record is plain or gzip; {_IMPORT}"
    if not entries:
        if b"\0" in text or text.decode(errors="replace").count("\ufffd") > len(text) / 10:
            return "this is a binary file, not a record; `turnrec import --help` lists what is read"
        what = "a JSON array" if text.startswith(b"[") else "text"
        if text.startswith(b"{"):
            what = "pretty-printed JSON" if re.match(rb"\{\s*\n", text) else "JSON"
        return f"this is {what} without a turnrec header, not a record; {_IMPORT}"
    if text.startswith(b"["):
        return (
            "this is a JSON array, and a record has one entry a line; convert it: jq -c '.[]' FILE"
        )
    if re.match(rb"\{\s*\n", text) and not yaml:
        return "this is pretty-printed JSON, but an entry is one line; convert it: jq -c . FILE"
    if not yaml and re.match(rb"\{[^\n]*\}\r+\{", text):
        return "the lines end in CR, and a record's end in LF; convert it: tr '\\r' '\\n' < FILE"
    if yaml and re.match(rb"\{.*\}\s*\n\{", text):
        return "this is JSON Lines under a YAML name; rename it to end in .turnrec.jsonl"
    if not yaml and looks_like_yaml(head):
        return "this is YAML under a JSON Lines name; rename it to end in .turnrec.yaml"
    return None


def looks_like_yaml(head: bytes) -> bool:
    text = head.removeprefix(BOM).lstrip()
    header = rb"""(?m)^(---\s*\{.*)?["']?type["']?\s*:\s*["']?header\b"""
    return not text.startswith((b"{", b"[")) and re.search(header, text) is not None
