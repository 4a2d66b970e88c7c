"""The target of a handoff to an agent: its model, its window, and the tokens to leave free."""

import os
from dataclasses import replace

from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._core.types import Recipient
from turnrec._formats import table
from turnrec._handoff.families import DEAREST_MAKER
from turnrec._handoff.target import Target, default_window, model_named, target_for, window_size
from turnrec._traits.makers import maker_of


def target_in(name: str, model: str | None, window: str | None, reserve: str | None) -> Target:
    """Without `model` the handoff names no recipient, unless the agent's settings choose one."""
    row = table.FORMATS[name]
    agent = row.agent
    assert agent is not None
    setup = row.settings().setup(os.getcwd(), model)
    given, model = model, setup.model or model
    maker = agent.uses_api.provider if agent.uses_api else None
    recipient: Recipient = {} if model is None else model_named(model)
    if maker and maker_of(recipient.get("model")) not in (None, maker):
        raise UsageError(f"{name} does not run {quote(model)}; choose another model or agent")
    if maker and maker_of(recipient.get("model")):
        # The agent's importer names the replies' author in this way too.
        recipient = {"provider": maker, **recipient}

    if window is not None:
        size, source = window_size(window), "as given"
    elif setup.window:
        size, source = setup.window, f"as set in {name}"
    elif recipient and (known := default_window(recipient, row)):
        size, source = known
    else:
        size = agent.window(agent.usual_limit)
        source = f"assumed; give {'--window' if recipient else '--model or --window'} to change it"
    free = (setup.compacts_at or agent.compacts_at)(size) - agent.own_tokens
    if reserve is None and free <= 0:
        raise UsageError(
            f"{name} takes {size - free:,} tokens for itself, so a window of {size:,} has no room;"
            " give a larger --window, or set --reserve"
        )
    # A quarter of what is free is left for the work, or the agent would compact at once.
    held_back = size - free * 3 // 4 if reserve is None else reserve
    # A model that is not named may be anyone's.
    provider = recipient.get("provider") or maker_of(model) or maker or DEAREST_MAKER
    counted_as = f"{provider}/{recipient.get('model', '?')}"
    target = target_for(counted_as, window=size, reserve=held_back, format=name)
    return replace(
        target,
        recipient=recipient,
        profile=table.target(name, recipient)[1],
        warnings=target.warnings if given and "provider" in recipient else (),
        window_source=source,
    )
