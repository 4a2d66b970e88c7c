"""The target of a handoff to an agent: its model, its window, and the tokens to leave free."""

import os
from collections.abc import Sequence
from dataclasses import replace

from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._core.types import Recipient
from turnrec._formats import table
from turnrec._formats.row import UNKNOWN_WINDOW, Agent, Format
from turnrec._formats.settings import Setup
from turnrec._handoff.families import DEAREST_MAKER
from turnrec._handoff.target import (
    Target,
    agent_reserve,
    default_window,
    model_named,
    target_for,
    window_size,
)
from turnrec._traits.arguments import model_option
from turnrec._traits.makers import maker_of


def target_in(
    name: str, model: str | None, window: str | None, reserve: str | None, arguments: Sequence[str]
) -> tuple[Target, list[str]]:
    """The target, and the arguments to start the agent with, which end in the user's own."""
    row = table.FORMATS[name]
    agent = row.agent
    assert agent is not None
    if model is not None and model_option(arguments):
        raise UsageError("the model is given twice; leave out the one after --")
    setup = row.settings().setup(os.getcwd(), model or model_option(arguments) or None, arguments)
    maker = agent.uses_api.provider if agent.uses_api else None
    # An agent for one maker's models is left to choose, so only `model` names its recipient.
    named = model if maker or model == "" else setup.model
    recipient: Recipient = {} if named is None else model_named(named)
    if maker and maker_of(recipient.get("model")) not in (None, maker):
        raise UsageError(f"{name} does not run {quote(named)}; choose another model or agent")
    if maker and maker_of(recipient.get("model")):
        # The agent's importer names the replies' author in this way too.
        recipient = {"provider": maker, **recipient}

    size, source = (
        _window(row, agent, setup) if window is None else (window_size(window), "as given")
    )
    as_set = replace(agent, compacts_at=setup.compacts_at or agent.compacts_at)
    held_back = agent_reserve(name, as_set, size) if reserve is None else reserve
    # A model that is not named may be anyone's.
    provider = recipient.get("provider") or maker_of(named) or maker or DEAREST_MAKER
    counted_as = f"{provider}/{recipient.get('model', '?')}"
    target = target_for(counted_as, window=size, reserve=held_back, format=name)
    target = replace(
        target,
        recipient=recipient,
        profile=table.target(name, recipient)[1],
        warnings=target.warnings if model and "provider" in recipient else (),
        window_source=source,
    )
    return target, [*setup.arguments, *arguments]


def _window(row: Format, agent: Agent, setup: Setup) -> tuple[int, str]:
    """The window of the model that the agent will run, and where the figure is from."""
    if setup.window:
        return setup.window, f"as set in {row.name}"
    if setup.model is None:
        return agent.usual_window, "assumed; give --model or --window to change it"
    model = model_named(setup.model)
    if known := default_window(model, row):
        return known
    # The agent's own guess may be far too high for a model of another maker.
    is_own = agent.uses_api and maker_of(model["model"]) == agent.uses_api.provider
    size = agent.usual_window if is_own else UNKNOWN_WINDOW
    return size, f"assumed for {quote(setup.model)}; give --window to change it"
