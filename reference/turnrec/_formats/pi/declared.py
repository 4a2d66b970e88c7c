"""What a record need not hold of a session."""

from turnrec._traits.declared import BOOKKEEPING, COUNTS, DUPLICATE, LABEL, JsonText, Members

_BLOCK: Members = {
    "type id": LABEL,
    "redacted=*": {"thinking": BOOKKEEPING},  # A placeholder.
    "partialJson partialArgs": DUPLICATE,  # A call's arguments, as they were streamed.
    "thinkingSignature textSignature": JsonText(
        {"type status format": LABEL, "summary": DUPLICATE}
    ),
}
_MESSAGE: Members = {
    "role api provider model toolCallId toolName timestamp": LABEL,
    "rawStopReason thinkingLevel": LABEL,
    "toolsAdded": {"constrainedSampling": {"type strict": LABEL}},
    "content": _BLOCK,
    "usage": COUNTS,
    "details": BOOKKEEPING,  # For the screen, or an extension's. No model reads it.
}

DECLARED: Members = {
    "type id parentId timestamp": LABEL,
    "turnrecExport": BOOKKEEPING,
    "type=session": {"provider modelId thinkingLevel": LABEL},
    "type=message": {"message": _MESSAGE},
    "type=custom_message": _MESSAGE,
    "type=compaction": {"firstKeptEntryId": LABEL, "usage": COUNTS, "systemMessage": _MESSAGE},
    "type=branch_summary": {"fromId": LABEL},
    "type=context_edit": {"targetId": LABEL, "replacement": {"content": _BLOCK}},
    "type=session_info": {"name": BOOKKEEPING},  # The last one is the title.
    "type=model_change": {"provider modelId": LABEL},
    "type=thinking_level_change": {"thinkingLevel": LABEL},
    "type=usage": {"kind provider model": LABEL},
    "type=custom": {"customType data": BOOKKEEPING},  # An extension's state.
    "type=label": {"targetId": LABEL},
}
