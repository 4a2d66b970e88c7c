"""What a record need not hold of a ShareGPT conversation."""

from turnrec._traits.declared import LABEL, JsonText, Members

_MESSAGE: Members = {"from role": LABEL, "value content": JsonText({})}

DECLARED: Members = {
    **_MESSAGE,
    "conversations conversation items chosen rejected": _MESSAGE,
    "tools": JsonText({"type": LABEL}),
}
