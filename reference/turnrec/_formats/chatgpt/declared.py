"""What a record need not hold of a ChatGPT conversation."""

from turnrec._traits.declared import BOOKKEEPING, DUPLICATE, LABEL, JsonText, Members

# A blank node with no other metadata than these members leaves no trace.
OF_BLANK_NODE = "id status channel request_id turn_exchange_id default_model_slug message_type"
# The interpreter's account of a run repeats the call and its output.
RUN_DUPLICATES = "code messages jupyter_messages final_expression_output"

# A file that the export holds is read in, and needs no address.
_POINTER: Members = {"content_type asset_pointer format expiry_datetime": LABEL}
_PART: Members = {
    **_POINTER,
    "direction decoding_id": LABEL,
    "audio_asset_pointer frames_asset_pointers": _POINTER,
}
_METADATA: Members = {
    "timestamp_ parent_id model_slug": LABEL,
    OF_BLANK_NODE: LABEL,
    "pad": BOOKKEEPING,
    "finish_details": {"type stop": LABEL},
    "attachments": {"id file_id source mimeType library_file_id": LABEL},
    "aggregate_result": {RUN_DUPLICATES: DUPLICATE},
}
_MESSAGE: Members = {
    "id status recipient channel create_time": LABEL,
    "author": {"role": LABEL},
    "content": {
        "content_type": LABEL,
        "parts": _PART,
        "thoughts": {"chunks": DUPLICATE},  # The thought, as it was streamed.
        "content_type=thoughts": {"source_analysis_msg_id": LABEL},
    },
    "metadata": _METADATA,
}
_WIDGET: Members = {"chatgpt_sdk": {"widget_state": JsonText({"report_message": _MESSAGE})}}
_NODE: Members = {
    "id parent children": LABEL,
    "message": {**_MESSAGE, "metadata": {**_METADATA, **_WIDGET}},
}

DECLARED: Members = {
    "id current_node create_time update_time": LABEL,
    "mapping": {"*": _NODE},
}
