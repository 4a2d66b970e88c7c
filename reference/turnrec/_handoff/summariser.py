"""Whoever writes a summary: a function, a command or a model."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace

from turnrec._core.errors import Error, UsageError
from turnrec._core.types import Author, Recipient, Usage
from turnrec._handoff.recipient import model_named
from turnrec._handoff.windows import window_size
from turnrec._history.parts import UNKNOWN


@dataclass(frozen=True)
class Summary:
    """What a summariser may return in place of bare text, if it knows who wrote that text."""

    text: str
    author: Author | None = None
    usage: Usage | None = None


Summarize = Callable[[str], str | Summary]


@dataclass(frozen=True)
class Summariser:
    summarize: Summarize
    model: Recipient | None
    # In tokens. None: it is given all in one call.
    window: int | None

    def ask(self, prompt: str) -> Summary:
        """A summary that can be stored, with its author."""
        try:
            answer = self.summarize(prompt)
        except Exception as error:
            cause = str(error) if isinstance(error, Error) else repr(error)
            raise unusable(f"the summariser failed: {cause}") from error
        summary = answer if isinstance(answer, Summary) else Summary(answer)
        if not isinstance(summary.text, str):
            raise unusable(f"the summariser returned {type(summary.text).__name__}, and not text")
        if not summary.text.strip():
            raise unusable("the summary is empty")
        if any("\ud800" <= character <= "\udfff" for character in summary.text):
            raise unusable("the summary is not valid Unicode")
        author = UNKNOWN  # `nothing-invented`
        if self.model:
            author = {"kind": "model", **self.model, "named_by": "request"}
        return replace(summary, text=summary.text.strip(), author=summary.author or author)


def summariser_for(
    summarize: Summarize | None, summarized_by: str | None, window: int | str | None
) -> Summariser | None:
    """Checks the arguments of `hand_off` that describe its summariser."""
    model = None if summarized_by is None else model_named(summarized_by)
    size = None if window is None else window_size(window)
    if summarize is not None:
        return Summariser(summarize, model, size)
    if model or size:
        what = "author" if model else "window"
        raise UsageError(f"a summary's {what} is named, but no summariser is given")
    return None


def unusable(cause: str) -> Error:
    return Error(f"{cause}\nnothing was changed; try again, or hand off without a summariser")


def command(line: str) -> Summarize:
    """Runs the user's own shell command. The transcript goes only to its standard input."""

    def summarize(asked: str) -> str:
        done = subprocess.run(line, shell=True, input=asked.encode(), capture_output=True)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-500:]
            raise Error(f"it ended with status {done.returncode}" + (f": {said}" if said else ""))
        return done.stdout.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")

    return summarize
