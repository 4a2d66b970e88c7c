"""The format itself. It reads no file but its own schemas, no clock and no source of randomness."""
