"""Every piece of text in an original is in the record, or is a counted loss, or is set aside.

This uses the public functions only. It finds text by its own means, and has its own list of what
may be set aside, so a declaration that grows too wide fails here.
"""

import base64
import json
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, pairwise

import pytest

import turnrec
from support.api_samples import REQUESTS
from support.crowded import SAMPLES
from support.originals import VOICE

# The members under which text may be left out. `type:name` is a member of objects of that type.
ASIDE = {
    "anthropic": "",
    "openai-chat": "thinking:signature",  # It is a loss already.
    "openai-responses": "",
    "gemini": "",
    "sharegpt": "",
    "atif": "trajectory_path continued_trajectory_ref path subagent_trajectory_ref",
    "chatgpt": "children pad chunks jupyter_messages final_expression_output messages code",
    "claude-ai": "display_content chat_messages/text",
    "claude-code": """cwd gitBranch toolUseResult origin thinkingMetadata diagnostics snapshot
        context_management lastPrompt hookInfos compactMetadata microcompactMetadata progress:data
        compact_boundary:content summary:summary""",
    "codex": """cwd source content_item_metadata content_item_kinds rate_limits approval_policy
        sandbox_policy file_system_sandbox_policy permission_profile truncation_policy changes
        collaboration_mode user_instructions world_state:payload command parsed_cmd stdout
        aggregated_output last_agent_message agent_message:message""",
    "pi": "details partialJson custom:customType custom:data session_info:name",
    "gemini-cli": "resultDisplay displayName toolCalls/description info:content summary",
    "opencode": """directory path title permission summary revert info/metadata state/metadata
        source responseHeaders retry:error patch:files patch:hash agent mode
        agent:name""",
}


def slots(value, above=()):
    """Each member and element, as its holder and key, with the names that lead to it."""
    if isinstance(value, dict):
        kind = value.get("subtype", value.get("type"))
        for name, member in list(value.items()):
            path = (*above, f"{kind}:{name}" if isinstance(kind, str) else name)
            yield value, name, path
            yield from slots(member, path)
    elif isinstance(value, list):
        for place, element in enumerate(list(value)):
            yield value, place, above
            yield from slots(element, above)


def is_aside(path, format):
    names = {name for step in path for name in (step, step.rpartition(":")[2])}
    names.add("/".join(path))
    names.update(f"{a.rpartition(':')[2]}/{b}" for a, b in pairwise(path))
    return not names.isdisjoint(ASIDE[format].split())


def strings(value):
    """A record's strings, in order, and those within JSON text and text files."""
    if isinstance(value, dict):
        if value.get("media_type") == "text/plain" and "data" in value:
            yield base64.b64decode(value["data"]).decode(errors="replace")
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from strings(each)
    elif isinstance(value, str):
        yield value
        if value.startswith(("{", "[")):
            with suppress(ValueError):
                yield from strings(json.loads(value))


def read(original, format):
    """The entries, but for the import's notes, and the losses. A refusal counts as one."""
    entries, reports = [], []
    with suppress(turnrec.Error):
        for record in turnrec.each_from_format(original, format, report=reports.append):
            entries += (entry for entry in record if entry.get("kind") != "import")
    losses = Counter("refused" for report in reports if report.error)
    for loss in (loss for report in reports for loss in report.losses):
        losses[loss.kind] += loss.count
    if not entries:
        losses["no record"] += 1
    return entries, losses


def real_files(corpus, format):
    for path in sorted((corpus / format).iterdir()):
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".jsonl":
            yield path.name, [json.loads(line) for line in text.split("\n") if line.strip()]
        elif path.name != "aistudio-prompt.json":  # It is refused.
            yield path.name, json.loads(text)


def missing(original, entries, format):
    """The paths of the sentences that are not in the entries. One word may be an id or a type."""
    whole = set(strings(entries))
    parts = [part for entry in entries for part in entry.get("parts", ())]
    pieces = (piece for part in parts for piece in part.get("content", [part]))
    said = "".join(piece.get("text", piece.get("arguments", "")) for piece in pieces)

    def is_held(text):
        if text in whole or " " not in text.strip() or text in said:
            return True
        with suppress(ValueError):
            return text.startswith(("{", "[")) and all(map(is_held, [*strings(json.loads(text))]))
        return False

    texts = ((holder[key], path) for holder, key, path in slots(original))
    texts = ((text, path) for text, path in texts if isinstance(text, str))
    return {path for text, path in texts if not is_aside(path, format) and not is_held(text)}


@pytest.mark.parametrize("format", ASIDE)
def test_a_real_file_keeps_its_text_and_counts_what_is_planted(corpus, format):
    for name, original in real_files(corpus, format):
        entries, before = read(original, format)
        assert entries, name
        assert [kind for kind in before if not re.search("sub-agent|not beside", kind)] == [], name
        assert missing(original, entries, format) == set(), name

        # One import tries every kind of place at once, so the losses must rise by enough.
        planted = {}
        if format in ("claude-ai", "sharegpt") and isinstance(original, list):
            original = list(islice((each for each in original if read(each, format)[0]), 3))
        for holder, key, path in slots([original]):
            if path in planted or is_aside(path, format) or path[-1:] == ("mapping",):
                continue
            mark = f"SENTINEL{len(planted)}X"
            if isinstance(holder[key], dict):
                holder[key]["novelty"] = mark
            elif isinstance(holder[key], str) and " " in holder[key].strip():
                holder[key] += f" {mark}"
            else:
                continue
            planted[path] = mark
        entries, after = read(original, format)
        held = set(re.findall(r"SENTINEL\d+X", "".join(strings(entries))))
        absent = ["/".join(path) for path, mark in planted.items() if mark not in held]
        assert planted
        assert "refused" not in after, name
        assert len(absent) <= (after - before).total(), (name, absent, after)


@pytest.mark.parametrize("format", SAMPLES)
def test_a_sample_keeps_its_text(format):
    for sample in SAMPLES[format]:
        entries, losses = read(sample, format)
        assert [kind for kind in losses if re.match("text (in|of)", kind)] == []
        assert missing(sample, entries, format) == set()


def plantings(value):
    """What is put in a value's place. A sentinel of one word must not pass for an id."""
    if isinstance(value, dict):
        yield "a new member", value | {"novelty": "SENTINEL"}
        yield "in a list", [value | {"novelty": "SENTINEL"}]
    elif isinstance(value, str):
        yield "more text", f"{value} and SENTINEL"
    if isinstance(value, dict | list):
        yield "text instead", "SENTINEL"
    else:
        yield "an object instead", {"novelty": "a SENTINEL"}


@pytest.mark.slow
@pytest.mark.parametrize("format", SAMPLES)
def test_text_planted_anywhere_in_a_sample_is_kept_or_counted(format):
    silent, seen = [], set()
    for sample in sorted(SAMPLES[format], key=lambda each: len(str(each))):
        box = [json.loads(json.dumps(sample))]
        _, before = read(sample, format)
        for holder, key, path in slots(box):
            value = holder[key]
            if (path, type(value)) in seen or is_aside(path, format):
                continue
            seen.add((path, type(value)))
            for how, holder[key] in plantings(value):
                entries, after = read(json.dumps(box[0]).encode(), format)
                if "sentinel" not in "".join(strings(entries)).lower() and not after - before:
                    silent.append(f"{'/'.join(path)}: {how}")
            holder[key] = value
    assert len(seen) > 10
    assert not silent, "\n".join(silent)


TRANSCRIPTS = {
    "voice": VOICE,
    "labels": "---\ntitle: Rye\n---\n\nAbove.\n\n**User:** Hi\n\n**Claude (10:00):** Hi\nthere\n",
    "headings": "# Rye\n\n## You\n\nHi\n\n---\n\n## Assistant (acme/m-1)\n\n```\nHello\n```\n",
    "specstory": (
        "<!-- Generated by SpecStory -->\n\n# Rye\n\n_**User (2026-02-03 04:05Z)**_\n\nHi\n\n"
        "---\n\n_**Agent (model m-1, mode Agent)**_\n\n<tool-use>\nls\n</tool-use>\n\nHello\n"
    ),
    "exporter": (
        "# Rye\n\n## Table of Contents\n\n## chat-1\n\n> Hi\n\nHello\n\n---\n"
        "###### [top](#table-of-contents)\n"
    ),
    "copilot": (
        '# GitHub Copilot Chat Log\n\n<a name="request-1"></a>\n## Request 1 [^](#top) < >\n\n'
        "### Participant\n\nHi\n\n### Assistant\n\nHello\n\n> *Model: m-1*\n\n---\n"
        '<a name="request-2"></a>\n## Request 2\n\n### Participant\n\nBye\n'
    ),
    "aider": (
        "# aider chat started at 2026-02-03 04:05:06\n\n> Model: m-1\n\n#### Hi\n\nHello\n\n"
        "# aider chat started at 2026-02-04 04:05:06\n\n#### Again\n\nYes\n"
    ),
    "ours": turnrec.to_format(turnrec.from_format(REQUESTS["anthropic"]), "markdown"),
}


def silent_lines(text, places):
    """The lines at which a sentinel is neither kept nor counted."""
    lines, silent = text.split("\n"), []
    entries, before = read(text.encode(), "markdown")
    assert entries
    assert before == {}
    for at in places:
        line = lines[at]
        within = re.sub(r"(?=\W*$)", " SENTINEL", line, count=1)
        for new in {f"{line}\nSENTINEL", f"{line} SENTINEL", within}:
            changed = "\n".join([*lines[:at], new, *lines[at + 1 :]])
            entries, after = read(changed.encode(), "markdown")
            if "SENTINEL" not in "".join(strings(entries)) and not after:
                silent.append(new)
    return silent


def one_of_each_kind(lines):
    """The first line with each start. A table of contents repeats the prompts."""
    starts = {re.sub(r"\w+", "a", line)[:6]: at for at, line in reversed(list(enumerate(lines)))}
    return [at for at in starts.values() if not re.match(r"- \[.*\]\(#", lines[at])]


@pytest.mark.slow
@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_text_planted_in_a_transcript_is_kept_or_counted(name):
    text = TRANSCRIPTS[name]
    assert silent_lines(text, range(text.count("\n"))) == []


def test_and_in_a_real_one(corpus):
    paths = sorted((corpus / "markdown").iterdir())
    assert paths
    for path in paths:
        text = path.read_text(encoding="utf-8")
        places = one_of_each_kind(text.split("\n"))
        assert silent_lines(text, sorted(places)[:6]) == [], path.name
