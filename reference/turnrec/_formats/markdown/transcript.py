"""What the dialects share: lines, code fences, and the header above the first turn."""

import re
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from turnrec._formats.markdown.front_matter import front_matter
from turnrec._import import Builder

RULE = re.compile(r" {0,3}(-{3,}|\*{3,}|_{3,})\s*$")
_FENCE = re.compile(r"\s{0,8}(`{3,}(?=[^`]*$)|~{3,})\s*(.*)")
# Markdown has no such fence, but programs write it: "Input: ```", and the block below.
_LATE_FENCE = re.compile(r"[^`]*:[*_]{0,2} ?(`{3,}+)([\w+-]*+)\s*$")
_SHORT_PREAMBLE = 12


class Transcript(NamedTuple):
    """One conversation's lines, the number of the first, and the dialect's reader."""

    lines: list[str]
    first: int
    read: Callable[["Transcript", Builder], None]


def lines_of(text: str) -> list[str]:
    """Splits at the file's own line end, which U+2028 is not, and takes off a common indent."""
    first, found, _ = text.partition("\n")
    lines = re.split("\r" if not found else r"\r?\n" if first.endswith("\r") else "\n", text)
    if not first.startswith("<!-- turnrec"):  # Our own keeps each message's line ends.
        lines = [line.removesuffix("\r") for line in lines]
    indent = min((len(line) - len(line.lstrip(" \t")) for line in lines if line.strip()), default=0)
    return [line[indent:] for line in lines] if indent else lines


def trimmed(lines: Sequence[str]) -> list[str]:
    """The lines without the blank ones at either end."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return list(lines[filled[0] : filled[-1] + 1]) if filled else []


def without_rule(lines: Sequence[str]) -> list[str]:
    """The lines, trimmed, and without the rule that closes a turn."""
    kept = trimmed(lines)
    return trimmed(kept[:-1]) if kept and RULE.match(kept[-1]) else kept


def unfenced(lines: list[str]) -> list[str]:
    """The lines, with the fence blanked if one block holds all but a title."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    filled = filled[1:] if filled and lines[filled[0]].startswith("#") else filled
    opening = _FENCE.match(lines[filled[0]]) if filled else None
    if not opening or lines[filled[-1]].strip() != opening[1]:
        return lines
    return ["" if at in (filled[0], filled[-1]) else line for at, line in enumerate(lines)]


def outside_fences(lines: Sequence[str], marks: Container[int]) -> list[int]:
    """Of the lines that look like the start of a turn, those that are not in a code block.

    A reply may be cut off inside a block, which must not swallow the turns after it.
    """
    found, left_open = _outside(lines, marks, wary=False)
    return _outside(lines, marks, wary=True)[0] if left_open else found


def _outside(lines: Sequence[str], marks: Container[int], wary: bool) -> tuple[list[int], bool]:
    found: list[int] = []
    inside: list[int] = []
    fence = ""
    for at, line in enumerate(lines):
        if at in marks:
            (inside if fence else found).append(at)
            # A block may open on the label's own line.
            line = re.sub(r"^[^`]{1,80}?:\W{0,2}\s(?=```)", "", line) if not fence else ""
        if not (match := _FENCE.match(line) or (None if fence else _LATE_FENCE.match(line))):
            continue
        if not fence:
            fence = match[1]
        elif match[1].startswith(fence):
            if inside and (match[2] or (wary and _seems_to_open(lines, at))):
                found += inside
                inside, fence = [], match[1]
            elif not match[2]:
                inside, fence = [], ""
    return found + inside, bool(fence)


def _seems_to_open(lines: Sequence[str], at: int) -> bool:
    before, after = lines[at - 1].strip(), "".join(lines[at + 1 : at + 2]).strip()
    return bool(after) and (not before or before.endswith((":", ":**")))


def spans(starts: Sequence[int], end: int) -> list[tuple[int, int]]:
    return list(zip(starts, [*starts[1:], end], strict=False))


def describe(preamble: Sequence[str], builder: Builder, first: int = 1) -> None:
    """Keeps what stands above the first turn in the header, where no model reads it."""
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
        builder.lose("long text above the first label, kept in the header and in no turn", first)
