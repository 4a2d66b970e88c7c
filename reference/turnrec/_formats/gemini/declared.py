"""What a record need not hold of a request or a response. The SDK's names have underscores."""

from turnrec._traits.declared import BOOKKEEPING, DUPLICATE, LABEL, Matching, Members

_CONTENT: Members = {
    "role": LABEL,
    "parts": {"functionResponse function_response": {"id name": LABEL}},
}
_COUNTS: Members = {
    "*": Matching("[0-9]+", {"modality tokenCount": LABEL}),
    "trafficType traffic_type serviceTier": LABEL,
}

DECLARED: Members = {
    **_CONTENT,
    "contents": _CONTENT,
    "candidates": {"content": _CONTENT},
    "usageMetadata usage_metadata": _COUNTS,
    "sdkHttpResponse sdk_http_response": BOOKKEEPING,
    "parsed": DUPLICATE,  # The SDK's parsed copy of the text.
}
