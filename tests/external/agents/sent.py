"""What a request holds, in the terms of samples.py."""

import re

_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)
_PI_SUMMARY = re.compile(r"The [^\n]*summary[^\n]*:\n\n<summary>\n(.*?)\n?</summary>", re.DOTALL)
# What Codex adds to every session.
_FRESH = re.compile(r"You are Codex|<(\w+[_ ]instructions|tools|environment_context|model_switch)>")
# What the others add: Gemini CLI at the start and after a last result, OpenCode before a summary.
_ADDED = ("<session_context>", "[The previous response was interrupted", "What did we do so far?")


def pieces(request):
    """Each text, call, result and encrypted summary, in order."""
    for part in (part for each in request.get("contents", ()) for part in each["parts"]):
        if "functionCall" in part:
            yield "call"
        elif "functionResponse" in part:
            yield from part["functionResponse"]["response"].values()
        elif "text" in part and not part.get("thought"):
            yield part["text"]
    for message in request.get("messages") or request.get("input", ()):
        if message.get("role") == "system":  # The agent's own prompt, for a model that takes it so.
            continue
        content = message.get("content")
        for block in [message] if not content or "role" not in message else _blocks(content):
            type = block.get("type", "")
            if type.endswith(("tool_use", "_call")):
                yield "call"
            elif type.endswith(("tool_result", "_call_output")):
                output = _blocks(block.get("content") or block.get("output") or [])
                yield "".join(each.get("text", "") for each in output)
            elif type == "compaction":
                yield block["encrypted_content"]
            elif "text" in block:
                yield block["text"]


def _blocks(content):
    return [{"text": content}] if isinstance(content, str) else content


def conversation(texts):
    """Without the agent's own additions, which it words and places anew in each request."""
    found = []
    for words in texts:
        words = _REMINDER.sub("", words).strip()
        if summary := _PI_SUMMARY.fullmatch(words):
            words = summary[1]
        if words and not _FRESH.match(words) and not words.startswith(_ADDED):
            found.append(words)
    return found
