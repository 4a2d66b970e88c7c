"""Tells which dialect a transcript is in, and passes it to that dialect's reader."""

from turnrec._core.errors import Error
from turnrec._formats.markdown import exported, labelled, specstory, tools
from turnrec._formats.markdown.labelled import find_labels
from turnrec._formats.markdown.transcript import Transcript, lines_of, matching_lines, unfenced
from turnrec._import import Builder, Original


def split(original: Original) -> list[Transcript]:
    if found := transcripts(original.text()):
        return found
    raise Error("no speaker label was found; start each turn with one, as in `User:` or `## AI`")


def build(transcript: Transcript, builder: Builder) -> None:
    transcript.read(transcript, builder)


def transcripts(text: str) -> list[Transcript]:
    """A text's conversations. The dialect whose delimiter comes first is the text's own."""
    lines = lines_of(text)
    if specstory.is_blank(lines):
        return [Transcript(lines, 1, specstory.read)]
    labels = find_labels(lines)
    if not labels and (bare := unfenced(lines)) is not lines and (labels := find_labels(bare)):
        lines = bare
    # For each dialect that is found: the index of its first delimiter, and its reader.
    candidates = [(labels[0].line, labelled.read)] if labels else []
    if any(line.strip() == exported.MARK for line in lines[: labels[0].line if labels else 20]):
        return [Transcript(lines, 1, exported.read)]
    copilot = any(line.lower().startswith("# github copilot chat log") for line in lines[:10])
    if copilot and any(map(tools.REQUEST_HEADING.match, lines)):
        return [Transcript(lines, 1, tools.read_copilot)]
    for pattern, read in (
        (specstory.HEADER, specstory.read),
        (tools.CHAT_HEADING, tools.read_chat_exporter),
    ):
        if starts := matching_lines(lines, pattern):
            quoted = any(line[:1] == ">" for line in lines[starts[0] : starts[0] + 4])
            if quoted or pattern is specstory.HEADER:
                candidates.append((starts[0], read))
    first = min(candidates, key=lambda each: each[0], default=None)
    if matching_lines(lines[: first[0] if first else None], tools.AIDER_START):
        return list(tools.aider_sessions(lines))
    if first and first[1] is labelled.read:
        return labelled.conversations(lines)
    return [Transcript(lines, 1, first[1])] if first else []
