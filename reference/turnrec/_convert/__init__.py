"""Between records and outside formats: finds the format, and runs its reader or writer."""
