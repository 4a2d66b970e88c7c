"""The names of the built-in formats, for type checkers. A test holds them to the table.

A parameter takes one of these `| str`, so that an editor offers the names and yet a plug-in's name
or a value from a command line passes. No annotation can admit those and refuse a misspelt literal.
"""

from typing import Literal

ApiFormat = Literal["anthropic", "gemini", "openai-chat", "openai-responses"]
TargetFormat = Literal[ApiFormat, "claude-code", "codex", "gemini-cli", "opencode", "pi"]
ExportFormat = Literal[TargetFormat, "atif", "markdown", "sharegpt"]
ImportFormat = Literal[ExportFormat, "chatgpt", "claude-ai"]
