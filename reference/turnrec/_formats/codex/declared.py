"""What a record need not hold of a rollout."""

from turnrec._formats.openai_responses.declared import ITEM
from turnrec._traits.declared import BOOKKEEPING, COUNTS, DUPLICATE, LABEL, Members

_ITEM: Members = {
    **ITEM,
    "phase author recipient": LABEL,
    "internal_chat_message_metadata_passthrough": {
        "turn_id content_item_kinds": LABEL,
        "content_item_metadata": BOOKKEEPING,
    },
    "type=ghost_snapshot": {"ghost_commit": BOOKKEEPING},
}
_SESSION: Members = {
    "id session_id parent_thread_id forked_from_id timestamp originator cli_version": LABEL,
    "thread_source model_provider history_mode memory_mode multi_agent_version": LABEL,
    "cwd git source agent_nickname agent_role agent_path": BOOKKEEPING,
    "context_window": {"window_id": LABEL},
    "dynamic_tools": {"type": LABEL, "tools": {"type": LABEL}},
    "history_base": {"thread_id": LABEL},
    "base_instructions": {"provenance": {"type model": LABEL}},
    "instructions": DUPLICATE,  # Of the first user message.
}
_SETTINGS: Members = {
    "turn_id root_turn_id trace_id current_date timezone model personality effort summary": LABEL,
    "comp_hash approvals_reviewer multi_agent_version multi_agent_mode service_tier": LABEL,
    "cwd workspace_roots approval_policy sandbox_policy file_system_sandbox_policy": BOOKKEEPING,
    "permission_profile network truncation_policy final_output_json_schema": BOOKKEEPING,
    # Codex puts these in messages, within tags.
    "user_instructions developer_instructions collaboration_mode": DUPLICATE,
}
_EVENT: Members = {
    "type turn_id root_turn_id thread_id call_id event_id status phase": LABEL,
    "type=token_count": {"info": COUNTS, "rate_limits": BOOKKEEPING},
    "type=task_started": {
        "collaboration_mode_kind trace_id": LABEL,
        "turn_attribution": {"*": LABEL},
    },
    "type=task_complete": {"last_agent_message": DUPLICATE},
    "type=turn_aborted": {"reason": LABEL},
    "type=user_message": {
        "kind client_id image_details": LABEL,
        "images local_images text_elements": DUPLICATE,
    },
    # Of an item, less its markup. A message that is in no item becomes a turn.
    "type=agent_message": {"message memory_citation": DUPLICATE},
    "type=agent_reasoning|agent_reasoning_raw_content": {"text": DUPLICATE},
    "type=item_completed": {
        "item": {
            "type id phase client_id": LABEL,
            "type=UserMessage|AgentMessage": {
                "content": {"type": LABEL, "path text_elements": BOOKKEEPING},
                "memory_citation": DUPLICATE,
            },
            "type=Reasoning|Plan|CommandExecution|FileChange|McpToolCall|DynamicToolCall|WebSearch"
            "|ImageView|ImageGeneration|CollabAgentToolCall|SubAgentActivity|HookPrompt": {
                "*": DUPLICATE
            },
        }
    },
    # These show a call and its output on the screen.
    "type=exec_command_end": {
        "process_id source": LABEL,
        "command cwd parsed_cmd interaction_input": DUPLICATE,
        "stdout stderr aggregated_output formatted_output": DUPLICATE,
    },
    "type=patch_apply_end": {"stdout stderr changes": DUPLICATE},
    "type=mcp_tool_call_end": {"invocation result": DUPLICATE},
    "type=web_search_end": {"query action": DUPLICATE},
    "type=view_image_tool_call": {"path": DUPLICATE},
    "type=image_generation_end": {"saved_path": BOOKKEEPING},
    "type=collab_agent_spawn_end|collab_agent_interaction_end|collab_waiting_end|collab_close_end"
    "|collab_resume_end|sub_agent_activity": {"*": DUPLICATE},
    "type=thread_settings_applied": {"thread_settings": BOOKKEEPING},
}

DECLARED: Members = {
    "type timestamp": LABEL,
    "metadata turnrecExport": BOOKKEEPING,
    "type=session_meta": {"payload": _SESSION},
    "type=response_item": {"payload": _ITEM},
    "type=event_msg": {"payload": _EVENT},
    "type=turn_context": {"payload": _SETTINGS},
    "type=world_state": {"payload": {"state": DUPLICATE}},  # Codex puts it in messages.
    "type=retained_context": {"payload": DUPLICATE},
    "type=security_risk_score": {"payload": BOOKKEEPING},
    "type=token_usage_record": {
        "payload": {"thread_id session_id turn_id root_turn_id response_id model": LABEL, **COUNTS}
    },
    "type=inter_agent_communication": {"payload": {"author recipient other_recipients": LABEL}},
    "type=compacted": {
        "payload": {
            "window_id previous_window_id first_window_id compaction_response_id": LABEL,
            "replacement_history": _ITEM,
            "replacement_history_metadata resume_metadata": BOOKKEEPING,
            "retained_context latest_token_usage_record": DUPLICATE,
        }
    },
    # Before September 2025, rows had no envelope. Only an item had a type.
    "type=": {**_SESSION, "record_type": LABEL},
    "type=message|reasoning|function_call|function_call_output|local_shell_call": ITEM,
}
