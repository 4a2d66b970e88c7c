"""What makes a new record of an old one: drafts, redaction and recovery."""
