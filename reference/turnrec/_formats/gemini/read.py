"""Reads a request, a list of contents or a response, as the API or its Python SDK writes them."""

from collections.abc import Iterator

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Json, Part, Role, Tool
from turnrec._formats.gemini import PROFILE
from turnrec._formats.gemini.schema import camel
from turnrec._history.parts import only, without
from turnrec._history.vendor import raw_json
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    array,
    as_text,
    file,
    members,
    one_or_many,
    others,
    string,
    usage,
)
from turnrec._import.api import FREE_FORM_MEMBERS, Reader, from_sdk, refuse_errors

# Left out of `meta`: what the turn holds, and the SDK's HTTP headers and copy of the history.
_OF_RESPONSE = (
    "candidates modelVersion createTime responseId sdkHttpResponse automaticFunctionCallingHistory"
)
# Neither a part nor a tool has a `type`, so each is known by one of these members.
_PARTS = {"text", "inlinedata", "filedata", "functioncall", "functionresponse"}
_TOOLS = {"functiondeclarations", "googlesearch", "codeexecution", "urlcontext", "filesearch"}

split = Original.documents  # Each JSON document is one conversation.


def build(row: Row, builder: Builder) -> None:
    reader, given = GeminiReader(builder), row.value
    body = Foreign(contents=given) if isinstance(given, list) else an_object(given, "the request")
    if "contents" in body:
        reader.request(from_sdk(members(_camel_cased(body))))
    else:
        reader.add_gap_for_request()
    if "contents" not in body or body.get("candidates"):
        reply(body, builder)


def reply(body: Foreign, builder: Builder) -> None:
    refuse_errors(body)
    body = from_sdk(members(_camel_cased(body)))
    if blocked := members(body.get("promptFeedback")).get("blockReason"):
        raise Error(f"the prompt was blocked ({quote(blocked)}), so there is no reply")
    if not array(body.get("candidates")):
        raise Error("this is not a Gemini response, which has `candidates`")
    GeminiReader(builder).response(body)


def _camel_cased(value: object) -> object:
    if isinstance(value, list):
        return [_camel_cased(each) for each in value]
    if not isinstance(value, dict):
        return value
    named = ((camel(k), v) for k, v in value.items())
    return {
        name: member if name in FREE_FORM_MEMBERS else _camel_cased(member)
        for name, member in named
    }


def _member_names(value: Json) -> set[str]:
    return {str(name).replace("_", "").lower() for name in value}


def is_block(block: Json) -> bool:
    return "type" not in block and bool(_member_names(block) & _PARTS)


def is_tool(tool: Json) -> bool:
    return bool(_member_names(tool) & _TOOLS)


def request(role: Role, blocks: list[Json]) -> Json | None:
    if role == "tool":
        return None  # A function's response is a JSON value.
    return {"contents": [{"role": "model" if role == "assistant" else "user", "parts": blocks}]}


class GeminiReader(Reader):
    """Reads a request or a response. Gemini CLI's importer uses `part` too."""

    profile = PROFILE

    def request(self, body: Foreign) -> None:
        body = Foreign(members(body.get("config")) | without(body, "config"))
        self.store_settings(body, "contents", "systemInstruction", "tools", "candidates")
        self.declare(self.declarations(body.get("tools"), self._tools))
        system = body.get("systemInstruction")
        if parts := self.parts(members(system).get("parts", system) or None, self.part):
            if "parts" in members(system) and (rest := without(members(system), "parts")):
                self.with_vendor_data(parts[0], {"message": rest})
            self.add_request_turn("system", parts)
        if body.get("cachedContent"):
            self.builder.gap(meta={"missing": "cachedContent"})
        role = None
        for given in one_or_many(body.get("contents")):
            with self.builder.reading(what="message", of=given):
                content = Foreign() if isinstance(given, str) else an_object(given)
                if "parts" not in content and "role" not in content:
                    content = Foreign(role="user", parts=[given])
                role = self._add_content(content, role)

    def _add_content(self, content: Foreign, previous_role: Role | None) -> Role:
        """Adds the turns of one element of `contents`, and returns the role of the last turn."""
        role, meta = self.role_for(content.get("role") or "user", function="user", tool="user")
        parts = self.parts(content.get("parts"), self.part)
        if parts and (role == previous_role or "role" not in content):
            self.with_vendor_data(parts[0], {"message": {} if "role" in content else {"role": ""}})
        if role == "assistant":
            self.add_request_turn(role, parts)
            return role
        results = [part for part in parts if part["type"] == "tool_result"]
        rest = [part for part in parts if part["type"] != "tool_result"]
        if results:
            self.add_request_turn("tool", results)
        if results and rest:
            self.with_vendor_data(rest[0], {"joins": "before" if parts[0] is rest[0] else "after"})
        if rest or not results:
            self.add_request_turn(role, rest, meta)
        return role if rest else "tool"

    def response(self, body: Foreign) -> None:
        author, parent = self.author(body.get("modelVersion")), self.builder.tip
        counts = members(body.get("usageMetadata"))
        prompt, tools = counts.get("promptTokenCount"), counts.get("toolUsePromptTokenCount")
        reasoning = counts.get("thoughtsTokenCount")
        total = usage(
            prompt + tools if isinstance(prompt, int) and isinstance(tools, int) else prompt,
            counts.get("candidatesTokenCount", 0 if reasoning else None),
            cache_read=counts.get("cachedContentTokenCount"),
            reasoning=reasoning,
            reasoning_apart=True,
        )
        candidates = body.objects("candidates")
        # Candidates are alternatives. The first is added last, and so is the one that continues.
        for candidate in reversed(candidates):
            meta = self.response_meta(body, _OF_RESPONSE)
            meta |= others(candidate, "content finishReason index")
            self.builder.turn(
                "assistant",
                author,
                self.parts(members(candidate.get("content")).get("parts"), self.part),
                parent=parent,
                time=body.get("createTime"),
                usage=total if candidate is candidates[0] else None,
                stop=candidate.get("finishReason"),
                meta={"id": body.get("responseId")} | meta,
            )

    def part(self, given: Foreign) -> Part:
        rest = without(given, "thoughtSignature")
        part: Part
        if "functionCall" in rest:
            call = _pop_object(rest, "functionCall")
            arguments = raw_json(call.get("args", {}))
            part = self.builder.call(call["name"], arguments, call.get("id"))
            rest |= only(call, "id")
            if further := without(call, "id", "name", "args"):
                rest["functionCall"] = further
        elif "functionResponse" in rest:
            part = self._function_response(_pop_object(rest, "functionResponse"))
        elif "executableCode" in rest:
            part = self.builder.call("code_execution", raw_json(rest.pop("executableCode")))
            rest["type"] = "executableCode"
        elif "codeExecutionResult" in rest:
            result = _pop_object(rest, "codeExecutionResult")
            content = [as_text(result["output"])] if "output" in result else []
            failed = result.get("outcome", "OUTCOME_OK") != "OUTCOME_OK"
            part = self.builder.result(content, name="code_execution", error=failed)
            rest |= {"type": "codeExecutionResult"} | without(result, "output")
        elif member := next((name for name in ("inlineData", "fileData") if name in rest), None):
            part = _file(_pop_object(rest, member))
            rest["type"] = member
        elif "text" in rest or not without(rest, "thought"):
            part = as_text(rest.pop("text", ""))
            if rest.get("thought"):
                part = {"type": "reasoning", "text": part["text"]}
                part = self.with_own_format(part) if part["text"].strip() else part
                del rest["thought"]
        else:
            part, rest = self.other_part(Foreign({"type": next(iter(rest))} | rest)), Foreign()
        return self.with_opaque(self.with_vendor_data(part, rest), given.get("thoughtSignature"))

    def _function_response(self, given: Foreign) -> Part:
        response = given.get("response", {})
        named = members(response)
        key = next(iter(named)) if len(named) == 1 else ""
        plain = key in ("output", "error") and isinstance(named[key], str)
        content = [as_text(named[key] if plain else response)]
        files = self.parts(
            given.get("parts"),
            lambda p: _file(p.an_object("inlineData" if p.get("inlineData") else "fileData")),
        )
        # A client may give a result an id that its call did not have.
        id = given.get("id") if self.builder.find_call(given.get("id")) else None
        name, failed = string(given.get("name")), key == "error"
        part = self.builder.result(content + files, id, name=name, error=failed)
        data = {} if plain else Foreign(json=True)
        if further := without(given, "id", "name", "response", "parts"):
            data["functionResponse"] = further
        return self.with_vendor_data(self.with_own_format(part) if files else part, data)

    def _tools(self, declared: Foreign) -> Iterator[Tool]:
        functions = self.elements(declared.get("functionDeclarations"), "functions")
        for function in map(an_object, functions):
            if "parameters" in function:
                tool = self.tool(function, "parameters", field="parameters")
                tool["schema"] = raw_json(_without_nulls(function["parameters"]))
                yield tool
            else:
                yield self.tool(function, "parametersJsonSchema")
        for name, settings in without(declared, "functionDeclarations").items():
            if isinstance(settings, dict):
                settings = self.without_secrets(members(settings))
            yield self.with_vendor_data(Tool(name=name), {"type": name, name: settings})


def _pop_object(holder: Foreign, name: str) -> Foreign:
    return an_object(holder.pop(name), f"`{name}`")


def _without_nulls(schema: object) -> object:
    """A Gemini schema without the nulls that the SDK writes for every unused keyword."""
    if isinstance(schema, dict):
        return {k: _without_nulls(v) for k, v in schema.items() if v is not None}
    return [_without_nulls(each) for each in schema] if isinstance(schema, list) else schema


def _file(given: Foreign) -> Part:
    return file(
        data=given.get("data"),
        uri=given.get("fileUri"),
        name=given.get("displayName"),
        media_type=given.get("mimeType"),
    )
