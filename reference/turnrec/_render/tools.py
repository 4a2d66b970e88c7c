"""The tools that are declared, and the names under which they and their arguments are sent."""

import re
from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import count

from turnrec._core.types import Entry, Part, Tool
from turnrec._history.parts import parts_of
from turnrec._history.vendor import is_from, json_object, namespace_of, raw_json, type_of
from turnrec._render import schemas
from turnrec._render.conversation import Changes
from turnrec._render.select import Selection
from turnrec._traits.profile import Profile

# The one key under which arguments go that are not a JSON object.
INPUT = "input"
_FREE_TEXT_SCHEMA = raw_json(
    {"type": "object", "properties": {INPUT: {"type": "string"}}, "required": [INPUT]}
)
# A tool's namespace and its name, as the record has them.
_Key = tuple[str, str]


def first_fit(seed: str, prefix: str, free: Callable[[str], bool]) -> str:
    """A name that ends in nine letters and digits, and is the same each time for one seed."""
    names = (prefix + sha256(f"{n} {seed}".encode()).hexdigest()[:9] for n in count())
    return next(filter(free, names))


class Tools:
    def __init__(self, selection: Selection, profile: Profile, changes: Changes) -> None:
        self.selection, self.profile, self.changes = selection, profile, changes
        self.declared: list[Tool] = []
        self._names: dict[_Key, str] = {}
        self._taken: set[_Key] = set()
        self._arguments: dict[_Key, dict[str, str]] = {}

    def declare(self, items: Sequence[Entry]) -> None:
        """Takes the latest set in the items."""
        sets = [(item, p) for item in items for p in parts_of(item) if p["type"] == "tools"]
        if not sets:
            return
        item, part = sets[-1]
        if self.selection.history and any(p.get("tools") != part.get("tools") for _, p in sets):
            self.changes.add("tools", item, "only the last set of tools is declared")
        as_they_came = self.selection.goes_back and is_from(part, self.profile.format)
        tools: dict[_Key, Tool] = {}
        for tool in part.get("tools", ()):
            key = namespace_of(tool), tool["name"]
            if key in tools:
                self.changes.add("tools", item, "a second tool of one name was left out")
            elif (declared := self._declaration(tool, key, item, as_they_came)) is not None:
                tools[key] = declared
        self.declared = list(tools.values())

    def fit(self, call: Part, item: Entry | None) -> None:
        """Gives a call, and its arguments, the names that its tool is declared with."""
        key = namespace_of(call), call["name"]
        key = key if key in self._names else ("", call["name"])
        as_it_came = self.selection.goes_back and self.selection.owns(call, self.profile)
        call["name"] = self._name(key, call, item, as_it_came)
        names = self._arguments.get(key)
        if names and (arguments := json_object(call["arguments"])):
            call["arguments"] = raw_json(schemas.renamed(arguments, names))

    def _name(self, key: _Key, holder: Part | Tool, item: Entry | None, as_it_came: bool) -> str:
        if key not in self._names:
            # Only the format that a namespace came in can tell two tools of one name apart.
            scope = key[0] if self.selection.owns(holder, self.profile) else ""
            sent = name = key[1]
            fits = (as_it_came and name) or re.fullmatch(self.profile.tool_name, name)
            if (scope, name) in self._taken or not fits:
                sent = re.sub("[^A-Za-z0-9_-]", "_", "_".join(filter(None, key)))[:53]
                sent = (sent if re.match("[A-Za-z_]", sent) else f"_{sent}") + "_"
                sent = first_fit(name, sent, lambda each: (scope, each) not in self._taken)
                self.changes.add("tool-name", item, "a tool was given a name that the target takes")
            self._names[key] = sent
            self._taken.add((scope, sent))
        return self._names[key]

    def _declaration(self, tool: Tool, key: _Key, item: Entry, as_it_came: bool) -> Tool | None:
        declared: Tool = {"name": tool["name"]}
        for member in ("description", "schema", "vendor"):
            if member in tool:
                declared[member] = tool[member]
        own, terms = self.selection.owns(tool, self.profile), self.selection.terms_of(tool)
        kind = "" if "schema" in tool else type_of(tool)
        if "schema" in tool and not own:
            declared["schema"] = terms.json_schema(tool)
        if not self.profile.object_arguments or (kind not in ("", "function") and own):
            return declared
        as_it_came = as_it_came or (self.selection.goes_back and own)
        if kind in terms.free_text:
            self.changes.add("tools", item, "a free-text tool is declared as a function")
            declared["schema"] = _FREE_TEXT_SCHEMA
            del declared["vendor"]
        elif kind not in ("", "function"):
            self.changes.add("tools", item, "a tool that another provider defines was left out")
            return None
        elif "schema" in tool and not as_it_came:
            if declared["schema"] != tool["schema"]:
                self.changes.add("tools", item, "a schema was rewritten as JSON Schema")
            declared["schema"], self._arguments[key] = schemas.fitted(
                declared["schema"], self.profile, lambda why: self.changes.add("tools", item, why)
            )
        declared["name"] = self._name(key, tool, item, as_it_came)
        return declared
