"""Counting tokens, and fitting a context into a window."""
