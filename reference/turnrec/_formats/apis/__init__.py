"""What the importers of the four APIs share."""
