"""How each type of part is shown. The terminal and the page display the same `PartView`."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Literal, Required, TypedDict

from turnrec._core.text import counted, printable
from turnrec._core.types import Entry, Json, Part
from turnrec._handoff.calls import files_of, files_used, outcome_of
from turnrec._history.parts import with_markers_inline
from turnrec._history.vendor import json_object
from turnrec._render import wording
from turnrec._views.calls import Call
from turnrec._views.labels import author_label

# Pixels only: an SVG is a document, and is named like any other file (`text-is-text`).
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
# No format marks a call as a file edit, so edits are recognised by common argument names.
_OLD_TEXT = re.compile(r"old(?=_?(str|string|text|source|content)$)", re.IGNORECASE)
_PATCH = re.compile(r"(?m)^(\*\*\* Begin Patch|--- .*\n\+\+\+ .*\n@@ )")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*m")
_PATH_LENGTH = 56


class ArgumentView(TypedDict, total=False):
    name: Required[str]
    text: Required[str]
    # For an edit, the text that `text` replaces, and the name of its argument.
    old: str
    old_name: str
    patch: bool  # The lines of `text` are already marked as added or removed.


class PartView(TypedDict, total=False):
    """A `text` is shown in full. The other kinds show one line, and a `folded` one opens."""

    kind: Required[Literal["text", "folded", "mark", "redacted"]]
    label: str
    preview: str
    text: str
    # A call has these two in place of `text`.
    file: str
    arguments: list[ArgumentView]
    by: str  # The part's own author and origin, where they override its entry's.
    failed: bool
    outcome: str  # Of a call, unless it has a result that shows no failure.
    altered: str  # Why a call's arguments may not be those that it was made with.
    links: list[tuple[str, str]]  # Between a call, its threads and its result, as (label, id).
    images: list[str]


def printable_lines(text: str) -> str:
    """The text with its control characters escaped, except for line breaks and tabs."""
    return printable(text.replace("\r\n", "\n"), keep="\n\t")


def readable_lines(text: str) -> str:
    """`printable_lines`, but without a terminal's colour codes."""
    return printable_lines(_COLOUR_CODE.sub("", text))


def one_line(text: str) -> str:
    """The start of the text, as one printable line."""
    line = " ".join(_COLOUR_CODE.sub("", text[:600]).split())
    return printable(line if len(line) <= 160 else line[:157] + "...")


def part_views(item: Entry, calls: Mapping[str, Call]) -> Iterator[PartView]:
    """The parts of a turn or summary, without empty texts."""
    for part in with_markers_inline(item["parts"]):
        view = _part_view(part, calls)
        author = author_label(part["author"]) if "author" in part else None
        if overrides := [each for each in (author, part.get("origin")) if each]:
            view["by"] = printable(", ".join(overrides))
        if view["kind"] != "text" or view["text"]:
            yield view


def join_redacted(views: list[PartView]) -> Iterator[PartView]:
    """The views, with each run of redacted units joined into one line."""
    for (kind, _), group in groupby(views, lambda view: (view["kind"], view.get("by"))):
        run = list(group)
        if kind == "redacted":
            counts = Counter(view["preview"] for view in run)
            names = (name if n == 1 else f"{name} ({n:,})" for name, n in counts.items())
            yield {**run[0], "preview": ", ".join(names)}
        else:
            yield from run


def _part_view(part: Part, calls: Mapping[str, Call]) -> PartView:
    # Only what 1.0 defines for the type is read: any other member may have any shape.
    type = part["type"]
    if "redacted" in part:
        return {"kind": "redacted", "label": "redacted", "preview": type.replace("_", " ")}
    if type == "text":
        return {"kind": "text", "text": readable_lines(part["text"].strip("\r\n"))}
    if type == "tool_call":
        return _call_view(part, calls[part["call"]])
    if type == "tool_result":
        return _result_view(part, calls.get(part.get("call", "")))
    if type == "tools":
        tools = part["tools"]
        text = "\n\n".join(f"{tool['name']}: {tool.get('description', '')}" for tool in tools)
        return folded(counted(len(tools), "tool"), text, ", ".join(t["name"] for t in tools))
    if type == "file":
        return {"kind": "mark", "label": type, "preview": _file(part), "images": _images([part])}
    if type == "reasoning" and part.get("text"):
        return folded(type, part["text"])
    if type not in ("reasoning", "other"):
        why = "a part of a later version"
    elif "opaque" in part:
        why = f"opaque: only its issuer ({part['opaque']['issuer']}) can read it"
    else:
        why = f"data for {part['vendor']['format']}" if "vendor" in part else "no readable text"
    return {"kind": "mark", "label": type, "preview": one_line(why)}


def folded(label: str, text: str, preview: str = "") -> PartView:
    """A line that opens to show the text. By default it previews the text's start."""
    preview, text = one_line(preview or text) or "(empty)", readable_lines(text.strip("\r\n"))
    return {"kind": "folded", "label": one_line(label), "preview": preview, "text": text}


def _result_view(result: Part, call: Call | None) -> PartView:
    failed, content = bool(result.get("error")), result["content"]
    label = "error" if failed else "result"
    if call is None:
        label += " of no call"
    elif "redacted" not in call.latest:
        label += f" of {call.latest['name']}{call.position}"
    text = "\n".join(map(_content_text, content))
    view: PartView = {**folded(label, text), "failed": failed, "images": _images(content)}
    if call and call.threads:
        view["links"] = [("answers the call in", call.turn), *_thread_links(call)]
    return view


def _thread_links(call: Call) -> list[tuple[str, str]]:
    return [("its thread starts at", id) for id in call.threads]


def _content_text(item: Part) -> str:
    if item["type"] == "text":
        return item["text"]
    return f"[file: {_file(item)}]" if item["type"] == "file" else "[an item of a later version]"


def _file(file: Part) -> str:
    """The file's name, media type, URI and size."""
    size = len(file.get("data", "").rstrip("=")) * 3 // 4
    stored = counted(size, "byte") if "data" in file else "not in the record"
    facts = (file.get("name"), file.get("media_type"), file.get("uri"), stored)
    return ", ".join(one_line(fact) for fact in facts if fact)


def _images(parts: list[Part]) -> list[str]:
    """A data URI for each image among the parts."""
    return [
        f"data:{part['media_type']};base64,{part['data']}"
        for part in parts
        if part["type"] == "file" and part.get("data") and part.get("media_type") in _IMAGE_TYPES
    ]


def describe_call(call: Call) -> str:
    """The call on one line, with the id of its turn."""
    if "redacted" in call.made:
        return f"a redacted call{call.position} in {call.turn}"
    view = _call_view(call.made, call)
    return f"{view['label']} in {call.turn}: {view['preview'] or view['file']}"


def _call_view(part: Part, call: Call) -> PartView:
    """A tool call as a folded line, which previews its first edit or else its string arguments."""
    raw, files = part["arguments"], list(dict.fromkeys(files_of(part)))
    parsed, altered = json_object(raw) or {}, _alteration(part, call)
    # A diff of texts that were cut would show a change that was never made.
    as_edits = not altered
    arguments = list(_arguments(parsed, as_edits)) or [_argument("", raw, as_edits)]
    if edits := [each for each in arguments if "old" in each or "patch" in each]:
        preview = _edit_preview(edits[0])
    else:
        strings = (value for value in parsed.values() if isinstance(value, str))
        preview = " · ".join(each[:600] for each in strings if each.strip() not in ("", *files))
    label = one_line(f"call {part['name']}") + call.position
    view: PartView = {"kind": "folded", "label": label, "arguments": arguments}
    links = _thread_links(call)
    if altered:
        view["altered"] = altered
    if outcome := _outcome(call, is_edit=bool(edits or (files and files_used(part)[1]))):
        view["outcome"], view["failed"] = outcome, outcome.startswith("failed")
    if call.result and (outcome or links):
        links.append(("its result is in", call.result[0]))
    if links:
        view["links"] = links
    if not files:
        return {**view, "preview": one_line(preview or raw) or "(empty)"}
    more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
    return {**view, "preview": one_line(preview), "file": _short_path(files[0]) + more}


def _alteration(part: Part, call: Call) -> str:
    has_note = wording.has_note(part["arguments"])
    if part["arguments"] != call.made.get("arguments"):
        return "shortened" if has_note else "altered"
    # A log that began with a handoff has the shortened calls, and not those that were made.
    return "has a harness note" if has_note else ""


def _outcome(call: Call, is_edit: bool) -> str:
    if call.result is None:
        return "no result"
    _, result = call.result
    if "redacted" in result:
        return "result redacted"
    if result.get("error"):
        return "failed"
    # Some agents report a failed edit only in the result's text.
    return "failed (inferred)" if is_edit and outcome_of(result, None)[0] else ""


def _arguments(arguments: Json, as_edits: bool, prefix: str = "") -> Iterator[ArgumentView]:
    """A view of each argument. With `as_edits`, an old text and its new text share one."""
    pairs = _edit_pairs(arguments) if as_edits else {}
    for key, value in arguments.items():
        name = prefix + printable(key)
        if key in pairs:
            old, new = printable_lines(value), printable_lines(arguments[pairs[key]])
            new_name = prefix + printable(pairs[key])
            yield {"old_name": name, "old": old, "name": new_name, "text": new}
        elif key in pairs.values():
            continue
        elif _is_list_of(dict, value) and any(map(_edit_pairs, value)):
            for number, edit in enumerate(value, 1):
                yield from _arguments(edit, as_edits, f"{name} {number}: ")
        elif _is_list_of(str, value) and any("\n" in each for each in value):
            yield _argument(name, "\n".join(value), as_edits)
        elif isinstance(value, str):
            yield _argument(name, value, as_edits)
        else:
            indent = 2 if len(json.dumps(value, ensure_ascii=False)) > 100 else None
            yield _argument(name, json.dumps(value, ensure_ascii=False, indent=indent), as_edits)


def _argument(name: str, text: str, as_edit: bool) -> ArgumentView:
    view: ArgumentView = {"name": name, "text": printable_lines(text)}
    if as_edit and _PATCH.search(view["text"]):
        view["patch"] = True
    return view


def _edit_pairs(arguments: Json) -> dict[str, str]:
    """The name of each argument that holds an old text, mapped to the name of the new text."""
    names = {key: "new" + key[3:] for key in arguments if _OLD_TEXT.match(key)}
    return {
        old: new
        for old, new in names.items()
        if isinstance(arguments[old], str) and isinstance(arguments.get(new), str)
    }


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)


def _edit_preview(edit: ArgumentView) -> str:
    """The lines that an edit adds, or else the lines that it removes."""
    lines = edit["text"].split("\n")
    if "patch" in edit:
        added = [line[1:] for line in lines if re.match(r"\+(?!\+\+ )", line)]
        removed = [line[1:] for line in lines if re.match(r"-(?!-- )", line)]
    else:
        old_lines = edit["old"].split("\n")
        common = set(lines) & set(old_lines)
        added = [line for line in lines if line not in common]
        removed = [line for line in old_lines if line not in common]
    sign, changed = ("+", added) if any(map(str.strip, added)) else ("-", removed)
    return f"{sign} {' '.join(changed)}" if any(map(str.strip, changed)) else ""


def _short_path(path: str) -> str:
    """Shortens a long path by dropping its first folders. The file's name is kept whole."""
    name_start = max(path.rfind("/"), path.rfind("\\"), 0)
    cut = re.compile(r"[/\\]").search(path, min(len(path) - _PATH_LENGTH, name_start))
    return printable(f"...{path[cut.start() :]}" if len(path) > _PATH_LENGTH + 3 and cut else path)
