"""The names that `claude_code` imports from here are now in `read.py`."""

from turnrec._formats.anthropic.read import BlockReader, credit_fallbacks, usage_of

__all__ = ["BlockReader", "credit_fallbacks", "usage_of"]
