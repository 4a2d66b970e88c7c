"""What the toolkit reads from a record, beyond the specification: versions, marks and parts."""
