"""Records as files: stored forms, keys, reading, writing and appending."""
