"""Judging a record that someone has sent: who vouches for what, and what does not add up."""
