"""Outside formats: importing originals, and rendering a record for other software."""
