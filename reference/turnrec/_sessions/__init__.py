"""The agents' sessions on this machine, and the one record that follows each conversation."""
