"""Harbor's Agent Trajectory Interchange Format, version 1."""
