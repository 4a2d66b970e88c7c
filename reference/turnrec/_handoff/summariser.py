"""Calls the summariser, which is a function, a shell command or a model, and checks its answer."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace

from turnrec._core.errors import Error, UsageError
from turnrec._core.types import Author, Recipient, Usage
from turnrec._handoff.target import model_named, window_size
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
    # In tokens. If None, the whole transcript goes in one call.
    window: int | None

    def ask(self, prompt: str) -> Summary:
        """The summariser's answer, with its author. Raises Error if it cannot be stored."""
        try:
            answer = self.summarize(prompt)
        except Exception as error:
            cause = str(error) if isinstance(error, Error) else repr(error)
            raise summary_error(f"the summariser failed: {cause}") from error
        summary = answer if isinstance(answer, Summary) else Summary(answer)
        if not isinstance(summary.text, str):
            raise summary_error(
                f"the summariser returned {type(summary.text).__name__}, and not text"
            )
        if not summary.text.strip():
            raise summary_error("the summary is empty")
        if any("\ud800" <= character <= "\udfff" for character in summary.text):
            raise summary_error("the summary is not valid Unicode")
        author = summary.author or summary_author(self.model)
        return replace(summary, text=summary.text.strip(), author=author)


def summary_author(model: Recipient | None) -> Author:
    """The author of a summary that the caller has credited to this model (`nothing-invented`)."""
    return {"kind": "model", **model, "named_by": "request"} if model else UNKNOWN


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


def summary_error(cause: str) -> Error:
    return Error(f"{cause}\nnothing was changed; try again, or hand off without a summariser")


def command(line: str) -> Summarize:
    """A summariser that runs the user's shell command, with the prompt on its standard input."""

    def summarize(prompt: str) -> str:
        done = subprocess.run(line, shell=True, input=prompt.encode(), capture_output=True)
        if done.returncode:
            stderr = done.stderr.decode(errors="replace").strip()[-500:]
            raise Error(
                f"it ended with status {done.returncode}" + (f": {stderr}" if stderr else "")
            )
        return done.stdout.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")

    return summarize
