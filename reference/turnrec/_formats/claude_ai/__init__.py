"""The account export of Claude.ai, and the JSON of its web app."""
