"""How much of what matters reaches the successor, in coding sessions and in chats.

    python tests/benchmarks/handoff.py [LOG...] [--beam FOLDER] [--to MODEL] [--window N]...

Each LOG is cut at 30%, 40% and so on to 90% of its path. The first part is handed off with no pins
and no summariser, and the rendered request is searched for:

    openings   each of the user's messages: its first 300 characters, word for word
    messages   each of the user's messages, whole
    replies    each reply that the user answered: its first 200 characters
    names      file names and identifiers from before the cut that the calls of the next 40 turns
               use, unless a result has shown them anew

The rest of the log supplies the names, so a handoff cannot know which will count. A text that was
said twice counts once. Two baselines get the same token budget and the same counter.

FOLDER holds chats from BEAM, a folder for each. chats.py says what is measured on them.
"""

import argparse
import json
import re
import warnings
from collections import Counter
from pathlib import Path

import turnrec

OPENING, REPLY, AHEAD = 300, 200, 40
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
            messages.add(first_text(turn))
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
    messages.discard("")
    openings = {message[:OPENING] for message in messages}
    return {"openings": openings, "messages": messages, "replies": replies - {""}, "names": names}


def only(record, ids):
    trim = {"type": "compaction", "id": "baseline", "parent": record.tip, "method": "trim"}
    return turnrec.Record([*record, {**trim, "author": {"kind": "harness"}, "context": ids}])


def newest(record, ids, to, token_budget, fixed=()):
    """The record, trimmed to as many of the last of the ids as fit."""
    low, high = 0, len(ids)
    while low < high:
        middle = (low + high + 1) // 2
        fits = turnrec.count(only(record, [*ids[-middle:], *fixed]), to=to) <= token_budget
        low, high = (middle, high) if fits else (low, middle - 1)
    return only(record, [*ids[len(ids) - low :], *fixed])


def arms(record, to, window):
    handed = turnrec.hand_off(record, to=to, window=window)
    budget = handed[-2]["budget"]
    token_budget, context = window - budget["reserve"], record.context().items
    messages = [turn["id"] for turn in record.path() if is_message(turn)]
    # Codex adds a new summary. With no model at hand, it gets the log's own, where there is one.
    summaries = [item.id for item in context if item.depth][-1:]
    return budget["format"], {
        "turnrec": handed,
        "The newest turns": newest(record, [item.id for item in context], to, token_budget),
        "Codex's rule": newest(record, messages, to, min(token_budget, CODEX_TOKENS), summaries),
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


def print_logs(logs, to, windows):
    records = [turnrec.from_format(log) for log in logs]
    print("| Window | Policy | Openings | Messages | Replies | Names |\n|---|---|---|---|---|---|")
    for window in windows:
        rows = {}
        for (arm, _), (found, total) in measure(records, to, window).items():
            rows.setdefault(arm, []).append(f"{found / total:.0%} of {total:,}" if total else "-")
        for arm, cells in rows.items():
            print(f"| {window:,} | {arm} | {' | '.join(cells)} |")


def print_chats(beam, to, windows):
    import chats  # It is beside this script, and the tests import this module from elsewhere.

    def request_text(record, window):
        handed = turnrec.hand_off(record, to=to, window=window)
        return "\n".join(strings(turnrec.to_format(handed, handed[-2]["budget"]["format"])))

    folders = sorted(path.parent for path in beam.glob("*/chat.json"))
    met, total = chats.measure(folders, request_text, windows)
    print(f"\n{len(folders)} chats, {total} questions\n")
    print("| | " + " | ".join(f"{window:,}" for window in windows) + " |")
    print("|---|" + "--:|" * len(windows))
    for what in dict.fromkeys(key[0] for key in met if key != "search"):
        print(f"| {what} | " + " | ".join(f"{met[what, n] / total:.0%}" for n in windows) + " |")
    print(
        f"\nSearching for the question gives evidence in the top ten: {met['search'] / total:.0%}"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("logs", nargs="*", metavar="LOG")
    parser.add_argument("--beam", metavar="FOLDER", type=Path)
    parser.add_argument("--to", default="anthropic/claude-sonnet-4-6")
    parser.add_argument("--window", type=int, action="append")
    options = parser.parse_args()
    warnings.simplefilter("ignore", turnrec.RecordWarning)
    windows = options.window or (8000, 32_000)
    if options.logs:
        print_logs(options.logs, options.to, windows)
    if options.beam:
        print_chats(options.beam, options.to, windows)


if __name__ == "__main__":
    main()
