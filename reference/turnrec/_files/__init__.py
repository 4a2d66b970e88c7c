"""Records as files: stored forms, keys, writing, appending and recovery."""
