"""`count`: the tokens of a record's context, or of a text."""

import os
from dataclasses import replace

from turnrec._core.errors import UsageError
from turnrec._core.record import Record
from turnrec._core.types import Recipient
from turnrec._formats import table
from turnrec._formats.names import TargetFormat
from turnrec._handoff.costs import Costs
from turnrec._handoff.families import family_of
from turnrec._handoff.target import model_named, next_reader
from turnrec._handoff.tokenizers import Count, counter
from turnrec._render import prepare, select
from turnrec._render.conversation import Changes
from turnrec._render.resume import for_agent


def count(
    content: Record | str,
    /,
    *,
    to: str | None = None,
    format: TargetFormat | str | None = None,
    count_with: str | os.PathLike[str] | Count | None = None,
) -> int:
    """The tokens of a text, or of the request that a record's context makes.

    `to`, `format` and `count_with` are as for `hand_off`. Without `to`, a record is counted for
    its last handoff's recipient and format, or else for the model that wrote its last reply. So
    the count of a new handoff is its `budget.used`, given the same `count_with`.

    Without `count_with` this is an estimate for the model's family that is meant never to be under.
    """
    recipient = Recipient() if to is None else model_named(to)
    if isinstance(content, str):
        served = _served_by(format)
        return counter(count_with, family_of(recipient or served))[1](content)
    if not isinstance(content, Record):
        raise UsageError(f"a record or a text can be counted, not {type(content).__name__}")

    selection, path = select(content, table.terms(), recipient=to), content.path()
    budgets = [node.get("budget", {}) for node in path if node["type"] == "handoff"]
    fitted_for = budgets[-1].get("format") if budgets else None
    if to is None and format is None and fitted_for in table.targets():
        format = fitted_for
    recipient = selection.recipient or _served_by(format) or next_reader(content)
    row, profile = table.target(format, recipient)
    selection = replace(selection, recipient=recipient)
    if row.agent and row.name != fitted_for:  # A handoff has left out what the agent brings.
        kept = for_agent(replace(selection, next="(to come)"), Changes()).items
        selection = replace(selection, items=kept)
    family = family_of(recipient)
    costs = Costs(counter(count_with, family)[1], family)
    return costs.request(prepare(selection, profile)) if selection.items else 0


def _served_by(format: str | None) -> Recipient:
    """The provider whose own API or agent this is, if any."""
    row, _ = table.target(format, {})
    api = row.agent.uses_api if row.agent else row.api
    return {"provider": api.provider} if api and api.provider else {}
