"""Transcripts in Markdown or plain text."""

from turnrec._formats.row import Format


def _detect_text(head: str) -> bool:
    # Only the parser can tell, and it loads the import kit.
    from turnrec._formats.markdown.read import transcripts

    return bool(transcripts(head))


FORMAT = Format(__name__, "markdown", "a Markdown transcript", detect_text=_detect_text)
