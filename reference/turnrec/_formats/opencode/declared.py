"""What a record need not hold of an export."""

from turnrec._traits.declared import BOOKKEEPING, COUNTS, DUPLICATE, LABEL, Matching, Members

_MODEL: Members = {"id modelID providerID variant": LABEL}
# OpenCode writes times as numbers, but another program may have rewritten them as strings.
_TIMES: Members = {"*": Matching("[0-9][0-9.:TZ +-]{8,34}")}
_IDS: Members = {"id sessionID messageID type": LABEL}
_FILE: Members = {
    **_IDS,
    "source": DUPLICATE,  # Where the request names it.
    "mime=text/plain|application/x-directory": {"mime": LABEL, "url filename": DUPLICATE},
}
_ERROR: Members = {
    "name": LABEL,
    "data": {"providerID ref responseHeaders responseBody metadata": BOOKKEEPING},
}
_PART: Members = {
    **_IDS,
    "time": _TIMES,
    "type=file": _FILE,
    "type=text": {"metadata": {"opencodeComment": {"origin": LABEL, "path preview": DUPLICATE}}},
    "type=tool": {
        "state": {
            "status": LABEL,
            "time": _TIMES,
            "title metadata": BOOKKEEPING,  # For the screen.
            "raw": DUPLICATE,  # The input, as it was streamed.
            "attachments": _IDS,
        }
    },
    "type=step-start|step-finish|snapshot": {"snapshot reason": LABEL, "tokens": COUNTS},
    "type=patch": {"hash files": BOOKKEEPING},
    "type=retry": {"error": BOOKKEEPING},
    "type=agent": {"name source": DUPLICATE},  # An @name in the request.
    "type=compaction": {"tail_start_id": LABEL},
    "type=subtask": {"agent": BOOKKEEPING, "model": _MODEL},
}

DECLARED: Members = {
    "turnrecExport": BOOKKEEPING,
    "info": {
        "id parentID version slug projectID workspaceID": LABEL,
        "time": _TIMES,
        "tokens": COUNTS,  # The sum of the messages'.
        "title directory": BOOKKEEPING,  # The header has the main session's.
        "model": _MODEL,
        # Where it ran, with what rights, and the changes to files that it can undo.
        "path agent permission share summary revert metadata": BOOKKEEPING,
    },
    "messages": {
        "info": {
            "id sessionID parentID role modelID providerID variant finish": LABEL,
            "model": _MODEL,
            "time": _TIMES,
            "tokens": COUNTS,
            "format": {"type": LABEL},
            "error": _ERROR,
            "agent mode path summary": BOOKKEEPING,
        },
        "parts": _PART,
    },
}
