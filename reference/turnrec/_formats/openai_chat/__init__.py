"""OpenAI Chat Completions, and the servers that follow it."""
