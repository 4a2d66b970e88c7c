"""What a record need not hold of a session."""

from turnrec._formats.gemini import UNSIGNED_CALL
from turnrec._formats.gemini_cli import MARK
from turnrec._traits.declared import BOOKKEEPING, COUNTS, DUPLICATE, LABEL, Matching, Members

_BLOCK: Members = {
    "functionCall functionResponse": {"id name": LABEL},
    "thoughtSignature": Matching(UNSIGNED_CALL),
    "thought=*": {"text": DUPLICATE},  # Of `thoughts`, where the message has those.
}
_MESSAGE: Members = {
    "id type timestamp model": LABEL,
    "content": _BLOCK,
    "tokens": COUNTS,
    "thoughts": {"timestamp": LABEL},
    "toolCalls": {
        "id status timestamp agentId": LABEL,
        "result": _BLOCK,
        "resultDisplay": DUPLICATE,  # For the screen.
        "displayName description": BOOKKEEPING,
    },
    MARK: {"author": {"kind named_by": LABEL}},
    "type=info|warning|error": {"content": BOOKKEEPING},
}
_SESSION: Members = {
    "sessionId projectHash startTime lastUpdated kind": LABEL,
    "messages": _MESSAGE,
    # A title, or a sub-agent's result again; the folders in use; notes for the CLI's memory.
    "summary directories memoryScratchpad": BOOKKEEPING,
}

DECLARED: Members = {
    **_SESSION,
    **_MESSAGE,
    "$set": _SESSION,
    "$patch": {**_MESSAGE, "updates": _MESSAGE, "removeIds orderIds": LABEL},
    "$rewindTo": LABEL,
    "turnrecExport": BOOKKEEPING,
}
