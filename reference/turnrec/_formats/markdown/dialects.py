"""Which dialect a transcript is in. Only that dialect's delimiter then parts its turns."""

from turnrec._formats.markdown import exported, labelled, specstory, tools
from turnrec._formats.markdown.labels import find_labels
from turnrec._formats.markdown.transcript import Transcript, lines_of, outside_fences, unfenced


def transcripts(text: str) -> list[Transcript]:
    """A text's conversations. The dialect whose delimiter comes first is the text's own."""
    lines = lines_of(text)
    if specstory.is_blank(lines):
        return [Transcript(lines, 1, specstory.read)]
    labels = find_labels(lines)
    if not labels and (bare := unfenced(lines)) is not lines and (labels := find_labels(bare)):
        lines = bare
    firsts = [(labels[0].at, labelled.read)] if labels else []
    if any(line.strip() == exported.MARK for line in lines[: labels[0].at if labels else 20]):
        return [Transcript(lines, 1, exported.read)]
    copilot = any(line.lower().startswith("# github copilot chat log") for line in lines[:10])
    if copilot and any(map(tools.REQUEST.match, lines)):
        return [Transcript(lines, 1, tools.read_copilot)]
    for sign, read in (
        (specstory.HEADER, specstory.read),
        (tools.EXCHANGE, tools.read_exporter),
    ):
        marks = outside_fences(lines, {at for at, line in enumerate(lines) if sign.match(line)})
        quoted = marks and any(line[:1] == ">" for line in lines[marks[0] : marks[0] + 4])
        if quoted or (marks and sign is specstory.HEADER):
            firsts.append((marks[0], read))
    first = min(firsts, key=lambda each: each[0], default=None)
    above = lines[: first[0] if first else None]
    if outside_fences(above, {at for at, line in enumerate(above) if tools.AIDER.match(line)}):
        return list(tools.aider_sessions(lines))
    if first and first[1] is labelled.read:
        return labelled.conversations(lines)
    return [Transcript(lines, 1, first[1])] if first else []
