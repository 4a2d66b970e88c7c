"""What the dialects share: lines, code fences, front matter, and the text above the first turn."""

import json
import re
from collections.abc import Callable, Container, Sequence
from itertools import groupby
from typing import NamedTuple

from turnrec._core.types import Author, Json, Part
from turnrec._history.parts import HARNESS, text
from turnrec._import import Builder

RULE = re.compile(r" {0,3}(-{3,}|\*{3,}|_{3,})\s*$")
_FENCE = re.compile(r"\s{0,8}(`{3,}(?=[^`]*$)|~{3,})\s*(.*)")
# Markdown has no such fence, but programs write it: "Input: ```", and the block below.
_FENCE_AFTER_TEXT = re.compile(r"[^`]*:[*_]{0,2} ?(`{3,}+)([\w+-]*+)\s*$")
_SHORT_PREAMBLE = 12
_TOOL_ACTIVITY = (
    "tool activity is text for display, and is kept as text that the model did not write"
)
# The YAML parser is slow, and most of all on deep nesting.
MAX_YAML_LINES, _MAX_CHARACTERS, _MAX_DEPTH = 1000, 100_000, 20
# Exporters write titles without quoting them, so a short block need not be valid YAML.
_MAX_LINES_IF_INVALID = 60
# A transcript may open with a rule, and have its first label on the next line.
_FIRST_KEY = re.compile(r"(?!(?:(?i:user|human|system)|You|Me|Assistant|AI):)[\w-]+:")


class Transcript(NamedTuple):
    """One conversation's lines, the number of the first, and the dialect's reader."""

    lines: list[str]
    first: int
    read: Callable[["Transcript", Builder], None]


def lines_of(content: str) -> list[str]:
    """Splits at the file's own kind of line end, never at U+2028, and removes a common indent."""
    first, found, _ = content.partition("\n")
    lines = re.split("\r" if not found else r"\r?\n" if first.endswith("\r") else "\n", content)
    if not first.startswith("<!-- turnrec"):  # Our export keeps each message's line ends.
        lines = [line.removesuffix("\r") for line in lines]
    indent = min((len(line) - len(line.lstrip(" \t")) for line in lines if line.strip()), default=0)
    return [line[indent:] for line in lines] if indent else lines


def trimmed(lines: Sequence[str]) -> list[str]:
    """The lines without the blank ones at either end."""
    not_blank = [n for n, line in enumerate(lines) if line.strip()]
    return list(lines[not_blank[0] : not_blank[-1] + 1]) if not_blank else []


def without_rule(lines: Sequence[str]) -> list[str]:
    """The lines, trimmed, and without the rule that closes a turn."""
    kept = trimmed(lines)
    return trimmed(kept[:-1]) if kept and RULE.match(kept[-1]) else kept


def after_rule(lines: Sequence[str], below: int) -> bool:
    """Whether the nearest line above that is not blank is a horizontal rule."""
    above = (lines[n] for n in range(below - 1, -1, -1) if lines[n].strip())
    return RULE.match(next(above, "")) is not None


def unfenced(lines: list[str]) -> list[str]:
    """The lines, with the fence blanked if one block holds all but a title."""
    not_blank = [n for n, line in enumerate(lines) if line.strip()]
    not_blank = not_blank[1:] if not_blank and lines[not_blank[0]].startswith("#") else not_blank
    opening = _FENCE.match(lines[not_blank[0]]) if not_blank else None
    if not opening or lines[not_blank[-1]].strip() != opening[1]:
        return lines
    return ["" if n in (not_blank[0], not_blank[-1]) else line for n, line in enumerate(lines)]


def outside_fences(lines: Sequence[str], candidates: Container[int]) -> list[int]:
    """The `candidates`, which are indexes of lines, that are not in a code block.

    A reply may be cut off inside a block, which must not swallow the turns after it.
    """
    found, left_open = _scan_fences(lines, candidates, guess_openings=False)
    return _scan_fences(lines, candidates, guess_openings=True)[0] if left_open else found


def matching_lines(lines: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    """The indexes of the lines that match a pattern and are not in a code block."""
    return outside_fences(lines, {n for n, line in enumerate(lines) if pattern.match(line)})


def _scan_fences(
    lines: Sequence[str], candidates: Container[int], guess_openings: bool
) -> tuple[list[int], bool]:
    """The candidates outside code blocks, and whether the last block was left open."""
    found: list[int] = []
    inside: list[int] = []
    fence = ""
    for n, line in enumerate(lines):
        if n in candidates:
            (inside if fence else found).append(n)
            # A block may open on the label's own line.
            line = re.sub(r"^[^`]{1,80}?:\W{0,2}\s(?=```)", "", line) if not fence else ""
        if not (match := _FENCE.match(line) or (None if fence else _FENCE_AFTER_TEXT.match(line))):
            continue
        if not fence:
            fence = match[1]
        elif match[1].startswith(fence):
            if inside and (match[2] or (guess_openings and _seems_to_open(lines, n))):
                found += inside
                inside, fence = [], match[1]
            elif not match[2]:
                inside, fence = [], ""
    return found + inside, bool(fence)


def _seems_to_open(lines: Sequence[str], n: int) -> bool:
    before, after = lines[n - 1].strip(), "".join(lines[n + 1 : n + 2]).strip()
    return bool(after) and (not before or before.endswith((":", ":**")))


def spans(starts: Sequence[int], end: int) -> list[tuple[int, int]]:
    """The start and end of each span that runs from one of `starts` to the next."""
    return list(zip(starts, [*starts[1:], end], strict=False))


def read_preamble(preamble: Sequence[str], builder: Builder) -> None:
    """Keeps the text above the first turn in the header, where no model reads it."""
    matter = front_matter(preamble)
    rest = without_rule(preamble[matter.end :])
    heading = next((line for line in rest if re.match(r"#{1,6} +\S", line)), None)
    heading = heading or (rest[0] if len(rest) == 1 and len(rest[0]) < 200 else None)
    headed = (heading or "").lstrip("#").strip()
    title = matter.string("title") or headed
    if headed == title:
        rest = trimmed([line for line in rest if line is not heading])
    if matter.string("title"):
        del matter.members["title"]
    if matter.text:
        builder.infer("the front matter could not all be read as YAML, so its text is kept")
    meta = {
        "front_matter": matter.members or None,
        "front_matter_text": matter.text,
        "preamble": "\n".join(rest) or None,
    }
    builder.describe(title=title, meta=meta)
    if sum(bool(line.strip()) for line in rest) > _SHORT_PREAMBLE:
        builder.lose("long text above the first label, kept in the header and in no turn", 1)


def text_parts(lines: Sequence[str]) -> list[Part]:
    return [text("\n".join(kept))] if (kept := trimmed(lines)) else []


def parts_with_tool_activity(
    lines: Sequence[str], tool_lines: Container[int], author: Author, builder: Builder
) -> list[Part]:
    """A reply's parts. The lines at `tool_lines` show a tool at work, and are `author`'s."""
    parts: list[Part] = []
    for shown, run in groupby(enumerate(lines), key=lambda each: each[0] in tool_lines):
        for part in text_parts([line for _, line in run]):
            if shown:
                builder.infer(_TOOL_ACTIVITY)
                part["author"] = author
                part["origin"] = "supplied" if author == HARNESS else "unknown"
            parts.append(part)
    return parts


class FrontMatter(NamedTuple):
    """The block of YAML at the top of a transcript."""

    members: Json  # The names are in lower case, and every scalar is a string.
    end: int  # The number of lines that it takes.
    text: str | None = None  # The block as it was written, if the members do not hold all of it.

    def string(self, name: str) -> str:
        value = self.members.get(name)
        return value.strip() if isinstance(value, str) else ""


def front_matter(lines: Sequence[str]) -> FrontMatter:
    if len(lines) < 3 or lines[0].strip() != "---" or not _FIRST_KEY.match(lines[1]):
        return FrontMatter({}, 0)
    ends = (n for n, line in enumerate(lines[:MAX_YAML_LINES]) if line.rstrip() in ("---", "..."))
    end = next(filter(None, ends), 0)
    block = "\n".join(lines[1:end])
    members = _yaml_members(block) if 0 < len(block) <= _MAX_CHARACTERS else {}
    if not members and not 0 < end < _MAX_LINES_IF_INVALID:
        return FrontMatter({}, 0)
    # To YAML, the end of `title: Issue #12` is a comment.
    whole = members and block.count("#") <= json.dumps(members).count("#")
    return FrontMatter(members, end + 1, None if whole else block)


def _yaml_members(block: str) -> Json:
    """The members of a YAML mapping. Empty, unless JSON can hold the mapping as it is."""
    from ruamel.yaml import YAML, events
    from ruamel.yaml.error import YAMLError

    depth = 0
    try:
        for event in YAML(typ="base", pure=True).parse(block):
            depth += isinstance(event, events.CollectionStartEvent)
            depth -= isinstance(event, events.CollectionEndEvent)
            # Loading would drop a tag, and a few aliases can expand to billions of values.
            if getattr(event, "tag", None) or getattr(event, "anchor", None) or depth > _MAX_DEPTH:
                return {}
        found = json.loads(json.dumps(YAML(typ="base", pure=True).load(block)))
    except (YAMLError, ValueError, TypeError, OverflowError):
        return {}
    if not isinstance(found, dict):
        return {}
    members = {name.lower(): value for name, value in found.items()}
    return members if len(members) == len(found) else {}
