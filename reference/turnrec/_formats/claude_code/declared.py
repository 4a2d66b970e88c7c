"""What a record need not hold of a session's log."""

from turnrec._formats.anthropic.declared import BLOCK, USAGE
from turnrec._traits.declared import BOOKKEEPING, DUPLICATE, LABEL, Matching, Members

_RESPONSE: Members = {
    "id type role model stop_reason stop_sequence": LABEL,
    "content": BLOCK,
    "usage": USAGE,
    "diagnostics context_management container": BOOKKEEPING,
}
_ATTACHMENT: Members = {
    "type commandMode source_uuid timestamp hookEvent toolUseID": LABEL,
    "origin filename displayPath path hookName command": BOOKKEEPING,
    "names stdout": DUPLICATE,  # Of `content`.
    "content": {"type": LABEL, "path globs": BOOKKEEPING, "file": {"filePath": BOOKKEEPING}},
    "prompt": BLOCK,
}
# No model reads a notice.
_SYSTEM: Members = {
    "subtype level": LABEL,
    "subtype=|informational|bridge_status|away_summary|scheduled_task_fire": {
        "content url": BOOKKEEPING
    },
    "subtype=compact_boundary|microcompact_boundary": {
        "content compactMetadata microcompactMetadata": BOOKKEEPING
    },
    "subtype=stop_hook_summary": {"hookInfos hookErrors stopReason": BOOKKEEPING},
    "subtype=voice_call_talk": {"origin": BOOKKEEPING, "blocks": BLOCK},
    "subtype=api_error": {"content error cause": BOOKKEEPING},
}
_PROGRESS: Members = {
    "type hookEvent agentId taskId taskType status": LABEL,
    "type=hook_progress": {"hookName command promptText statusMessage": BOOKKEEPING},
    "type=bash_progress|powershell_progress": {"output fullOutput": DUPLICATE},
    "type=mcp_progress": {"serverName toolName progressMessage": BOOKKEEPING},
    "type=query_update|search_results_received": {"query": BOOKKEEPING},
    "type=waiting_for_task": {"taskDescription": DUPLICATE},
    # Of the sub-agent's own file. If that is missing, the importer counts these rows as a loss.
    "type=agent_progress": {"prompt message normalizedMessages": DUPLICATE},
}

DECLARED: Members = {
    "type uuid parentUuid logicalParentUuid sessionId agentId timestamp version userType": LABEL,
    "entrypoint slug promptId permissionMode rowSource toolUseID parentToolUseID": LABEL,
    "cwd gitBranch teamName agentName toolLimits turnrecExport": BOOKKEEPING,
    "forkedFrom": {"sessionId messageUuid": LABEL},
    "type=user": {
        "sourceToolAssistantUUID sourceToolUseID promptSource turnOrigin turnPromptId brief": LABEL,
        "permissionDecision": {"*": LABEL},
        "toolDenialKind": LABEL,
        "toolResultParts": {"kind": LABEL},
        "message": {"role": LABEL, "content": BLOCK},
        "origin thinkingMetadata": BOOKKEEPING,
        "toolUseResult mcpMeta todos planContent": DUPLICATE,
    },
    "type=assistant": {
        "requestId requestRef error apiError effort advisorModel promptCacheRequested": LABEL,
        "thinkingDisplay attributionAgent attributionSkill attributionPlugin": LABEL,
        "serverClassifierRequest": LABEL,
        "attributionMcpServer attributionMcpTool errorDetails": BOOKKEEPING,
        "message": _RESPONSE,
    },
    "type=attachment": {
        "attachment": _ATTACHMENT,
        "rendered=*": {
            "renderedRole": LABEL,
            "rendered": {"content": BLOCK},
            "attachment": {"prompt": BLOCK, "*": DUPLICATE},
        },
    },
    "type=system": _SYSTEM,
    "type=progress": {"data": _PROGRESS},
    # The best title is kept.
    "type=summary": {"leafUuid": LABEL, "summary": BOOKKEEPING},
    "type=ai-title": {"aiTitle": BOOKKEEPING},
    "type=custom-title": {"customTitle": BOOKKEEPING},
    "type=last-prompt": {"leafUuid": LABEL, "lastPrompt": DUPLICATE},
    "type=queue-operation": {
        "operation reason commandUuid deliveryId": LABEL,
        # A later row has a command in its markup, and what was pasted in full.
        "content": Matching(r"/[\w:-]+(\s.*)?|.*\[Pasted.*", BLOCK),
    },
    "type=content-replacement": {"replacements": {"kind toolUseId": LABEL}},
    "type=api-request-shape": {"shapeHash": LABEL, "shape": {"system": BLOCK}},
    "type=api-request": {
        "id base shapeHash tail requestDigest querySource": LABEL,
        "params cacheControl thread": BOOKKEEPING,
    },
    "type=api-request-blob": {"hash": LABEL, "message": DUPLICATE},
    "type=file-history-snapshot": {"messageId": LABEL, "snapshot": BOOKKEEPING},
    "type=relocated": {"relocatedCwd": BOOKKEEPING},
    "type=derived-from": {"sessions": BOOKKEEPING},
    "type=call-started": {"toolUseId name promptUuid lastRowUuid": LABEL, "input": DUPLICATE},
    "type=mode": {"mode": LABEL},
    "type=pr-link": {"prUrl prRepository": LABEL},
    "type=tag": {"tag": BOOKKEEPING},
    "type=agent-color|agent-setting": {"agentColor agentSetting": LABEL},
    # These hold only the program's state, in members that change from version to version.
    "type=file-history-delta|attribution-snapshot|tools-used|atis-latch"
    "|api-request-route|worktree-state|bridge-session|continued-in|isolation-latch"
    "|memory-mode": {"*": BOOKKEEPING},
}
