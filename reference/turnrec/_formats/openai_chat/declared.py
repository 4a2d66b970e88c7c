"""What a record need not hold of a request or a response."""

from turnrec._traits.declared import COUNTS, DUPLICATE, LABEL, JsonText, Members

_BLOCK: Members = {"type": LABEL, "input_audio": {"format": LABEL}, "thinking": {"type": LABEL}}
_MESSAGE: Members = {
    "role tool_call_id": LABEL,
    "content": _BLOCK,
    "tool_calls": JsonText({"type": LABEL, "function": {"parsed_arguments": DUPLICATE}}),
    "function_call": JsonText({}),
    "parsed": DUPLICATE,  # The SDK's parsed copy of the content.
}
_BODY: Members = {
    "object": LABEL,
    "messages": _MESSAGE,
    "system": _BLOCK,
    "usage": COUNTS,
    "tools functions": JsonText({"type": LABEL}),
    "choices": {"message": _MESSAGE},
}

DECLARED: Members = {
    **_MESSAGE,
    **_BODY,
    "id method url": LABEL,  # Of a line of a batch file.
    "body": _BODY,
    "response": {"request_id": LABEL, "body": _BODY},
}
