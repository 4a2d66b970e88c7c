"""What a record need not hold of a request or a response."""

from turnrec._traits.declared import COUNTS, DUPLICATE, LABEL, Members

_PIECE: Members = {"type": LABEL, "source": {"type": LABEL}}
BLOCK: Members = {
    **_PIECE,
    "tool_use_id": LABEL,
    "content": _PIECE,
    "parsed_output": DUPLICATE,  # The SDK's, of the text.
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
