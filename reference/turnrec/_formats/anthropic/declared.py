"""What a record need not hold of a request or a response."""

from turnrec._traits.declared import COUNTS, DUPLICATE, LABEL, Members

_CONTENT: Members = {"type": LABEL, "source": {"type": LABEL}}
BLOCK: Members = {
    **_CONTENT,
    "tool_use_id": LABEL,
    "content": _CONTENT,
    "parsed_output": DUPLICATE,  # The SDK's parsed copy of the text.
}
USAGE: Members = {
    **COUNTS,
    "service_tier inference_geo speed": LABEL,
    "iterations": {"type model": LABEL},
}
_MESSAGE: Members = {"role": LABEL, "content": BLOCK}
_BODY: Members = {
    **_MESSAGE,
    "type": LABEL,
    "messages": _MESSAGE,
    "system": BLOCK,
    "usage": USAGE,
}

DECLARED: Members = {
    **_BODY,
    "params body": _BODY,
    "result": {"type": LABEL, "message": _BODY},
}
