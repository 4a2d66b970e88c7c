"""Every type of block, item and tool in the SDKs, and what turnrec makes of it.

An SDK that gains a type fails here, until someone has decided how it is treated.
"""

import collections.abc
import re
import types
import typing

import pytest
import typing_extensions

import turnrec
from support.api_samples import PDF, PNG
from turnrec._formats import table
from turnrec._traits.format import terms_of

# Where a type is put: its seat, and its part's type. `ran` is a call that the provider runs.
ANTHROPIC_BLOCKS = {
    "user text": "text search_result",
    "user file": "image document",
    "user other": "container_upload",
    "assistant reasoning": "thinking redacted_thinking",
    "assistant tool_call": "tool_use",
    "tool tool_result": "tool_result",
    "assistant ran": "server_tool_use mcp_tool_use",
    "assistant tool_result": """mcp_tool_result web_search_tool_result web_fetch_tool_result
        advisor_tool_result code_execution_tool_result bash_code_execution_tool_result
        text_editor_code_execution_tool_result tool_search_tool_result""",
    "assistant other": "fallback mcp_tool_listing",
    "summary text": "compaction",
    "system other": "tool_addition tool_removal",
}
RESPONSES_ITEMS = {
    "user text": "message",
    "assistant reasoning": "reasoning",
    "assistant tool_call": """function_call custom_tool_call computer_call local_shell_call
        shell_call apply_patch_call tool_search_call video_metadata_call video_read_call""",
    "tool tool_result": """function_call_output custom_tool_call_output computer_call_output
        local_shell_call_output shell_call_output apply_patch_call_output tool_search_output
        video_metadata_call_output video_read_call_output""",
    "assistant ran": """file_search_call web_search_call image_generation_call
        code_interpreter_call mcp_call clock_call""",
    "assistant tool_result": "clock_call_output",
    "assistant other": "mcp_list_tools mcp_approval_request program program_output",
    "user other": "mcp_approval_response compaction_trigger",
    "developer other": """additional_tools configuration_update reasoning_deadline
        current_time_reminder""",
    "summary other": "compaction",
    "gap": "item_reference",
}
RESULT_PIECES = {
    "anthropic": {
        "text": "text search_result tool_reference browser_state",
        "file": "image document",
    },
    "openai-responses": {"text": "input_text", "file": "input_image input_file input_audio"},
}
CHAT_PARTS = {"text": "text", "file": "image_url input_audio file"}
# Whether a tool is the caller's, which every provider is given, or only its own provider's.
TOOLS = {
    "anthropic": {
        "caller": "custom",
        "provider": """bash code_execution browser_toolset computer computer_toolset memory
            text_editor web_search web_fetch advisor tool_search_tool_bm25 tool_search_tool_regex
            mcp_toolset wait""",
    },
    "openai-responses": {
        "caller": "function custom namespace tool_search",
        "provider": """file_search computer computer_use_preview web_search web_search_preview mcp
            code_interpreter clock programmatic_tool_calling image_generation local_shell shell
            apply_patch video_read""",
    },
    "openai-chat": {"caller": "function custom"},
}
GEMINI_PARTS = {
    "text": "text",
    "file": "inline_data file_data",
    "tool_call": "function_call executable_code",
    "tool_result": "function_response code_execution_result",
    "other": "tool_call tool_response",
    "beside": """thought thought_signature media_resolution video_metadata part_metadata
        audio_transcription media_processing speech_metadata document_metadata
        spreadsheet_metadata audio_metadata image_metadata""",
}
GEMINI_TOOLS = """retrieval computer_use file_search google_search google_maps code_execution
    enterprise_web_search google_search_retrieval parallel_ai_search url_context mcp_servers
    exa_ai_search"""

ASK = {"role": "user", "content": "Go."}
# Optional members without which an example would be empty, and values that must have a form.
VALUES = {
    "data": PNG,
    "media_type": "image/png",
    "url": f"data:image/png;base64,{PNG}",
    "image_url": f"data:image/png;base64,{PNG}",
    "audio_url": "data:audio/wav;base64,UklGRg==",
    "file_data": f"data:application/pdf;base64,{PDF}",
    "filename": "a.pdf",
    "encrypted_content": "c2ln",
    "signature": "c2ln",
    "call_id": "word",
    "execution": "client",
    "arguments": "{}",
    "parameters": {"type": "object", "properties": {}},
    "input_schema": {"type": "object"},
}


def hints(kind):
    return typing_extensions.get_type_hints(kind, include_extras=True)


def alternatives(kind):
    """The TypedDicts that a type is made of, at its top level."""
    if isinstance(kind, typing_extensions.TypeAliasType):
        yield from alternatives(kind.__value__)
    elif typing_extensions.is_typeddict(kind):
        yield kind
    else:
        for each in typing.get_args(kind):
            yield from alternatives(each)


def example(kind, name=""):
    """A small value of a type."""
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, typing_extensions.TypeAliasType):
        return example(kind.__value__, name)
    if name in ("parameters", "input_schema"):
        return VALUES[name]
    if typing_extensions.is_typeddict(kind):
        value = {
            name: example(hint, name)
            for name, hint in hints(kind).items()
            if typing.get_origin(hint) is typing_extensions.Required
            or name in (*VALUES, "type", "content")
        }
        return value | {"data": PDF} if value.get("media_type") == "application/pdf" else value
    if origin is typing.Literal:
        return VALUES[name] if VALUES.get(name) in args else args[0]
    if origin in (typing.Union, types.UnionType, typing.Annotated, typing_extensions.Required):
        return example(args[0], name)
    if origin in (dict, collections.abc.Mapping) or kind is object:
        return {}
    if origin is not None:
        return [example(args[0])]
    return VALUES.get(name, "word") if kind is str else kind(1)


def decided(union, decisions):
    """An example of each type in the union, with the decision on it, by the type's name."""
    examples = {}
    for kind in alternatives(union):
        examples.setdefault(example(kind)["type"], example(kind))
    known = {name: how for how, names in decisions.items() for name in names.split()}
    undated = {name: re.sub(r"_\d{8}$", "", name) for name in examples}
    assert set(undated.values()) == set(known)
    return {name: (examples[name], known[undated[name]]) for name in examples}


def placed(record):
    """The seat and type of each part in the context."""
    found = []
    for item in (record[each.id] for each in record.context().items):
        seat = item.get("role") or item["method"]
        for part in item.get("parts", [{"type": ""}]):
            call = part["type"] == "tool_call"
            ran = call and terms_of(part, table.terms()).run_by_provider(part)
            found.append(f"{seat} {'ran' if ran else part['type']}".strip())
    return found


def holds(value, wanted):
    if isinstance(value, dict | list) and value != wanted:
        return any(holds(e, wanted) for e in (value.values() if type(value) is dict else value))
    return value == wanted


def goes_back(request, format, wanted):
    """Checks that an ordinary export and a history both have `wanted`, and others take it."""
    record = turnrec.from_format(request, format, strict=True)
    for history in (False, True):
        again = turnrec.to_format(record, format, history=history)
        assert holds(dict(again), wanted), (wanted, again)
    for target in table.apis():
        turnrec.to_format(record, target, recipient="acme/large")
    return record


def union_of(format, member):
    if format == "anthropic":
        from anthropic.types.beta.message_create_params import MessageCreateParamsBase as Params
    elif format == "openai-chat":
        from openai.types.chat.completion_create_params import CompletionCreateParamsBase as Params
    else:
        from openai.types.responses.response_create_params import ResponseCreateParamsBase as Params
    return hints(Params)[member]


def test_anthropics_blocks():
    from anthropic.types.beta import BetaContentBlockParam

    blocks = decided(BetaContentBlockParam, ANTHROPIC_BLOCKS)
    call, result = blocks["tool_use"][0], blocks["tool_result"][0]
    for name, (block, decision) in blocks.items():
        seat = decision.split()[0]
        block = block | {"novel": [1]}
        turns = [({"tool": "user", "summary": "assistant"}.get(seat, seat), [block])]
        if name == "compaction":
            del block["encrypted_content"]
        if name == "tool_use":
            turns.append(("user", [result]))
        elif name == "tool_result":
            turns.insert(0, ("assistant", [call]))
        elif decision == "assistant tool_result":
            turns[0][1].insert(0, blocks["server_tool_use"][0])
        messages = [ASK, *({"role": role, "content": content} for role, content in turns)]
        record = goes_back({"messages": messages}, "anthropic", block)
        assert decision in placed(record)[name != "compaction" :], name


def test_the_items_of_the_responses_api():
    items = decided(union_of("openai-responses", "input"), RESPONSES_ITEMS)
    leaders = {"tool_search_output": "tool_search_call", "program_output": "program"}
    leaders |= {name: name[:-7] for name in items if name.endswith("_call_output")}
    followers = {leader: name for name, leader in leaders.items()}
    for name, (item, decision) in items.items():
        if name == "item_reference":
            assert placed(turnrec.from_format({"input": [item, ASK]}))[0] == decision
            continue
        item = ASK | {"novel": [1]} if name == "message" else item | {"novel": [1]}
        before = [items[leaders[name]][0]] if name in leaders else []
        after = [items[followers[name]][0]] if name in followers else []
        if name == "reasoning":
            after = [{"role": "assistant", "content": "Done."}]
        if name == "image_generation_call":
            item["result"] = PNG
        record = goes_back({"input": [ASK, *before, item, *after]}, "openai-responses", item)
        assert decision in placed(record)[1:], name


@pytest.mark.parametrize("format", RESULT_PIECES)
def test_the_pieces_of_a_result(format):
    from anthropic.types.beta import BetaToolResultBlockParam
    from openai.types.responses import ResponseFunctionCallOutputItemParam

    blocks = hints(BetaToolResultBlockParam)["content"]
    union = blocks if format == "anthropic" else ResponseFunctionCallOutputItemParam
    for piece, decision in decided(union, RESULT_PIECES[format]).values():
        piece = piece | {"novel": [1]}
        if format == "anthropic":
            call = {"type": "tool_use", "id": "a", "name": "f", "input": {}}
            result = {"type": "tool_result", "tool_use_id": "a", "content": [piece]}
            rest = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
            request = {"messages": [ASK, *rest]}
        else:
            call = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
            result = {"type": "function_call_output", "call_id": "a", "output": [piece]}
            request = {"input": [ASK, call, result]}
            piece |= {"detail": "low"} if piece["type"] == "input_image" else {}
        record = goes_back(request, format, piece)
        assert record[record.tip]["parts"][0]["content"][0]["type"] == decision


def test_the_parts_of_a_chat_message():
    from openai.types.chat import ChatCompletionContentPartParam

    for part, decision in decided(ChatCompletionContentPartParam, CHAT_PARTS).values():
        part = part | {"novel": [1]}
        if part["type"] == "input_audio":
            part["input_audio"]["data"] = "UklGRg=="
        record = goes_back([{"role": "user", "content": [part]}], "openai-chat", part)
        assert placed(record) == [f"user {decision}"]


@pytest.mark.parametrize("format", TOOLS)
def test_tools(format):
    for name, (tool, decision) in decided(union_of(format, "tools"), TOOLS[format]).items():
        tool = tool | {"novel": [1]}
        request = {"input" if format == "openai-responses" else "messages": [ASK], "tools": [tool]}
        elsewhere = turnrec.to_format(goes_back(request, format, tool), "gemini")
        assert ("config" in elsewhere) == (decision == "caller"), name


def test_geminis_parts_and_tools():
    from google.genai.types import Part, Tool

    assert set(Part.model_fields) == set(" ".join(GEMINI_PARTS.values()).split())
    assert set(Tool.model_fields) == {"function_declarations", *GEMINI_TOOLS.split()}
    ask, sign = {"role": "user", "parts": [{"text": "Go."}]}, {"thoughtSignature": "c2ln"}
    contents = {
        "text": "Hello.",
        "inlineData": {"mimeType": "image/png", "data": PNG},
        "fileData": {"mimeType": "image/png", "fileUri": "gs://a/b"},
        "functionCall": {"name": "f", "args": {}, "novel": [1]},
        "functionResponse": {"name": "f", "response": {}, "novel": [1]},
        "executableCode": {"language": "PYTHON", "code": "1"},
        "codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "1"},
    }
    for decision, names in GEMINI_PARTS.items():
        for name in (Part.model_fields[each].alias for each in names.split()):
            if name in ("thought", "thoughtSignature"):
                continue  # They make a part reasoning, and opaque.
            part = {name: contents.get(name, {"a": 1}), "novel": [1]}
            part |= {"text": "Hello."} if decision == "beside" else {}
            turns = [("model", [part])]
            if name == "functionCall":
                part |= sign
            elif name == "functionResponse":
                turns = [("model", [{"functionCall": {"name": "f"}} | sign]), ("user", [part])]
            elif name == "codeExecutionResult":
                turns[0][1].insert(0, {"executableCode": contents["executableCode"]})
            request = [ask, *({"role": role, "parts": parts} for role, parts in turns)]
            record = goes_back(request, "gemini", part)
            assert record[record.tip]["parts"][-1]["type"] == decision.replace("beside", "text")
    for name in GEMINI_TOOLS.split():
        tool = {Tool.model_fields[name].alias: {}}
        record = goes_back({"contents": [ask], "tools": [tool]}, "gemini", tool)
        assert "tools" not in turnrec.to_format(record, "anthropic")
