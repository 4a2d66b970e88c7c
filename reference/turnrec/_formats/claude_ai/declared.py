"""What a record need not hold of a Claude.ai conversation."""

from turnrec._traits.declared import BOOKKEEPING, DUPLICATE, LABEL, Members

_RESULT_ITEM: Members = {
    "type uuid": LABEL,
    # The site's name and icon, and a second form of the page's address and title.
    "type=knowledge": {"metadata": BOOKKEEPING, "prompt_context_metadata": DUPLICATE},
    "type=local_resource": {"name": DUPLICATE},
}
_UPLOAD: Members = {
    "file_uuid uuid file_kind created_at": LABEL,
    "thumbnail_url preview_url thumbnail_asset preview_asset document_asset": BOOKKEEPING,
}

DECLARED: Members = {
    "created_at updated_at current_leaf_message_uuid": LABEL,
    "account": {"uuid": LABEL},
    "chat_messages": {
        "uuid parent_message_uuid sender created_at stop_reason": LABEL,
        "content": {"type": LABEL, "content": _RESULT_ITEM, "display_content": DUPLICATE},
        "compaction_summary": {"type start_timestamp stop_timestamp": LABEL},
        "attachments": {"id file_type created_at": LABEL},
        "files files_v2": _UPLOAD,
        "content=*": {"text": DUPLICATE},  # The blocks, flattened.
    },
}
