"""What a record need not hold of a request or a response."""

from turnrec._traits.declared import COUNTS, DUPLICATE, LABEL, Members

_BLOCK: Members = {"type": LABEL, "parsed": DUPLICATE}  # The SDK's parsed copy of the text.
ITEM: Members = {
    "type role id call_id status created_by": LABEL,
    "content summary output": _BLOCK,
    "parsed_arguments": DUPLICATE,
}
_BODY: Members = {
    "object status": LABEL,
    "input output instructions": ITEM,
    "usage": COUNTS,
    "tools": {"type": LABEL},
}

DECLARED: Members = {
    **ITEM,
    **_BODY,
    "id method url": LABEL,  # Of a line of a batch file.
    "first_id last_id": LABEL,
    "data": ITEM,
    "body": _BODY,
    "response": {"request_id": LABEL, "body": _BODY},
}
