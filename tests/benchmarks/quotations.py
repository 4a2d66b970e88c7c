"""The audit's false alarms and misses on quotations.

    python tests/benchmarks/quotations.py [FILE ...]

There are three kinds of sample:

    written    the summaries in quotations.toml, where each quotation has a label
    real       the summaries in the FILEs, which may be in any format that turnrec imports
    messages   each person's message in the FILEs, put in quotation marks as it is, and again with
               its middle word replaced

It lists each false alarm and miss, and each real quotation, which has no label, for you to read.
"""

import re
import sys
import tomllib
import warnings
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

import turnrec
from turnrec._audit.summaries import checked_quotations
from turnrec._audit.words import split_words_of
from turnrec._history.parts import readable_user_parts

SAMPLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
LABELLED = re.compile(r"\{(user|other|label|invented|miscredited)\|(.*?)\}", re.DOTALL)
FALSE = ("invented", "miscredited")
OUTCOMES = ("user's", "another's", "unchecked", "finding", "not seen")
MARKS = ('"{}"', "\u201c{}\u201d", "\u00ab{}\u00bb", "\u201e{}\u201c", "\u300c{}\u300d", "'{}'")
# The seat and the author's kind for each speaker of a sample.
SPEAKERS = {"user": ("user", "human"), "model": ("assistant", "model"), "tool": ("tool", "tool")}


def summarised(sample):
    """A record of a sample's turns and its summary, without the labels."""
    entries, ids = [{"type": "header", "turnrec": "1.0", "id": "r"}], []
    for speaker, (role, kind) in SPEAKERS.items():
        for text in sample.get(speaker, ()):
            part = {"type": "text", "text": text}
            if role == "tool":
                part = {"type": "tool_result", "content": [part]}
            turn = {"type": "turn", "id": f"t{len(ids) + 1}", "parent": ids[-1] if ids else None}
            turn |= {"role": role, "author": {"kind": kind}, "origin": "supplied", "parts": [part]}
            entries.append(turn)
            ids.append(turn["id"])
    summary = {"type": "compaction", "id": "c", "parent": ids[-1], "method": "summary"}
    summary |= {"context": ["c"], "sources": ids, "author": {"kind": "model"}}
    summary["parts"] = [{"type": "text", "text": LABELLED.sub(r"\2", sample["summary"])}]
    return turnrec.Record([*entries, summary])


def outcome(quotations):
    """The outcome that is most likely to be noticed, where the audit saw several quotations."""
    outcomes = []
    for each in quotations:
        found = "user's" if each.by_user else "another's"
        outcomes.append({"found": found, "flagged": "finding"}.get(each.verdict, each.verdict))
    return max(outcomes, key=OUTCOMES.index, default="not seen")


def written(samples):
    """The label, outcome and text of each quotation. Other text must raise no alarm either."""
    for sample in samples:
        audited = list(checked_quotations(summarised(sample)))
        unlabelled = list(audited)
        for label, text in LABELLED.findall(sample["summary"]):
            start = split_words_of(text)[:50]
            same = [each for each in audited if start in split_words_of(each.text)]
            same = [each for each in same if split_words_of(each.text)[:50] == start] or same
            unlabelled = [each for each in unlabelled if each not in same]
            yield label, outcome(same), text
        yield from (("no quotation", outcome([each]), each.text) for each in unlabelled)


def real(records):
    """Two files may hold the same summary. The one with the better sources counts."""
    outcomes = defaultdict(list)
    for record in records:
        for each in checked_quotations(record):
            outcomes[each.text].append(outcome([each]))
    for text, each in outcomes.items():
        yield "no label", min(each, key=OUTCOMES.index), text


def messages(records):
    parts = (part for record in records for entry in record[1:] for part in _persons(entry))
    texts = sorted({part["text"].strip() for part in parts if part["type"] == "text"})
    for text, marks in zip((each for each in texts if len(each.split()) >= 3), cycle(MARKS)):
        words = list(re.finditer(r"[^\W\d_]+", text))
        middle = words[len(words) // 2]
        changed = f"{text[: middle.start()]}marzipan{text[middle.end() :]}"
        for label, quoted in ("user", text), ("invented", changed):
            record = summarised({"user": [text], "summary": f"Earlier: {marks.format(quoted)}"})
            yield label, outcome(checked_quotations(record)), quoted


def _persons(entry):
    return readable_user_parts(entry) if entry["type"] == "turn" else []


def error(label, result):
    if label in FALSE:
        return "miss" if result in ("user's", "not seen") else None
    return "false alarm" if result == "finding" else None


def imported(paths):
    for path in paths:
        try:
            yield from turnrec.each_from_format(path)
        except turnrec.Error:
            print(f"not imported: {path}", file=sys.stderr)


def main(paths):
    warnings.simplefilter("ignore", turnrec.RecordWarning)
    records = list(imported(paths))
    sets = {f"written, {name}": written(samples) for name, samples in SAMPLES.items()}
    sets |= {"real": real(records), "messages": messages(records)}
    rows = defaultdict(Counter)
    for name, results in sets.items():
        for label, result, text in results:
            rows[name, label][result] += 1
            if error(label, result) or name == "real":
                print(f"{name}: {error(label, result) or result}: {text[:100]!r}")
    print(f"\n{'':34}{'all':>5}", *(f"{each:>10}" for each in OUTCOMES))
    for (name, label), counts in sorted(rows.items()):
        print(f"{name:20}{label:14}{counts.total():5}", *(f"{counts[e]:10}" for e in OUTCOMES))


if __name__ == "__main__":
    main(sys.argv[1:])
