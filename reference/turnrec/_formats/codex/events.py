"""The types of a rollout's events that add nothing to the record.

None of them changes the history. An event of any other type may, as `thread_rolled_back` does.
"""

# These show an item on the screen.
DUPLICATES = (
    *("agent_reasoning", "agent_reasoning_raw_content", "context_compacted"),
    *("item_completed", "exec_command_end", "patch_apply_end", "mcp_tool_call_end"),
)
NOTICES = (
    *("token_count", "error", "warning", "stream_error", "deprecation_notice", "model_reroute"),
    *("guardian_assessment", "guardian_warning", "entered_review_mode", "exited_review_mode"),
    *("session_configured", "thread_settings_applied", "thread_name_updated"),
    *("thread_goal_updated", "thread_queue_changed", "hook_started", "hook_completed"),
    *("agent_reasoning_section_break", "item_started", "plan_update", "turn_diff"),
    *("exec_command_begin", "patch_apply_begin", "mcp_tool_call_begin", "view_image_tool_call"),
    *("web_search_begin", "web_search_end", "image_generation_begin", "image_generation_end"),
    *("dynamic_tool_call_request", "dynamic_tool_call_response", "sub_agent_activity"),
    *("collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end"),
    *("collab_close_end", "collab_resume_end", "undo_completed", "shutdown_complete"),
)
