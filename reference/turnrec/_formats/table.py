"""The formats, and the ways to look one up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._core.types import Recipient
from turnrec._formats import (
    anthropic,
    atif,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    gemini,
    gemini_cli,
    markdown,
    openai_chat,
    openai_responses,
    opencode,
    pi,
    sharegpt,
)
from turnrec._formats.row import ApiImporter, Format
from turnrec._traits.format import Layout, Terms
from turnrec._traits.makers import provider_of
from turnrec._traits.profile import Profile

# In the order in which they are tried.
FORMATS: dict[str, Format] = {
    row.name: row
    for row in (
        claude_code.FORMAT,
        codex.FORMAT,
        pi.FORMAT,
        gemini_cli.FORMAT,
        opencode.FORMAT,
        atif.FORMAT,
        chatgpt.FORMAT,
        claude_ai.FORMAT,
        sharegpt.FORMAT,
        gemini.FORMAT,
        openai_responses.FORMAT,
        anthropic.FORMAT,
        openai_chat.FORMAT,
        markdown.FORMAT,
    )
}


def layouts() -> list[Layout]:
    return [row.layout for row in FORMATS.values()]


def terms() -> dict[str, Terms]:
    return {name: row.terms for name, row in FORMATS.items()}


def apis() -> list[str]:
    return sorted(name for name, row in FORMATS.items() if row.api)


def targets() -> list[str]:
    """The formats that reach a model: the APIs, and then the agents."""
    return apis() + sorted(name for name, row in FORMATS.items() if row.agent)


def resumable() -> list[str]:
    """The agents whose sessions can be found."""
    return [name for name, row in FORMATS.items() if row.agent and row.sessions()]


def api_importer(name: str) -> ApiImporter:
    return cast(ApiImporter, _look_up(name, apis(), "{} is not an API's format").importer())


def target(name: str | None, recipient: Recipient) -> tuple[Format, Profile]:
    """The API or agent of that name, and the profile of its requests to the recipient.

    Without a name, it is the usual API of the recipient's provider.
    """
    usual = _usual_api(provider_of(recipient))
    row = usual if name is None else _look_up(name, targets(), "no model reads {}")
    api = (row.agent.uses_api if row.agent else row.api) or usual.api
    assert api is not None
    profile = api.profile_for(recipient)
    if row.agent and not row.agent.keeps_opaque:
        profile = replace(profile, encrypted_summaries=False)
    return row, profile


def _usual_api(provider: str | None) -> Format:
    for row in FORMATS.values():
        if row.api and provider and row.api.provider == provider:
            return row
    return next(row for row in FORMATS.values() if row.api and row.api.for_other_providers)


def _look_up(name: str, choices: Sequence[str], message: str) -> Format:
    if name not in choices:
        raise UsageError(f"{message.format(quote(name))}; choose from {', '.join(choices)}")
    return FORMATS[name]
