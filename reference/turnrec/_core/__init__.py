"""The format itself. Nothing here does I/O, or reads a clock or a source of randomness."""
