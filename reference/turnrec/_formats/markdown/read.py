"""Imports a transcript, whatever its file is called."""

from turnrec._core.errors import Error
from turnrec._formats.markdown.dialects import transcripts
from turnrec._formats.markdown.transcript import Transcript
from turnrec._import import Builder, Original


def split(original: Original) -> list[Transcript]:
    if found := transcripts(original.text()):
        return found
    raise Error("no speaker label was found; start each turn with one, as in `User:` or `## AI`")


def build(transcript: Transcript, builder: Builder) -> None:
    transcript.read(transcript, builder)
