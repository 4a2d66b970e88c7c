"""Reads one step of a trajectory: its content as parts, its author and its usage."""

from contextlib import suppress

from turnrec._core.errors import Error
from turnrec._core.types import Author, Part, Usage
from turnrec._history.parts import HARNESS, with_author
from turnrec._history.vendor import vendor
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    an_object,
    array,
    as_text,
    facts,
    file,
    members,
    model,
    one_or_many,
    string,
    usage,
)
from turnrec._import.agents import declaration, unknown_type
from turnrec._traits.makers import maker_of
from turnrec._traits.shapes import at

_CACHE_WRITE = ("cache_creation_input_tokens", "cache_write_tokens", "cache_write_input_tokens")
_REASONING = ("reasoning_tokens", "reasoning_output_tokens", "thoughts_tokens")
_RESULT_MEMBERS = ("content", "source_call_id", "subagent_trajectory_ref", "extra")


def our_extra(holder: Foreign) -> Foreign:
    """What turnrec's exporter put in `extra`, because ATIF has no member for it."""
    return members(at(holder, "extra", "turnrec"))


def stated_author(step: Foreign) -> Author | None:
    return facts.stated_author(our_extra(step).get("author"))


def agent_author(step: Foreign, agent: Foreign) -> Author:
    if step.get("llm_call_count") == 0:
        return HARNESS
    own, default = string(step.get("model_name")), string(agent.get("model_name"))
    provider, name = _split_model(own or default)
    if provider is None and _split_model(default)[1] == name:
        provider = _split_model(default)[0]
    return model(name, "request" if own else "setting", provider)


def _split_model(name: str | None) -> tuple[str | None, str | None]:
    """The provider and the model. A prefix is a provider only if it is the model's maker."""
    prefix, _, rest = (name or "").partition("/")
    maker = "google" if prefix == "gemini" else prefix
    return (maker, rest) if maker_of(rest) == maker else (None, name)


def usage_of(step: Foreign) -> Usage | None:
    metrics = members(step.get("metrics"))
    extra = members(metrics.get("extra"))
    # `extra` is each agent's own, and Harbor's agents name these counts in several ways.
    written, reasoning = (
        next((extra[name] for name in names if extra.get(name) is not None), None)
        for names in (_CACHE_WRITE, _REASONING)
    )
    output = metrics.get("completion_tokens")
    apart = isinstance(reasoning, int) and isinstance(output, int) and reasoning > output
    return usage(
        metrics.get("prompt_tokens"),
        output,
        cache_read=metrics.get("cached_tokens"),
        cache_write=written,
        reasoning=reasoning,
        reasoning_apart=apart,
    )


def is_sidechain(step: object) -> bool:
    return at(step, "extra", "is_sidechain") is True


def results_of(step: Foreign) -> list[Foreign]:
    """A step's results. Some writers leave out the object or the list around them."""
    given = step.get("observation")
    listed = one_or_many(members(given).get("results", given) or None)
    return [
        members(each) if members(each).keys() & _RESULT_MEMBERS else Foreign(content=each or None)
        for each in listed
    ]


def is_error(holder: Foreign) -> bool:
    extra = members(holder.get("extra"))
    flags = our_extra(holder).get("error"), extra.get("is_error"), extra.get("tool_result_is_error")
    return any(flag is True for flag in flags)


def subagent_id(result: Foreign) -> str | None:
    """The id of the sub-agent whose work a result of Claude Code's reports."""
    return string(at(result, "extra", "tool_result_metadata", "tool_use_result", "agentId"))


def content_parts(holder: Foreign, member: str, original: Original, builder: Builder) -> list[Part]:
    """The parts in a step's `message` or a result's `content`."""
    value, authors = holder.get(member), members(our_extra(holder).get("authors"))
    if not isinstance(value, list):
        return [] if value in (None, "") else [with_stated_author(as_text(value), authors.get("0"))]
    parts, files = [], members(our_extra(holder).get("files"))
    for index, given in enumerate(array(value)):
        with builder.reading(what="part", of=given):
            block = an_object(given)
            if kept := members(files.get(str(index))):
                names = ("data", "uri", "name", "media_type")
                parts.append(file(**{name: kept.get(name) for name in names}))
            elif block["type"] == "text":
                parts.append(as_text(block["text"]))
            elif "source" in block:
                parts.append(_media(block.an_object("source"), original, builder))
            else:
                builder.lose(unknown_type("part", block["type"]), of=block)
                continue
            parts[-1] = with_stated_author(parts[-1], authors.get(str(index)))
    return parts


def with_stated_author(part: Part, stated: object) -> Part:
    """The part with its own author, if turnrec's exporter has given one."""
    return with_author(author, part) if (author := facts.stated_author(stated)) else part


def _media(source: Foreign, original: Original, builder: Builder) -> Part:
    """A file part, with the file's data if that lies beside the trajectory."""
    path, kind = source.a_string("path"), source.get("media_type")
    # A trajectory must not be able to pull some other file of its folder into the record.
    by_name = facts.media_type_of(path) or ("image/" if path.endswith(".webp") else "")
    beside = original.sibling(path) if by_name.startswith(("image/", "audio/", "video/")) else None
    with suppress(Error, OSError):
        if beside and (data := beside.data()) is not None:
            return file(data=data, name=beside.basename, media_type=kind)
    if "://" not in path and not path.startswith("data:"):
        builder.lose("data of a file that is not beside the trajectory")
    return file(uri=path, media_type=kind)


def listed_calls(step: Foreign) -> list[object]:
    return one_or_many(step.get("tool_calls") or None)


def call_parts(step: Foreign, builder: Builder) -> list[Part]:
    parts = []
    for given in listed_calls(step):
        with builder.reading(what="call", of=given):
            each = an_object(given)
            key = string(each.get("tool_call_id"))
            parts.append(builder.call(each.get("function_name"), each.get("arguments"), key))
            if key:
                parts[-1]["vendor"] = vendor("atif", {"id": key})
    return parts


def tool_parts(agent: Foreign) -> list[Part]:
    given = map(members, array(agent.get("tool_definitions")))
    declared = [
        declaration(
            tool.get("name") or tool.get("type"),
            tool.get("description"),
            tool.get("parameters", tool.get("input_schema")),
        )
        for tool in (members(each.get("function")) or each for each in given)
    ]
    return [{"type": "tools", "tools": declared}] if declared else []
