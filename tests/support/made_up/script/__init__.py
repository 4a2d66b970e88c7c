"""A text format: a line `user> words` for each turn, under the line `SCRIPT`."""

from turnrec._formats.row import Format

FORMAT = Format(
    __name__, "script", "a script", detect_text=lambda head: head.startswith("SCRIPT\n")
)
