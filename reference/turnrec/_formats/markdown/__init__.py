"""Transcripts in Markdown or plain text."""
