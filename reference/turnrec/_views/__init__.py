"""Records as people see them: on a terminal, in a page, in a table."""
