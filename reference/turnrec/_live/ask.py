"""Putting a question to one model or several, and recording it with their replies."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from turnrec._convert.replies import append_reply
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._files.append import Appender, check_appendable
from turnrec._files.compose import new_header, now
from turnrec._history.parts import text as text_part
from turnrec._live.client import Overflow, Reply, Server, request_for
from turnrec._render import Change

_UNCHANGED = "nothing was appended"


@dataclass(frozen=True)
class AskResult:
    question: Entry
    replies: list[Entry]  # In the order of the models. The first is the tip.
    changes: list[Change]
    warnings: list[str]


def ask(
    path: str, text: str, server: Server, models: Sequence[str], limit: int | None
) -> AskResult:
    """Appends the question and every reply, or nothing. A missing record is started."""
    if server.holds_key(text):
        raise UsageError("the question holds the key, which must not reach a record")
    header: Entry = {**new_header(), "time": now()}
    with ExitStack() as stack:
        # Open the file first, so that a problem with it is found before replies are paid for.
        appender = stack.enter_context(closing(Appender(path))) if _has_content(path) else None
        before = appender.record() if appender else Record([header])
        question: Entry = {"type": "turn", "parent": before.tip, "time": now(), "role": "user"}
        question |= {"author": {"kind": "human"}, "origin": "supplied", "parts": [text_part(text)]}
        requests = [request_for(before, model, text) for model in models]
        settings = {"max_tokens": limit} if limit else {}
        # The lock is not held meanwhile: other writers would wait for as long as the models take.
        replies = [
            _reply(server, model, request | settings)
            for model, request in zip(models, requests, strict=True)
        ]
        appender = appender or stack.enter_context(closing(Appender(path, header)))
        with appender.locked():
            warnings = _warnings(before, appender.record())
            with appender.together():
                question = appender.append(question)
                turns = _append_replies(appender, question, replies)
    changes = dict.fromkeys(change for request in requests for change in request.changes)
    return AskResult(question, turns, list(changes), warnings)


def _has_content(path: str) -> bool:
    """False if the record is yet to be started. Raises UsageError if it could not be written."""
    if os.path.isfile(path):
        return os.path.getsize(path) > 0
    check_appendable(path)
    if path == "-" or os.path.exists(path):
        raise UsageError(f"{path}: the record is appended to, so it must be a file")
    if not os.access(os.path.dirname(os.path.realpath(path)), os.W_OK):
        raise UsageError(f"{path}: its folder does not exist, or cannot be written to")
    return False


def _reply(server: Server, model: str, request: dict[str, object]) -> Reply:
    try:
        reply = server.complete(model, request)
    except UsageError:
        raise
    except Overflow as error:
        advice = "fit the record into the window with `turnrec handoff`, and ask again"
        raise Error(f"{error}\n{_UNCHANGED}; {advice}") from None
    except Error as error:
        raise Error(f"{error}\n{_UNCHANGED}") from None
    if not reply.text.strip() and all(p["type"] != "tool_call" for p in reply.turn["parts"]):
        why = f" (it stopped for: {reply.turn['stop']})" if "stop" in reply.turn else ""
        raise Error(f"{model} at {server.name}: the reply is empty{why}\n{_UNCHANGED}")
    return reply


def _warnings(before: Record, current: Record) -> list[str]:
    """Compares the record before and after the models answered. Raises if it was rewritten."""
    if before.tip and current[: len(before)] != before[:]:
        raise Error(f"the record was rewritten while the model answered\n{_UNCHANGED}")
    if current.tip != before.tip:
        return [f"the record went on to {current.tip} meanwhile; that is now on another branch"]
    if "signature" in current[-1]:
        return ["the record ended on a signed seal, which does not cover the new turns"]
    return []


def _append_replies(appender: Appender, question: Entry, replies: list[Reply]) -> list[Entry]:
    """Appends the replies as siblings. The first is written last, so that it is the tip."""

    def sibling(turn: Entry) -> Entry:
        return appender.append({**turn, "parent": question["id"]})

    turns = [append_reply([reply.turn], appender.record, sibling) for reply in reversed(replies)]
    return turns[::-1]
