"""How much of what matters reaches the successor, beside two simple rules.

    python tests/benchmarks/handoff.py LOG... [--to PROVIDER/MODEL] [--window N]...

Each log is cut at 30%, 40% and so on to 90% of its path. The first part is handed off with no pins
and no summariser, and the rendered request is searched for:

    messages   each of the person's messages: its first 300 characters, word for word
    replies    each reply that the person answered: its first 200 characters
    names      file names and identifiers from before the cut that the calls of the next 40 turns
               use, unless a result has shown them anew

The rest of the log supplies the names, so a handoff cannot know which will count. A text that was
said twice counts once. The two rules get the same room and the same counter.
"""

import argparse
import json
import re
import warnings
from collections import Counter

import turnrec

MESSAGE, REPLY, AHEAD = 300, 200, 40
# Codex keeps this many tokens of the user's newest messages.
CODEX_TOKENS = 20_000
NAME = re.compile(
    r"[\w-]+\.[a-z]{1,4}(?![\w(])"  # a file's name, without its folder
    r"|\b(?=\w{8})(?:[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]*)+|[A-Za-z]\w*_\w+)\b"
)


def strings(value):
    if isinstance(value, str):
        try:
            inner = json.loads(value) if value.startswith("{") else None
        except ValueError:
            inner = None
        yield from [value] if inner is None else strings(inner)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def text_of(turn, *types):
    parts = (part for part in turn.get("parts", ()) if part["type"] in types)
    held = ([part.get("text"), part.get("arguments"), part.get("content")] for part in parts)
    return "\n".join(text for each in held for text in strings(each))


def is_message(turn):
    return turn.get("role") == "user" and turn["author"]["kind"] in ("human", "unknown")


def first_text(turn):
    """Its first text that is its own author's."""
    own = (p for p in turn["parts"] if p["type"] == "text" and "author" not in p and "text" in p)
    return next(filter(None, (part["text"].strip() for part in own)), "")


def wanted(before, after):
    messages, replies, reply = set(), set(), ""
    for turn in before:
        if is_message(turn):
            messages.add(first_text(turn)[:MESSAGE])
            replies.add(reply[:REPLY])
            reply = ""
        elif turn.get("role") == "assistant":
            reply = first_text(turn) or reply
    known = {
        name
        for turn in before
        for name in NAME.findall(text_of(turn, "text", "tool_call", "tool_result"))
    }
    names = set()
    for turn in after[:AHEAD]:
        names |= known.intersection(NAME.findall(text_of(turn, "tool_call")))
        known -= set(NAME.findall(text_of(turn, "tool_result")))
    return {"messages": messages - {""}, "replies": replies - {""}, "names": names}


def only(record, ids):
    trim = {"type": "compaction", "id": "baseline", "parent": record.tip, "method": "trim"}
    return turnrec.Record([*record, {**trim, "author": {"kind": "harness"}, "context": ids}])


def newest(record, ids, to, room, fixed=()):
    """The record, trimmed to as many of the last of the ids as fit."""
    low, high = 0, len(ids)
    while low < high:
        middle = (low + high + 1) // 2
        fits = turnrec.count(only(record, [*ids[-middle:], *fixed]), to=to) <= room
        low, high = (middle, high) if fits else (low, middle - 1)
    return only(record, [*ids[len(ids) - low :], *fixed])


def arms(record, to, window):
    handed = turnrec.hand_off(record, to=to, window=window)
    budget = handed[-2]["budget"]
    room, context = window - budget["reserve"], record.context().items
    messages = [turn["id"] for turn in record.path() if is_message(turn)]
    # Codex adds a new summary. With no model at hand, it gets the log's own, where there is one.
    summaries = [item.id for item in context if item.depth][-1:]
    return budget["format"], {
        "turnrec": handed,
        "The newest turns": newest(record, [item.id for item in context], to, room),
        "Codex's rule": newest(record, messages, to, min(room, CODEX_TOKENS), summaries),
    }


def plain(entry):
    """Without its digest and salts, so that the baselines can continue the record."""
    parts = [{k: v for k, v in part.items() if k != "salt"} for part in entry.get("parts", ())]
    bare = {k: v for k, v in entry.items() if k not in ("digest", "meta")}
    if entry["type"] == "note" and "meta" in entry:
        bare["meta"] = {k: v for k, v in entry["meta"].items() if k != "salt"}
    return {**bare, "parts": parts} if "parts" in entry else bare


def cuts(record):
    """The first part of the record, with the turns before and after the cut."""
    path, entries = record.path(), [plain(e) for e in record if e["type"] != "seal"]
    places = {entry["id"]: place for place, entry in enumerate(entries)}
    for tenths in range(3, 10):
        end = len(path) * tenths // 10
        while end < len(path) and path[end].get("role") == "tool":
            end += 1  # A call stays with its results.
        stop = places[path[end - 1]["id"]] + 1
        notes = [e for e in entries[stop:] if e["type"] == "note" and e["kind"] == "import"]
        yield turnrec.Record(entries[:stop] + notes), path[:end], path[end:]


def measure(records, to, window):
    """For each arm and measure, how many were found and how many were looked for."""
    found, total = Counter(), Counter()
    for record in records:
        for part, before, after in cuts(record):
            format, handed = arms(part, to, window)
            for arm, result in handed.items():
                request = "\n".join(strings(turnrec.to_format(result, format, recipient=to)))
                for what, texts in wanted(before, after).items():
                    found[arm, what] += sum(text in request for text in texts)
                    total[arm, what] += len(texts)
    return {key: (found[key], total[key]) for key in total}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("logs", nargs="+", metavar="LOG")
    parser.add_argument("--to", default="anthropic/claude-sonnet-4-6")
    parser.add_argument("--window", type=int, action="append")
    options = parser.parse_args()
    warnings.simplefilter("ignore", turnrec.RecordWarning)
    records = [turnrec.from_format(log) for log in options.logs]
    print("| Window | Rule | Messages | Replies | Names |\n|---|---|---|---|---|")
    for window in options.window or (8000, 32_000):
        rows = {}
        for (arm, _), (found, total) in measure(records, options.to, window).items():
            rows.setdefault(arm, []).append(f"{found / total:.0%} of {total:,}" if total else "-")
        for arm, cells in rows.items():
            print(f"| {window:,} | {arm} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
